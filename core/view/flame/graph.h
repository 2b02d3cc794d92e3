/* A flame graph with both its views laid out, ready to be written. */
#pragma once

#include "base/out.h"
#include "view/flame/layout.h"

/** All its text is as pd_out_escaped() writes it. */
struct pd_graph {
	struct pd_out title;
	const char *units[PD_SIDES]; /* NULL for a side that is not there. */
	uint64_t samples[PD_SIDES];
	struct pd_names lacks; /* A line for each thing that the profile lacks. */
	struct pd_names names; /* Of the boxes; 0 is that of the box for all stacks. */
	struct pd_flame top_down;
	struct pd_flame bottom_up;
};

/* Release these with pd_release(). NULL on failure. */

const struct pd_graph *pd_graph_of(const struct pd_query *query, size_t event, struct pd_job *job);
const struct pd_graph *pd_diff_graph_of(const struct pd_query *query, size_t event,
					struct pd_job *job);

/** Fills in a side's unit, its samples and what it lacks; for PD_NOW, also the title. */
bool pd_add_to_heading(struct pd_graph *graph, enum pd_side side, const struct pd_query *query,
		       const struct pd_profile *profile, size_t event, struct pd_job *job);

/** pd_names_add() for text that has just been written. */
static inline size_t pd_add_text(struct pd_names *names, const struct pd_out *text,
				 struct pd_error *err)
{
	if (text->failed) {
		pd_fail_memory(err);
		return PD_NO_NAME;
	}
	const char *data = text->data ?: "";
	return pd_names_add(names, (struct pd_bytes){ (const uint8_t *)data, text->size }, err);
}

void pd_put_graph_as_svg(struct pd_out *out, const struct pd_graph *graph);
