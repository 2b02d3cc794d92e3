#include "profile/result_cache.h"

#include "format/analysis.h"
#include "profile/query.h"

enum {
	BUDGET = 64 << 20,
	MOST_ENTRIES = 256,
	/* However large they are: a file is read chunk by chunk, and no chunk holds its result. */
	FEWEST_ENTRIES = 4,
};

struct cache {
	pthread_mutex_t mutex;
	struct cached_result *entries; /* The one that was used last comes first. */
};

struct cached_result {
	struct cache *cache;
	const struct pd_query *query;
	const struct pd_result_kind *kind;
	struct pd_result_key key;
	struct pd_gate building;
	bool is_built; /* Guarded by the gate; the next three by the cache's mutex. */
	struct cached_result *next;
	size_t users;
	size_t footprint;
	max_align_t result[];
};

static void destroy_entry(struct cached_result *entry)
{
	if (entry->is_built)
		entry->kind->deinit(entry->result);
	free(entry);
}

static void destroy_cache(void *result)
{
	struct cache *cache = result;
	for (struct cached_result *entry = cache->entries, *next; entry; entry = next) {
		next = entry->next;
		destroy_entry(entry);
	}
	free(cache);
}

static void *create_cache(struct pd_capture *capture, uint64_t argument, struct pd_job *job)
{
	struct cache *cache = pd_allocate(1, sizeof(*cache), &job->error);
	if (cache)
		pthread_mutex_init(&cache->mutex, NULL);
	return cache;
}

static struct cached_result *find_or_add(struct cache *cache, const struct pd_query *query,
					 const struct pd_result_kind *kind,
					 struct pd_result_key key, struct pd_error *err)
{
	struct cached_result **link = &cache->entries;
	while (*link && ((*link)->query != query || (*link)->kind != kind ||
			 (*link)->key.number != key.number || (*link)->key.subject != key.subject))
		link = &(*link)->next;
	struct cached_result *entry = *link;
	if (entry) {
		*link = entry->next;
	} else {
		entry = pd_allocate(1, sizeof(*entry) + kind->size, err);
		if (!entry)
			return NULL;
		*entry = (struct cached_result){ cache, query, kind, key };
		pd_gate_init(&entry->building);
	}
	entry->next = cache->entries;
	cache->entries = entry;
	entry->users++;
	return entry;
}

static void evict(struct cache *cache)
{
	size_t bytes = 0;
	size_t count = 0;
	for (struct cached_result **link = &cache->entries; *link;) {
		struct cached_result *entry = *link;
		bool fits = count < FEWEST_ENTRIES ||
			    (count < MOST_ENTRIES && bytes + entry->footprint <= BUDGET);
		if (fits || entry->users) {
			bytes += entry->footprint;
			count++;
			link = &entry->next;
		} else {
			*link = entry->next;
			destroy_entry(entry);
		}
	}
}

static bool build(struct cached_result *entry, struct pd_job *job)
{
	const struct pd_result_kind *kind = entry->kind;
	entry->is_built = kind->build(entry->result, entry->query, entry->key, job);
	size_t footprint = entry->is_built ? kind->footprint(entry->result) : 0;
	if (!entry->is_built) {
		kind->deinit(entry->result);
		memset(entry->result, 0, kind->size);
	}
	pthread_mutex_lock(&entry->cache->mutex);
	entry->footprint = footprint;
	evict(entry->cache);
	pthread_mutex_unlock(&entry->cache->mutex);
	return entry->is_built;
}

const void *pd_result_of(const struct pd_query *query, const struct pd_result_kind *kind,
			 struct pd_result_key key, struct pd_job *job)
{
	static const struct pd_analysis analysis = { create_cache, destroy_cache };
	struct cache *cache = pd_analyse(query->capture, &analysis, 0, job);
	if (!cache)
		return NULL;
	pthread_mutex_lock(&cache->mutex);
	struct cached_result *entry = find_or_add(cache, query, kind, key, &job->error);
	pthread_mutex_unlock(&cache->mutex);
	if (!entry)
		return NULL;
	bool ok = pd_gate_enter(&entry->building, job);
	if (ok) {
		ok = entry->is_built || build(entry, job);
		pd_gate_leave(&entry->building);
	}
	if (ok)
		return entry->result;
	pd_release(entry->result);
	return NULL;
}

void pd_release(const void *result)
{
	if (!result)
		return;
	struct cached_result *entry =
		(struct cached_result *)((const char *)result -
					 offsetof(struct cached_result, result));
	pthread_mutex_t *mutex = &entry->cache->mutex;
	pthread_mutex_lock(mutex);
	entry->users--;
	pthread_mutex_unlock(mutex);
}
