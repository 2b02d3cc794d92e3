#include "profile/functions.h"

struct counting {
	struct pd_functions *functions;
	const struct pd_catalog *catalog;
	PD_VECTOR(struct counted {
		uint32_t row;	/* Plus 1; 0 if it has none. */
		uint32_t stack; /* The last one that it was in. */
	})
	by_number;
};

PD_INLINE struct counted *find_function(struct counting *counting, uint32_t number,
					struct pd_error *err)
{
	while (number >= counting->by_number.count) {
		if (!pd_push(&counting->by_number, (struct counted){ 0 }, err))
			return NULL;
	}
	struct counted *counted = &counting->by_number.items[number];
	if (counted->row)
		return counted;
	struct pd_function_weight row = { pd_function_at(counting->catalog, number) };
	if (!pd_push(&counting->functions->list, row, err))
		return NULL;
	counted->row = (uint32_t)counting->functions->list.count;
	return counted;
}

static bool count_stack(struct counting *counting, const struct pd_stack *stack, uint32_t serial,
			struct pd_error *err)
{
	/* A sample with neither a call chain nor an ip is in no known function. */
	uint32_t unknown = counting->catalog->unknown->number << 1;
	const uint32_t *frames = stack->depth ? stack->frames : &unknown;
	struct pd_function_weight *row;
	size_t depth = 0;
	do {
		struct counted *counted = find_function(counting, frames[depth] >> 1, err);
		if (!counted)
			return false;
		row = &counting->functions->list.items[counted->row - 1];
		if (counted->stack != serial)
			pd_add_weight(&row->total, stack->weight);
		counted->stack = serial;
	} while (++depth < stack->depth);
	pd_add_weight(&row->self, stack->weight);
	row->samples += stack->samples;
	return true;
}

static int compare_rows(const void *left, const void *right)
{
	const struct pd_function_weight *a = left;
	const struct pd_function_weight *b = right;
	return PD_ORDER(b->self, a->self) ?: PD_ORDER(b->total, a->total) ?:
		       pd_compare_functions(a->function, b->function);
}

static bool build(void *result, const struct pd_query *query, struct pd_result_key key,
		  struct pd_job *job)
{
	const struct pd_profile *profile PD_AUTO_RELEASE =
		pd_profile_of(query, &pd_stacks_by_function, job);
	if (!profile)
		return false;
	struct counting counting = { result, profile->catalog };
	struct pd_stack_cursor cursor PD_AUTO_CURSOR = pd_stacks_of(profile, key.number);
	const struct pd_stack *stack;
	for (uint32_t serial = 1; (stack = pd_next_stack(&cursor, job)); serial++) {
		if (!count_stack(&counting, stack, serial, &job->error))
			break;
	}
	free(counting.by_number.items);
	counting.functions->totals = pd_totals_of(profile, key.number);
	pd_sort(&counting.functions->list, compare_rows);
	return !pd_failed(&job->error);
}

static size_t footprint(const void *result)
{
	const struct pd_functions *functions = result;
	return functions->list.capacity * sizeof(*functions->list.items);
}

const struct pd_functions *pd_functions_of(const struct pd_query *query, size_t event,
					   struct pd_job *job)
{
	static const struct pd_result_kind kind = { sizeof(struct pd_functions), build,
						    pd_free_first_member, footprint };
	return pd_result_of(query, &kind, (struct pd_result_key){ event }, job);
}
