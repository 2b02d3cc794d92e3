/* All cores find the stacks of batches of samples; one then adds them to the tracks, in order. */
#include "view/consumers/firefox_tracks.h"

#include "format/records/event_unit.h"
#include "profile/scan.h"
#include "view/consumers/resampling.h"

enum {
	BATCHES_PER_CORE = 4,
	/* With deferred chains and inlined calls, samples can have far more frames than bytes. */
	MAX_FRAMES_IN_BATCH = 8 << 20,
	/* Then all rows are spooled and forgotten. A stack that comes again gets new rows. */
	MAX_ROWS_IN_MEMORY = 1 << 20,
	ROWS_PER_CHUNK = 32 << 10,
	ROWS_PER_STRING = 32, /* What a name counts as, in a chunk. */
	MEMORY_FOR_SPOOL = 16 << 20,
	MILLISECOND = 1000000,
	SECOND = 1000 * MILLISECOND,
};

struct sample {
	struct pd_share share;
	int32_t pid;
	int32_t tid;
	const struct pd_name *comm;
	const struct pd_name *process_name;
	uint64_t time; /* 0 if it has none. */
	size_t first_function;
	size_t depth;
};

struct sample_batch {
	PD_VECTOR(struct sample) samples;
	PD_VECTOR(uint32_t) functions; /* Each sample's, outermost first. */
	bool past_end;
};

struct tracks_builder {
	const struct pd_query *query;
	struct pd_tracks *tracks;
	struct sample_batch *batches;
	size_t first_batch;
	struct pd_names track_keys;
	struct pd_resampler resampler;
	size_t rows_in_memory;
};

static bool note_sample(void *context, struct pd_observer *observer, struct pd_job *job)
{
	struct sample_batch *batch = context;
	const struct pd_observation *seen = &observer->seen;
	const struct pd_name *process_name = pd_observed_process_name(observer, job);
	if (!process_name || !pd_find_frames(observer, job))
		return false;
	const struct pd_borrowed_frames *frames = &observer->frames;
	size_t first = batch->functions.count;
	size_t depth = PD_MAX(frames->count, 1);
	if (first + depth > MAX_FRAMES_IN_BATCH)
		return pd_fail(&job->error, PD_UNSUPPORTED, seen->record->offset,
			       "a few samples have more frames than the limit of %d",
			       MAX_FRAMES_IN_BATCH);
	if (!pd_reserve(&batch->functions, first + depth, &job->error))
		return false;
	uint32_t *functions = batch->functions.items + first;
	functions[0] = observer->cache.catalog->unknown->number;
	for (size_t i = 0; i < frames->count; i++)
		functions[i] = pd_function_of(observer, frames->items[depth - 1 - i])->number;
	batch->functions.count += depth;
	pd_each(share, &seen->shares) {
		struct sample sample = {
			.share = *share,
			.pid = seen->pid,
			.tid = seen->tid,
			.comm = seen->comm,
			.process_name = process_name,
			.time = seen->moment.time,
			.first_function = first,
			.depth = depth,
		};
		if (!pd_push(&batch->samples, sample, &job->error))
			return false;
	}
	return true;
}

static bool read_batch(struct pd_step *step)
{
	const struct tracks_builder *builder = step->context;
	struct sample_batch *batch = &builder->batches[step->index];
	batch->samples.count = 0;
	batch->functions.count = 0;
	struct pd_observer *observer = pd_borrow_observer(builder->query->capture, step->job);
	bool ok = observer &&
		  pd_scan_batch(builder->query, observer, builder->first_batch + step->index,
				&batch->past_end, note_sample, batch, step->job);
	pd_return_observer(observer);
	return ok;
}

static struct pd_track *track_of(struct tracks_builder *builder, const struct sample *sample,
				 struct pd_error *err)
{
	struct pd_tracks *tracks = builder->tracks;
	uint32_t words[] = { (uint32_t)sample->pid, (uint32_t)sample->tid,
			     (uint32_t)sample->share.event->index };
	struct pd_bytes key = { (const uint8_t *)words, sizeof(words) };
	size_t number = pd_names_add(&builder->track_keys, key, err);
	if (number < tracks->list.count)
		return tracks->list.items[number];
	if (number == PD_NO_NAME || !pd_reserve(&tracks->list, number + 1, err))
		return NULL;
	struct pd_track *track = pd_allocate(1, sizeof(*track), err);
	if (!track)
		return NULL;
	*track = (struct pd_track){ sample->share.event, sample->pid, sample->tid };
	tracks->list.items[tracks->list.count++] = track;
	tracks->has_several_events |= track->event != tracks->list.items[0]->event;
	return track;
}

/** Makes the row for a function's call, given its key. NULL on failure. */
static const uint64_t *add_stack(struct tracks_builder *builder, struct pd_track *track,
				 uint64_t key, struct pd_error *err)
{
	if (track->stack_count == UINT32_MAX) {
		pd_fail(err, PD_UNSUPPORTED, PD_NO_OFFSET, "a thread has over 4 billion stacks");
		return NULL;
	}
	size_t known = track->frames.entries.count;
	uint64_t *frame = pd_map_add(&track->frames, (uint32_t)key, err);
	uint64_t *stack = frame ? pd_map_add(&track->stacks, key, err) : NULL;
	if (!stack)
		return NULL;
	if (track->frames.entries.count > known) {
		*frame = track->frame_count++;
		builder->rows_in_memory++;
	}
	*stack = (uint64_t)track->stack_count++ << 32 | *frame;
	builder->rows_in_memory++;
	return stack;
}

static bool add_sample(struct tracks_builder *builder, const struct sample *sample,
		       const uint32_t *functions, struct pd_error *err)
{
	uint64_t copies = pd_copies_of(&builder->resampler, sample->share);
	if (!copies)
		return true;
	struct pd_track *track = track_of(builder, sample, err);
	if (!track)
		return false;
	uint64_t row_plus_one = 0;
	for (size_t i = 0; i < sample->depth; i++) {
		uint64_t key = row_plus_one << 32 | functions[i];
		const uint64_t *stack =
			pd_map_find(&track->stacks, key) ?: add_stack(builder, track, key, err);
		if (!stack)
			return false;
		row_plus_one = (*stack >> 32) + 1;
	}
	track->comm = sample->comm;
	track->process_name = sample->process_name;
	for (; copies; copies--) {
		/* Samples without a time keep their order. */
		track->last_time = sample->time ?: track->last_time + MILLISECOND;
		track->sample_count++;
		builder->rows_in_memory++;
		struct pd_map_entry row = { track->last_time, row_plus_one - 1 };
		if (!pd_push(&track->samples, row, err))
			return false;
	}
	return true;
}

static size_t cost_of_row(enum pd_track_table table)
{
	return table == PD_TRACK_STRINGS ? ROWS_PER_STRING : 1;
}

/** Lists the last rows of the spool, which are also the last of a table with `total` rows. */
static bool add_slices(struct pd_tracks *tracks, const struct pd_track *track,
		       enum pd_track_table table, size_t count, size_t total, struct pd_error *err)
{
	const size_t row_size = sizeof(struct pd_map_entry);
	while (count) {
		size_t taken = PD_MIN(count, ROWS_PER_CHUNK / cost_of_row(table));
		struct pd_track_slice slice = { track,
						table,
						total - count,
						{ tracks->rows.source.size - count * row_size,
						  taken * row_size } };
		if (!pd_push(&tracks->slices, slice, err))
			return false;
		count -= taken;
	}
	return true;
}

static bool spool_table(struct pd_tracks *tracks, const struct pd_track *track,
			enum pd_track_table table, const struct pd_map_entry *rows, size_t count,
			size_t total, struct pd_error *err)
{
	return !count || (pd_spool_append(&tracks->rows, rows, count * sizeof(*rows), err) &&
			  add_slices(tracks, track, table, count, total, err));
}

static void forget_rows(struct pd_track *track)
{
	free(track->samples.items);
	memset(&track->samples, 0, sizeof(track->samples));
	pd_map_deinit(&track->stacks);
	pd_map_deinit(&track->frames);
}

static bool spool_rows(struct tracks_builder *builder, struct pd_error *err)
{
	struct pd_tracks *tracks = builder->tracks;
	pd_each(entry, &tracks->list) {
		struct pd_track *track = *entry;
		size_t frames = track->frames.entries.count;
		if (!spool_table(tracks, track, PD_TRACK_SAMPLES, track->samples.items,
				 track->samples.count, track->sample_count, err) ||
		    !spool_table(tracks, track, PD_TRACK_STACKS, track->stacks.entries.items,
				 track->stacks.entries.count, track->stack_count, err) ||
		    !spool_table(tracks, track, PD_TRACK_FRAMES, track->frames.entries.items,
				 frames, track->frame_count, err) ||
		    !add_slices(tracks, track, PD_TRACK_STRINGS, frames, track->frame_count, err))
			return false;
		forget_rows(track);
	}
	builder->rows_in_memory = 0;
	return true;
}

static bool add_batch(struct tracks_builder *builder, const struct sample_batch *batch,
		      struct pd_error *err)
{
	pd_each(sample, &batch->samples) {
		if (!add_sample(builder, sample, batch->functions.items + sample->first_function,
				err) ||
		    (builder->rows_in_memory >= MAX_ROWS_IN_MEMORY && !spool_rows(builder, err)))
			return false;
	}
	return true;
}

static bool add_all_batches(struct tracks_builder *builder, size_t at_once, struct pd_job *job)
{
	for (bool past_end = false; !past_end; builder->first_batch += at_once) {
		if (!pd_parallel(&builder->query->capture->pool, at_once, read_batch, builder, job))
			return false;
		for (size_t i = 0; i < at_once; i++) {
			if (!add_batch(builder, &builder->batches[i], &job->error))
				return false;
		}
		past_end = builder->batches[at_once - 1].past_end;
	}
	return spool_rows(builder, &job->error);
}

static int compare_slices(const void *left, const void *right)
{
	const struct pd_track_slice *a = left;
	const struct pd_track_slice *b = right;
	int order = PD_ORDER(a->track->pid, b->track->pid);
	order = order ?: PD_ORDER(a->track->tid, b->track->tid);
	order = order ?: PD_ORDER(a->track->event->index, b->track->event->index);
	order = order ?: PD_ORDER(a->table, b->table);
	return order ?: PD_ORDER(a->first_row, b->first_row);
}

static bool cut_into_chunks(struct pd_tracks *tracks, struct pd_error *err)
{
	pd_sort(&tracks->slices, compare_slices);
	size_t cost = 0;
	for (size_t i = 0; i < tracks->slices.count; i++) {
		const struct pd_track_slice *slice = &tracks->slices.items[i];
		cost += slice->extent.size / sizeof(struct pd_map_entry) *
			cost_of_row(slice->table);
		if (cost < ROWS_PER_CHUNK)
			continue;
		cost = 0;
		if (!pd_push(&tracks->chunk_ends, i + 1, err))
			return false;
	}
	return pd_push(&tracks->chunk_ends, tracks->slices.count, err);
}

/** As the busiest track's event asks for; a millisecond if it does not go by time. */
static uint64_t find_interval(const struct pd_tracks *tracks)
{
	const struct pd_track *busiest = NULL;
	pd_each(track, &tracks->list) {
		if (!busiest || (*track)->sample_count > busiest->sample_count)
			busiest = *track;
	}
	if (!busiest || !busiest->event->attr.sample_period)
		return MILLISECOND;
	const struct pd_attr *attr = &busiest->event->attr;
	if (attr->flags & PD_ATTR_FREQ)
		return SECOND / attr->sample_period ?: 1;
	bool is_clock = attr->type == PD_TYPE_SOFTWARE &&
			strcmp(pd_event_weight_unit(busiest->event), PD_NANOSECONDS) == 0;
	return is_clock ? attr->sample_period : MILLISECOND;
}

static bool build(void *result, const struct pd_query *query, struct pd_result_key key,
		  struct pd_job *job)
{
	struct pd_tracks *tracks = result;
	tracks->rows.memory_limit = MEMORY_FOR_SPOOL;
	tracks->catalog = pd_catalog_of(query->capture, job);
	if (!tracks->catalog || !pd_prefetch_kernel(query->capture, job))
		return false;
	size_t at_once = BATCHES_PER_CORE * query->capture->pool.width;
	struct sample_batch *batches PD_AUTO_FREE =
		pd_allocate(at_once, sizeof(*batches), &job->error);
	if (!batches)
		return false;
	struct tracks_builder builder = { query, tracks, batches };
	bool ok = pd_resampler_init(&builder.resampler, query, job) &&
		  add_all_batches(&builder, at_once, job) && cut_into_chunks(tracks, &job->error);
	tracks->interval = find_interval(tracks);
	for (size_t i = 0; i < at_once; i++) {
		free(batches[i].samples.items);
		free(batches[i].functions.items);
	}
	pd_names_deinit(&builder.track_keys);
	pd_release(builder.resampler.totals);
	return ok;
}

static void deinit(void *result)
{
	struct pd_tracks *tracks = result;
	pd_each(track, &tracks->list) {
		forget_rows(*track);
		free(*track);
	}
	free(tracks->list.items);
	free(tracks->slices.items);
	free(tracks->chunk_ends.items);
	pd_spool_deinit(&tracks->rows);
}

static size_t footprint(const void *result)
{
	const struct pd_tracks *tracks = result;
	return PD_MIN(tracks->rows.source.size, MEMORY_FOR_SPOOL) +
	       tracks->list.count * sizeof(struct pd_track) +
	       tracks->slices.capacity * sizeof(struct pd_track_slice);
}

const struct pd_tracks *pd_tracks_of(const struct pd_query *query, struct pd_job *job)
{
	static const struct pd_result_kind kind = { sizeof(struct pd_tracks), build, deinit,
						    footprint };
	return pd_result_of(query, &kind, (struct pd_result_key){ 0 }, job);
}
