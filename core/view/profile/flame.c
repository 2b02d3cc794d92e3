#include "view/profile/flame.h"

/* Sorted stacks are the graph from left to right: a box is open while they start with its path. */
struct layout {
	struct pd_flame *flame;
	struct pd_box open[PD_MAX_BOX_DEPTH];
	size_t depth;
	struct pd_box cut; /* The best one that was left out; at first, one without weight. */
};

/** A caller comes before its callees, so a cut in this order leaves no box in the air. */
static int compare_weights(const void *left, const void *right)
{
	const struct pd_box *a = left;
	const struct pd_box *b = right;
	return PD_ORDER(b->weight, a->weight) ?: PD_ORDER(a->depth, b->depth) ?: PD_ORDER(a->start, b->start);
}

static int compare_places(const void *left, const void *right)
{
	const struct pd_box *a = left;
	const struct pd_box *b = right;
	return PD_ORDER(a->start, b->start) ?: PD_ORDER(a->depth, b->depth);
}

static void prune(struct layout *layout)
{
	struct pd_flame *flame = layout->flame;
	if (flame->boxes.count <= PD_MAX_BOXES)
		return;
	pd_sort(&flame->boxes, compare_weights);
	layout->cut = flame->boxes.items[PD_MAX_BOXES];
	flame->left_out += flame->boxes.count - PD_MAX_BOXES;
	flame->boxes.count = PD_MAX_BOXES;
}

static bool close_boxes(struct layout *layout, size_t depth, struct pd_error *err)
{
	struct pd_flame *flame = layout->flame;
	while (layout->depth > depth) {
		struct pd_box box = layout->open[--layout->depth];
		box.weight = flame->weight - box.start;
		if (compare_weights(&box, &layout->cut) >= 0)
			flame->left_out++;
		else if (!pd_push(&flame->boxes, box, err))
			return false;
	}
	if (flame->boxes.count > 2 * (size_t)PD_MAX_BOXES)
		prune(layout);
	return true;
}

static uint32_t key_at(const struct pd_stack *stack, size_t depth)
{
	return depth ? stack->frames[depth - 1] : stack->comm;
}

static bool add_stack(struct layout *layout, const struct pd_stack *stack, struct pd_error *err)
{
	struct pd_flame *flame = layout->flame;
	size_t depth = PD_MIN(stack->depth + 1, PD_MAX_BOX_DEPTH);
	size_t shared = 0;
	while (shared < PD_MIN(depth, layout->depth) &&
	       layout->open[shared].key == key_at(stack, shared))
		shared++;
	if (!close_boxes(layout, shared, err))
		return false;
	for (; layout->depth < depth; layout->depth++)
		layout->open[layout->depth] = (struct pd_box){
			.start = flame->weight,
			.key = key_at(stack, layout->depth),
			.depth = (uint32_t)layout->depth + 1,
		};
	flame->left_out += stack->depth + 1 - depth;
	pd_add_weight(&flame->weight, stack->weight);
	return true;
}

bool pd_lay_out_flame(struct pd_flame *flame, const struct pd_query *query, size_t event,
		      struct pd_job *job)
{
	const struct pd_profile *profile PD_AUTO_RELEASE =
		pd_profile_of(query, &pd_stacks_by_function, job);
	if (!profile)
		return false;
	struct layout layout = { flame };
	struct pd_stack_cursor cursor PD_AUTO_CURSOR = pd_stacks_of(profile, event);
	const struct pd_stack *stack;
	while ((stack = pd_next_stack(&cursor, job)) && add_stack(&layout, stack, &job->error))
		continue;
	if (pd_failed(&job->error) || !close_boxes(&layout, 0, &job->error))
		return false;
	prune(&layout);
	pd_sort(&flame->boxes, compare_places);
	pd_each(box, &flame->boxes)
		flame->depth = PD_MAX(flame->depth, box->depth);
	flame->catalog = profile->catalog;
	flame->samples = pd_totals_of(profile, event).samples;
	return true;
}
