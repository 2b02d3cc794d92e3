/* From the addresses of an observation's stack to its frames. */
#include "profile/android.h"
#include "profile/observer.h"

enum pd_mode pd_mode_after(uint64_t marker)
{
	switch (marker) {
	case PD_CONTEXT_KERNEL:
		return PD_MODE_KERNEL;
	case PD_CONTEXT_USER:
		return PD_MODE_USER;
	case PD_CONTEXT_GUEST_KERNEL:
		return PD_MODE_GUEST_KERNEL;
	case PD_CONTEXT_GUEST_USER:
		return PD_MODE_GUEST_USER;
	default:
		return PD_MODE_HYPERVISOR;
	}
}

static const struct pd_frame *frame_at(struct pd_observer *observer, enum pd_mode mode, uint64_t ip,
				       struct pd_job *job)
{
	struct pd_site_cache *cache = &observer->cache;
	const struct pd_moment *moment = &observer->seen.moment;
	const struct pd_span *span =
		pd_span_at(cache, pd_observed_space(observer, mode), ip, moment->epoch, job);
	return span ? pd_frame_in(cache, span, moment, ip, false, job) : NULL;
}

struct pd_site *pd_find_ip_site(struct pd_observer *observer, struct pd_job *job)
{
	const struct pd_observation *seen = &observer->seen;
	bool has_ip = seen->sample.has & PD_SAMPLE_IP;
	const struct pd_frame *frame = frame_at(observer, has_ip ? seen->mode : PD_MODE_HYPERVISOR,
						has_ip ? seen->sample.ip : 0, job);
	return frame ? pd_site_of(observer, *frame) : NULL;
}

/**
 * The hottest loop of a profile. Adds return addresses for as long as they lie in one span and are
 * cached, and returns where it stopped. It calls nothing, so all of it stays in registers.
 */
PD_INLINE size_t add_cached_callers(struct pd_observer *observer, const struct pd_span *span,
				    size_t at, size_t end)
{
	struct pd_site_table table = observer->cache.table;
	const uint8_t *entries = observer->chain.entries.data;
	struct pd_frame *next = observer->callers.items + observer->callers.count;
	uint64_t first = span->first + 1;
	uint64_t first_key = span->first + span->bias + PD_RETURN_BIAS;
	/* With the markers outside it, the usual address needs only one test. */
	uint64_t reach = PD_MIN(span->size_less_one, PD_CONTEXT_FIRST - 1 - first);
	bool is_unusual = false;
	for (; at < end; at++) {
		uint64_t distance = pd_load(entries + 8 * at, 8, false) - first;
		if (distance > reach)
			break;
		const struct pd_site_slot *slot = pd_site_slot_for(table, first_key + distance);
		if (!slot->key)
			break;
		is_unusual |= slot->frame.is_unusual;
		*next++ = slot->frame;
	}
	observer->callers.count = (size_t)(next - observer->callers.items);
	observer->has_unusual_frames |= is_unusual;
	return at;
}

static bool add_callers(struct pd_observer *observer, struct pd_job *job)
{
	struct pd_site_cache *cache = &observer->cache;
	const struct pd_moment *moment = &observer->seen.moment;
	struct pd_words entries = observer->chain.entries;
	size_t returns_end = PD_MIN(observer->chain.exact_from, entries.count);
	struct pd_address_space space = pd_observed_space(observer, observer->seen.mode);
	bool is_ip = true;
	for (size_t at = 0; at < entries.count;) {
		uint64_t address = pd_load(entries.data + 8 * at++, 8, false);
		if (address >= PD_CONTEXT_FIRST) {
			space = pd_observed_space(observer, pd_mode_after(address));
			at += address == PD_CONTEXT_USER_DEFERRED;
			is_ip = true;
			continue;
		}
		/* A call may be the last instruction of its function, or of an inlined one. */
		bool is_return = !is_ip && at <= returns_end && address;
		address -= is_return;
		const struct pd_span *span = pd_span_at(cache, space, address, moment->epoch, job);
		const struct pd_frame *frame =
			span ? pd_frame_in(cache, span, moment, address, is_return, job) : NULL;
		if (!frame)
			return false;
		observer->callers.items[observer->callers.count++] = *frame;
		observer->has_unusual_frames |= frame->is_unusual;
		observer->changes_with_time |= span->changes_with_time;
		at = add_cached_callers(observer, span, at, returns_end);
		is_ip = false;
	}
	return true;
}

bool pd_find_sites(struct pd_observer *observer, struct pd_job *job)
{
	if (observer->found >= PD_FOUND_SITES)
		return true;
	pd_frames *callers = &observer->callers;
	callers->count = 0;
	observer->has_unusual_frames = false;
	observer->changes_with_time = false;
	if (!pd_find_chain(observer, job) ||
	    !pd_reserve(callers, observer->chain.entries.count + 1, &job->error) ||
	    !add_callers(observer, job))
		return false;
	if (observer->chain.end != PD_STACK_WHOLE)
		callers->items[callers->count++] =
			(struct pd_frame){ observer->cache.catalog->truncated->number << 1,
					   PD_TRUNCATED_SITE };
	observer->found = PD_FOUND_SITES;
	return true;
}

static bool expand(struct pd_observer *observer, struct pd_error *err)
{
	pd_frames *frames = &observer->expanded;
	bool is_android = false;
	frames->count = 0;
	pd_each(caller, &observer->callers) {
		const struct pd_site *site =
			caller->is_unusual ? pd_site_of(observer, *caller) : NULL;
		size_t inlined = site ? site->inlined_count : 0;
		if (!pd_reserve(frames, frames->count + inlined + 1, err))
			return false;
		for (size_t i = 0; i < inlined; i++) {
			uint32_t number =
				observer->cache.inlined.items[site->first_inlined + i]->number;
			frames->items[frames->count++] =
				(struct pd_frame){ number << 1 | 1, caller->site };
		}
		frames->items[frames->count++] = *caller;
		is_android |= site && site->function->android_role != PD_ANDROID_NATIVE;
	}
	if (is_android)
		frames->count = pd_drop_runtime_frames(observer->cache.catalog, frames->items,
						       frames->count);
	return true;
}

bool pd_find_frames(struct pd_observer *observer, struct pd_job *job)
{
	if (observer->found == PD_FOUND_FRAMES)
		return true;
	if (!pd_find_sites(observer, job) ||
	    (observer->has_unusual_frames && !expand(observer, &job->error)))
		return false;
	const pd_frames *found =
		observer->has_unusual_frames ? &observer->expanded : &observer->callers;
	observer->frames =
		(struct pd_borrowed_frames){ .count = found->count, .items = found->items };
	observer->found = PD_FOUND_FRAMES;
	return true;
}
