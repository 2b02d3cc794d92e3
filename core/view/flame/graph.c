#include "view/flame/graph.h"

#include "base/escape.h"
#include "view/flame/paths.h"

/** How a name is drawn where its box stands for every function that has it. */
struct look {
	uint8_t kind;
	bool is_called; /* Somewhere it is not inlined. */
};

typedef PD_MAP(struct look) looks_by_name;

static enum pd_box_kind kind_of(const struct pd_function *function)
{
	if (!function->has_symbol)
		return PD_UNNAMED_BOX;
	return function->kind == PD_CODE_KERNEL ? PD_KERNEL_BOX : PD_USER_BOX;
}

static bool name_box(struct pd_graph *graph, struct pd_box *box, struct pd_bytes name,
		     struct pd_error *err)
{
	struct pd_out text PD_CLEANUP(pd_out_deinit) = { 0 };
	pd_out_escaped(&text, name, ";");
	box->name = (uint32_t)pd_add_text(&graph->names, &text, err);
	return !pd_failed(err);
}

/** Keeps the thread, and tells an inlined function from the same one when it is called. */
static bool lay_out_stacks(struct pd_graph *graph, const struct pd_profile *profile, size_t event,
			   looks_by_name *looks, struct pd_job *job)
{
	struct pd_error *err = &job->error;
	struct pd_layout layout PD_CLEANUP(
		pd_layout_deinit) = { &graph->top_down, { pd_totals_of(profile, event).weight } };
	struct pd_stack_cursor cursor PD_AUTO_CURSOR = pd_stacks_of(profile, event);
	PD_VECTOR(uint32_t) frames PD_AUTO_FREE = { 0 };
	for (const struct pd_stack *stack; (stack = pd_next_stack(&cursor, job));) {
		size_t depth = 1 + (size_t)stack->depth;
		if (!pd_reserve(&frames, depth, err))
			return false;
		frames.items[0] = stack->comm;
		for (size_t i = cursor.shared; i < stack->depth; i++) {
			uint32_t key = stack->frames[i];
			const struct pd_function *function =
				pd_frame_function(profile->catalog, key);
			struct look *look = pd_map_add(looks, function->name_number, err);
			if (!look)
				return false;
			look->kind = PD_MAX(look->kind, kind_of(function));
			look->is_called |= !pd_frame_is_inlined(key);
			frames.items[i + 1] = key;
		}
		if (!pd_lay_out_stack(&layout, frames.items, depth, PD_NOW, stack->weight, err))
			return false;
	}
	return !pd_failed(err) && pd_finish_layout(&layout, err);
}

static bool name_stack_boxes(struct pd_graph *graph, const struct pd_catalog *catalog,
			     struct pd_error *err)
{
	pd_each(box, &graph->top_down.boxes) {
		struct pd_bytes name = pd_bytes_of("all");
		if (box->depth == 1) {
			name = pd_name_at(catalog, box->frame)->text;
		} else if (box->depth > 1) {
			const struct pd_function *function = pd_frame_function(catalog, box->frame);
			name = function->name->text;
			box->kind = kind_of(function);
			box->inlined = pd_frame_is_inlined(box->frame);
		}
		if (!name_box(graph, box, name, err))
			return false;
	}
	return true;
}

static bool name_path_boxes(struct pd_graph *graph, struct pd_flame *flame,
			    const struct pd_catalog *catalog, const looks_by_name *looks,
			    struct pd_error *err)
{
	pd_each(box, &flame->boxes) {
		struct pd_bytes name = pd_bytes_of("all");
		if (box->depth > 0) {
			const struct look *look = looks ? pd_map_find(looks, box->frame) : NULL;
			name = pd_name_at(catalog, box->frame)->text;
			box->kind = look ? look->kind : PD_UNNAMED_BOX;
			box->inlined = look && !look->is_called;
		}
		if (!name_box(graph, box, name, err))
			return false;
	}
	return true;
}

static bool build_graph(void *result, const struct pd_query *query, struct pd_result_key key,
			struct pd_job *job)
{
	size_t event = key.number;
	struct pd_graph *graph = result;
	const struct pd_profile *profile PD_AUTO_RELEASE =
		pd_profile_of(query, &pd_stacks_by_function, job);
	if (!profile)
		return false;
	struct pd_paths paths PD_CLEANUP(pd_paths_deinit) = pd_paths_for(profile->catalog, true);
	looks_by_name looks = { 0 };
	bool ok = pd_add_to_heading(graph, PD_NOW, query, profile, event, job) &&
		  lay_out_stacks(graph, profile, event, &looks, job) &&
		  name_stack_boxes(graph, profile->catalog, &job->error) &&
		  pd_add_paths(&paths, profile, event, NULL, PD_NOW, job) &&
		  pd_lay_out_paths(&paths, &graph->bottom_up, job) &&
		  name_path_boxes(graph, &graph->bottom_up, profile->catalog, &looks, &job->error);
	pd_map_deinit(&looks);
	return ok;
}

/** A diff has no row of threads: two builds of a program often run under two names. */
static bool lay_out_diff(struct pd_graph *graph, struct pd_flame *flame, const struct pd_diff *diff,
			 const struct pd_profile *const profiles[PD_SIDES], struct pd_job *job)
{
	const struct pd_catalog *catalog = profiles[PD_NOW]->catalog;
	struct pd_paths paths PD_CLEANUP(pd_paths_deinit) =
		pd_paths_for(catalog, flame == &graph->bottom_up);
	for (enum pd_side side = 0; side < PD_SIDES; side++) {
		if (!pd_add_paths(&paths, profiles[side], diff->sides[side].event, diff, side, job))
			return false;
	}
	return pd_lay_out_paths(&paths, flame, job) &&
	       name_path_boxes(graph, flame, catalog, NULL, &job->error);
}

static bool build_diff_graph(void *result, const struct pd_query *query, struct pd_result_key key,
			     struct pd_job *job)
{
	size_t event = key.number;
	struct pd_graph *graph = result;
	const struct pd_diff *diff PD_AUTO_RELEASE = pd_diff_of(query, event, job);
	const struct pd_profile *profiles[PD_SIDES] = { 0 };
	bool ok = diff;
	for (enum pd_side side = 0; ok && side < PD_SIDES; side++) {
		const struct pd_diff_side *of = &diff->sides[side];
		profiles[side] = pd_profile_of(of->query, &pd_stacks_by_function, job);
		ok = profiles[side] &&
		     pd_add_to_heading(graph, side, of->query, profiles[side], of->event, job);
	}
	ok = ok && lay_out_diff(graph, &graph->top_down, diff, profiles, job) &&
	     lay_out_diff(graph, &graph->bottom_up, diff, profiles, job);
	pd_release(profiles[PD_NOW]);
	pd_release(profiles[PD_BASE]);
	return ok;
}

static void deinit(void *result)
{
	struct pd_graph *graph = result;
	pd_out_deinit(&graph->title);
	pd_names_deinit(&graph->lacks);
	pd_names_deinit(&graph->names);
	free(graph->top_down.boxes.items);
	free(graph->bottom_up.boxes.items);
}

static size_t footprint(const void *result)
{
	const struct pd_graph *graph = result;
	size_t size = (graph->top_down.boxes.capacity + graph->bottom_up.boxes.capacity) *
		      sizeof(struct pd_box);
	pd_each(name, &graph->names.list)
		size += name->size;
	return size;
}

const struct pd_graph *pd_graph_of(const struct pd_query *query, size_t event, struct pd_job *job)
{
	static const struct pd_result_kind kind = { sizeof(struct pd_graph), build_graph, deinit,
						    footprint };
	return pd_result_of(query, &kind, (struct pd_result_key){ event }, job);
}

const struct pd_graph *pd_diff_graph_of(const struct pd_query *query, size_t event,
					struct pd_job *job)
{
	static const struct pd_result_kind kind = { sizeof(struct pd_graph), build_diff_graph,
						    deinit, footprint };
	return pd_result_of(query, &kind, (struct pd_result_key){ event }, job);
}
