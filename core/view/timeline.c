#include "view/timeline.h"

#include "format/records/describe.h"
#include "model/clock.h"
#include "profile/scan.h"
#include "view/record_line.h"

static void put_type(const struct pd_record *record, struct pd_sink *sink)
{
	char room[PD_TYPE_NAME_SIZE];
	struct pd_run run = pd_begin_run(sink, 0);
	if (record->type == PD_RECORD_SAMPLE)
		pd_run_plain(&run, "type", pd_bytes_of("sample"));
	else
		pd_run_plain(&run, "type", pd_bytes_of(pd_record_type_name(record->type, room)));
	pd_end_run(sink, &run);
}

static void put_wall_time(struct pd_line_writer *writer, const struct pd_clock *clock,
			  const struct pd_record *record)
{
	uint64_t time;
	uint64_t wall;
	if (!pd_record_time(writer->capture, record, &time) || !pd_wall_time(clock, time, &wall))
		return;
	pd_key(&writer->sink, "wall");
	pd_value_wall_time(&writer->sink, wall);
}

static bool render_batch(struct pd_chunk *chunk, struct pd_selection selection, enum pd_style style)
{
	const struct pd_order *order = pd_order_of(chunk->capture, chunk->job);
	const struct pd_clock *clock = order ? pd_clock_of(chunk->capture, chunk->job) : NULL;
	struct pd_line_writer writer;
	if (!clock)
		return false;
	pd_line_writer_init(&writer, chunk->capture, chunk->out, style, chunk->job);
	struct pd_batch batch = { 0 };
	struct pd_error problem;
	bool ok = pd_batch_load(&batch, order, chunk->number, selection, chunk->job);
	chunk->past_end = batch.past_end;
	const struct pd_query *query = chunk->query;
	struct pd_observer *observer =
		ok && query->filter ? pd_borrow_observer(chunk->capture, chunk->job) : NULL;
	pd_each(record, &batch.records) {
		if (query->filter &&
		    (!observer || !pd_query_keeps_sample(query, observer, record, chunk->job)))
			continue;
		pd_begin_line(&writer.sink);
		if (!selection.samples_only)
			put_type(record, &writer.sink);
		if (clock->has_wall)
			put_wall_time(&writer, clock, record);
		pd_write_record(&writer, record, &problem);
		pd_end_line(&writer.sink);
	}
	pd_return_observer(observer);
	pd_batch_deinit(&batch);
	return ok;
}

static bool render_text(struct pd_chunk *chunk)
{
	return render_batch(chunk, (struct pd_selection){ 0 }, PD_LOGFMT);
}

static bool render_json(struct pd_chunk *chunk)
{
	return render_batch(chunk, (struct pd_selection){ 0 }, PD_JSON);
}

const struct pd_row pd_timeline_rows[] = {
	{ "records.txt", render_text, .flags = PD_CHUNKED },
	{ "records.jsonl", render_json, .flags = PD_CHUNKED },
	{ 0 },
};

static struct pd_selection samples_of(const struct pd_chunk *chunk)
{
	return (struct pd_selection){ true, chunk->argument, .times = &chunk->query->times };
}

bool pd_render_event_samples_text(struct pd_chunk *chunk)
{
	return render_batch(chunk, samples_of(chunk), PD_LOGFMT);
}

bool pd_render_event_samples_json(struct pd_chunk *chunk)
{
	return render_batch(chunk, samples_of(chunk), PD_JSON);
}
