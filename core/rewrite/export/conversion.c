/* Setting a conversion up, and the fate of each record. */
#include "rewrite/export/conversion.h"

#include "base/cleanup.h"
#include "rewrite/output.h"
#include "system/syscall_events.h"

enum {
	SAMPLE_STACK_USER_AT = 88
};

/** Whether a record can stay in the data. Those of a pipe's header become sections. */
static enum pd_verdict judge_type(const struct pd_capture *capture, uint32_t type)
{
	switch (type) {
	case PD_RECORD_HEADER_ATTR:
	case PD_RECORD_HEADER_FEATURE:
		return capture->header.form != PD_FORM_PIPE ? PD_KEEP : PD_NOT_NEEDED;
	case PD_RECORD_FINISHED_ROUND:
		/* The files of a directory follow one another, so time starts again with each. */
		return capture->parts.count == 1 ? PD_KEEP : PD_NOT_NEEDED;
	case PD_RECORD_HEADER_BUILD_ID:
	case PD_RECORD_CALLCHAIN_DEFERRED:
		return PD_NOT_NEEDED;
	case PD_RECORD_COMPRESSED:
	case PD_RECORD_SPLIT_END:
		return PD_CANNOT_KEEP; /* They are seen only where they are damaged. */
	default:
		/* An older perf gives up at a type of its own kind that it does not know. */
		return type <= PD_RECORD_FINISHED_INIT || type >= PD_FIRST_SIMPLEPERF_RECORD
			       ? PD_KEEP
			       : PD_CANNOT_KEEP;
	}
}

static uint64_t changed_types(const struct pd_conversion *conversion)
{
	if (pd_is_selective(conversion))
		return PD_ALL_TYPES;
	uint64_t types = pd_type_bit(PD_RECORD_HEADER_TRACING_DATA) |
			 pd_type_bit(PD_RECORD_CPU_MAP) | pd_type_bit(PD_RECORD_SPLIT_END) |
			 pd_type_bit(PD_RECORD_CALLCHAIN_DEFERRED) | pd_type_bit(UINT32_MAX);
	for (uint32_t type = PD_FIRST_TOOL_RECORD; pd_type_bit(type) != pd_type_bit(UINT32_MAX);
	     type++)
		types |= judge_type(conversion->capture, type) == PD_KEEP ? 0 : pd_type_bit(type);
	if (conversion->deferred || conversion->changes_events)
		types |= pd_type_bit(PD_RECORD_SAMPLE);
	return types;
}

static bool trade_dump_for_chain(struct pd_attr *attr, struct pd_arena *arena, struct pd_error *err)
{
	uint8_t *bytes = (uint8_t *)pd_arena_copy(arena, attr->bytes, err);
	if (bytes && attr->bytes.size >= SAMPLE_STACK_USER_AT + 4)
		memset(bytes + SAMPLE_STACK_USER_AT, 0, 4);
	attr->bytes.data = bytes;
	attr->sample_type &= ~(uint64_t)(PD_SAMPLE_STACK_USER | PD_SAMPLE_REGS_USER);
	attr->sample_type |= PD_SAMPLE_CALLCHAIN;
	attr->flags &= ~(uint64_t)PD_ATTR_EXCLUDE_CALLCHAIN_USER;
	attr->sample_regs_user = 0;
	attr->sample_max_stack = PD_NO_DEPTH_LIMIT;
	return bytes;
}

static bool add_event(struct pd_conversion *conversion, const struct pd_event *original,
		      struct pd_error *err)
{
	struct pd_event event = { original->index, original->attr, .name = original->name };
	event.attr.flags &= ~PD_ATTR_DEFERS_CHAINS;
	/* It would say that a counter's first value includes samples that were overwritten. */
	if (conversion->recount.starts.count)
		event.attr.flags &= ~(uint64_t)PD_ATTR_WRITE_BACKWARD;
	if (conversion->form != PD_EXPORT_PLAIN && event.attr.sample_type & PD_SAMPLE_STACK_USER &&
	    !trade_dump_for_chain(&event.attr, &conversion->arena, err))
		return false;
	conversion->changes_events |= event.attr.flags != original->attr.flags ||
				      event.attr.sample_type != original->attr.sample_type;
	if (pd_is_redacted(conversion)) {
		struct pd_alias alias = pd_alias_of_event(&conversion->redaction, original);
		event.attr = pd_redact_attr(&event.attr);
		event.name = pd_bytes_of(alias.text);
		event.name.data = (uint8_t *)pd_arena_copy(&conversion->arena, event.name, err);
	}
	if (pd_failed(err) || !pd_push(&conversion->events, event, err))
		return false;
	pd_each(id, &original->ids) {
		if (!pd_push(&conversion->events.items[event.index].ids, *id, err))
			return false;
	}
	return true;
}

/** simpleperf announces IDs in a record of its own, which a redacted export lacks. */
static bool add_late_ids(struct pd_conversion *conversion, struct pd_error *err)
{
	struct pd_events *events = &conversion->capture->events;
	pd_each(late, &events->late_by_id.entries) {
		const struct pd_event *event = pd_event_by_id(events, late->key, UINT64_MAX);
		if (event->settled &&
		    !pd_push(&conversion->events.items[event->index].ids, late->key, err))
			return false;
	}
	return true;
}

static bool choose(struct pd_conversion *conversion, struct pd_job *job)
{
	static const unsigned extras[] = {
		[PD_EXPORT_PLAIN] = PD_REFERENCES_DATA | PD_REFERENCES_DUMPS,
		[PD_EXPORT_COMPACT] = PD_REFERENCES_DATA,
		[PD_EXPORT_REDACTED] = 0,
	};
	const struct pd_query *query = conversion->query;
	struct pd_references *references = &conversion->references;
	bool has_syscalls = false;
	if ((!pd_is_redacted(conversion) &&
	     !pd_find_syscalls(query->capture, &has_syscalls, job)) ||
	    !pd_references_init(references, query,
				extras[conversion->form] | (has_syscalls ? PD_REFERENCES_VDSO : 0),
				job))
		return false;
	if (query->filter && !(pd_slice_init(&conversion->slice, query, references, job) &&
			       pd_find_slice_marks(&conversion->marks, &conversion->slice,
						   !pd_is_redacted(conversion), job) &&
			       pd_recount_init(&conversion->recount, query, job)))
		return false;
	return !pd_is_redacted(conversion) ||
	       pd_redaction_init(&conversion->redaction, conversion->capture, references, job);
}

bool pd_conversion_init(struct pd_conversion *conversion, const struct pd_query *query,
			enum pd_export_form form, struct pd_job *job)
{
	struct pd_capture *capture = query->capture;
	conversion->capture = capture;
	conversion->query = query;
	conversion->form = form;
	/* perf can find the features of a big-endian file only if it has a host name. */
	conversion->big_endian = capture->header.big_endian && !pd_is_redacted(conversion);
	if (!pd_index_finish(capture, job) ||
	    (pd_is_selective(conversion) && !choose(conversion, job)))
		return false;
	bool defers =
		pd_index_types_seen(&capture->index) & pd_type_bit(PD_RECORD_CALLCHAIN_DEFERRED);
	for (size_t i = 0; i < capture->events.count; i++) {
		defers |= (bool)(capture->events.list[i]->attr.flags & PD_ATTR_DEFERS_CHAINS);
		if (!add_event(conversion, capture->events.list[i], &job->error))
			return false;
	}
	if (pd_is_redacted(conversion) && !add_late_ids(conversion, &job->error))
		return false;
	conversion->deferred = defers ? pd_outside_chains_of(capture, job) : NULL;
	conversion->changed_types = changed_types(conversion);
	return !pd_failed(&job->error);
}

void pd_conversion_deinit(struct pd_conversion *conversion)
{
	pd_each(event, &conversion->events)
		free(event->ids.items);
	free(conversion->events.items);
	pd_arena_deinit(&conversion->arena);
	pd_redaction_deinit(&conversion->redaction);
	pd_recount_deinit(&conversion->recount);
	pd_spooled_deinit(&conversion->marks);
	pd_slice_deinit(&conversion->slice);
	pd_references_deinit(&conversion->references);
}

void pd_add_omissions(struct pd_omissions *sum, const struct pd_omissions *more)
{
	for (size_t i = 0; i < PD_COUNT(sum->records); i++)
		sum->records[i] += more->records[i];
	sum->stack_dumps += more->stack_dumps;
	sum->long_chains += more->long_chains;
}

void pd_converter_init(struct pd_converter *converter, const struct pd_conversion *conversion,
		       struct pd_out *out, struct pd_job *job)
{
	*converter = (struct pd_converter){ conversion, { out, conversion->big_endian }, job };
	converter->mover.redaction = &conversion->redaction;
}

void pd_converter_deinit(struct pd_converter *converter)
{
	pd_reader_deinit(&converter->reader);
	pd_return_observer(converter->walker.observer);
	pd_address_walker_deinit(&converter->walker);
	pd_recount_reader_deinit(&converter->recount);
	free(converter->deferred.items);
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

void pd_copy_record(const struct pd_encoder *enc, const struct pd_record *record)
{
	if (record->packed && record->bytes.size > PD_MAX_ENCODED_RECORD)
		put_split(enc, record->bytes);
	else if (record->type != PD_RECORD_CPU_MAP || !put_padded(enc, record))
		pd_out_write(enc->out, record->bytes.data, record->bytes.size);
}

static enum pd_verdict convert_selectively(struct pd_converter *converter,
					   const struct pd_record *record)
{
	const struct pd_conversion *conversion = converter->conversion;
	bool is_slice = conversion->query->filter;
	struct pd_identity who = { 0 };
	if (record->type == PD_RECORD_ID_INDEX || record->type == PD_RECORD_THREAD_MAP)
		return pd_put_coverage(converter, record);
	if (!converter->before_data)
		pd_read_trailer(&conversion->capture->events, record, &who);
	enum pd_verdict verdict =
		is_slice ? pd_slice_judge(&conversion->slice, record, &who) : PD_KEEP;
	if (verdict == PD_KEEP && pd_is_redacted(conversion))
		verdict = pd_redact_record(converter, record, &who);
	else if (verdict == PD_KEEP)
		pd_copy_record(&converter->enc, record);
	if (verdict == PD_KEEP && is_slice && record->type == PD_RECORD_FORK)
		pd_put_inheritance(converter, record, &who);
	return verdict;
}

bool pd_convert_record(struct pd_converter *converter, const struct pd_record *record)
{
	const struct pd_conversion *conversion = converter->conversion;
	if (record->type == PD_RECORD_SAMPLE && !converter->before_data)
		return pd_convert_sample(converter, record);
	enum pd_verdict verdict = judge_type(conversion->capture, record->type);
	if (record->type == PD_RECORD_HEADER_TRACING_DATA && record->payload_size)
		verdict = PD_NOT_NEEDED; /* It is a feature too. */
	if (verdict == PD_KEEP && pd_is_selective(conversion))
		verdict = convert_selectively(converter, record);
	else if (verdict == PD_KEEP)
		pd_copy_record(&converter->enc, record);
	*pd_omitted_records(&converter->omissions, record->type) += verdict == PD_CANNOT_KEEP;
	return true;
}

/** Leaves *marks alone if the export has none. */
static bool load_marks(const struct pd_conversion *conversion, const struct pd_block *block,
		       struct pd_record_marks **marks, struct pd_error *err)
{
	if (conversion->marks.spool.source.size == 0)
		return true;
	*marks = pd_allocate(block->records, sizeof(**marks), err);
	return *marks && pd_spooled_read(&conversion->marks, block->first_record, block->records,
					 *marks, err);
}

bool pd_convert_block(struct pd_converter *converter, size_t number)
{
	const struct pd_conversion *conversion = converter->conversion;
	struct pd_job *job = converter->job;
	struct pd_record record = { 0 };
	const struct pd_block *block = &conversion->capture->index.blocks.items[number];
	PD_AUTO_FREE struct pd_record_marks *marks = NULL;
	if (!load_marks(conversion, block, &marks, &job->error) ||
	    !pd_reader_load(&converter->reader, conversion->capture, number, PD_ALL_TYPES, job) ||
	    !pd_recount_load(&converter->recount, &conversion->recount, number, &job->error))
		return false;
	while (pd_reader_next(&converter->reader, &record, &job->error)) {
		if (marks && record.number - block->first_record < block->records)
			pd_put_marks(converter, &record,
				     marks[record.number - block->first_record]);
		if (!pd_convert_record(converter, &record))
			break;
	}
	return pd_keep_going(job);
}
