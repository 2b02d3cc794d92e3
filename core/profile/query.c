#include "profile/query.h"

#include <limits.h>

#include "format/analysis.h"
#include "profile/filters.h"

enum {
	MOST_FILTERS = 64
};

struct queries {
	pthread_mutex_t mutex;
	struct pd_names keys;
	PD_VECTOR(const struct pd_query *) list; /* By key. */
	struct pd_arena arena;
};

struct query_key {
	const void *origin; /* The wider query, or else the source. */
	char filter[NAME_MAX + 1];
};

static void destroy(void *result)
{
	struct queries *queries = result;
	pd_names_deinit(&queries->keys);
	free(queries->list.items);
	pd_arena_deinit(&queries->arena);
	free(queries);
}

static void *build(struct pd_capture *capture, uint64_t argument, struct pd_job *job)
{
	struct queries *queries = pd_allocate(1, sizeof(*queries), &job->error);
	if (queries)
		pthread_mutex_init(&queries->mutex, NULL);
	return queries;
}

static const struct pd_query *add(struct queries *queries, struct pd_bytes key,
				  struct pd_query model, struct pd_error *err)
{
	struct pd_query *query = pd_arena_allocate(&queries->arena, sizeof(*query), err);
	if (!query || !pd_reserve(&queries->list, queries->list.count + 1, err))
		return NULL;
	*query = model;
	if (model.filter) {
		query->filter = pd_copy_filter(model.filter, &queries->arena, err);
		query->filter_text =
			pd_arena_copy(&queries->arena, pd_bytes_of(model.filter_text), err);
	}
	if (pd_failed(err) || pd_names_add(&queries->keys, key, err) == PD_NO_NAME)
		return NULL;
	queries->list.items[queries->list.count++] = query;
	return query;
}

static const struct pd_query *intern(struct pd_query model, struct pd_job *job)
{
	static const struct pd_analysis analysis = { build, destroy };
	struct queries *queries = pd_analyse(model.capture, &analysis, 0, job);
	if (!queries)
		return NULL;
	struct query_key room = { model.wider ? (const void *)model.wider : model.source };
	size_t length = strlen(model.filter_text);
	memcpy(room.filter, model.filter_text, length);
	struct pd_bytes key = { (const uint8_t *)&room,
				offsetof(struct query_key, filter) + length };
	pthread_mutex_lock(&queries->mutex);
	size_t number = pd_names_find(&queries->keys, key);
	const struct pd_query *query = number == PD_NO_NAME ? add(queries, key, model, &job->error)
							    : queries->list.items[number];
	pthread_mutex_unlock(&queries->mutex);
	return query;
}

static const struct pd_query *unfiltered(struct pd_capture *capture,
					 const struct pd_profile_source *source, struct pd_job *job)
{
	return intern(
		(struct pd_query){ capture, source, .filter_text = "", .times = PD_ALL_TIMES },
		job);
}

const struct pd_query *pd_whole_query(struct pd_capture *capture, struct pd_job *job)
{
	return unfiltered(capture, &pd_sample_source, job);
}

const struct pd_query *pd_narrow_query(const struct pd_query *query, const char *text,
				       struct pd_job *job)
{
	if (query->filter_count == MOST_FILTERS || strlen(text) > NAME_MAX) {
		pd_fail(&job->error, PD_INVALID, PD_NO_OFFSET,
			"the limit is %d filters of %d bytes each", MOST_FILTERS, NAME_MAX);
		return NULL;
	}
	struct pd_filter_room room;
	const struct pd_filter *filter = pd_parse_filter(query->capture, text, &room, job);
	if (!filter)
		return NULL;
	struct pd_query model = *query;
	model.wider = query;
	model.filter = filter;
	model.filter_text = text;
	model.filter_count++;
	model.times.first = PD_MAX(query->times.first, filter->times.first);
	model.times.last = PD_MIN(query->times.last, filter->times.last);
	model.needs_symbols |= filter->kind->needs_symbols;
	return intern(model, job);
}

const struct pd_query *pd_move_query(const struct pd_query *query, struct pd_capture *capture,
				     const struct pd_profile_source *source, struct pd_job *job)
{
	const char *filters[MOST_FILTERS];
	size_t count = 0;
	for (; query->wider; query = query->wider)
		filters[count++] = query->filter_text;
	const struct pd_query *moved = unfiltered(capture, source, job);
	while (moved && count)
		moved = pd_narrow_query(moved, filters[--count], job);
	return moved;
}

static bool passes(const struct pd_query *query, bool needs_symbols, struct pd_observer *observer,
		   struct pd_job *job)
{
	for (; query->wider; query = query->wider) {
		const struct pd_filter *filter = query->filter;
		if (filter->kind->needs_symbols == needs_symbols &&
		    filter->kind->matches(filter, observer, job) == filter->is_negated)
			return false;
	}
	return !pd_failed(&job->error);
}

bool pd_query_keeps(const struct pd_query *query, struct pd_observer *observer, struct pd_job *job)
{
	/* The cheap filters go first, in whatever order they were typed. */
	return passes(query, false, observer, job) &&
	       (!query->needs_symbols || passes(query, true, observer, job));
}

bool pd_query_needs_block(const struct pd_query *query, const struct pd_block *block)
{
	uint64_t types = block->types & query->source->types;
	bool is_bounded = query->times.first > 0 || query->times.last < UINT64_MAX;
	/* A block knows only the times of its samples. */
	if (!is_bounded || types != pd_type_bit(PD_RECORD_SAMPLE))
		return types;
	return block->first_time <= query->times.last && block->last_time >= query->times.first;
}
