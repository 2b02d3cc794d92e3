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
		cache->unknown =
			pd_label_for(cache->labels, pd_bytes_of(PD_UNKNOWN_NAME), &job->error);
	return cache->unknown;
}

void pd_frame_cache_deinit(struct pd_frame_cache *cache)
{
	free(cache->sets);
	free(cache->slots);
	free(cache->frames.items);
	pd_arena_deinit(&cache->lines);
	pd_map_deinit(&cache->label_by_symbol);
}

static struct pd_frame_slot slot_of(const struct pd_frame_cache *cache, size_t index)
{
	const struct pd_frame *frame = &cache->frames.items[index];
	return (struct pd_frame_slot){ frame->key, frame->line_size, (uint32_t)index };
}

static bool resize(struct pd_frame_cache *cache, size_t count, struct pd_error *err)
{
	struct pd_frame_slot *slots = pd_allocate_table(count, sizeof(*slots), err);
	if (!slots)
		return false;
	/* In order of arrival, so that the commonest frames keep the slots that are tried first. */
	for (size_t i = 0; i < cache->frames.count; i++)
		*pd_frame_slot_for(slots, count - 1, cache->frames.items[i].key) =
			slot_of(cache, i);
	free(cache->slots);
	cache->slots = slots;
	cache->mask = count - 1;
	return true;
}

static void forget_frames(struct pd_frame_cache *cache)
{
	memset(cache->slots, 0, (cache->mask + 1) * sizeof(*cache->slots));
	cache->frames.count = 0;
	pd_arena_deinit(&cache->lines);
	cache->line_bytes = 0;
	if (cache->label_by_symbol.entries.count > cache->most_slots)
		pd_map_deinit(&cache->label_by_symbol);
}

bool pd_make_room_for_frames(struct pd_frame_cache *cache, size_t count, struct pd_error *err)
{
	size_t wanted = cache->frames.count + count;
	if (cache->frames.count && (SLOTS_PER_FRAME * wanted > cache->most_slots ||
				    cache->line_bytes > cache->line_room)) {
		forget_frames(cache);
		wanted = count;
	}
	size_t size = PD_MAX(cache->mask + 1, FIRST_SLOTS);
	while (size < SLOTS_PER_FRAME * wanted)
		size *= 2;
	if (!pd_reserve(&cache->frames, wanted, err) ||
	    (size != cache->mask + 1 && !resize(cache, size, err)))
		return false;
	cache->frame_room =
		PD_MIN(cache->frames.capacity, PD_MIN(size, cache->most_slots) / SLOTS_PER_FRAME);
	return true;
}

const struct pd_span *pd_add_span(struct pd_frame_cache *cache, struct pd_span_set *set,
				  const struct pd_process *process, uint64_t address,
				  pd_epoch epoch, struct pd_job *job)
{
	struct pd_location found = pd_locate(process, address, epoch);
	bool by_offset = false;
	if (found.region && !pd_goes_by_offset(cache->binaries, found.region, &by_offset, job))
		return NULL;
	struct pd_span *span = &set->ways[set->next_way++ % PD_SPAN_WAYS];
	*span = (struct pd_span){
		.first = found.first_address,
		.size_less_one = found.last_address - found.first_address,
		.bias = bias_of(cache, found.region, by_offset),
		.region = found.region,
		.process = process,
		.first_epoch = found.first_epoch,
		.last_epoch = found.last_epoch,
	};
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

/** Takes the label and role that were worked out for the symbol's first frame. */
static bool name_frame(struct pd_frame_cache *cache, const struct pd_place *place,
		       struct pd_frame *frame, struct pd_error *err)
{
	enum {
		ROLE_MASK = 7 /* A label's address leaves these bits free. */
	};
	uint64_t key = pd_function_key(place->symbol, place->binary);
	uint64_t *known = pd_map_add(&cache->label_by_symbol, key, err);
	if (!known)
		return false;
	if (!*known) {
		const struct pd_label *label =
			place->symbol ? pd_label_for(cache->labels, place->symbol->name, err)
				      : cache->unknown;
		if (!label)
			return false;
		*known = (uintptr_t)label | role_of(cache, place);
	}
	// NOLINTNEXTLINE(performance-no-int-to-ptr): the map holds only numbers.
	frame->label = (const struct pd_label *)(uintptr_t)(*known & ~(uint64_t)ROLE_MASK);
	frame->role = *known & ROLE_MASK;
	cache->met_runtime |= frame->role != PD_ROLE_NATIVE;
	return true;
}

bool pd_add_frame(struct pd_frame_cache *cache, struct pd_frame_slot *slot,
		  const struct pd_span *span, uint64_t address, struct pd_job *job)
{
	struct pd_frame frame = { .line_size = PD_NO_LINE,
				  .label = cache->unknown,
				  .address = address,
				  .key = address + span->bias };
	if (span->region) {
		struct pd_place place;
		if (!pd_resolve(cache->binaries, span->region, address, &place, job) ||
		    !name_frame(cache, &place, &frame, &job->error))
			return false;
		frame.binary = place.binary;
		frame.symbol = place.symbol;
		frame.region = span->region;
		frame.in_kernel = span->process == &cache->tasks->kernel ||
				  span->process == &cache->tasks->guest_kernel;
	}
	frame.label_number = frame.label->number;
	cache->frames.items[cache->frames.count] = frame;
	*slot = slot_of(cache, cache->frames.count++);
	return true;
}

bool pd_place_of(struct pd_frame_cache *cache, const struct pd_frame *frame, struct pd_place *place,
		 struct pd_job *job)
{
	*place = (struct pd_place){ .script_address = frame->address };
	return !frame->region ||
	       pd_resolve(cache->binaries, frame->region, frame->address, place, job);
}
