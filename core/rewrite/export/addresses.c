#include "rewrite/export/addresses.h"

enum {
	KNOWN_BRANCH_FLAG_BITS = 33
};

void pd_address_walker_deinit(struct pd_address_walker *walker)
{
	free(walker->chain.items);
	free(walker->branches.items);
}

static const struct pd_region *locate(struct pd_address_walker *walker, enum pd_mode mode,
				      uint64_t address)
{
	const struct pd_moment *moment = &walker->observer->seen.moment;
	const struct pd_process *owner = pd_observed_space(walker->observer, mode).owner;
	if (!owner)
		return NULL;
	for (size_t i = 0; i < PD_RECENT_RANGES; i++) {
		const struct pd_mapped_range *range = &walker->recent[i].range;
		if (address >= range->first_address && address <= range->last_address &&
		    moment->epoch >= range->first_epoch && moment->epoch <= range->last_epoch &&
		    walker->recent[i].owner == owner)
			return range->region;
	}
	struct pd_recent_range *recent = &walker->recent[walker->oldest++ % PD_RECENT_RANGES];
	*recent = (struct pd_recent_range){ owner, pd_locate(owner, address, moment->epoch) };
	return recent->range.region;
}

static uint64_t walk_address(struct pd_address_walker *walker, enum pd_mode mode, uint64_t address)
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
