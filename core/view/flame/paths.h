/*
 * Sorts stacks again, as paths of names without their thread: turned round for the bottom-up view,
 * or from two captures for a diff. Like a profile, it spills to disk.
 */
#pragma once

#include "profile/stack_table.h"
#include "view/flame/diff.h"
#include "view/flame/layout.h"

struct pd_paths {
	bool bottom_up;
	struct pd_profile sorted; /* A group is a pd_side. */
	struct pd_stack_table table;
	struct pd_stack_runs runs;
};

/** The catalog has the names of all paths. */
struct pd_paths pd_paths_for(const struct pd_catalog *catalog, bool bottom_up);
void pd_paths_deinit(struct pd_paths *paths);

/** Adds an event's pd_stacks_by_function. With a diff, a function has the name it is matched by. */
bool pd_add_paths(struct pd_paths *paths, const struct pd_profile *profile, size_t event,
		  const struct pd_diff *diff, enum pd_side side, struct pd_job *job);

/** A box's frame is the number of its name. */
bool pd_lay_out_paths(struct pd_paths *paths, struct pd_flame *flame, struct pd_job *job);
