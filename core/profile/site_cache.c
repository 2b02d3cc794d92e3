#include "profile/site_cache.h"

#include <limits.h>

#include "base/cleanup.h"
#include "profile/android.h"

enum {
	FIRST_SLOTS = 1 << 10,
	SLOTS_PER_SITE = 3,
	ALL_SITES = 1 << 18, /* Shared out among two to eight cores. */
	FEWEST_TASK_SLOTS = 64,
	ALL_TASK_SLOTS = 1 << 15, /* Shared out among the cores. */
};

/**
 * Each file or region gets a random start among the 2^64 keys, where no two will meet. The cache's
 * address seeds that, so that a capture cannot make them. `region` may be NULL.
 */
static uint64_t bias_of(const struct pd_site_cache *cache, const struct pd_region *region,
			bool by_offset)
{
	uint64_t seed = pd_mix((uintptr_t)cache);
	if (!region || !by_offset)
		return pd_mix(pd_mix(seed ^ (uintptr_t)region));
	/* A 32-bit process has another vdso by the same name; a debug file is placed by pgoff. */
	uint64_t file = (uint64_t)region->file << 3 | (region->prot & PD_PROT_EXEC ? 4 : 0) |
			(region->last <= UINT32_MAX ? 3 : 1);
	return pd_mix(pd_mix(pd_mix(seed ^ file) ^ region->pgoff)) - region->start;
}

size_t pd_slots_for_tasks(const struct pd_capture *capture, size_t count)
{
	size_t slots = FEWEST_TASK_SLOTS;
	while (slots < 2 * count && 2 * slots * PD_MAX(capture->pool.width, 2) <= ALL_TASK_SLOTS)
		slots *= 2;
	return slots;
}

static bool resize_table(struct pd_site_table *table, size_t count, struct pd_error *err)
{
	struct pd_site_table larger = { pd_allocate_table(count, sizeof(*table->slots), err),
					count - 1, (unsigned)__builtin_clzll(count - 1) };
	if (!larger.slots)
		return false;
	for (size_t i = 0; table->slots && i <= table->mask; i++) {
		if (table->slots[i].key)
			*pd_site_slot_for(larger, table->slots[i].key) = table->slots[i];
	}
	free(table->slots);
	*table = larger;
	return true;
}

bool pd_site_cache_init(struct pd_site_cache *cache, struct pd_capture *capture, struct pd_job *job)
{
	struct pd_error *err = &job->error;
	cache->most_sites = ALL_SITES / PD_MIN(PD_MAX(capture->pool.width, 2), 8);
	cache->nowhere = (struct pd_span){ 0, UINT64_MAX, bias_of(cache, NULL, false) };
	cache->tasks = pd_tasks_of(capture, job);
	cache->binaries = cache->tasks ? pd_binaries_of(capture, job) : NULL;
	cache->catalog = cache->binaries ? pd_catalog_of(capture, job) : NULL;
	if (!cache->catalog)
		return false;
	cache->set_mask = pd_slots_for_tasks(capture, cache->tasks->processes.count) / 2 - 1;
	cache->sets = pd_allocate_table(cache->set_mask + 1, sizeof(*cache->sets), err);
	struct pd_site truncated = { .function = cache->catalog->truncated };
	return cache->sets && resize_table(&cache->table, FIRST_SLOTS, err) &&
	       pd_push(&cache->sites, truncated, err);
}

void pd_site_cache_deinit(struct pd_site_cache *cache)
{
	free(cache->sets);
	free(cache->table.slots);
	free(cache->sites.items);
	free(cache->inlined.items);
	free(cache->found.items);
	pd_map_deinit(&cache->functions);
}

void pd_forget_sites(struct pd_site_cache *cache)
{
	memset(cache->table.slots, 0, (cache->table.mask + 1) * sizeof(*cache->table.slots));
	cache->sites.count = PD_TRUNCATED_SITE + 1;
	cache->inlined.count = 0;
	cache->generation++;
	if (cache->functions.entries.count > cache->most_sites)
		pd_map_deinit(&cache->functions);
}

static const struct pd_span *add_span(struct pd_site_cache *cache, struct pd_span_set *set,
				      const struct pd_process *owner, uint64_t address,
				      pd_epoch epoch, struct pd_job *job)
{
	struct pd_mapped_range found = pd_locate(owner, address, epoch);
	enum pd_naming naming = PD_NAMED_BY_ADDRESS;
	if (found.region && !pd_naming_of(cache->binaries, found.region, &naming, job))
		return NULL;
	struct pd_span *span = &set->ways[set->next_way++ % PD_SPAN_WAYS];
	*span = (struct pd_span){
		.first = found.first_address,
		.size_less_one = found.last_address - found.first_address,
		.bias = bias_of(cache, found.region, naming == PD_NAMED_BY_OFFSET),
		.region = found.region,
		.process = owner,
		.first_epoch = found.first_epoch,
		.last_epoch = found.last_epoch,
		.changes_with_time = naming == PD_NAMED_BY_MOMENT,
	};
	return span;
}

const struct pd_span *pd_find_span(struct pd_site_cache *cache, struct pd_span_set *set,
				   const struct pd_process *owner, uint64_t address, pd_epoch epoch,
				   struct pd_job *job)
{
	const struct pd_span *span = set->ways;
	while (span < set->ways + PD_SPAN_WAYS && !pd_span_has(span, owner, address, epoch))
		span++;
	if (span == set->ways + PD_SPAN_WAYS)
		span = add_span(cache, set, owner, address, epoch, job);
	if (span)
		*pd_hint_for(set, address) = (uint8_t)(span - set->ways);
	return span;
}

/** `[BASENAME]`. A name such as [vdso] has its brackets already. */
static const struct pd_name *name_after_binary(struct pd_catalog *catalog,
					       const struct pd_binary *binary, struct pd_error *err)
{
	struct pd_bytes base = pd_last_component(pd_binary_name(binary));
	if (pd_starts_with(base, "[") && pd_ends_with(base, "]"))
		return pd_intern_name(catalog, base, err);
	base.size = PD_MIN(base.size, NAME_MAX);
	pd_buffer name PD_AUTO_FREE = { 0 };
	bool ok = pd_append(&name, "[", 1, err) && pd_append(&name, base.data, base.size, err) &&
		  pd_append(&name, "]", 1, err);
	return ok ? pd_intern_name(catalog, (struct pd_bytes){ name.items, name.count }, err)
		  : NULL;
}

/** `text` is the function's name, which lives as long as the capture, or else it is empty. */
static const struct pd_function *function_for(struct pd_site_cache *cache, struct pd_function model,
					      struct pd_bytes text, struct pd_error *err)
{
	uint64_t key = pd_mix((uintptr_t)model.binary + model.kind) + (uintptr_t)text.data;
	const struct pd_function **known = pd_map_add(&cache->functions, key, err);
	if (!known || *known)
		return known ? *known : NULL;
	model.name = text.data ? pd_intern_name(cache->catalog, text, err)
			       : name_after_binary(cache->catalog, model.binary, err);
	if (!model.name)
		return NULL;
	model.android_role = pd_android_role_of(&model);
	*known = pd_intern_function(cache->catalog, model, err);
	return *known;
}

static enum pd_code_kind kind_of(const struct pd_site_cache *cache, const struct pd_span *span)
{
	if (span->process == &cache->tasks->kernel || span->process == &cache->tasks->guest_kernel)
		return PD_CODE_KERNEL;
	/* A program's text can be moved to anonymous pages, and is then still the file's. */
	const struct pd_region *region = span->region;
	return (region->is_memory && region->file == region->recorded_file) || region->is_injected
		       ? PD_CODE_JIT
		       : PD_CODE_USER;
}

static bool name_site(struct pd_site_cache *cache, const struct pd_span *span, struct pd_site *site,
		      struct pd_job *job)
{
	struct pd_error *err = &job->error;
	const struct pd_symbol *symbol = site->place.symbol;
	struct pd_function model = { .binary = site->place.binary,
				     .kind = kind_of(cache, span),
				     .has_symbol = symbol && !symbol->is_made_up };
	site->function =
		function_for(cache, model, symbol ? symbol->name : (struct pd_bytes){ 0 }, err);
	if (!site->function || !pd_find_inlined(cache->binaries, &site->place, &cache->found, job))
		return false;
	site->first_inlined = (uint32_t)cache->inlined.count;
	model.has_symbol = true;
	for (size_t i = 0; i + 1 < cache->found.count && i < UINT16_MAX; i++) {
		const char *name = cache->found.items[i].function ?: PD_UNKNOWN_NAME;
		const struct pd_function *function =
			function_for(cache, model, pd_bytes_of(name), err);
		if (!function || !pd_push(&cache->inlined, function, err))
			return false;
		site->inlined_count++;
	}
	return true;
}

const struct pd_frame *pd_add_site(struct pd_site_cache *cache, const struct pd_span *span,
				   const struct pd_moment *moment, uint64_t address, bool is_return,
				   struct pd_job *job)
{
	struct pd_error *err = &job->error;
	struct pd_site site = {
		{ .file_offset = address, .elf_address = address, .script_address = address },
		cache->catalog->unknown,
		.is_return = is_return,
	};
	if (span->region &&
	    !pd_resolve_at(cache->binaries, span->region, moment, address, &site.place, job))
		return NULL;
	uint64_t key = address + span->bias + (is_return ? PD_RETURN_BIAS : 0);
	/* A lookup by address alone never finds such a key, so it comes here each time. */
	if (span->changes_with_time)
		key += pd_mix(pd_mix((uintptr_t)site.place.binary) + (uintptr_t)site.place.symbol +
			      site.place.symbol_offset);
	struct pd_site_table *table = &cache->table;
	if (SLOTS_PER_SITE * cache->sites.count > table->mask &&
	    !resize_table(table, 2 * (table->mask + 1), err))
		return NULL;
	struct pd_site_slot *slot = pd_site_slot_for(*table, key);
	if (slot->key)
		return &slot->frame;
	if ((span->region && !name_site(cache, span, &site, job)) ||
	    !pd_push(&cache->sites, site, err))
		return NULL;
	slot->key = key;
	slot->frame = (struct pd_frame){
		.key = site.function->number << 1,
		.site = (uint32_t)cache->sites.count - 1,
		.is_unusual =
			site.inlined_count || site.function->android_role != PD_ANDROID_NATIVE,
	};
	return &slot->frame;
}

static bool find_source(struct pd_site_cache *cache, const struct pd_site *site, struct pd_job *job)
{
	cache->found.count = 0;
	return !site->place.binary ||
	       pd_find_source(cache->binaries, &site->place, &cache->found, job);
}

bool pd_find_site_line(struct pd_site_cache *cache, struct pd_site *site, struct pd_job *job)
{
	if (site->has_line)
		return true;
	site->has_line = find_source(cache, site, job);
	if (site->has_line && cache->found.count) {
		site->file = cache->found.items[0].file;
		site->line = cache->found.items[0].line;
	}
	return site->has_line;
}

const struct pd_location *pd_location_of(struct pd_site_cache *cache, struct pd_site *site,
					 struct pd_job *job)
{
	if (site->location || !find_source(cache, site, job))
		return site->location;
	size_t count = site->inlined_count + 1;
	struct pd_source_line *lines PD_AUTO_FREE = pd_allocate(count, sizeof(*lines), &job->error);
	if (!lines)
		return NULL;
	for (size_t i = 0; i < count; i++) {
		lines[i].function = i < site->inlined_count
					    ? cache->inlined.items[site->first_inlined + i]
					    : site->function;
		if (cache->found.count == count) {
			lines[i].file = cache->found.items[i].file;
			lines[i].line = cache->found.items[i].line;
		}
	}
	struct pd_location model = { site->place.binary, site->place.elf_address,
				     site->place.file_offset, .line_count = (uint32_t)count,
				     .lines = lines };
	site->location = pd_intern_location(cache->catalog, model, &job->error);
	return site->location;
}
