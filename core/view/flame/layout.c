/* Sorted stacks are the graph from left to right: a box is open while they start with its path. */
#include "view/flame/layout.h"

/** A parent comes before its children, so any prefix has the parent of each of its boxes. */
static int compare_widths(const void *left, const void *right)
{
	const struct pd_box *a = left;
	const struct pd_box *b = right;
	return PD_ORDER(b->width, a->width) ?: PD_ORDER(a->depth, b->depth) ?: PD_ORDER(a->order, b->order);
}

static int compare_places(const void *left, const void *right)
{
	const struct pd_box *a = left;
	const struct pd_box *b = right;
	return PD_ORDER(a->order, b->order);
}

static void prune(struct pd_layout *layout)
{
	struct pd_flame *flame = layout->flame;
	if (flame->boxes.count <= PD_MAX_BOXES)
		return;
	pd_sort(&flame->boxes, compare_widths);
	layout->cut = flame->boxes.items[PD_MAX_BOXES];
	flame->left_out += flame->boxes.count - PD_MAX_BOXES;
	flame->boxes.count = PD_MAX_BOXES;
}

static void measure(const struct pd_layout *layout, struct pd_box *box)
{
	for (size_t side = 0; side < PD_SIDES; side++)
		box->weight[side] = layout->so_far[side] - box->start[side];
	box->width = pd_joint_share(box->weight, layout->totals);
}

static bool close_boxes(struct pd_layout *layout, size_t depth, struct pd_error *err)
{
	struct pd_flame *flame = layout->flame;
	while (layout->depth > depth) {
		struct pd_box *box = &layout->open[--layout->depth];
		measure(layout, box);
		if (compare_widths(box, &layout->cut) >= 0)
			flame->left_out++;
		else if (!pd_push(&flame->boxes, *box, err))
			return false;
	}
	if (flame->boxes.count > 2 * (size_t)PD_MAX_BOXES)
		prune(layout);
	return true;
}

bool pd_lay_out_stack(struct pd_layout *layout, const uint32_t *frames, size_t depth,
		      enum pd_side side, uint64_t weight, struct pd_error *err)
{
	size_t drawn = PD_MIN(depth, PD_MAX_BOX_DEPTH);
	size_t shared = 0;
	while (shared < PD_MIN(depth, layout->last.count) &&
	       layout->last.items[shared] == frames[shared])
		shared++;
	if (!close_boxes(layout, shared, err) || !pd_reserve(&layout->last, depth, err))
		return false;
	for (size_t i = shared; i < depth; i++)
		layout->last.items[i] = frames[i];
	layout->last.count = depth;
	for (; layout->depth < drawn; layout->depth++)
		layout->open[layout->depth] = (struct pd_box){
			.start = { layout->so_far[PD_NOW], layout->so_far[PD_BASE] },
			.order = ++layout->begun,
			.frame = frames[layout->depth],
			.depth = (uint16_t)(layout->depth + 1),
		};
	layout->flame->left_out += depth - PD_MAX(drawn, shared);
	pd_add_weight(&layout->so_far[side], weight);
	return true;
}

bool pd_finish_layout(struct pd_layout *layout, struct pd_error *err)
{
	if (!close_boxes(layout, 0, err))
		return false;
	prune(layout);
	struct pd_box all = { 0 };
	measure(layout, &all);
	if (!pd_push(&layout->flame->boxes, all, err))
		return false;
	pd_sort(&layout->flame->boxes, compare_places);
	return true;
}
