#include "view/flame/paths.h"

enum {
	TABLE_BYTES = 24 << 20,
	RUN_BYTES = 8 << 20,
};

struct pd_paths pd_paths_for(const struct pd_catalog *catalog, bool bottom_up)
{
	return (struct pd_paths){ bottom_up,
				  { &pd_stacks_by_name, catalog },
				  .runs.spool.memory_limit = RUN_BYTES };
}

void pd_paths_deinit(struct pd_paths *paths)
{
	pd_spool_deinit(&paths->sorted.stacks);
	free(paths->sorted.pages.items);
	pd_stack_table_deinit(&paths->table);
	pd_spool_deinit(&paths->runs.spool);
	free(paths->runs.list.items);
}

static uint32_t name_of(const struct pd_catalog *catalog, uint32_t key,
			const struct pd_diff_side *side)
{
	const struct pd_function *function = pd_frame_function(catalog, key);
	const struct pd_name *const *name =
		side ? pd_map_find(&side->names, function->number) : NULL;
	return name ? (*name)->number : function->name_number;
}

bool pd_add_paths(struct pd_paths *paths, const struct pd_profile *profile, size_t event,
		  const struct pd_diff *diff, enum pd_side side, struct pd_job *job)
{
	struct pd_error *err = &job->error;
	const uint32_t unknown = profile->catalog->unknown->number << 1;
	struct pd_stack_cursor cursor PD_AUTO_CURSOR = pd_stacks_of(profile, event);
	for (const struct pd_stack *stack; (stack = pd_next_stack(&cursor, job));) {
		const uint32_t *keys = stack->depth ? stack->frames : &unknown;
		uint32_t depth = stack->depth ?: 1;
		struct pd_stack *path = pd_draft_stack(&paths->table, depth, err);
		if (!path)
			return false;
		*path = (struct pd_stack){ stack->weight, .group = side, .depth = depth };
		for (uint32_t i = 0; i < depth; i++)
			path->frames[i] = name_of(profile->catalog,
						  keys[paths->bottom_up ? depth - 1 - i : i],
						  diff ? &diff->sides[side] : NULL);
		if (!pd_count_draft(&paths->table, 0, err) ||
		    (pd_table_footprint(&paths->table) > TABLE_BYTES &&
		     !pd_write_run(&paths->table, &paths->sorted, &paths->runs, err)))
			return false;
	}
	return !pd_failed(err);
}

/** The side whose next path lies further left. One of them has a path. */
static enum pd_side next_side(const struct pd_catalog *catalog, const struct pd_stack *now,
			      const struct pd_stack *base)
{
	if (!now || !base)
		return now ? PD_NOW : PD_BASE;
	uint32_t shared = pd_shared_depth(now, base);
	if (shared == now->depth || shared == base->depth)
		return shared == now->depth ? PD_NOW : PD_BASE;
	int order =
		pd_compare_frames(catalog, PD_BY_NAME, now->frames[shared], base->frames[shared]);
	return order < 0 ? PD_NOW : PD_BASE;
}

bool pd_lay_out_paths(struct pd_paths *paths, struct pd_flame *flame, struct pd_job *job)
{
	const struct pd_profile *sorted = &paths->sorted;
	if (!pd_write_run(&paths->table, &paths->sorted, &paths->runs, &job->error))
		return false;
	pd_stack_table_deinit(&paths->table);
	if (!pd_merge_runs(&paths->sorted, paths->runs.list.items, paths->runs.list.count, job))
		return false;
	struct pd_layout layout PD_CLEANUP(pd_layout_deinit) = { flame };
	struct pd_stack_cursor cursors[PD_SIDES];
	const struct pd_stack *next[PD_SIDES];
	for (size_t side = 0; side < PD_SIDES; side++) {
		layout.totals[side] = pd_totals_of(sorted, side).weight;
		cursors[side] = pd_stacks_of(sorted, side);
		next[side] = pd_next_stack(&cursors[side], job);
	}
	while ((next[PD_NOW] || next[PD_BASE]) && !pd_failed(&job->error)) {
		enum pd_side side = next_side(sorted->catalog, next[PD_NOW], next[PD_BASE]);
		const struct pd_stack *path = next[side];
		pd_lay_out_stack(&layout, path->frames, path->depth, side, path->weight,
				 &job->error);
		next[side] = pd_next_stack(&cursors[side], job);
	}
	for (size_t side = 0; side < PD_SIDES; side++)
		pd_stack_cursor_deinit(&cursors[side]);
	return !pd_failed(&job->error) && pd_finish_layout(&layout, &job->error);
}
