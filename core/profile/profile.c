/* Each core fills a table of its own, and writes it out whenever it is full; the runs are merged.
 */
#include "profile/profile.h"

#include "base/hash.h"
#include "profile/checkpoint.h"
#include "profile/stack_table.h"

enum {
	TABLE_BYTES = 48 << 20, /* These two are shared out among the cores. */
	RUN_BYTES = 16 << 20,
	SHORT_CHAIN = 3,
	/* Where few stacks come twice, few get a fingerprint, to notice when that changes. */
	MOST_MISSES = 1 << 14,
	MISSES_PER_HIT = 4,
	PROBE_INTERVAL = 16,
};

uint64_t pd_label_by_thread(struct pd_observer *observer, uint64_t parameter, struct pd_job *job)
{
	return pd_thread_label(observer->seen.pid, observer->seen.tid);
}

uint64_t pd_label_by_ip_function(struct pd_observer *observer, uint64_t parameter,
				 struct pd_job *job)
{
	const struct pd_site *site = pd_find_ip_site(observer, job);
	return site ? site->function->number : 0;
}

const struct pd_breakdown pd_stacks_by_name = { PD_BY_NAME, .by_comm = true };
const struct pd_breakdown pd_stacks_by_function = { PD_BY_FUNCTION, .by_comm = true };
const struct pd_breakdown pd_stacks_by_location = { PD_BY_LOCATION, .by_comm = true,
						    .label = pd_label_by_thread };

struct profile_worker {
	_Alignas(64) struct pd_stack_table table;
	struct pd_stack_runs runs;
	pd_stack_ends_by_group ends;
	PD_VECTOR(uint32_t) frames; /* Of the observation, outermost first. */
	size_t misses;		    /* Of fingerprints, less what hits have made up for. */
	size_t skipped;
};

struct builder {
	struct pd_profile *profile;
	size_t table_limit;
	struct pd_salt salt;
	struct profile_worker workers[PD_MAX_THREADS];
};

static bool add_location(struct profile_worker *worker, struct pd_observer *observer,
			 struct pd_site *site, struct pd_job *job)
{
	const struct pd_location *location =
		site ? pd_location_of(&observer->cache, site, job) : NULL;
	return location && pd_push(&worker->frames, location->number, &job->error);
}

static bool number_frames(const struct pd_breakdown *breakdown, struct profile_worker *worker,
			  struct pd_observer *observer, struct pd_job *job)
{
	worker->frames.count = 0;
	if (breakdown->detail == PD_NO_FRAMES)
		return true;
	if (breakdown->only_ip)
		return add_location(worker, observer, pd_find_ip_site(observer, job), job);
	if (!pd_find_frames(observer, job) ||
	    !pd_reserve(&worker->frames, observer->frames.count, &job->error))
		return false;
	const struct pd_frame *frames = observer->frames.items;
	size_t depth = observer->frames.count;
	if (breakdown->detail == PD_BY_LOCATION) {
		for (size_t i = depth; i-- > 0;) {
			if (!pd_frame_is_inlined(frames[i].key) &&
			    !add_location(worker, observer, pd_site_of(observer, frames[i]), job))
				return false;
		}
		return true;
	}
	const struct pd_catalog *catalog = observer->cache.catalog;
	uint32_t *numbers = worker->frames.items;
	for (size_t i = 0; i < depth; i++) {
		uint32_t key = frames[depth - 1 - i].key;
		numbers[i] = breakdown->detail == PD_BY_NAME
				     ? pd_frame_function(catalog, key)->name_number
				     : key;
	}
	worker->frames.count = depth;
	return true;
}

/** A function is hit at many addresses, so a short stack comes again far more often by its frames.
 */
static uint64_t hash_frames(struct pd_observer *observer, struct pd_salt salt, struct pd_job *job)
{
	if (!pd_find_frames(observer, job))
		return 0;
	uint64_t hash = pd_hash_pair(observer->frames.count, observer->seen.comm->number, &salt);
	pd_each(frame, &observer->frames)
		hash += pd_hash_pair(frame->key, 0, &salt);
	return hash;
}

/**
 * A hash of all that the observation's frames depend on, which costs much less than to find them.
 * 0 if it is not worth taking, and on failure.
 */
PD_INLINE uint64_t fingerprint_stack(const struct builder *builder, struct profile_worker *worker,
				     struct pd_observer *observer, struct pd_job *job)
{
	const struct pd_observation *seen = &observer->seen;
	const struct pd_chain *chain = &observer->chain;
	if (!pd_find_chain(observer, job) ||
	    (worker->misses >= MOST_MISSES && ++worker->skipped % PROBE_INTERVAL))
		return 0;
	if (chain->entries.count <= SHORT_CHAIN &&
	    builder->profile->breakdown->detail != PD_BY_LOCATION)
		return hash_frames(observer, builder->salt, job);
	struct pd_salt salt = builder->salt;
	uint64_t hash =
		pd_hash_pair((uintptr_t)seen->moment.process,
			     (uint64_t)seen->moment.epoch << 32 | seen->comm->number, &salt);
	hash += pd_hash_pair(chain->entries.count << 16 | chain->end << 8 | seen->mode,
			     chain->exact_from, &salt);
	return hash + pd_hash_words(chain->entries.data, chain->entries.count, salt);
}

static bool count_stack(const struct builder *builder, struct profile_worker *worker,
			const struct pd_stack *model, uint64_t fingerprint, struct pd_error *err)
{
	size_t depth = worker->frames.count;
	struct pd_stack *draft = pd_draft_stack(&worker->table, depth, err);
	if (!draft)
		return false;
	*draft = *model;
	draft->depth = (uint32_t)depth;
	if (depth)
		memcpy(draft->frames, worker->frames.items, 4 * depth);
	return pd_count_draft(&worker->table, fingerprint, err) &&
	       (pd_table_footprint(&worker->table) <= builder->table_limit ||
		pd_write_run(&worker->table, builder->profile, &worker->runs, err));
}

static bool count_end(struct profile_worker *worker, uint64_t group, enum pd_stack_end end,
		      struct pd_error *err)
{
	struct pd_stack_ends *ends = pd_map_add(&worker->ends, group, err);
	if (ends)
		ends->samples[end]++;
	return ends;
}

static bool count_observation(void *context, struct pd_observer *observer, struct pd_job *job)
{
	struct builder *builder = context;
	struct profile_worker *worker = &builder->workers[observer->worker];
	const struct pd_breakdown *breakdown = builder->profile->breakdown;
	const struct pd_observation *seen = &observer->seen;
	bool has_stack = breakdown->detail != PD_NO_FRAMES && !breakdown->only_ip;
	uint64_t label =
		breakdown->label ? breakdown->label(observer, builder->profile->parameter, job) : 0;
	uint64_t of_stack = has_stack ? fingerprint_stack(builder, worker, observer, job) : 0;
	bool is_numbered = false;
	size_t shares = breakdown->ignores_events ? 1 : seen->shares.count;
	for (size_t i = 0; i < shares && !pd_failed(&job->error); i++) {
		struct pd_share share = seen->shares.items[i];
		uint64_t group =
			pd_process_group(breakdown->by_process ? seen->pid : 0,
					 breakdown->ignores_events ? 0 : share.event->index);
		if (has_stack && observer->chain.end != PD_STACK_WHOLE)
			count_end(worker, group, observer->chain.end, &job->error);
		struct pd_salt salt = { builder->salt.right, builder->salt.left };
		uint64_t fingerprint = of_stack ? of_stack + pd_hash_pair(group, label, &salt) : 0;
		if (pd_count_by_fingerprint(&worker->table, fingerprint, share.weight)) {
			worker->misses -= PD_MIN(worker->misses, MISSES_PER_HIT);
			continue;
		}
		worker->misses += fingerprint && worker->misses < MOST_MISSES + MOST_MISSES / 16;
		is_numbered = is_numbered || number_frames(breakdown, worker, observer, job);
		struct pd_stack model = { share.weight, 1, group, label,
					  breakdown->by_comm ? seen->comm->number : 0 };
		if (is_numbered)
			count_stack(builder, worker, &model,
				    observer->changes_with_time ? 0 : fingerprint, &job->error);
	}
	return !pd_failed(&job->error);
}

static bool finish_worker(struct pd_step *step)
{
	struct builder *builder = step->context;
	struct profile_worker *worker = &builder->workers[step->index];
	bool ok = pd_write_run(&worker->table, builder->profile, &worker->runs, &step->job->error);
	pd_stack_table_deinit(&worker->table);
	return ok;
}

static bool add_ends(pd_stack_ends_by_group *sums, const pd_stack_ends_by_group *more,
		     struct pd_error *err)
{
	pd_each(entry, &more->entries) {
		struct pd_stack_ends *sum = pd_map_add(sums, entry->key, err);
		if (!sum)
			return false;
		for (size_t end = 0; end < PD_STACK_END_COUNT; end++)
			sum->samples[end] += entry->value.samples[end];
	}
	return true;
}

static bool merge_workers(struct builder *builder, size_t width, const struct pd_profile *earlier,
			  struct pd_job *job)
{
	struct pd_error *err = &job->error;
	struct pd_profile *profile = builder->profile;
	PD_VECTOR(struct pd_stack_run) runs PD_AUTO_FREE = { 0 };
	if (earlier) {
		struct pd_stack_run run = { &earlier->stacks, { 0, earlier->stacks.source.size } };
		if (!pd_push(&runs, run, err) || !add_ends(&profile->ends, &earlier->ends, err))
			return false;
	}
	for (const struct profile_worker *worker = builder->workers;
	     worker < builder->workers + width; worker++) {
		pd_each(run, &worker->runs.list) {
			if (!pd_push(&runs, *run, err))
				return false;
		}
		if (!add_ends(&profile->ends, &worker->ends, err))
			return false;
	}
	return pd_merge_runs(profile, runs.items, runs.count, job);
}

/** The key is a parameter and a breakdown. */
static bool sum_blocks(void *sums, const void *earlier, const struct pd_scan_plan *plan,
		       struct pd_result_key key, struct pd_job *job)
{
	struct pd_capture *capture = plan->query->capture;
	struct pd_profile *profile = sums;
	*profile = (struct pd_profile){ key.subject, pd_catalog_of(capture, job), key.number };
	if (!profile->catalog)
		return false;
	size_t width = capture->pool.width;
	struct builder builder = { profile, TABLE_BYTES / width, pd_salt_from(profile) };
	for (size_t i = 0; i < width; i++)
		builder.workers[i].runs.spool.memory_limit = RUN_BYTES / width;
	bool ok = pd_scan_blocks(plan, count_observation, &builder, job) &&
		  pd_parallel(&capture->pool, width, finish_worker, &builder, job) &&
		  merge_workers(&builder, width, earlier, job);
	for (struct profile_worker *worker = builder.workers; worker < builder.workers + width;
	     worker++) {
		pd_stack_table_deinit(&worker->table);
		pd_spool_deinit(&worker->runs.spool);
		pd_map_deinit(&worker->ends);
		free(worker->runs.list.items);
		free(worker->frames.items);
	}
	return ok;
}

static void deinit(void *result)
{
	struct pd_profile *profile = result;
	pd_spool_deinit(&profile->stacks);
	pd_map_deinit(&profile->ends);
	free(profile->pages.items);
}

static size_t footprint(const void *result)
{
	const struct pd_profile *profile = result;
	return profile->stacks.memory_limit +
	       profile->pages.capacity * sizeof(*profile->pages.items);
}

static bool build(void *result, const struct pd_query *query, struct pd_result_key key,
		  struct pd_job *job)
{
	static const struct pd_sum_kind kind = { sizeof(struct pd_profile), sum_blocks, deinit,
						 footprint };
	const struct pd_breakdown *breakdown = key.subject;
	if (breakdown->parameter) {
		if (!pd_index_finish(query->capture, job))
			return false;
		key.number = breakdown->parameter(query);
	}
	bool needs_symbols = breakdown->detail != PD_NO_FRAMES || breakdown->label_needs_symbols;
	return pd_sum_up(result, &kind, query, key, needs_symbols, job);
}

const struct pd_profile *pd_profile_of(const struct pd_query *query,
				       const struct pd_breakdown *breakdown, struct pd_job *job)
{
	static const struct pd_result_kind kind = { sizeof(struct pd_profile), build, deinit,
						    footprint };
	return pd_result_of(query, &kind, (struct pd_result_key){ .subject = breakdown }, job);
}

struct pd_stack_ends pd_stack_ends_of(const struct pd_profile *profile, uint64_t group)
{
	const struct pd_stack_ends *ends = pd_map_find(&profile->ends, group);
	return ends ? *ends : (struct pd_stack_ends){ 0 };
}
