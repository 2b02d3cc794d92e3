#include "view/flame/diff.h"

#include <math.h>

#include "view/flame/matching.h"

/** Adds a row for each function of one side. */
static bool add_side(struct pd_diff *diff, enum pd_side side, const struct pd_functions *functions,
		     const struct pd_known_functions known[PD_SIDES], struct pd_job *job)
{
	struct pd_error *err = &job->error;
	struct pd_catalog *catalog = pd_catalog_of(diff->sides[PD_NOW].query->capture, job);
	const struct pd_known_functions *other = &known[side == PD_NOW ? PD_BASE : PD_NOW];
	if (!catalog)
		return false;
	diff->sides[side].weight = functions->totals.weight;
	pd_each(weight, &functions->list) {
		const struct pd_function *function = weight->function;
		struct pd_diff_row row = { pd_matching_name(function, &known[side], other, catalog,
							    err) };
		row.binaries[side] = function->binary;
		row.is_in[side] = true;
		row.self[side] = weight->self;
		const struct pd_name **name =
			pd_map_add(&diff->sides[side].names, function->number, err);
		if (!name || !row.name || !pd_push(&diff->rows, row, err))
			return false;
		*name = row.name;
	}
	return true;
}

static struct pd_bytes file_name_of(const struct pd_diff_row *row)
{
	return pd_last_component(pd_diff_binary_name(row));
}

static int compare_names(const void *left, const void *right)
{
	const struct pd_diff_row *a = left;
	const struct pd_diff_row *b = right;
	return pd_compare_bytes(a->name->text, b->name->text)
		       ?: pd_compare_bytes(file_name_of(a), file_name_of(b))
		       ?: pd_compare_bytes(pd_diff_binary_name(a), pd_diff_binary_name(b));
}

static int compare_changes(const void *left, const void *right)
{
	const struct pd_diff_row *a = left;
	const struct pd_diff_row *b = right;
	return PD_ORDER(fabs(b->change), fabs(a->change)) ?: compare_names(a, b);
}

/** Moves all of one row into another, and leaves it on no side. */
static void join(struct pd_diff_row *row, struct pd_diff_row *other)
{
	for (size_t side = 0; side < PD_SIDES; side++) {
		if (!row->is_in[side])
			row->binaries[side] = other->binaries[side];
		row->is_in[side] |= other->is_in[side];
		pd_add_weight(&row->self[side], other->self[side]);
	}
	*other = (struct pd_diff_row){ other->name };
}

/**
 * Several binaries can have a function of one name, such as `main`. Those whose files are called
 * the same belong together. So do two that are left over: the file has a new name, or it has moved.
 */
static void match_namesakes(struct pd_diff_row *first, struct pd_diff_row *end)
{
	for (struct pd_diff_row *kept = first, *row = first + 1; row < end; row++) {
		if (pd_bytes_equal(file_name_of(kept), file_name_of(row)))
			join(kept, row);
		else
			kept = row;
	}
	struct pd_diff_row *alone[PD_SIDES] = { 0 };
	size_t count = 0;
	for (struct pd_diff_row *row = first; row < end; row++) {
		if (row->is_in[PD_NOW] != row->is_in[PD_BASE]) {
			alone[row->is_in[PD_NOW] ? PD_NOW : PD_BASE] = row;
			count++;
		}
	}
	if (count == 2 && alone[PD_NOW] && alone[PD_BASE])
		join(alone[PD_NOW], alone[PD_BASE]);
}

static double share_of(const struct pd_diff *diff, const struct pd_diff_row *row, enum pd_side side)
{
	return (double)row->self[side] / (double)(diff->sides[side].weight ?: 1);
}

static void match_rows(struct pd_diff *diff)
{
	struct pd_diff_row *rows = diff->rows.items;
	pd_sort(&diff->rows, compare_names);
	for (size_t first = 0, end = 0; first < diff->rows.count; first = end) {
		while (end < diff->rows.count && rows[end].name == rows[first].name)
			end++;
		match_namesakes(&rows[first], &rows[end]);
	}
	size_t kept = 0;
	pd_each(row, &diff->rows) {
		row->change = share_of(diff, row, PD_NOW) - share_of(diff, row, PD_BASE);
		if (row->self[PD_NOW] || row->self[PD_BASE])
			rows[kept++] = *row;
	}
	diff->rows.count = kept;
	pd_sort(&diff->rows, compare_changes);
}

static bool build(void *result, const struct pd_query *query, struct pd_result_key key,
		  struct pd_job *job)
{
	size_t event = key.number;
	struct pd_diff *diff = result;
	const struct pd_event *base_event = pd_base_event_of(query, event, job);
	const struct pd_query *base_query =
		base_event
			? pd_move_query(query, pd_base_of(query->capture, job), query->source, job)
			: NULL;
	if (!base_query)
		return false;
	diff->sides[PD_NOW] = (struct pd_diff_side){ query, event };
	diff->sides[PD_BASE] = (struct pd_diff_side){ base_query, base_event->index };
	const struct pd_functions *now PD_AUTO_RELEASE = pd_functions_of(query, event, job);
	const struct pd_functions *base PD_AUTO_RELEASE =
		now ? pd_functions_of(base_query, base_event->index, job) : NULL;
	struct pd_known_functions known[PD_SIDES] = { 0 };
	bool ok = base && pd_know_functions(&known[PD_NOW], now, &job->error) &&
		  pd_know_functions(&known[PD_BASE], base, &job->error) &&
		  add_side(diff, PD_NOW, now, known, job) &&
		  add_side(diff, PD_BASE, base, known, job);
	pd_known_functions_deinit(&known[PD_NOW]);
	pd_known_functions_deinit(&known[PD_BASE]);
	if (ok)
		match_rows(diff);
	return ok;
}

static void deinit(void *result)
{
	struct pd_diff *diff = result;
	for (size_t side = 0; side < PD_SIDES; side++)
		pd_map_deinit(&diff->sides[side].names);
	free(diff->rows.items);
}

static size_t footprint(const void *result)
{
	/* Each row has an entry in a map too, which is no larger. */
	const struct pd_diff *diff = result;
	return 2 * diff->rows.capacity * sizeof(*diff->rows.items);
}

const struct pd_diff *pd_diff_of(const struct pd_query *query, size_t event, struct pd_job *job)
{
	static const struct pd_result_kind kind = { sizeof(struct pd_diff), build, deinit,
						    footprint };
	return pd_result_of(query, &kind, (struct pd_result_key){ event }, job);
}
