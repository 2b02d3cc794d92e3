/* Moving addresses. */
#include "rewrite/export/redaction.h"

#include "rewrite/edits/kernel_names.h"
#include "rewrite/output.h"

/* Where the moved mappings begin. No kernel lies at the last, so no name is found by chance. */
#define LOW_START UINT64_C(0x100000)
#define HIGH_START (UINT64_C(1) << 40)
#define KERNEL_START UINT64_C(0xf000000000000000)

#define LARGEST_MAPPING (UINT64_C(1) << 35)
#define TRACED_PGOFF UINT64_MAX

enum {
	ALIGNMENT = 64 << 10,
	LARGEST_KERNEL = 256 << 20,
	KERNEL_HEAD = 1 << 20, /* How far the mapping may start from the symbol that it names. */
	NOWHERE = 0x1000,
};

static uint64_t key_of(const struct pd_mapping *mapping)
{
	uint64_t last = mapping->addr + PD_MIN(mapping->len - 1, UINT64_MAX - mapping->addr);
	uint64_t numbers[] = { mapping->addr, last, mapping->pgoff,
			       pd_is_kernel_mode(mapping->mode) ? mapping->mode : 0 };
	uint64_t hash = pd_hash((struct pd_bytes){ (const uint8_t *)numbers, sizeof(numbers) }, 0);
	return pd_hash(mapping->name, pd_hash(mapping->build_id, hash));
}

/** Text that was moved to memory has the offset of its file, not the one that was recorded. */
static uint64_t key_of_region(const struct pd_tasks *tasks, const struct pd_region *region)
{
	const struct pd_mapped_file *file = &tasks->files.items[region->recorded_file];
	return key_of(&(struct pd_mapping){
		.mode = file->mode,
		.addr = region->start,
		.len = region->last - region->start + 1,
		.pgoff = region->file == region->recorded_file ? region->pgoff : TRACED_PGOFF,
		.build_id = file->build_id,
		.name = file->name,
	});
}

/**
 * The kernel's pgoff is the address of a symbol, and its mapping may reach from 0 to the end, where
 * any offset would tell an address. Without that symbol, all of it becomes one address.
 */
static void frame_kernel(struct pd_move *move, const struct pd_mapped_file *file)
{
	const struct pd_region *region = move->region;
	uint64_t symbol = region->pgoff ?: region->start;
	bool starts_near = symbol + KERNEL_HEAD - region->start < 2 * KERNEL_HEAD;
	if (!symbol || !pd_ends_with(file->name, "text") ||
	    (!starts_near && (symbol < region->start || symbol > region->last))) {
		move->size = 1;
		return;
	}
	move->from = starts_near ? region->start : symbol / ALIGNMENT * ALIGNMENT;
	move->size = PD_MIN(region->last - move->from, LARGEST_KERNEL - 1) + 1;
	move->pgoff = move->to + (symbol - move->from);
}

/** The next free address in each part of the address space. */
struct free_space {
	uint64_t low;
	uint64_t high;
	uint64_t kernel;
};

static struct pd_move make_move(const struct pd_region *region, const struct pd_mapped_file *file,
				struct free_space *space)
{
	uint64_t size = PD_MIN(region->last - region->start, LARGEST_MAPPING - 1) + 1;
	/* Whether a process has 32 bits is told by its addresses. */
	bool stays_low = region->last <= UINT32_MAX && space->low + size <= UINT32_MAX &&
			 file->kind != PD_MAPPED_ANONYMOUS;
	uint64_t *next = stays_low ? &space->low : &space->high;
	if (pd_is_kernel_mode(file->mode))
		next = &space->kernel;
	struct pd_move move = { region, region->start, *next, size };
	/* For memory that is no file, pgoff is an address. */
	if (file->kind == PD_MAPPED_FILE && pd_starts_with(file->name, "/") &&
	    region->pgoff != region->start)
		move.pgoff = region->pgoff;
	if (file->kind == PD_MAPPED_KERNEL)
		frame_kernel(&move, file);
	*next += pd_round_up(move.size + 1, ALIGNMENT);
	return move;
}

bool pd_redaction_init(struct pd_redaction *redaction, struct pd_capture *capture,
		       const struct pd_references *references, struct pd_job *job)
{
	struct pd_error *err = &job->error;
	const struct pd_tasks *tasks = references->tasks;
	struct free_space space = { LOW_START, HIGH_START, KERNEL_START };
	redaction->tasks = tasks;
	redaction->by_md5 = capture->options.redact_by_md5;
	redaction->inventory = pd_inventory_of(capture, job);
	if (!redaction->inventory || !pd_recorded_ids_init(&redaction->ids, capture, job))
		return false;
	pd_each(hit, &references->regions) {
		const struct pd_region *region = *hit;
		uint64_t *place =
			pd_map_add(&redaction->by_record, key_of_region(tasks, region), err);
		uint64_t *same = pd_map_add(&redaction->by_region, (uintptr_t)region, err);
		if (!place || !same)
			return false;
		if (redaction->by_record.entries.count > redaction->moves.count) {
			struct pd_move move =
				make_move(region, &tasks->files.items[region->file], &space);
			*place = redaction->moves.count;
			if (!pd_push(&redaction->moves, move, err))
				return false;
		}
		*same = *place;
	}
	return true;
}

void pd_redaction_deinit(struct pd_redaction *redaction)
{
	pd_recorded_ids_deinit(&redaction->ids);
	free(redaction->moves.items);
	pd_map_deinit(&redaction->by_region);
	pd_map_deinit(&redaction->by_record);
}

const struct pd_move *pd_move_of_region(const struct pd_redaction *redaction,
					const struct pd_region *region)
{
	const uint64_t *place = pd_map_find(&redaction->by_region, (uintptr_t)region);
	return place ? &redaction->moves.items[*place] : NULL;
}

const struct pd_move *pd_move_of_mapping(const struct pd_redaction *redaction,
					 const struct pd_mapping *mapping)
{
	struct pd_mapping traced = *mapping;
	traced.pgoff = TRACED_PGOFF;
	const uint64_t *place = pd_map_find(&redaction->by_record, key_of(&traced))
					?: pd_map_find(&redaction->by_record, key_of(mapping));
	return place ? &redaction->moves.items[*place] : NULL;
}

uint64_t pd_move_address(void *context, const struct pd_region *region, uint64_t address)
{
	struct pd_mover *mover = context;
	if (region != mover->region) {
		mover->region = region;
		mover->move = pd_move_of_region(mover->redaction, region);
	}
	const struct pd_move *move = mover->move;
	/* What lies in no mapping is often no address at all, but data from a stack. */
	return move ? move->to + PD_MIN(address - move->from, move->size - 1) : NOWHERE;
}
