#include "rewrite/export/conversion.h"

#include "rewrite/output.h"
#include "rewrite/record_edit.h"
#include "unwind/outside_chains.h"

#define DEFER_FLAGS (PD_BIT(38) | PD_BIT(39)) /* defer_callchain and defer_output */

/** Whether a record stays in the data. Those of a pipe's header become sections. */
static bool is_kept(const struct pd_capture *capture, uint32_t type)
{
	switch (type) {
	case PD_RECORD_HEADER_ATTR:
	case PD_RECORD_HEADER_FEATURE:
		return capture->header.form != PD_FORM_PIPE;
	case PD_RECORD_FINISHED_ROUND:
		/* The files of a directory follow one another, so time starts again with each. */
		return capture->parts.count == 1;
	case PD_RECORD_HEADER_BUILD_ID:
	case PD_RECORD_CALLCHAIN_DEFERRED:
	case PD_RECORD_COMPRESSED:
	case PD_RECORD_SPLIT_END:
		/* The last two are seen only where they are damaged. */
		return false;
	default:
		/* An older perf gives up at a type of its own kind that it does not know. */
		return type <= PD_RECORD_FINISHED_INIT || type >= PD_FIRST_SIMPLEPERF_RECORD;
	}
}

static uint64_t changed_types(const struct pd_conversion *conversion)
{
	uint64_t types = pd_type_bit(PD_RECORD_AUXTRACE) |
			 pd_type_bit(PD_RECORD_HEADER_TRACING_DATA) |
			 pd_type_bit(PD_RECORD_CPU_MAP) | pd_type_bit(PD_RECORD_SPLIT_END) |
			 pd_type_bit(PD_RECORD_CALLCHAIN_DEFERRED) | pd_type_bit(UINT32_MAX);
	for (uint32_t type = PD_FIRST_TOOL_RECORD; pd_type_bit(type) != pd_type_bit(UINT32_MAX);
	     type++)
		types |= is_kept(conversion->capture, type) ? 0 : pd_type_bit(type);
	return conversion->deferred ? types | pd_type_bit(PD_RECORD_SAMPLE) : types;
}

bool pd_conversion_init(struct pd_conversion *conversion, struct pd_capture *capture,
			struct pd_job *job)
{
	conversion->capture = capture;
	conversion->big_endian = capture->header.big_endian;
	if (!pd_index_finish(capture, job))
		return false;
	for (size_t i = 0; i < capture->events.count; i++) {
		struct pd_event event = *capture->events.list[i];
		conversion->changes_events |= event.attr.flags & DEFER_FLAGS;
		event.attr.flags &= ~DEFER_FLAGS;
		if (!pd_push(&conversion->events, event, &job->error))
			return false;
	}
	if (conversion->changes_events ||
	    pd_index_types_seen(&capture->index) & pd_type_bit(PD_RECORD_CALLCHAIN_DEFERRED))
		conversion->deferred = pd_outside_chains_of(capture, job);
	conversion->changed_types = changed_types(conversion);
	return !pd_failed(&job->error);
}

void pd_conversion_deinit(struct pd_conversion *conversion)
{
	free(conversion->events.items);
}

void pd_converter_init(struct pd_converter *converter, const struct pd_conversion *conversion,
		       struct pd_out *out, struct pd_job *job)
{
	*converter = (struct pd_converter){ conversion, { out, conversion->big_endian }, job };
}

void pd_converter_deinit(struct pd_converter *converter)
{
	pd_reader_deinit(&converter->reader);
	free(converter->loaded.items);
	free(converter->chain.items);
}

/** Only simpleperf's own records can be this large. */
static void put_split(const struct pd_encoder *enc, struct pd_bytes record)
{
	const size_t piece = PD_MAX_ENCODED_RECORD - PD_RECORD_HEADER_SIZE;
	for (size_t at = 0; at < record.size; at += piece) {
		size_t start = pd_begin_record(enc, PD_RECORD_SPLIT, 0);
		pd_out_write(enc->out, record.data + at, PD_MIN(piece, record.size - at));
		pd_end_record(enc, start);
	}
	pd_end_record(enc, pd_begin_record(enc, PD_RECORD_SPLIT_END, 0));
}

/** perf 4.16 wrote a CPU_MAP of any size, and the newest perf insists on whole words. */
static bool put_padded(const struct pd_encoder *enc, const struct pd_record *record)
{
	size_t size = record->bytes.size;
	size_t start = pd_begin_record(enc, record->type, record->misc);
	pd_out_write(enc->out, record->bytes.data + PD_RECORD_HEADER_SIZE,
		     size - PD_RECORD_HEADER_SIZE);
	pd_out_repeat(enc->out, 0, pd_round_up(size, 8) - size);
	return pd_end_record(enc, start);
}

static void copy_record(const struct pd_encoder *enc, const struct pd_record *record)
{
	if (record->packed && record->bytes.size > PD_MAX_ENCODED_RECORD)
		put_split(enc, record->bytes);
	else if (record->type != PD_RECORD_CPU_MAP || !put_padded(enc, record))
		pd_out_write(enc->out, record->bytes.data, record->bytes.size);
}

bool pd_convert_record(struct pd_converter *converter, const struct pd_record *record)
{
	if (record->type == PD_RECORD_SAMPLE)
		return pd_convert_sample(converter, record);
	/* Beside a trace, only the tracing data is a payload, and that is a feature too. */
	if (is_kept(converter->conversion->capture, record->type) && !record->payload_size)
		copy_record(&converter->enc, record);
	return true;
}

bool pd_convert_block(struct pd_converter *converter, size_t number)
{
	struct pd_job *job = converter->job;
	struct pd_record record = { 0 };
	if (!pd_reader_load(&converter->reader, converter->conversion->capture, number,
			    PD_ALL_TYPES, job))
		return false;
	while (pd_reader_next(&converter->reader, &record, &job->error) &&
	       pd_convert_record(converter, &record))
		continue;
	return pd_keep_going(job);
}
