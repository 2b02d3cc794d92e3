#include "view/profile/weight_table.h"

#include "view/profile/columns.h"
#include "view/profile/views.h"

struct rows {
	PD_VECTOR(struct pd_weight_row) list;
	const struct pd_weight_table *table;
	struct pd_weight_context context;
	uint64_t weight;
};

static bool add_row(struct rows *rows, const struct pd_stack *stack, struct pd_error *err)
{
	const struct pd_breakdown *breakdown = rows->table->breakdown;
	uint64_t key = breakdown->by_comm ? stack->comm : stack->label;
	struct pd_weight_row row = { stack->depth ? stack->frames[0] : key, stack->weight,
				     stack->samples };
	if (rows->table->is_series && rows->list.count) {
		uint64_t step = rows->list.items[rows->list.count - 1].key + 1;
		for (; step < row.key && row.key - step < PD_MOST_STEPS; step++) {
			if (!pd_push(&rows->list, (struct pd_weight_row){ step }, err))
				return false;
		}
	}
	return pd_push(&rows->list, row, err);
}

static int compare_keys(const void *left, const void *right, void *context)
{
	const struct rows *rows = context;
	return rows->table->compare_keys(&rows->context, ((const struct pd_weight_row *)left)->key,
					 ((const struct pd_weight_row *)right)->key);
}

static void merge_equal_keys(struct rows *rows)
{
	struct pd_weight_row *list = rows->list.items;
	size_t kept = 0;
	qsort_r(list, rows->list.count, sizeof(*list), compare_keys, rows);
	for (size_t i = 1; i < rows->list.count; i++) {
		if (compare_keys(&list[kept], &list[i], rows) != 0) {
			list[++kept] = list[i];
			continue;
		}
		pd_add_weight(&list[kept].weight, list[i].weight);
		list[kept].samples += list[i].samples;
	}
	rows->list.count = kept + 1;
}

static bool find_namesakes(struct rows *rows, struct pd_error *err)
{
	PD_MAP(struct pd_weight_row *) by_name = { 0 };
	pd_each(row, &rows->list) {
		struct pd_weight_row **other = pd_map_add(
			&by_name, rows->table->short_name(&rows->context, row->key), err);
		if (!other)
			break;
		if (*other)
			row->has_namesake = (*other)->has_namesake = true;
		*other = row;
	}
	pd_map_deinit(&by_name);
	return !pd_failed(err);
}

static int compare_weights(const void *left, const void *right)
{
	const struct pd_weight_row *a = left;
	const struct pd_weight_row *b = right;
	return PD_ORDER(b->weight, a->weight) ?: PD_ORDER(a->position, b->position);
}

static bool build(void *result, const struct pd_query *query, struct pd_result_key key,
		  struct pd_job *job)
{
	struct rows *rows = result;
	const struct pd_weight_table *table = rows->table = key.subject;
	const struct pd_profile *profile PD_AUTO_RELEASE =
		pd_profile_of(query, table->breakdown, job);
	const struct pd_tasks *tasks = profile ? pd_tasks_of(query->capture, job) : NULL;
	if (!tasks)
		return false;
	rows->context = (struct pd_weight_context){ query->capture, profile->catalog, tasks,
						    profile->parameter };
	rows->weight = pd_totals_of(profile, key.number).weight;
	struct pd_stack_cursor cursor PD_AUTO_CURSOR = pd_stacks_of(profile, key.number);
	const struct pd_stack *stack;
	while ((stack = pd_next_stack(&cursor, job)) && add_row(rows, stack, &job->error))
		continue;
	if (table->compare_keys && rows->list.count)
		merge_equal_keys(rows);
	for (size_t i = 0; i < rows->list.count; i++)
		rows->list.items[i].position = (uint32_t)i;
	if (!table->is_series)
		pd_sort(&rows->list, compare_weights);
	return !pd_failed(&job->error) && (!table->short_name || find_namesakes(rows, &job->error));
}

static size_t footprint(const void *result)
{
	return ((const struct rows *)result)->list.capacity * sizeof(struct pd_weight_row);
}

bool pd_render_weight_table(struct pd_chunk *chunk, const struct pd_weight_table *table,
			    size_t event)
{
	static const struct pd_result_kind kind = { sizeof(struct rows), build,
						    pd_free_first_member, footprint };
	const struct rows *rows PD_AUTO_RELEASE = pd_result_of(
		chunk->query, &kind, (struct pd_result_key){ event, table }, chunk->job);
	if (!rows)
		return false;
	struct pd_out *out = chunk->out;
	size_t first;
	size_t end;
	pd_items_of_chunk(chunk, rows->list.count, PD_ROWS_PER_CHUNK, &first, &end);
	if (first == 0)
		pd_out_printf(out, "share%%\tweight\tsamples\t%s\n", table->columns);
	for (size_t i = first; i < end; i++) {
		const struct pd_weight_row *row = &rows->list.items[i];
		pd_out_weight_columns(out, row->weight, rows->weight);
		pd_out_uint(out, row->samples);
		pd_out_char(out, '\t');
		table->put_columns(out, &rows->context, row);
		pd_out_char(out, '\n');
	}
	return true;
}
