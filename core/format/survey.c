#include "format/survey.h"

enum {
	ALIGNMENT = 8,
	/* How many plausible headers in a row make a guess. */
	WITNESSES = 4,
	/* Past this the index would have to do most of the work again. */
	MAX_KEPT_SIZE = PD_BLOCK_SIZE / 2,
};

struct surveying {
	struct pd_capture *capture;
	const struct pd_record *first;
	/* No surveyed record adds an event or an ID, so each reads as if it had this number. */
	uint64_t record_number;
	struct pd_survey *surveys;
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

static bool keep(struct pd_survey *survey, const struct pd_record *record, struct pd_error *err)
{
	pd_buffer *kept = &survey->kept;
	size_t size = kept->count + sizeof(record->offset) + record->bytes.size;
	return size <= MAX_KEPT_SIZE && pd_reserve(kept, size, err) &&
	       pd_append(kept, &record->offset, sizeof(record->offset), err) &&
	       pd_append(kept, record->bytes.data, record->bytes.size, err);
}

/** Counts samples for as long as they need no keeping and lie whole in the window. */
PD_INLINE void skim(struct surveying *surveying, struct pd_walker *walker, uint64_t events_met,
		    bool big_endian, struct pd_survey *survey)
{
	struct pd_record record = { .big_endian = big_endian, .number = surveying->record_number };
	const uint8_t *window = walker->window.items;
	size_t size = walker->window.count;
	size_t end = PD_MIN(size - PD_RECORD_HEADER_SIZE, walker->goal - walker->window_offset);
	size_t at = walker->offset - walker->window_offset;
	struct pd_skimmed seen = survey->seen; /* A copy stays in registers. */
	for (; at < end; at += record.bytes.size) {
		__builtin_prefetch(window + PD_MIN(at + 1024, end));
		pd_record_frame(&record, window + at);
		if (record.type != PD_RECORD_SAMPLE || record.bytes.size < PD_RECORD_HEADER_SIZE ||
		    record.bytes.size > size - at)
			break;
		bool stray;
		const struct pd_event *event =
			pd_event_of(&surveying->capture->events, &record, &stray);
		uint64_t time;
		if (!pd_sample_time(event, &record, &time) || !pd_is_real_time(time) ||
		    !(events_met & PD_BIT(event->index)))
			break;
		survey->samples[event->index]++;
		seen.modes |= PD_BIT(pd_record_mode(&record));
		seen.first_time = PD_MIN(seen.first_time, time);
		seen.last_time = PD_MAX(seen.last_time, time);
		seen.final_time = time;
	}
	survey->seen = seen;
	if (walker->offset != walker->window_offset + at)
		survey->kept_before_final = survey->kept.count;
	walker->offset = walker->window_offset + at;
}

/** False if it had to stop before the cell's end. */
static bool walk_cell(struct surveying *surveying, struct pd_walker *walker,
		      struct pd_survey *survey, struct pd_error *err)
{
	uint64_t events_met = 0;
	struct pd_record record;
	survey->extent.offset = walker->offset;
	while (walker->offset < walker->goal) {
		if (!pd_walker_next(walker, &record, err) || !is_plain(&record) ||
		    !keep(survey, &record, err))
			return false;
		record.number = surveying->record_number;
		bool stray;
		const struct pd_event *event =
			pd_event_of(&surveying->capture->events, &record, &stray);
		if (event && record.type == PD_RECORD_SAMPLE)
			events_met |= PD_BIT(event->index);
		if (walker->big_endian)
			skim(surveying, walker, events_met, true, survey);
		else
			skim(surveying, walker, events_met, false, survey);
		survey->extent.size = walker->offset - survey->extent.offset;
	}
	return true;
}

static bool survey_cell(struct pd_step *step)
{
	struct surveying *surveying = step->context;
	struct pd_survey *survey = &surveying->surveys[step->index];
	struct pd_survey found = { .kept = survey->kept, .seen.first_time = UINT64_MAX };
	/* What goes wrong here ends the survey, and the index then meets it for itself. */
	struct pd_error ignored = { 0 };
	struct pd_walker walker;
	pd_walker_init(&walker, surveying->capture, surveying->first->part);
	walker.offset = surveying->first->offset + step->index * PD_BLOCK_SIZE;
	walker.goal = walker.offset + PD_BLOCK_SIZE;
	walker.window = surveying->windows[step->lane];
	walker.window.count = 0;
	found.kept.count = 0;
	step->last = walker.offset >= walker.end ||
		     (step->index > 0 && !guess_start(&walker, &ignored)) ||
		     !walk_cell(surveying, &walker, &found, &ignored);
	surveying->windows[step->lane] = walker.window;
	*survey = found;
	return true;
}

bool pd_survey_cells(struct pd_capture *capture, const struct pd_record *first,
		     struct pd_survey *surveys, size_t count, struct pd_job *job)
{
	struct surveying surveying = { capture, first, capture->index.totals.records, surveys };
	for (size_t i = 0; i < count; i++)
		surveys[i].extent = (struct pd_extent){ 0 };
	bool ok = pd_parallel(&capture->pool, count, survey_cell, &surveying, job);
	for (size_t i = 0; i < PD_MAX_THREADS; i++)
		free(surveying.windows[i].items);
	return ok;
}
