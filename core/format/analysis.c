#include "format/analysis.h"

#include "format/capture.h"

struct result {
	const struct pd_analysis *analysis;
	struct pd_gate gate;
	void *_Atomic value;
	struct result *built_before;
};

struct pd_analyses {
	atomic_size_t references;
	pthread_mutex_t mutex;
	struct pd_names keys;
	PD_VECTOR(struct result *) results; /* By key. */
	struct pd_arena arena;
	struct result *newest;
};

struct pd_analyses *pd_analyses_create(struct pd_error *err)
{
	struct pd_analyses *analyses = pd_allocate(1, sizeof(*analyses), err);
	if (!analyses)
		return NULL;
	pthread_mutex_init(&analyses->mutex, NULL);
	return pd_analyses_retain(analyses);
}

struct pd_analyses *pd_analyses_retain(struct pd_analyses *analyses)
{
	analyses->references++;
	return analyses;
}

void pd_analyses_release(struct pd_analyses *analyses)
{
	if (!analyses || --analyses->references)
		return;
	for (struct result *result = analyses->newest; result; result = result->built_before)
		result->analysis->destroy(result->value);
	pd_names_deinit(&analyses->keys);
	free(analyses->results.items);
	pd_arena_deinit(&analyses->arena);
	free(analyses);
}

static struct result *find_or_add(struct pd_analyses *analyses, const struct pd_analysis *analysis,
				  uint64_t argument, struct pd_error *err)
{
	uint64_t words[] = { (uintptr_t)analysis, argument };
	struct pd_bytes key = { (const uint8_t *)words, sizeof(words) };
	size_t number = pd_names_find(&analyses->keys, key);
	if (number != PD_NO_NAME)
		return analyses->results.items[number];
	struct result *result = pd_arena_allocate(&analyses->arena, sizeof(*result), err);
	if (!result || !pd_reserve(&analyses->results, analyses->results.count + 1, err) ||
	    pd_names_add(&analyses->keys, key, err) == PD_NO_NAME)
		return NULL;
	result->analysis = analysis;
	pd_gate_init(&result->gate);
	analyses->results.items[analyses->results.count++] = result;
	return result;
}

void *pd_analyse(struct pd_capture *capture, const struct pd_analysis *analysis, uint64_t argument,
		 struct pd_job *job)
{
	struct pd_analyses *analyses =
		analysis->is_shared ? capture->shared_analyses : capture->analyses;
	pthread_mutex_lock(&analyses->mutex);
	struct result *result = find_or_add(analyses, analysis, argument, &job->error);
	pthread_mutex_unlock(&analyses->mutex);
	if (!result)
		return NULL;
	if (result->value || !pd_gate_enter(&result->gate, job))
		return pd_failed(&job->error) ? NULL : result->value;
	void *built = result->value ? NULL : analysis->build(capture, argument, job);
	if (built) {
		pthread_mutex_lock(&analyses->mutex);
		result->built_before = analyses->newest;
		analyses->newest = result;
		result->value = built;
		pthread_mutex_unlock(&analyses->mutex);
	}
	void *value = result->value;
	pd_gate_leave(&result->gate);
	return value;
}
