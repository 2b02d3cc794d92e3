#include "view/flame/diff.h"

#include <math.h>

#include "profile/functions.h"
#include "symbols/build_id.h"

/** Without the suffix that a compiler gives a function's copy, which changes between builds. */
static struct pd_bytes without_clone_suffix(struct pd_bytes name)
{
	static const char *const suffixes[] = { ".constprop.", ".isra.", ".llvm.", ".lto_priv.",
						".part." };
	for (size_t i = 0; i < PD_COUNT(suffixes); i++) {
		size_t size = strlen(suffixes[i]);
		const uint8_t *at = memmem(name.data, name.size, suffixes[i], size);
		if (at && at + size < name.data + name.size && at[size] >= '0' && at[size] <= '9')
			name.size = (size_t)(at - name.data);
	}
	return name;
}

static struct pd_build_id build_id_of(const struct pd_binary *binary)
{
	return pd_build_id_from(binary->recorded_id.size ? binary->recorded_id : binary->found_id);
}

static bool gather_build_ids(const struct pd_functions *functions, struct pd_names *ids,
			     struct pd_error *err)
{
	pd_each(row, &functions->list) {
		if (row->function->has_symbol || !row->function->binary)
			continue;
		struct pd_build_id id = build_id_of(row->function->binary);
		if (id.size && pd_names_add(ids, pd_build_id_bytes(&id), err) == PD_NO_NAME)
			return false;
	}
	return true;
}

/** `[app+0x1130]` is other code in another build, so there it becomes `[app]`. */
static const struct pd_name *matching_name(struct pd_catalog *catalog,
					   const struct pd_function *function,
					   const struct pd_names *other_ids, struct pd_error *err)
{
	struct pd_bytes name = function->name->text;
	if (function->has_symbol)
		return pd_intern_name(catalog, without_clone_suffix(name), err);
	const uint8_t *plus = memrchr(name.data, '+', name.size);
	if (!function->binary || !plus || strncmp((const char *)plus, "+0x", 3) != 0)
		return pd_intern_name(catalog, name, err);
	struct pd_build_id id = build_id_of(function->binary);
	if (pd_names_find(other_ids, pd_build_id_bytes(&id)) != PD_NO_NAME)
		return pd_intern_name(catalog, name, err);
	pd_buffer text PD_AUTO_FREE = { 0 };
	if (!pd_append(&text, name.data, (size_t)(plus - name.data), err) ||
	    !pd_push(&text, ']', err))
		return NULL;
	return pd_intern_name(catalog, (struct pd_bytes){ text.items, text.count }, err);
}

/** Adds a row for each function of one side. */
static bool add_side(struct pd_diff *diff, enum pd_side side, const struct pd_functions *functions,
		     const struct pd_functions *others, struct pd_job *job)
{
	struct pd_error *err = &job->error;
	struct pd_catalog *catalog = pd_catalog_of(diff->sides[PD_NOW].query->capture, job);
	struct pd_names other_ids PD_CLEANUP(pd_names_deinit) = { 0 };
	if (!catalog || !gather_build_ids(others, &other_ids, err))
		return false;
	diff->sides[side].weight = functions->totals.weight;
	pd_each(weight, &functions->list) {
		const struct pd_function *function = weight->function;
		struct pd_diff_row row = { matching_name(catalog, function, &other_ids, err) };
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
	struct pd_bytes path = pd_diff_binary_name(row);
	const uint8_t *slash = path.size ? memrchr(path.data, '/', path.size) : NULL;
	size_t folder = slash ? (size_t)(slash + 1 - path.data) : 0;
	return (struct pd_bytes){ path.data + folder, path.size - folder };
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

static bool build(void *result, const struct pd_query *query, struct pd_result_key key, struct pd_job *job)
{
	size_t event = key.number;
	struct pd_diff *diff = result;
	const struct pd_event *base_event = pd_base_event_of(query, event, job);
	const struct pd_query *base_query =
		base_event ? pd_move_query(query, pd_base_of(query->capture, job), query->source, job)
			   : NULL;
	if (!base_query)
		return false;
	diff->sides[PD_NOW] = (struct pd_diff_side){ query, event };
	diff->sides[PD_BASE] = (struct pd_diff_side){ base_query, base_event->index };
	const struct pd_functions *now PD_AUTO_RELEASE = pd_functions_of(query, event, job);
	const struct pd_functions *base PD_AUTO_RELEASE =
		now ? pd_functions_of(base_query, base_event->index, job) : NULL;
	if (!base || !add_side(diff, PD_NOW, now, base, job) ||
	    !add_side(diff, PD_BASE, base, now, job))
		return false;
	match_rows(diff);
	return true;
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
