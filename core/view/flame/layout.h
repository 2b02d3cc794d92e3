/* Turns sorted stacks into boxes, and keeps only the widest. */
#pragma once

#include "profile/profile.h"
#include "view/flame/base.h"

enum {
	PD_MAX_BOXES = 10000,
	PD_MAX_BOX_DEPTH = 400,
};

enum pd_box_kind {
	PD_THREAD_BOX,
	PD_UNNAMED_BOX,
	PD_USER_BOX,
	PD_KERNEL_BOX,
};

struct pd_box {
	uint64_t start[PD_SIDES]; /* The weight of all that lies to its left. */
	uint64_t weight[PD_SIDES];
	double width;	/* Its pd_joint_share(). */
	uint64_t order; /* In which the boxes began. */
	uint32_t frame; /* The number that its stacks have at this depth. */
	uint16_t depth;
	/* Not the layout's: */
	uint8_t kind;
	bool inlined;
	uint32_t name;
};

struct pd_flame {
	/* First the box for all stacks; each comes before its children, from left to right. */
	PD_VECTOR(struct pd_box) boxes;
	uint64_t left_out; /* Boxes that were too narrow or too deep. */
};

/** Starts zeroed, apart from the first two. */
struct pd_layout {
	struct pd_flame *flame;
	uint64_t totals[PD_SIDES];
	uint64_t so_far[PD_SIDES];
	uint64_t begun;
	struct pd_box open[PD_MAX_BOX_DEPTH]; /* Those of the last stack. */
	size_t depth;
	PD_VECTOR(uint32_t) last; /* All of its frames, also those that are too deep to draw. */
	struct pd_box cut;	  /* The best one that was left out; at first, one without width. */
};

/** The share that two weights have of both sides, each of which counts the same. */
static inline double pd_joint_share(const uint64_t part[PD_SIDES], const uint64_t whole[PD_SIDES])
{
	double now = (double)part[PD_NOW] / (double)(whole[PD_NOW] ?: 1);
	double base = (double)part[PD_BASE] / (double)(whole[PD_BASE] ?: 1);
	return whole[PD_NOW] && whole[PD_BASE] ? (now + base) / 2 : now + base;
}

/** Stacks that start alike must follow each other. */
bool pd_lay_out_stack(struct pd_layout *layout, const uint32_t *frames, size_t depth,
		      enum pd_side side, uint64_t weight, struct pd_error *err);

bool pd_finish_layout(struct pd_layout *layout, struct pd_error *err);

static inline void pd_layout_deinit(struct pd_layout *layout)
{
	free(layout->last.items);
}
