#include "unwind/outside_chains.h"

#include "base/sort.h"
#include "base/spool.h"
#include "format/analysis.h"
#include "format/container/reader.h"

enum {
	MEMORY_LIMIT = 8 << 20,
	LENGTH_BITS = 16,
	NO_TID = -1,
};

/** From key_of() to a chain's place in the spool, in words, with its length in the low bits. */
typedef PD_VECTOR(struct pd_map_entry) chain_index;

struct pd_outside_chains {
	struct pd_capture *capture;
	chain_index deferred;
	chain_index simpleperf;
	struct pd_spool spool;
};

/** A 64-bit hash of the 96-bit key: with millions of chains, that halves the index. */
static uint64_t key_of(int32_t tid, uint64_t token)
{
	return pd_mix(pd_mix(token)) + pd_mix(pd_mix(pd_mix((uint32_t)tid)));
}

static bool keep(struct pd_outside_chains *chains, chain_index *index, uint64_t key,
		 struct pd_words chain, struct pd_error *err)
{
	size_t length = PD_MIN(chain.count, PD_MAX_DEPTH);
	struct pd_map_entry entry = { key, chains->spool.source.size / 8 << LENGTH_BITS | length };
	return pd_push(index, entry, err) &&
	       pd_spool_append(&chains->spool, chain.data, 8 * length, err);
}

/** A damaged record is left out; `problems` has it. */
static bool visit(void *context, const struct pd_record *record, struct pd_error *err)
{
	struct pd_outside_chains *chains = context;
	struct pd_error damage;
	damage.cause = PD_OK;
	struct pd_cursor cur = pd_record_body(record, &damage);
	chain_index *index = &chains->deferred;
	int32_t tid;
	if (record->type == PD_RECORD_CALLCHAIN) {
		index = &chains->simpleperf;
		pd_read_s32(&cur, "pid");
		tid = pd_read_s32(&cur, "tid");
		pd_read_u64(&cur, "chain_type");
	} else {
		struct pd_identity who;
		pd_read_trailer(&chains->capture->events, record, &who);
		tid = who.has & PD_HAS_TID ? who.tid : NO_TID;
	}
	uint64_t token = pd_read_u64(&cur, "the cookie or time");
	struct pd_words chain = pd_read_words(&cur, pd_read_u64(&cur, "nr"), "ips");
	return pd_failed(&damage) || keep(chains, index, key_of(tid, token), chain, err);
}

static struct pd_extent extent_of(struct pd_map_entry entry)
{
	return (struct pd_extent){ 8 * (entry.value >> LENGTH_BITS),
				   8 * (entry.value & (PD_BIT(LENGTH_BITS) - 1)) };
}

static bool is_better(struct pd_extent chain, struct pd_extent rival)
{
	return chain.size != rival.size ? chain.size > rival.size : chain.offset < rival.offset;
}

/**
 * Sorts, and keeps the first of the longest chains with each key. simpleperf writes two for a
 * sample: as it was unwound, and joined to its neighbours.
 */
static void seal(chain_index *index)
{
	struct pd_map_entry *entries = index->items;
	size_t kept = 0;
	pd_sort_pairs(entries, index->count);
	for (size_t i = 0; i < index->count; i++) {
		if (kept == 0 || entries[kept - 1].key != entries[i].key)
			entries[kept++] = entries[i];
		else if (is_better(extent_of(entries[i]), extent_of(entries[kept - 1])))
			entries[kept - 1] = entries[i];
	}
	index->count = kept;
}

static void destroy(void *result)
{
	struct pd_outside_chains *chains = result;
	free(chains->deferred.items);
	free(chains->simpleperf.items);
	pd_spool_deinit(&chains->spool);
	free(chains);
}

static void *build(struct pd_capture *capture, uint64_t argument, struct pd_job *job)
{
	struct pd_outside_chains *chains = pd_allocate(1, sizeof(*chains), &job->error);
	if (!chains)
		return NULL;
	chains->capture = capture;
	chains->spool.memory_limit = MEMORY_LIMIT;
	if (!pd_for_each_record(capture, PD_CHAIN_TYPES, visit, chains, job)) {
		destroy(chains);
		return NULL;
	}
	seal(&chains->deferred);
	seal(&chains->simpleperf);
	return chains;
}

const struct pd_outside_chains *pd_outside_chains_of(struct pd_capture *capture, struct pd_job *job)
{
	static const struct pd_analysis analysis = { build, destroy };
	return pd_analyse(capture, &analysis, 0, job);
}

bool pd_has_simpleperf_chains(const struct pd_outside_chains *chains)
{
	return chains->simpleperf.count;
}

static struct pd_words load(const struct pd_outside_chains *chains, const chain_index *index,
			    uint64_t key, pd_buffer *buffer, struct pd_error *err)
{
	size_t at = pd_first_pair_from(index->items, index->count, key);
	if (at == index->count || index->items[at].key != key)
		return (struct pd_words){ 0 };
	struct pd_extent extent = extent_of(index->items[at]);
	/* A NULL would say that there is no chain, even for an empty one. */
	if (!pd_reserve(buffer, 1, err) ||
	    !pd_source_load(&chains->spool.source, extent, buffer, err))
		return (struct pd_words){ 0 };
	return (struct pd_words){ buffer->items, extent.size / 8,
				  chains->capture->header.big_endian };
}

struct pd_words pd_deferred_chain(const struct pd_outside_chains *chains,
				  const struct pd_identity *who, uint64_t cookie, pd_buffer *buffer,
				  struct pd_error *err)
{
	const chain_index *index = &chains->deferred;
	struct pd_words chain = load(chains, index, key_of(who->tid, cookie), buffer, err);
	return chain.data ? chain : load(chains, index, key_of(NO_TID, cookie), buffer, err);
}

struct pd_words pd_simpleperf_chain(const struct pd_outside_chains *chains,
				    const struct pd_identity *who, pd_buffer *buffer,
				    struct pd_error *err)
{
	return load(chains, &chains->simpleperf, key_of(who->tid, who->time), buffer, err);
}
