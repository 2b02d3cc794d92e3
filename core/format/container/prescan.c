#include "format/container/prescan.h"

enum {
	ALIGNMENT = 8,
	/* How many plausible headers in a row make a guess. */
	WITNESSES = 4,
	/* Past this the index would have to do most of the work again. */
	MAX_KEPT_SIZE = PD_BLOCK_SIZE / 2,
};

struct scanner {
	struct pd_capture *capture;
	const struct pd_record *first;
	/* No prescanned record adds an event or an ID, so each reads as if it had this number. */
	uint64_t record_number;
	struct pd_prescan *prescans;
	pd_buffer windows[PD_MAX_THREADS];
};

static inline bool is_plain(const struct pd_record *record)
{
	return record->type < PD_FIRST_TOOL_RECORD || record->type == PD_RECORD_FINISHED_ROUND;
}

static bool looks_like_records(const struct pd_walker *walker, size_t at)
{
	struct pd_record record = { .big_endian = walker->big_endian };
	for (size_t i = 0; i < WITNESSES && at + PD_RECORD_HEADER_SIZE <= walker->window.count;
	     i++) {
		pd_record_frame(&record, walker->window.items + at);
		if (!is_plain(&record) || record.type == 0 || record.bytes.size == 0 ||
		    record.bytes.size % ALIGNMENT)
			return false;
		at += record.bytes.size;
	}
	return true;
}

static bool guess_start(struct pd_walker *walker, struct pd_error *err)
{
	if (!pd_walker_peek(walker, 1, err))
		return false;
	size_t at = 0;
	while (at < walker->window.count && !looks_like_records(walker, at))
		at += ALIGNMENT;
	walker->offset += at;
	return at < walker->window.count;
}

static bool keep(struct pd_prescan *prescan, const struct pd_record *record, struct pd_error *err)
{
	pd_buffer *kept = &prescan->kept;
	size_t size = kept->count + sizeof(record->offset) + record->bytes.size;
	return size <= MAX_KEPT_SIZE && pd_reserve(kept, size, err) &&
	       pd_append(kept, &record->offset, sizeof(record->offset), err) &&
	       pd_append(kept, record->bytes.data, record->bytes.size, err);
}

/** Counts samples for as long as they need no keeping and lie whole in the window. */
PD_INLINE void skim(struct scanner *scanner, struct pd_walker *walker, uint64_t events_met,
		    bool big_endian, struct pd_prescan *prescan)
{
	struct pd_record record = { .big_endian = big_endian, .number = scanner->record_number };
	const uint8_t *window = walker->window.items;
	size_t size = walker->window.count;
	size_t end = PD_MIN(size - PD_RECORD_HEADER_SIZE, walker->goal - walker->window_offset);
	size_t at = walker->offset - walker->window_offset;
	struct pd_skimmed seen = prescan->seen; /* A copy stays in registers. */
	for (; at < end; at += record.bytes.size) {
		__builtin_prefetch(window + PD_MIN(at + 1024, end));
		pd_record_frame(&record, window + at);
		if (record.type != PD_RECORD_SAMPLE || !pd_header_follows(&record, size - at))
			break;
		bool stray;
		const struct pd_event *event =
			pd_event_of(&scanner->capture->events, &record, &stray);
		uint64_t time;
		if (!pd_sample_time(event, &record, &time) || !pd_is_real_time(time) ||
		    !(events_met & PD_BIT(event->index)))
			break;
		prescan->samples[event->index]++;
		seen.modes |= PD_BIT(pd_record_mode(&record));
		seen.first_time = PD_MIN(seen.first_time, time);
		seen.last_time = PD_MAX(seen.last_time, time);
		seen.final_time = time;
	}
	prescan->seen = seen;
	if (walker->offset != walker->window_offset + at)
		prescan->kept_before_final = prescan->kept.count;
	walker->offset = walker->window_offset + at;
}

/** False if it had to stop before the cell's end. */
static bool walk_cell(struct scanner *scanner, struct pd_walker *walker, struct pd_prescan *prescan,
		      struct pd_error *err)
{
	uint64_t events_met = 0;
	struct pd_record record;
	prescan->extent.offset = walker->offset;
	while (walker->offset < walker->goal) {
		if (!pd_walker_next(walker, &record, err) || !is_plain(&record) ||
		    !keep(prescan, &record, err))
			return false;
		record.number = scanner->record_number;
		bool stray;
		const struct pd_event *event =
			pd_event_of(&scanner->capture->events, &record, &stray);
		if (event && record.type == PD_RECORD_SAMPLE)
			events_met |= PD_BIT(event->index);
		if (walker->big_endian)
			skim(scanner, walker, events_met, true, prescan);
		else
			skim(scanner, walker, events_met, false, prescan);
		prescan->extent.size = walker->offset - prescan->extent.offset;
	}
	return true;
}

static bool prescan_cell(struct pd_step *step)
{
	struct scanner *scanner = step->context;
	struct pd_prescan *prescan = &scanner->prescans[step->index];
	struct pd_prescan found = { .kept = prescan->kept, .seen.first_time = UINT64_MAX };
	/* What goes wrong here ends the prescan, and the index then meets it for itself. */
	struct pd_error ignored = { 0 };
	struct pd_walker walker;
	pd_walker_init(&walker, scanner->capture, scanner->first->part);
	walker.offset = scanner->first->offset + step->index * PD_BLOCK_SIZE;
	walker.goal = walker.offset + PD_BLOCK_SIZE;
	walker.window = scanner->windows[step->worker];
	walker.window.count = 0;
	found.kept.count = 0;
	step->last = walker.offset >= walker.end ||
		     (step->index > 0 && !guess_start(&walker, &ignored)) ||
		     !walk_cell(scanner, &walker, &found, &ignored);
	scanner->windows[step->worker] = walker.window;
	*prescan = found;
	return true;
}

bool pd_prescan_cells(struct pd_capture *capture, const struct pd_record *first,
		      struct pd_prescan *prescans, size_t count, struct pd_job *job)
{
	struct scanner scanner = { capture, first, capture->index.totals.records, prescans };
	for (size_t i = 0; i < count; i++)
		prescans[i].extent = (struct pd_extent){ 0 };
	bool ok = pd_parallel(&capture->pool, count, prescan_cell, &scanner, job);
	for (size_t i = 0; i < PD_MAX_THREADS; i++)
		free(scanner.windows[i].items);
	return ok;
}
