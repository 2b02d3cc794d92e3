/* profile/firefox.json: the Gecko profile format, version 24, which Perfetto reads too. */
#include "base/escape.h"
#include "base/number.h"
#include "model/clock.h"
#include "view/consumers/consumers.h"
#include "view/consumers/firefox_tracks.h"

enum {
	MILLISECOND = 1000000
};

/* Firefox Profiler takes the grey one for whatever has no category. */
static const char *const categories[][2] = {
	[PD_CODE_USER] = { "User", "yellow" },
	[PD_CODE_KERNEL] = { "Kernel", "orange" },
	[PD_CODE_JIT] = { "JIT", "green" },
	[PD_CODE_TRUNCATED] = { "Other", "grey" },
};

/* What comes before a table's first row. It also ends the table before. */
static const char *const table_starts[] = {
	[PD_TRACK_SAMPLES] =
		"\"samples\":{\"schema\":{\"stack\":0,\"time\":1,\"responsiveness\":2},\"data\":[",
	[PD_TRACK_STACKS] = "]},\n\"stackTable\":{\"schema\":{\"prefix\":0,\"frame\":1},\"data\":[",
	[PD_TRACK_FRAMES] = "]},\n\"frameTable\":{\"schema\":{\"location\":0,\"relevantForJS\":1,"
			    "\"innerWindowID\":2,\"implementation\":3,\"optimizations\":4,"
			    "\"line\":5,\"column\":6,\"category\":7,\"subcategory\":8},\"data\":[",
	[PD_TRACK_STRINGS] = "]},\n\"stringTable\":[",
};

struct gecko_writer {
	const struct pd_tracks *tracks;
	struct pd_out *out;
	uint64_t first_time;
	pd_buffer rows;
	struct pd_out escaped;
};

static void write_milliseconds(struct pd_out *out, uint64_t nanoseconds)
{
	pd_out_uint(out, nanoseconds / MILLISECOND);
	pd_out_char(out, '.');
	pd_out_digits(out, nanoseconds % MILLISECOND, 6);
}

/** A viewer shows it as `top` does, with no line break or control character. */
static void write_text(struct gecko_writer *writer, struct pd_bytes text, const char *also)
{
	struct pd_out *escaped = &writer->escaped;
	escaped->size = 0;
	pd_out_escaped(escaped, text, also);
	writer->out->failed |= escaped->failed;
	if (!escaped->failed)
		pd_out_json_escaped(writer->out,
				    (struct pd_bytes){ (uint8_t *)escaped->data, escaped->size });
}

static bool write_meta(struct gecko_writer *writer, struct pd_chunk *chunk)
{
	struct pd_out *out = writer->out;
	const struct pd_clock *clock = pd_clock_of(chunk->capture, chunk->job);
	if (!clock)
		return false;
	uint64_t wall;
	/* Perfetto knows the format by these first bytes. */
	pd_out_string(out, "{\"meta\":{\"version\":24,\"product\":\"perf\",\"interval\":");
	write_milliseconds(out, writer->tracks->interval);
	pd_out_string(out, ",\"startTime\":");
	write_milliseconds(out, pd_wall_time(clock, writer->first_time, &wall) ? wall : 0);
	pd_out_string(out, ",\"shutdownTime\":null,\"processType\":0,\"stackwalk\":1,\"debug\":0,"
			   "\"gcpoison\":0,\"asyncstack\":0,\"presymbolicated\":true,"
			   "\"markerSchema\":[],\"categories\":[");
	for (size_t i = 0; i < PD_COUNT(categories); i++)
		pd_out_printf(out,
			      "%s{\"name\":\"%s\",\"color\":\"%s\",\"subcategories\":[\"Other\"]}",
			      i ? "," : "", categories[i][0], categories[i][1]);
	pd_out_string(out, "]},\n\"libs\":[],\"processes\":[],\"pausedRanges\":[],\"threads\":[");
	return true;
}

static void start_thread(struct gecko_writer *writer, const struct pd_track *track)
{
	struct pd_out *out = writer->out;
	pd_out_string(out, "\n{\"name\":\"");
	write_text(writer, track->comm->text, "");
	if (writer->tracks->has_several_events) {
		pd_out_string(out, " (");
		write_text(writer, track->event->name, "");
		pd_out_char(out, ')');
	}
	pd_out_string(out, "\",\"processName\":\"");
	write_text(writer, track->process_name->text, "");
	pd_out_printf(out, "\",\"pid\":%" PRId32 ",\"tid\":%" PRId32, track->pid, track->tid);
	pd_out_string(out,
		      ",\"processType\":\"default\",\"registerTime\":0,\"unregisterTime\":null,"
		      "\"markers\":{\"schema\":{\"name\":0,\"startTime\":1,\"endTime\":2,"
		      "\"phase\":3,\"category\":4,\"data\":5},\"data\":[]},\n");
}

static void write_sample(const struct gecko_writer *writer, struct pd_map_entry row)
{
	struct pd_out *out = writer->out;
	pd_out_char(out, '[');
	pd_out_uint(out, row.value);
	pd_out_char(out, ',');
	write_milliseconds(out, row.key - PD_MIN(row.key, writer->first_time));
	pd_out_string(out, ",0]");
}

static void write_stack(struct pd_out *out, struct pd_map_entry row)
{
	pd_out_char(out, '[');
	if (row.key >> 32)
		pd_out_uint(out, (row.key >> 32) - 1);
	else
		pd_out_string(out, "null");
	pd_out_char(out, ',');
	pd_out_uint(out, (uint32_t)row.value);
	pd_out_char(out, ']');
}

/** A frame's name is the string in the same row. */
static void write_frame(struct pd_out *out, size_t number, const struct pd_function *function)
{
	pd_out_char(out, '[');
	pd_out_uint(out, number);
	pd_out_string(out, ",false,0,null,null,null,null,");
	pd_out_uint(out, function->kind);
	pd_out_string(out, ",0]");
}

/** The loader splits `NAME (in BINARY)` again, provided that the binary has no parenthesis. */
static void write_location(struct gecko_writer *writer, const struct pd_function *function)
{
	pd_out_char(writer->out, '"');
	write_text(writer, function->name->text, "");
	if (function->binary) {
		pd_out_string(writer->out, " (in ");
		write_text(writer, pd_binary_name(function->binary), "()");
		pd_out_char(writer->out, ')');
	}
	pd_out_char(writer->out, '"');
}

static bool write_slice(struct gecko_writer *writer, const struct pd_track_slice *slice,
			struct pd_error *err)
{
	const struct pd_tracks *tracks = writer->tracks;
	struct pd_out *out = writer->out;
	if (!pd_source_load(&tracks->rows.source, slice->extent, &writer->rows, err))
		return false;
	if (slice->first_row == 0 && slice->table == PD_TRACK_SAMPLES) {
		pd_out_string(out, slice == tracks->slices.items ? "" : "]},");
		start_thread(writer, slice->track);
	}
	if (slice->first_row == 0)
		pd_out_string(out, table_starts[slice->table]);
	const struct pd_map_entry *rows = (const void *)writer->rows.items;
	for (size_t i = 0; i < slice->extent.size / sizeof(*rows); i++) {
		size_t number = slice->first_row + i;
		if (number)
			pd_out_char(out, ',');
		if (slice->table == PD_TRACK_SAMPLES)
			write_sample(writer, rows[i]);
		else if (slice->table == PD_TRACK_STACKS)
			write_stack(out, rows[i]);
		else if (slice->table == PD_TRACK_FRAMES)
			write_frame(out, number,
				    pd_function_at(tracks->catalog, (uint32_t)rows[i].key));
		else
			write_location(writer,
				       pd_function_at(tracks->catalog, (uint32_t)rows[i].key));
	}
	return true;
}

bool pd_render_firefox(struct pd_chunk *chunk)
{
	const struct pd_tracks *tracks PD_AUTO_RELEASE = pd_tracks_of(chunk->query, chunk->job);
	if (!tracks || !pd_index_finish(chunk->capture, chunk->job))
		return false;
	size_t number = chunk->number;
	chunk->past_end = number >= tracks->chunk_ends.count;
	if (chunk->past_end)
		return true;
	/* As in a filter's times, 0 is the first sample of the whole capture. */
	const struct pd_totals *totals = &chunk->capture->index.totals;
	struct gecko_writer writer = { tracks, chunk->out,
				       totals->first_time <= totals->last_time ? totals->first_time
									       : 0 };
	bool ok = number > 0 || write_meta(&writer, chunk);
	const size_t *ends = tracks->chunk_ends.items;
	for (size_t i = number ? ends[number - 1] : 0; ok && i < ends[number]; i++)
		ok = write_slice(&writer, &tracks->slices.items[i], &chunk->job->error);
	if (number == tracks->chunk_ends.count - 1)
		pd_out_string(chunk->out, tracks->slices.count ? "]}]}\n" : "]}\n");
	free(writer.rows.items);
	pd_out_deinit(&writer.escaped);
	return ok;
}
