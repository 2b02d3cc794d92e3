#include "view/overview.h"

#include "format/records/describe.h"
#include "model/clock.h"
#include "profile/sample_counts.h"
#include "view/event_names.h"

static const char readme[] =
	"A perf.data capture, shown as text files by perffs. See perffs(5).\n"
	"\n"
	"header, summary    its form and sections; counts, time span and losses\n"
	"problems           what is damaged or unknown, and what a profile lacks\n"
	"attrs/, features/  how each event was set up; the machine and the recording\n"
	"records/, jsonl/   a line for each record, in a file for each type\n"
	"timeline/          all records in time order\n"
	"events/NAME/       an event's samples, top functions, stacks and flame graph;\n"
	"                   by/ thread, time or line; pprof; a diff with -o base=CAPTURE\n"
	"processes/PID/     threads, mappings and stacks\n"
	"profile/           all samples with symbols; `binaries` explains any [unknown]\n"
	"where/FILTER/      the same for some of the samples; see where/README\n"
	"sched/, syscalls/  where threads ran and waited; what each system call took\n"
	"etm/, aux/         Arm trace, decoded; other hardware trace, as it is\n"
	"export/            the capture repaired, compact or redacted; its binaries\n"
	"A directory is here only if the capture has something for it.\n"
	"\n"
	"Saving one of these two files, with any editor, rewrites the capture:\n"
	"filenames          change a line to rename that file, or add OLD -> NEW\n"
	"buildids           lines of HEX NAME: change, add or delete them\n"
	"last-save          says what a save changed, or why it was refused\n"
	"The first save keeps the original as CAPTURE.orig.\n"
	"\n"
	"  grep -w pid=42 records/*.txt\n"
	"  sed -i 's,^/app/,/srv/build/,' filenames\n";

bool pd_render_readme(struct pd_chunk *chunk)
{
	pd_out_string(chunk->out, readme);
	return true;
}

static void put_section(struct pd_sink *sink, const char *name, struct pd_extent section)
{
	pd_begin_object(sink, pd_bytes_of(name));
	pd_put_hex(sink, "offset", section.offset);
	pd_put_uint(sink, "size", section.size);
	pd_end_object(sink);
}

static void put_sections(const struct pd_capture *capture, struct pd_sink *sink)
{
	const struct pd_header *header = &capture->header;
	pd_put_uint(sink, "attr_size", header->attr_size);
	put_section(sink, "attrs", header->attrs);
	put_section(sink, "data", header->data);
	put_section(sink, "event_types", header->event_types);
	if (header->feature_table.size)
		put_section(sink, "feature_table", header->feature_table);
	pd_begin_array(sink, pd_bytes_of("feature"));
	for (unsigned number = 0; number < PD_FEATURE_COUNT; number++) {
		const struct pd_feature *feature = pd_feature_at_open(capture, number);
		if (!feature)
			continue;
		pd_begin_element(sink, number);
		pd_put_hex(sink, "offset", feature->offset);
		pd_put_uint(sink, "size", feature->extent.size);
		pd_end_object(sink);
	}
	pd_end_array(sink);
}

bool pd_render_header(struct pd_chunk *chunk)
{
	static const char *const forms[] = { "file", "pipe", "directory" };
	const struct pd_capture *capture = chunk->capture;
	const struct pd_header *header = &capture->header;
	struct pd_sink sink;
	pd_sink_init(&sink, chunk->out, PD_LINES);
	pd_put_word(&sink, "form", forms[header->form]);
	pd_put_word(&sink, "byte_order", header->big_endian ? "big-endian" : "little-endian");
	pd_put_word(&sink, "magic", header->old_magic ? "PERFFILE" : "PERFILE2");
	pd_put_uint(&sink, "file_size", capture->parts.items[0].source.size);
	pd_put_uint(&sink, "header_size", header->size);
	if (header->form == PD_FORM_PIPE)
		put_section(&sink, "data", header->data);
	else
		put_sections(capture, &sink);
	pd_begin_object(&sink, pd_bytes_of("part"));
	for (size_t i = 1; i < capture->parts.count; i++) {
		pd_begin_object(&sink, pd_bytes_of(capture->parts.items[i].name));
		pd_put_uint(&sink, "size", capture->parts.items[i].source.size);
		pd_end_object(&sink);
	}
	pd_end_object(&sink);
	pd_end_line(&sink);
	return true;
}

static void put_record_counts(const struct pd_totals *totals, struct pd_sink *sink)
{
	pd_put_uint(sink, "records", totals->records);
	pd_begin_object(sink, pd_bytes_of("records"));
	pd_each(tally, &totals->types) {
		char room[PD_TYPE_NAME_SIZE];
		pd_put_uint(sink, pd_record_type_name(tally->type, room), tally->count);
	}
	pd_end_object(sink);
	if (totals->packed_records)
		pd_put_uint(sink, "packed_records", totals->packed_records);
}

/** A total, then its share for each event. `member` is the count's place in a pd_event. */
static void put_event_counts(const struct pd_capture *capture, const struct pd_names *names,
			     const char *key, uint64_t total, size_t member, struct pd_sink *sink)
{
	pd_put_uint(sink, key, total);
	pd_begin_object(sink, pd_bytes_of(key));
	for (size_t i = 0; i < names->list.count; i++) {
		uint64_t count;
		memcpy(&count, (const char *)capture->events.list[i] + member, sizeof(count));
		if (count || member == offsetof(struct pd_event, samples)) {
			pd_key_text(sink, names->list.items[i]);
			pd_value_uint(sink, count);
		}
	}
	pd_end_object(sink);
}

static uint64_t count_samples(const struct pd_totals *totals)
{
	pd_each(tally, &totals->types) {
		if (tally->type == PD_RECORD_SAMPLE)
			return tally->count;
	}
	return 0;
}

static void put_wall_time(struct pd_sink *sink, const char *key, const struct pd_clock *clock,
			  uint64_t time)
{
	uint64_t wall;
	if (!pd_wall_time(clock, time, &wall))
		return;
	pd_key(sink, key);
	pd_value_wall_time(sink, wall);
}

static void put_time_span(struct pd_time_range times, const struct pd_clock *clock,
			  struct pd_sink *sink)
{
	pd_put_text(sink, "clock", pd_bytes_of(clock->name));
	if (times.first > times.last)
		return;
	pd_put_uint(sink, "start_time", times.first);
	pd_put_uint(sink, "end_time", times.last);
	pd_put_uint(sink, "duration", times.last - times.first);
	put_wall_time(sink, "start_wall", clock, times.first);
	put_wall_time(sink, "end_wall", clock, times.last);
}

bool pd_render_summary(struct pd_chunk *chunk)
{
	struct pd_capture *capture = chunk->capture;
	const struct pd_totals *totals = &capture->index.totals;
	if (!pd_index_finish(capture, chunk->job))
		return false;
	const struct pd_names *names = pd_event_file_names(capture, chunk->job);
	const struct pd_clock *clock = pd_clock_of(capture, chunk->job);
	if (!names || !clock)
		return false;
	struct pd_sink sink;
	pd_sink_init(&sink, chunk->out, PD_LINES);
	put_record_counts(totals, &sink);
	put_event_counts(capture, names, "samples", count_samples(totals),
			 offsetof(struct pd_event, samples), &sink);
	put_time_span((struct pd_time_range){ totals->first_time, totals->last_time }, clock,
		      &sink);
	pd_put_uint(&sink, "lost_records", totals->lost_records);
	put_event_counts(capture, names, "lost_samples", totals->lost_samples,
			 offsetof(struct pd_event, lost_samples), &sink);
	put_event_counts(capture, names, "throttles", totals->throttles,
			 offsetof(struct pd_event, throttles), &sink);
	pd_end_line(&sink);
	return true;
}

bool pd_render_filter_summary(struct pd_chunk *chunk)
{
	const struct pd_sample_counts *counts PD_AUTO_RELEASE =
		pd_sample_counts_of(chunk->query, chunk->job);
	const struct pd_names *names =
		counts ? pd_event_file_names(chunk->capture, chunk->job) : NULL;
	const struct pd_clock *clock = names ? pd_clock_of(chunk->capture, chunk->job) : NULL;
	if (!clock)
		return false;
	struct pd_sink sink;
	pd_sink_init(&sink, chunk->out, PD_LINES);
	pd_put_uint(&sink, "samples", counts->samples);
	pd_begin_object(&sink, pd_bytes_of("samples"));
	for (size_t i = 0; i < names->list.count; i++) {
		pd_key_text(&sink, names->list.items[i]);
		pd_value_uint(&sink, pd_count_for(&counts->events, i));
	}
	pd_end_object(&sink);
	put_time_span(counts->times, clock, &sink);
	pd_end_line(&sink);
	return true;
}
