#include "stacks/labels.h"

#include "base/escape.h"
#include "format/analysis.h"

struct pd_label_table {
	pthread_mutex_t mutex;
	struct pd_names names;
	PD_VECTOR(struct pd_label *) labels; /* By name. */
	struct pd_arena arena;
};

static void *build(struct pd_capture *capture, uint64_t argument, struct pd_job *job)
{
	struct pd_label_table *table = pd_allocate(1, sizeof(*table), &job->error);
	if (table)
		pthread_mutex_init(&table->mutex, NULL);
	return table;
}

static void destroy(void *result)
{
	struct pd_label_table *table = result;
	pd_names_deinit(&table->names);
	free(table->labels.items);
	pd_arena_deinit(&table->arena);
	free(table);
}

struct pd_label_table *pd_label_table_of(struct pd_capture *capture, struct pd_job *job)
{
	static const struct pd_analysis analysis = { build, destroy };
	return pd_analyse(capture, &analysis, 0, job);
}

static const struct pd_label *add_label(struct pd_label_table *table, struct pd_bytes name,
					struct pd_error *err)
{
	struct pd_out measure = { .counting = true };
	pd_out_escaped(&measure, name, ";");
	size_t room = measure.size + PD_OUT_SLACK;
	struct pd_label *label = pd_arena_allocate(&table->arena, sizeof(*label) + room, err);
	if (!label || !pd_reserve(&table->labels, table->labels.count + 1, err) ||
	    pd_names_add(&table->names, name, err) == PD_NO_NAME)
		return NULL;
	struct pd_out out = { .data = (char *)(label + 1), .capacity = room };
	if (measure.size == name.size)
		pd_out_write(&out, name.data, name.size);
	else
		pd_out_escaped(&out, name, ";");
	*label = (struct pd_label){ out.data, (uint32_t)out.size, (uint32_t)table->labels.count };
	table->labels.items[table->labels.count++] = label;
	return label;
}

const struct pd_label *pd_label_for(struct pd_label_table *table, struct pd_bytes name,
				    struct pd_error *err)
{
	name = pd_clip_name(name);
	pthread_mutex_lock(&table->mutex);
	size_t number = pd_names_find(&table->names, name);
	const struct pd_label *label =
		number == PD_NO_NAME ? add_label(table, name, err) : table->labels.items[number];
	pthread_mutex_unlock(&table->mutex);
	return label;
}

int pd_compare_labels(const void *left, const void *right)
{
	const struct pd_label *a = left;
	const struct pd_label *b = right;
	return pd_compare_bytes((struct pd_bytes){ (const uint8_t *)a->text, a->size },
				(struct pd_bytes){ (const uint8_t *)b->text, b->size });
}

/** Copies the labels, unless the ranking has them all. */
static bool copy_labels(const struct pd_label_table *table, struct pd_ranking *ranking,
			struct pd_error *err)
{
	if (ranking->labels && ranking->count == table->labels.count)
		return true;
	pd_ranking_deinit(ranking);
	ranking->labels = pd_allocate(table->labels.count + 1, sizeof(*ranking->labels), err);
	if (!ranking->labels)
		return false;
	pd_each(label, &table->labels)
		ranking->labels[ranking->count++] = **label;
	return true;
}

bool pd_rank_labels(struct pd_label_table *table, struct pd_ranking *ranking, struct pd_error *err)
{
	pthread_mutex_lock(&table->mutex);
	bool ok = copy_labels(table, ranking, err);
	pthread_mutex_unlock(&table->mutex);
	if (!ok || ranking->ranks)
		return ok;
	size_t count = ranking->count;
	struct pd_label *sorted = pd_allocate(count + 1, sizeof(*sorted), err);
	ranking->ranks = sorted ? pd_allocate(count + 1, sizeof(*ranking->ranks), err) : NULL;
	if (ranking->ranks) {
		memcpy(sorted, ranking->labels, count * sizeof(*sorted));
		qsort(sorted, count, sizeof(*sorted), pd_compare_labels);
		for (size_t i = 0; i < count; i++)
			ranking->ranks[sorted[i].number] = (uint32_t)i + 1;
	}
	free(sorted);
	return ranking->ranks;
}

void pd_ranking_deinit(struct pd_ranking *ranking)
{
	free(ranking->labels);
	free(ranking->ranks);
	*ranking = (struct pd_ranking){ 0 };
}
