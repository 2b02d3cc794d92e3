#include "rewrite/export/addresses.h"

enum {
	KNOWN_BRANCH_FLAG_BITS = 33
};

void pd_address_walker_deinit(struct pd_address_walker *walker)
{
	free(walker->chain.items);
	free(walker->branches.items);
}

PD_INLINE bool covers(const struct pd_recent_range *recent, const struct pd_process *owner,
		      uint64_t address, pd_epoch epoch)
{
	const struct pd_mapped_range *range = &recent->range;
	return address >= range->first_address && address <= range->last_address &&
	       epoch >= range->first_epoch && epoch <= range->last_epoch && recent->owner == owner;
}

/** Puts the range of an address first among the recent ones. */
static void bring_forward(struct pd_recent_range *recent, const struct pd_process *owner,
			  uint64_t address, pd_epoch epoch)
{
	size_t at = 1;
	while (at < PD_RECENT_RANGES && !covers(&recent[at], owner, address, epoch))
		at++;
	struct pd_recent_range found =
		at < PD_RECENT_RANGES
			? recent[at]
			: (struct pd_recent_range){ owner, pd_locate(owner, address, epoch) };
	memmove(recent + 1, recent, PD_MIN(at, PD_RECENT_RANGES - 1) * sizeof(*recent));
	*recent = found;
}

PD_INLINE const struct pd_region *locate(struct pd_address_walker *walker, enum pd_mode mode,
					 uint64_t address)
{
	const struct pd_moment *moment = &walker->observer->seen.moment;
	const struct pd_process *owner = pd_observed_space(walker->observer, mode).owner;
	if (!owner)
		return NULL;
	if (!covers(walker->recent, owner, address, moment->epoch))
		bring_forward(walker->recent, owner, address, moment->epoch);
	return walker->recent->range.region;
}

PD_INLINE uint64_t walk_address(struct pd_address_walker *walker, enum pd_mode mode,
				uint64_t address)
{
	return walker->visit && address
		       ? walker->visit(walker->context, locate(walker, mode, address), address)
		       : address;
}

uint64_t pd_walk_any_address(struct pd_address_walker *walker, uint64_t address)
{
	enum pd_mode mode = locate(walker, PD_MODE_USER, address) ? PD_MODE_USER : PD_MODE_KERNEL;
	return walk_address(walker, mode, address);
}

/** Whatever else lies among the markers is junk from a stack, and could be anything. */
static uint64_t known_marker(uint64_t marker)
{
	bool is_known = marker == PD_CONTEXT_KERNEL || marker == PD_CONTEXT_USER ||
			marker == PD_CONTEXT_GUEST || marker == PD_CONTEXT_GUEST_KERNEL ||
			marker == PD_CONTEXT_GUEST_USER;
	return is_known ? marker : PD_CONTEXT_HYPERVISOR;
}

static void walk_chain(struct pd_address_walker *walker)
{
	const struct pd_chain *chain = &walker->observer->chain;
	enum pd_mode mode = walker->observer->seen.mode;
	bool is_ip = true;
	for (size_t at = 0; at < chain->entries.count; at++) {
		uint64_t entry = pd_word(chain->entries, at);
		uint64_t *next = &walker->chain.items[walker->chain.count++];
		if (entry >= PD_CONTEXT_FIRST) {
			*next = known_marker(entry);
			mode = pd_mode_after(entry);
			at += entry == PD_CONTEXT_USER_DEFERRED;
			is_ip = true;
			continue;
		}
		/* A return address may lie just past the mapping of its call. */
		bool is_caller = !is_ip && entry;
		*next = walk_address(walker, mode, entry - (is_caller && at < chain->exact_from)) +
			(is_caller && !walker->exact_callers);
		is_ip = false;
	}
}

static bool walk_branches(struct pd_address_walker *walker, struct pd_words *entries,
			  struct pd_error *err)
{
	uint64_t known_flags = entries->big_endian ? UINT64_MAX << (64 - KNOWN_BRANCH_FLAG_BITS)
						   : PD_BIT(KNOWN_BRANCH_FLAG_BITS) - 1;
	if (!pd_reserve(&walker->branches, 8 * entries->count, err))
		return false;
	for (size_t at = 0; at < entries->count; at++) {
		uint64_t word = pd_word(*entries, at);
		pd_store(walker->branches.items + 8 * at, 8, entries->big_endian,
			 at % 3 == 2 ? word & known_flags : pd_walk_any_address(walker, word));
	}
	entries->data = walker->branches.items;
	return true;
}

bool pd_walk_addresses(struct pd_address_walker *walker, struct pd_sample *sample,
		       struct pd_job *job)
{
	struct pd_observer *observer = walker->observer;
	walker->chain.count = 0;
	if (!pd_find_chain(observer, job) ||
	    !pd_reserve(&walker->chain, observer->chain.entries.count, &job->error))
		return false;
	walk_chain(walker);
	if (sample->has & PD_SAMPLE_IP)
		sample->ip = walk_address(walker, observer->seen.mode, sample->ip);
	return !walker->visit || !(sample->has & PD_SAMPLE_BRANCH_STACK) ||
	       walk_branches(walker, &sample->branches.entries, &job->error);
}
