#include "stacks/functions.h"

#include "format/analysis.h"
#include "stacks/stack.h"

struct lane {
	_Alignas(64) struct pd_functions functions;
	struct pd_map places; /* From a pd_function_key() to a place in the list + 1. */
};

struct counting {
	size_t event;
	struct lane lanes[PD_MAX_THREADS];
};

static struct pd_function *add_function(struct lane *lane, uint64_t key, struct pd_function model,
					struct pd_error *err)
{
	uint64_t *place = pd_map_add(&lane->places, key, err);
	if (!place || (!*place && !pd_push(&lane->functions.list, model, err)))
		return NULL;
	*place = *place ?: lane->functions.list.count;
	return &lane->functions.list.items[*place - 1];
}

PD_INLINE struct pd_function *function_at(struct lane *lane, const struct pd_frame *frame,
					  struct pd_error *err)
{
	uint64_t key = pd_function_key(frame->callee->symbol, frame->callee->binary);
	const uint64_t *place = pd_map_find(&lane->places, key);
	if (place)
		return &lane->functions.list.items[*place - 1];
	struct pd_function model = { frame->callee->label, frame->callee->binary,
				     frame->callee->symbol, frame->in_kernel };
	return add_function(lane, key, model, err);
}

static bool count_frames(struct lane *lane, struct pd_stack *stack, uint64_t weight,
			 struct pd_job *job)
{
	if (!pd_find_frames(stack, job))
		return false;
	pd_drop_runtime_frames(stack);
	if (stack->frames.count == 0) {
		stack->frames.items[stack->frames.count++] = pd_find_ip_frame(stack, job);
		if (pd_failed(&job->error))
			return false;
	}
	uint64_t sample = ++lane->functions.samples;
	pd_add_weight(&lane->functions.weight, weight);
	for (size_t i = 0; i < stack->frames.count; i++) {
		struct pd_function *function =
			function_at(lane, stack->frames.items[i], &job->error);
		if (!function)
			return false;
		if (i == 0)
			pd_add_weight(&function->self, weight);
		if (function->last_sample != sample)
			pd_add_weight(&function->total, weight);
		function->last_sample = sample;
	}
	return true;
}

static bool count_stack(void *context, size_t lane, struct pd_stack *stack, struct pd_job *job)
{
	struct counting *counting = context;
	pd_each(share, &stack->shares) {
		if (share->event->index == counting->event &&
		    !count_frames(&counting->lanes[lane], stack, share->weight, job))
			return false;
	}
	return true;
}

static bool absorb(struct lane *into, const struct pd_functions *from, struct pd_error *err)
{
	into->functions.samples += from->samples;
	pd_add_weight(&into->functions.weight, from->weight);
	pd_each(part, &from->list) {
		struct pd_function model = { part->label, part->binary, part->symbol };
		struct pd_function *sum =
			add_function(into, pd_function_key(part->symbol, part->binary), model, err);
		if (!sum)
			return false;
		sum->in_kernel |= part->in_kernel;
		pd_add_weight(&sum->self, part->self);
		pd_add_weight(&sum->total, part->total);
	}
	return true;
}

static int compare_functions(const void *left, const void *right)
{
	const struct pd_function *a = left;
	const struct pd_function *b = right;
	if (a->self != b->self)
		return PD_ORDER(b->self, a->self);
	if (a->total != b->total)
		return PD_ORDER(b->total, a->total);
	if (a->label != b->label)
		return pd_compare_labels(a->label, b->label);
	return pd_compare_bytes(pd_binary_name(a->binary), pd_binary_name(b->binary));
}

static void destroy(void *result)
{
	struct pd_functions *functions = result;
	free(functions->list.items);
	free(functions);
}

static void *build(struct pd_capture *capture, uint64_t event, struct pd_job *job)
{
	struct counting counting = { event };
	struct lane *first = &counting.lanes[0];
	bool ok = pd_prefetch_kernel(capture, job) &&
		  pd_scan_stacks(capture, event, count_stack, &counting, job);
	for (struct lane *lane = first + 1; lane < first + PD_MAX_THREADS; lane++) {
		ok = ok && absorb(first, &lane->functions, &job->error);
		free(lane->functions.list.items);
		pd_map_deinit(&lane->places);
	}
	pd_map_deinit(&first->places);
	struct pd_functions *functions =
		ok ? pd_allocate(1, sizeof(*functions), &job->error) : NULL;
	if (!functions) {
		free(first->functions.list.items);
		return NULL;
	}
	*functions = first->functions;
	pd_sort(&functions->list, compare_functions);
	return functions;
}

const struct pd_functions *pd_functions_of(struct pd_capture *capture, size_t event,
					   struct pd_job *job)
{
	static const struct pd_analysis analysis = { build, destroy };
	return pd_analyse(capture, &analysis, event, job);
}
