/* `calls`: who calls whom. A stack counts once for each pair, however often it recurs. */
#include "profile/profile.h"
#include "view/profile/columns.h"
#include "view/profile/names.h"
#include "view/profile/views.h"

struct call {
	const struct pd_name *caller;
	const struct pd_name *callee;
	uint64_t weight;
	uint64_t last_stack; /* While counting. */
};

struct calls {
	PD_MAP(struct call) by_names; /* Sorting its entries ends all lookups. */
	uint64_t weight;
};

static bool count_stack(struct calls *calls, const struct pd_catalog *catalog,
			const struct pd_stack *stack, uint64_t serial, struct pd_error *err)
{
	for (size_t i = 1; i < stack->depth; i++) {
		uint64_t key = (uint64_t)stack->frames[i - 1] << 32 | stack->frames[i];
		struct call *call = pd_map_find(&calls->by_names, key)
					    ?: pd_map_add(&calls->by_names, key, err);
		if (!call)
			return false;
		if (!call->caller) {
			call->caller = pd_name_at(catalog, stack->frames[i - 1]);
			call->callee = pd_name_at(catalog, stack->frames[i]);
		}
		if (call->last_stack != serial)
			pd_add_weight(&call->weight, stack->weight);
		call->last_stack = serial;
	}
	return true;
}

static int compare_entries(const void *left, const void *right)
{
	typedef typeof(*((struct calls *)0)->by_names.entries.items) entry;
	const struct call *a = &((const entry *)left)->value;
	const struct call *b = &((const entry *)right)->value;
	return PD_ORDER(b->weight, a->weight) ?: pd_compare_bytes(a->caller->text, b->caller->text) ?:
		       pd_compare_bytes(a->callee->text, b->callee->text);
}

static bool build(void *result, const struct pd_query *query, struct pd_result_key key,
		  struct pd_job *job)
{
	struct calls *calls = result;
	const struct pd_profile *profile PD_AUTO_RELEASE =
		pd_profile_of(query, &pd_stacks_by_name, job);
	if (!profile)
		return false;
	struct pd_stack_cursor cursor PD_AUTO_CURSOR = pd_stacks_of(profile, key.number);
	const struct pd_stack *stack;
	for (uint64_t serial = 1; (stack = pd_next_stack(&cursor, job)); serial++) {
		if (!count_stack(calls, profile->catalog, stack, serial, &job->error))
			return false;
	}
	calls->weight = pd_totals_of(profile, key.number).weight;
	pd_sort(&calls->by_names.entries, compare_entries);
	return !pd_failed(&job->error);
}

static void deinit(void *result)
{
	pd_map_deinit(&((struct calls *)result)->by_names);
}

static size_t footprint(const void *result)
{
	const struct calls *calls = result;
	return calls->by_names.entries.capacity * (PD_MAP_ENTRY_SIZE(&calls->by_names) + 8);
}

bool pd_render_calls(struct pd_chunk *chunk)
{
	static const struct pd_result_kind kind = { sizeof(struct calls), build, deinit,
						    footprint };
	const struct calls *calls PD_AUTO_RELEASE = pd_result_of(
		chunk->query, &kind, (struct pd_result_key){ chunk->argument }, chunk->job);
	if (!calls)
		return false;
	struct pd_out *out = chunk->out;
	size_t first;
	size_t end;
	pd_items_of_chunk(chunk, calls->by_names.entries.count, PD_ROWS_PER_CHUNK, &first, &end);
	if (first == 0)
		pd_out_string(out, "share%\tweight\tcaller\tcallee\n");
	for (size_t i = first; i < end; i++) {
		const struct call *call = &calls->by_names.entries.items[i].value;
		pd_out_weight_columns(out, call->weight, calls->weight);
		pd_out_name(out, call->caller, ";");
		pd_out_char(out, '\t');
		pd_out_name(out, call->callee, ";");
		pd_out_char(out, '\n');
	}
	return true;
}
