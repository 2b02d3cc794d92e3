#include "view/profile/flame.h"

#include "stacks/stack.h"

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

static bool add_stack(struct layout *layout, const struct pd_folded *stack, struct pd_error *err)
{
	struct pd_flame *flame = layout->flame;
	size_t depth = PD_MIN(stack->count, PD_MAX_BOX_DEPTH);
	size_t shared = 0;
	while (shared < PD_MIN(depth, layout->depth) &&
	       layout->open[shared].label == stack->labels[shared])
		shared++;
	if (!close_boxes(layout, shared, err))
		return false;
	for (; layout->depth < depth; layout->depth++)
		layout->open[layout->depth] = (struct pd_box){
			.start = flame->weight,
			.label = stack->labels[layout->depth],
			.depth = (uint32_t)layout->depth + 1,
		};
	flame->left_out += stack->count - depth;
	pd_add_weight(&flame->weight, stack->weight);
	return true;
}

bool pd_lay_out_flame(struct pd_flame *flame, struct pd_capture *capture, size_t event,
		      struct pd_job *job)
{
	const struct pd_tally *tally = pd_tally_of(capture, PD_BY_EVENT, job);
	if (!tally)
		return false;
	struct layout layout = { flame };
	pd_buffer page = { 0 };
	for (size_t number = 0; pd_keep_going(job); number++) {
		if (!pd_load_tally_page(tally, event, number, &page, &job->error) || !page.count)
			break;
		const struct pd_folded *stack = pd_next_folded(&page, NULL);
		while (stack && add_stack(&layout, stack, &job->error))
			stack = pd_next_folded(&page, stack);
	}
	free(page.items);
	if (pd_failed(&job->error) || !close_boxes(&layout, 0, &job->error))
		return false;
	prune(&layout);
	pd_sort(&flame->boxes, compare_places);
	pd_each(box, &flame->boxes)
		flame->depth = PD_MAX(flame->depth, box->depth);
	flame->labels = tally->ranking.labels;
	return true;
}
