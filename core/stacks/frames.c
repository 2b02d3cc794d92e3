#include "stacks/frames.h"

enum {
	FIRST_SLOTS = 1 << 10,
	ALL_SLOTS = 1 << 20, /* Shared out among two to eight cores. */
	SLOTS_PER_FRAME = 4,
	LINE_BYTES_PER_SLOT = 16,
	FEWEST_TASK_SLOTS = 64,
	ALL_TASK_SLOTS = 1 << 15, /* Shared out among the cores. */
};

/**
 * Each file or region gets a random start among the 2^64 keys, where no two will meet. The cache's
 * address seeds that, so that a capture cannot make them. `region` may be NULL.
 */
static uint64_t bias_of(const struct pd_frame_cache *cache, const struct pd_region *region,
			bool by_offset)
{
	uint64_t seed = pd_mix((uintptr_t)cache);
	if (!region || !by_offset)
		return pd_mix(pd_mix(seed ^ (uintptr_t)region));
	/* A 32-bit process has another vdso by the same name; a debug file is placed by pgoff. */
	uint64_t file = (uint64_t)region->file << 2 | (region->last <= UINT32_MAX ? 3 : 1);
	return pd_mix(pd_mix(pd_mix(seed ^ file) ^ region->pgoff)) - region->start;
}

size_t pd_slots_for_tasks(const struct pd_capture *capture, size_t count)
{
	size_t slots = FEWEST_TASK_SLOTS;
	while (slots < 2 * count && 2 * slots * PD_MAX(capture->pool.width, 2) <= ALL_TASK_SLOTS)
		slots *= 2;
	return slots;
}

bool pd_frame_cache_init(struct pd_frame_cache *cache, struct pd_capture *capture,
			 struct pd_job *job)
{
	cache->most_slots = ALL_SLOTS / PD_MIN(PD_MAX(capture->pool.width, 2), 8);
	cache->line_room = LINE_BYTES_PER_SLOT * cache->most_slots;
	cache->nowhere = (struct pd_span){ 0, UINT64_MAX, bias_of(cache, NULL, false) };
	cache->tasks = pd_tasks_of(capture, job);
	if (!cache->tasks)
		return false;
	cache->set_mask = pd_slots_for_tasks(capture, cache->tasks->processes.count) / 2 - 1;
	cache->sets = pd_allocate_table(cache->set_mask + 1, sizeof(*cache->sets), &job->error);
	cache->binaries = cache->sets ? pd_binaries_of(capture, job) : NULL;
	cache->labels = cache->binaries ? pd_label_table_of(capture, job) : NULL;
	if (cache->labels)
		cache->unknown.label =
			pd_label_for(cache->labels, pd_bytes_of(PD_UNKNOWN_NAME), &job->error);
	return cache->unknown.label && pd_push(&cache->frames, (struct pd_frame){ 0 }, &job->error);
}

void pd_frame_cache_deinit(struct pd_frame_cache *cache)
{
	free(cache->sets);
	free(cache->slots.items);
	free(cache->frames.items);
	free(cache->origins.items);
	pd_arena_deinit(&cache->lines);
	pd_map_deinit(&cache->callees);
	pd_arena_deinit(&cache->callee_arena);
}

static void fill_slot(struct pd_frame_cache *cache, size_t frame)
{
	size_t at = pd_first_slot(cache->slots.shift, cache->frames.items[frame].key);
	while (cache->slots.items[at])
		at = (at + 1) & cache->slots.mask;
	cache->slots.items[at] = (uint32_t)frame;
}

static bool resize(struct pd_frame_cache *cache, size_t count, struct pd_error *err)
{
	uint32_t *slots = pd_allocate_table(count, sizeof(*slots), err);
	if (!slots)
		return false;
	free(cache->slots.items);
	cache->slots =
		(struct pd_frame_slots){ slots, count - 1, (unsigned)__builtin_clzll(count - 1) };
	/* In order of arrival, so that the commonest frames keep the slots that are tried first. */
	for (size_t frame = 1; frame < cache->frames.count; frame++)
		fill_slot(cache, frame);
	return true;
}

static void forget_frames(struct pd_frame_cache *cache)
{
	memset(cache->slots.items, 0, (cache->slots.mask + 1) * sizeof(*cache->slots.items));
	cache->frames.count = 1;
	pd_arena_deinit(&cache->lines);
	cache->line_bytes = 0;
	if (SLOTS_PER_FRAME * cache->callees.entries.count > cache->most_slots) {
		pd_map_deinit(&cache->callees);
		pd_arena_deinit(&cache->callee_arena);
	}
}

bool pd_make_room_for_frames(struct pd_frame_cache *cache, size_t count, struct pd_error *err)
{
	size_t wanted = cache->frames.count + count;
	if (cache->frames.count > 1 && (SLOTS_PER_FRAME * wanted > cache->most_slots ||
					cache->line_bytes > cache->line_room)) {
		forget_frames(cache);
		wanted = 1 + count;
	}
	size_t size = PD_MAX(cache->slots.mask + 1, FIRST_SLOTS);
	while (size < SLOTS_PER_FRAME * wanted)
		size *= 2;
	if (!pd_reserve(&cache->frames, wanted, err) ||
	    !pd_reserve(&cache->origins, cache->frames.capacity, err) ||
	    (size != cache->slots.mask + 1 && !resize(cache, size, err)))
		return false;
	cache->frame_room =
		PD_MIN(cache->frames.capacity, PD_MIN(size, cache->most_slots) / SLOTS_PER_FRAME);
	return true;
}

static const struct pd_span *add_span(struct pd_frame_cache *cache, struct pd_span_set *set,
				      const struct pd_process *process, uint64_t address,
				      pd_epoch epoch, struct pd_job *job)
{
	struct pd_mapped_range found = pd_locate(process, address, epoch);
	enum pd_naming naming = PD_NAMED_BY_ADDRESS;
	if (found.region && !pd_naming_of(cache->binaries, found.region, &naming, job))
		return NULL;
	struct pd_span *span = &set->ways[set->next_way++ % PD_SPAN_WAYS];
	*span = (struct pd_span){
		.first = found.first_address,
		.size_less_one = found.last_address - found.first_address,
		.bias = bias_of(cache, found.region, naming == PD_NAMED_BY_OFFSET),
		.region = found.region,
		.process = process,
		.first_epoch = found.first_epoch,
		.last_epoch = found.last_epoch,
	};
	return span;
}

const struct pd_span *pd_find_span(struct pd_frame_cache *cache, struct pd_span_set *set,
				   const struct pd_process *process, uint64_t address,
				   pd_epoch epoch, struct pd_job *job)
{
	const struct pd_span *span = set->ways;
	while (span < set->ways + PD_SPAN_WAYS && !pd_span_has(span, process, address, epoch))
		span++;
	if (span == set->ways + PD_SPAN_WAYS)
		span = add_span(cache, set, process, address, epoch, job);
	if (span)
		*pd_hint_for(set, address) = (uint8_t)(span - set->ways);
	return span;
}

/** simpleperf names the code that the JIT makes after the file that it saved the symbols in. */
static enum pd_role role_of_binary(const struct pd_binary *binary)
{
	static const struct {
		const char *mark;
		enum pd_role role;
	} marks[] = {
		{ "/libart.so", PD_ROLE_RUNTIME },
		{ "/libartd.so", PD_ROLE_RUNTIME },
		{ "_jit_app_cache", PD_ROLE_COMPILED },
		{ "_jit_zygote_cache", PD_ROLE_COMPILED },
		{ "/TemporaryFile", PD_ROLE_COMPILED },
		{ ".jar", PD_ROLE_BYTECODE },
		{ ".dex", PD_ROLE_BYTECODE },
		{ ".vdex", PD_ROLE_BYTECODE },
		{ "dexfile_in_memory", PD_ROLE_BYTECODE },
	};
	struct pd_bytes path = binary->name;
	for (size_t i = 0; path.size && i < PD_COUNT(marks); i++) {
		if (memmem(path.data, path.size, marks[i].mark, strlen(marks[i].mark)))
			return marks[i].role;
	}
	return pd_ends_with(path, ".apk") ? PD_ROLE_BYTECODE : PD_ROLE_NATIVE;
}

static enum pd_role role_of(struct pd_frame_cache *cache, const struct pd_place *place)
{
	if (place->symbol && pd_ends_with(place->symbol->name, "jni_trampoline"))
		return PD_ROLE_TRAMPOLINE;
	if (place->binary != cache->last_binary)
		cache->last_role = role_of_binary(place->binary);
	cache->last_binary = place->binary;
	return cache->last_role;
}

/** NULL on failure. */
static const struct pd_callee *callee_at(struct pd_frame_cache *cache, const struct pd_place *place,
					 struct pd_error *err)
{
	uint64_t key = pd_function_key(place->symbol, place->binary);
	uint64_t *known = pd_map_add(&cache->callees, key, err);
	if (!known)
		return NULL;
	if (*known)
		// NOLINTNEXTLINE(performance-no-int-to-ptr): the map holds only numbers.
		return (const struct pd_callee *)(uintptr_t)*known;
	const struct pd_label *label =
		place->symbol ? pd_label_for(cache->labels, place->symbol->name, err)
			      : cache->unknown.label;
	struct pd_callee *callee =
		label ? pd_arena_allocate(&cache->callee_arena, sizeof(*callee), err) : NULL;
	if (!callee)
		return NULL;
	*callee = (struct pd_callee){ label, place->binary, place->symbol, role_of(cache, place) };
	cache->met_runtime |= callee->role != PD_ROLE_NATIVE;
	*known = (uintptr_t)callee;
	return callee;
}

struct pd_frame *pd_add_frame(struct pd_frame_cache *cache, const struct pd_span *span,
			      uint64_t address, struct pd_job *job)
{
	const struct pd_callee *callee = &cache->unknown;
	struct pd_place place;
	if (span->region && (!pd_resolve(cache->binaries, span->region, address, &place, job) ||
			     !(callee = callee_at(cache, &place, &job->error))))
		return NULL;
	bool in_kernel = span->process == &cache->tasks->kernel ||
			 span->process == &cache->tasks->guest_kernel;
	size_t frame = cache->frames.count++;
	cache->origins.items[frame] = (struct pd_frame_origin){ span->region, address };
	cache->frames.items[frame] = (struct pd_frame){
		.key = address + span->bias,
		.line_size = PD_NO_LINE,
		.role = callee->role,
		.has_symbol = callee->symbol != NULL,
		.in_kernel = span->region && in_kernel,
		.label_number = callee->label->number,
		.callee = callee,
	};
	fill_slot(cache, frame);
	return &cache->frames.items[frame];
}

bool pd_place_of(struct pd_frame_cache *cache, const struct pd_frame *frame, struct pd_place *place,
		 struct pd_job *job)
{
	struct pd_frame_origin origin = cache->origins.items[frame - cache->frames.items];
	*place = (struct pd_place){ .script_address = origin.address };
	return !origin.region ||
	       pd_resolve(cache->binaries, origin.region, origin.address, place, job);
}
