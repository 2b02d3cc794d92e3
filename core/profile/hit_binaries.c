#include "profile/hit_binaries.h"

typedef PD_MAP(struct pd_hit_binary) hits_by_binary;

static bool add(hits_by_binary *hits, const struct pd_function *function, uint64_t samples,
		struct pd_error *err)
{
	if (function->kind == PD_CODE_TRUNCATED)
		return true;
	uint64_t key = (uintptr_t)function->binary;
	struct pd_hit_binary *hit = pd_map_find(hits, key) ?: pd_map_add(hits, key, err);
	if (hit)
		*hit = (struct pd_hit_binary){ function->binary, hit->samples + samples };
	return hit;
}

static bool add_profile(hits_by_binary *hits, const struct pd_query *query,
			const struct pd_breakdown *breakdown, struct pd_job *job)
{
	const struct pd_profile *profile PD_AUTO_RELEASE = pd_profile_of(query, breakdown, job);
	if (!profile)
		return false;
	const struct pd_catalog *catalog = profile->catalog;
	struct pd_stack_cursor cursor PD_AUTO_CURSOR = pd_stacks_of(profile, PD_ALL_GROUPS);
	bool ok = true;
	for (const struct pd_stack *stack; ok && (stack = pd_next_stack(&cursor, job));) {
		if (breakdown->label)
			ok = add(hits, pd_function_at(catalog, (uint32_t)stack->label),
				 stack->samples, &job->error);
		for (size_t i = cursor.shared; ok && i < stack->depth; i++)
			ok = add(hits, pd_frame_function(catalog, stack->frames[i]), 0,
				 &job->error);
	}
	return !pd_failed(&job->error);
}

static bool build(void *result, const struct pd_query *query, struct pd_result_key key,
		  struct pd_job *job)
{
	static const struct pd_breakdown by_ip = { .ignores_events = true,
						   .label = pd_label_by_ip_function,
						   .label_needs_symbols = true };
	pd_hit_binaries *list = result;
	hits_by_binary hits = { 0 };
	bool ok = add_profile(&hits, query, &by_ip, job) &&
		  add_profile(&hits, query, &pd_stacks_by_function, job);
	pd_each(entry, &hits.entries)
		ok = ok && pd_push(list, entry->value, &job->error);
	pd_map_deinit(&hits);
	return ok;
}

static size_t footprint(const void *result)
{
	return ((const pd_hit_binaries *)result)->capacity * sizeof(struct pd_hit_binary);
}

const pd_hit_binaries *pd_hit_binaries_of(const struct pd_query *query, struct pd_job *job)
{
	static const struct pd_result_kind kind = { sizeof(pd_hit_binaries), build,
						    pd_free_first_member, footprint };
	return pd_result_of(query, &kind, (struct pd_result_key){ 0 }, job);
}
