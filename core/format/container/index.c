#include "format/container/index.h"

#include "format/capture.h"
#include "format/container/notes.h"
#include "format/container/prescan.h"
#include "format/container/reader.h"

enum {
	MAX_PRESCANS = 64,
	MAX_SPILLS = 32,	      /* Without a look at whether the job is cancelled. */
	NEAR_BLOCKS = PD_MAX_THREADS, /* Those who read block after block ask no further ahead. */
};

void pd_index_init(struct pd_index *index)
{
	*index = (struct pd_index){
		.mutex = PTHREAD_MUTEX_INITIALIZER,
		.totals.first_time = UINT64_MAX,
	};
	pd_gate_init(&index->gate);
}

void pd_index_deinit(struct pd_index *index)
{
	free(index->blocks.items);
	free(index->totals.types.items);
	pd_map_deinit(&index->type_slots);
	pd_stream_deinit(&index->stream);
	pd_spill_deinit(&index->spill);
	for (size_t i = 0; i < index->bookmark_count; i++)
		pd_stream_deinit(&index->bookmarks[i].stream);
	free(index->bookmarks);
}

/** Adds records, starting with index->held, until the block is full or the part ends. */
static bool fill_block(struct pd_capture *capture, struct pd_block *block, struct pd_error *err)
{
	struct pd_index *index = &capture->index;
	struct pd_record record = index->held;
	struct pd_type_count *tally = NULL;
	bool full = false;
	do {
		/* Records that lie apart, as around split pieces, cannot be read in one go. */
		bool apart = record.offset != block->extent.offset + block->extent.size;
		if (full || (!block->spilled && (record.packed || apart))) {
			index->held = record;
			return true;
		}
		if (!pd_note_record(capture, &record, block, &tally, err))
			break;
		if (block->spilled && !pd_spill_add(&index->spill, &record, err))
			return false;
		index->totals.packed_records += record.packed;
		block->extent.size += record.bytes.size;
		full = block->extent.size + record.payload_size >= PD_BLOCK_SIZE;
		if (!full)
			block->extent.size += record.payload_size;
	} while (pd_stream_next(&index->stream, &record, err));
	index->holding = false;
	return pd_absorb(&capture->problems, "data", block->part, err);
}

static void begin_part(struct pd_capture *capture, uint32_t part)
{
	struct pd_index *index = &capture->index;
	struct pd_bookmark bookmark = { 0 };
	if (index->bookmarks) {
		bookmark = index->bookmarks[part];
		index->bookmarks[part] = (struct pd_bookmark){ 0 };
	}
	pd_stream_init(&index->stream, capture, part, &capture->problems);
	if (capture->recording)
		index->stream.growth =
			capture->header.form == PD_FORM_PIPE ? PD_GROWS_AS_PIPE : PD_GROWS_AS_FILE;
	if (bookmark.stream.problems)
		pd_stream_resume(&index->stream, &bookmark.stream);
	index->latest_time = bookmark.latest_time;
}

static void end_part(struct pd_capture *capture, struct pd_error *err)
{
	struct pd_index *index = &capture->index;
	if (index->stream.growth && !index->bookmarks) {
		index->bookmarks =
			pd_allocate(capture->parts.count, sizeof(*index->bookmarks), err);
		index->bookmark_count = index->bookmarks ? capture->parts.count : 0;
	}
	if (index->stream.growth && index->bookmarks) {
		index->bookmarks[index->stream.walker.part] =
			(struct pd_bookmark){ index->stream, index->latest_time };
		index->stream = (struct pd_stream){ 0 };
	}
	pd_stream_deinit(&index->stream);
}

/** Finds the next block's first record, in this part or a later one. False at the very end. */
static bool hold_a_record(struct pd_capture *capture, struct pd_error *err)
{
	struct pd_index *index = &capture->index;
	while (!index->holding && !pd_failed(err)) {
		end_part(capture, err);
		if (index->next_part == capture->parts.count)
			return false;
		begin_part(capture, index->next_part++);
		index->holding = pd_stream_next(&index->stream, &index->held, err);
	}
	return index->holding;
}

static struct pd_block begin_block(const struct pd_index *index, uint64_t offset)
{
	return (struct pd_block){ .extent.offset = offset,
				  .first_record = index->totals.records,
				  .time_before = index->latest_time,
				  .first_time = UINT64_MAX,
				  .part = index->held.part,
				  .spilled = index->held.packed };
}

static bool publish(struct pd_index *index, const struct pd_block *block, bool last,
		    struct pd_error *err)
{
	if (pd_failed(err))
		return false;
	if (block->records) {
		index->totals.first_time = PD_MIN(index->totals.first_time, block->first_time);
		index->totals.last_time = PD_MAX(index->totals.last_time, block->last_time);
	}
	pthread_mutex_lock(&index->mutex);
	if (block->records && pd_push(&index->blocks, *block, err))
		index->types_seen |= block->types;
	index->finished = last && !pd_failed(err);
	pthread_mutex_unlock(&index->mutex);
	return !pd_failed(err);
}

/** It has no records at the very end. */
static struct pd_block next_block(struct pd_capture *capture, struct pd_error *err)
{
	struct pd_index *index = &capture->index;
	if (!hold_a_record(capture, err))
		return (struct pd_block){ 0 };
	struct pd_block block = begin_block(index, index->held.offset);
	if (fill_block(capture, &block, err) && block.spilled)
		pd_spill_end_block(&index->spill, &capture->pool, &block.extent, err);
	index->totals.records += block.records;
	return block;
}

/** Makes one block or, while they are spilled, up to so many: each is written beside the next. */
static void make_blocks(struct pd_capture *capture, size_t most, struct pd_error *err)
{
	struct pd_index *index = &capture->index;
	struct pd_block block = next_block(capture, err);
	while (--most && block.spilled && index->holding && index->held.packed && !pd_failed(err)) {
		pd_spill_start_writing(&index->spill, &capture->pool);
		struct pd_block next = next_block(capture, err);
		publish(index, &block, false, err);
		block = next;
	}
	pd_spill_settle(&index->spill, &capture->pool, err);
	bool last = !index->holding && index->next_part == capture->parts.count;
	if (last)
		end_part(capture, err);
	publish(index, &block, last, err);
}

static void count_prescanned_samples(struct pd_capture *capture, const struct pd_prescan *prescan,
				     struct pd_block *block)
{
	struct pd_index *index = &capture->index;
	const uint64_t *slot = pd_map_find(&index->type_slots, PD_RECORD_SAMPLE);
	for (size_t i = 0; slot && i < capture->events.count; i++) {
		capture->events.list[i]->samples += prescan->samples[i];
		index->totals.types.items[*slot].count += prescan->samples[i];
		block->records += prescan->samples[i];
	}
	index->totals.modes |= prescan->seen.modes;
	block->first_time = PD_MIN(block->first_time, prescan->seen.first_time);
	block->last_time = PD_MAX(block->last_time, prescan->seen.last_time);
}

static bool adopt(struct pd_capture *capture, const struct pd_prescan *prescan,
		  struct pd_error *err)
{
	struct pd_index *index = &capture->index;
	struct pd_block block = begin_block(index, prescan->extent.offset);
	struct pd_type_count *tally = NULL;
	struct pd_reader kept = { .block = { .part = block.part, .spilled = true },
				  .buffer = prescan->kept,
				  .big_endian = capture->header.big_endian };
	struct pd_record record;
	while (pd_reader_next(&kept, &record, err) &&
	       pd_note_record(capture, &record, &block, &tally, err)) {
		if (kept.next == prescan->kept_before_final)
			index->latest_time = prescan->seen.final_time;
	}
	block.extent = prescan->extent;
	count_prescanned_samples(capture, prescan, &block);
	index->totals.records += block.records;
	return publish(index, &block, false, err);
}

/** Whether the next records are stored as they are, and no limit lies within a prescan's reach. */
static bool may_prescan(const struct pd_capture *capture)
{
	const struct pd_index *index = &capture->index;
	/* What is known at the opening depends on where its blocks end, so that must not vary. */
	if (!capture->events.opened || capture->indexing_again)
		return false;
	return capture->pool.width > 1 && index->holding && !index->held.packed &&
	       !index->stream.inflating && index->held.type < PD_FIRST_TOOL_RECORD &&
	       index->blocks.count >= index->next_prescan &&
	       capture->events.count <= PD_PRESCANNED_EVENTS &&
	       index->totals.types.count + PD_FIRST_TOOL_RECORD < PD_MAX_RECORD_TYPES;
}

/** Makes some blocks on all cores, and then pauses the prescans if that has not worked. */
static bool make_prescanned_blocks(struct pd_capture *capture, size_t count, struct pd_job *job)
{
	struct pd_index *index = &capture->index;
	struct pd_prescan prescans[MAX_PRESCANS] = { 0 };
	bool ok = pd_prescan_cells(capture, &index->held, prescans, count, job);
	uint64_t offset = index->held.offset;
	size_t adopted = 0;
	while (ok && adopted < count && prescans[adopted].extent.offset == offset &&
	       prescans[adopted].extent.size && adopt(capture, &prescans[adopted], &index->failure))
		offset += prescans[adopted++].extent.size;
	for (size_t i = 0; i < count; i++)
		free(prescans[i].kept.items);
	index->last_adopted = adopted;
	bool worked = count == 1 ? offset - index->held.offset >= PD_BLOCK_SIZE : adopted > 1;
	index->prescan_pause = worked ? 0 : PD_MIN(2 * index->prescan_pause + 1, MAX_PRESCANS);
	index->next_prescan = index->blocks.count + index->prescan_pause;
	index->stream.walker.offset = offset;
	index->holding = !pd_failed(&index->failure) &&
			 pd_stream_next(&index->stream, &index->held, &index->failure);
	return ok;
}

static void advance_toward(struct pd_capture *capture, size_t number, struct pd_job *job)
{
	struct pd_index *index = &capture->index;
	bool near = number <= index->blocks.count + NEAR_BLOCKS;
	/* More each time that it works. A single prescan needs no guess. */
	size_t prescans = PD_MIN(capture->pool.width + 4 * index->last_adopted, MAX_PRESCANS);
	if (may_prescan(capture))
		make_prescanned_blocks(capture, near ? 1 : prescans, job);
	else
		make_blocks(capture, near ? 1 : MAX_SPILLS, &index->failure);
}

/** True if the block is known, or known not to exist. */
static bool look_up_block(struct pd_index *index, size_t number, struct pd_block *block)
{
	pthread_mutex_lock(&index->mutex);
	bool exists = number < index->blocks.count;
	bool known = exists || index->finished;
	*block = exists ? index->blocks.items[number] : (struct pd_block){ 0 };
	pthread_mutex_unlock(&index->mutex);
	return known;
}

bool pd_index_block(struct pd_capture *capture, size_t number, struct pd_block *block,
		    struct pd_job *job)
{
	struct pd_index *index = &capture->index;
	while (!look_up_block(index, number, block)) {
		if (!pd_keep_going(job) || !pd_gate_enter(&index->gate, job))
			return false;
		/* A half-made block cannot be made again, so a failure is for good. */
		if (!pd_failed(&index->failure) && !look_up_block(index, number, block))
			advance_toward(capture, number, job);
		if (pd_failed(&index->failure))
			pd_fail_with(&job->error, &index->failure);
		pd_gate_leave(&index->gate);
		if (pd_failed(&job->error))
			return false;
	}
	return true;
}

bool pd_index_finish(struct pd_capture *capture, struct pd_job *job)
{
	struct pd_block none;
	return pd_index_block(capture, SIZE_MAX, &none, job);
}

uint64_t pd_index_types_seen(struct pd_index *index)
{
	pthread_mutex_lock(&index->mutex);
	uint64_t types = index->types_seen;
	pthread_mutex_unlock(&index->mutex);
	return types;
}

bool pd_index_find_types(struct pd_capture *capture, uint64_t types, bool *found,
			 struct pd_job *job)
{
	struct pd_block block = { .records = 1 };
	for (size_t number = 0;; number += number / 2 + 1) {
		*found = pd_index_types_seen(&capture->index) & types;
		if (*found || block.records == 0)
			return true;
		if (!pd_index_block(capture, number, &block, job))
			return false;
	}
}
