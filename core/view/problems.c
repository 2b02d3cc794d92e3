#include "view/problems.h"

#include "format/container/reader.h"
#include "format/records/describe.h"
#include "model/losses.h"
#include "view/attrs.h"
#include "view/etm/etm.h"
#include "view/features.h"
#include "view/flame/flame.h"
#include "view/profile/binary_problems.h"
#include "view/profile/name_problems.h"
#include "view/profile/profile.h"
#include "view/record_line.h"
#include "view/system/system.h"
#include "view/tracepoints.h"

void pd_report(struct pd_chunk *chunk, const char *area, const char *subject, uint32_t part,
	       const struct pd_error *problem)
{
	static const char *const kinds[] = {
		[PD_TRUNCATED] = "truncated",
		[PD_MALFORMED] = "malformed",
		[PD_UNSUPPORTED] = "unsupported",
		[PD_NOT_FOUND] = "missing",
	};
	struct pd_sink sink;
	pd_sink_init(&sink, chunk->out, PD_LOGFMT);
	pd_begin_line(&sink);
	pd_put_place(chunk->capture, part, problem->offset, &sink);
	pd_put_label(&sink, "kind", problem->cause, PD_LABELS(kinds));
	pd_put_word(&sink, "area", area);
	if (subject)
		pd_put_text(&sink, "subject", pd_bytes_of(subject));
	pd_put_text(&sink, "cause", pd_bytes_of(problem->message));
	pd_end_line(&sink);
}

static bool report_container(struct pd_chunk *chunk)
{
	const struct pd_capture *capture = chunk->capture;
	struct pd_error more = { 0 };
	pd_each(problem, &capture->problems.kept)
		pd_report(chunk, problem->area, NULL, problem->part, &problem->error);
	if (capture->problems.dropped) {
		pd_fail(&more, PD_MALFORMED, PD_NO_OFFSET,
			"and %" PRIu64 " more problems like these", capture->problems.dropped);
		pd_report(chunk, "data", NULL, 0, &more);
	}
	return true;
}

static bool report_lone_member(struct pd_chunk *chunk)
{
	const struct pd_feature *feature =
		pd_feature_at_open(chunk->capture, PD_FEATURE_DIR_FORMAT);
	if (!feature || chunk->capture->parts.count > 1)
		return true;
	struct pd_error problem = { 0 };
	pd_fail(&problem, PD_NOT_FOUND, feature->offset,
		"most records are in data.N files beside this one; open the directory that has "
		"them");
	pd_report(chunk, "data", NULL, 0, &problem);
	return true;
}

/** perf numbers a directory's files from 0 up, and keeps those that are empty. */
static bool report_missing_members(struct pd_chunk *chunk)
{
	const struct pd_capture *capture = chunk->capture;
	uint64_t expected = 0;
	for (size_t i = 1; i < capture->parts.count; i++) {
		uint64_t number =
			strtoull(capture->parts.items[i].name + strlen("data."), NULL, 10);
		if (number > expected) {
			struct pd_error problem = { 0 };
			pd_fail(&problem, PD_NOT_FOUND, PD_NO_OFFSET,
				"the directory has data.%" PRIu64 " but no data.%" PRIu64
				", so records may be missing",
				number, expected);
			pd_report(chunk, "data", NULL, 0, &problem);
		}
		expected = PD_MAX(expected, number + 1);
	}
	return true;
}

static bool report_unknown_types(struct pd_chunk *chunk)
{
	pd_each(tally, &chunk->capture->index.totals.types) {
		if (pd_record_kind_of(tally->type))
			continue;
		char room[PD_TYPE_NAME_SIZE];
		struct pd_error problem = { 0 };
		pd_fail(&problem, PD_UNSUPPORTED, tally->first_offset,
			"unknown record type %" PRIu32 ": %" PRIu64 " in all, shown as hex",
			tally->type, tally->count);
		pd_report(chunk, "record", pd_record_type_name(tally->type, room),
			  tally->first_part, &problem);
	}
	return true;
}

bool pd_report_losses(struct pd_chunk *chunk, struct pd_capture *capture, const char *area)
{
	const struct pd_losses *losses = pd_losses_of(capture, chunk->job);
	if (!losses)
		return false;
	if (losses->skipped_bytes) {
		struct pd_error problem = { 0 };
		pd_fail(&problem, PD_NOT_FOUND, PD_NO_OFFSET,
			"%" PRIu64 " of %" PRIu64
			" bytes of records (%.2f%%) are damaged or cut off, and in no profile",
			losses->skipped_bytes, losses->all_bytes, pd_skipped_percent(losses));
		pd_report(chunk, area, "bytes", 0, &problem);
	}
	if (losses->lost_samples) {
		struct pd_error problem = { 0 };
		pd_fail(&problem, PD_NOT_FOUND, PD_NO_OFFSET,
			"%" PRIu64 " of %" PRIu64 " samples (%.2f%%) were lost while recording; "
			"record with a larger buffer (-m) or at a lower rate",
			losses->lost_samples, losses->all_samples, pd_lost_percent(losses));
		pd_report(chunk, area, "samples", 0, &problem);
	}
	return true;
}

static bool report_losses(struct pd_chunk *chunk)
{
	return pd_report_losses(chunk, chunk->capture, "losses");
}

/* Each is a chunk, and runs once the index is finished. A chunk for each block follows. */
static bool (*const reporters[])(struct pd_chunk *chunk) = {
	report_container,   report_lone_member,	  report_missing_members,   pd_report_attrs,
	pd_report_features, report_unknown_types, pd_report_tracepoints,    pd_report_aux,
	pd_report_profile,  pd_report_sched,	  pd_report_syscalls,	    report_losses,
	pd_report_base,	    pd_report_binaries,	  pd_report_doubtful_names,
};

/** Describes each record to nobody, to see what goes wrong. */
static bool report_block(struct pd_chunk *chunk, size_t block)
{
	struct pd_out nowhere = { .counting = true };
	struct pd_line_writer writer;
	struct pd_reader reader = { 0 };
	struct pd_record record;
	struct pd_error problem;
	pd_line_writer_init(&writer, chunk->capture, &nowhere, PD_LOGFMT, chunk->job);
	pd_reader_load(&reader, chunk->capture, block, PD_ALL_TYPES, chunk->job);
	chunk->past_end = reader.block.records == 0;
	while (pd_reader_next(&reader, &record, &chunk->job->error)) {
		pd_write_record(&writer, &record, &problem);
		if (!pd_failed(&problem))
			continue;
		char room[PD_TYPE_NAME_SIZE];
		problem.offset = record.offset;
		pd_report(chunk, "record", pd_record_type_name(record.type, room), record.part,
			  &problem);
	}
	pd_reader_deinit(&reader);
	return !pd_failed(&chunk->job->error);
}

bool pd_render_problems(struct pd_chunk *chunk)
{
	if (chunk->number >= PD_COUNT(reporters))
		return report_block(chunk, chunk->number - PD_COUNT(reporters));
	return pd_index_finish(chunk->capture, chunk->job) && reporters[chunk->number](chunk);
}
