#include "etm/aux.h"

#include "format/analysis.h"
#include "format/container/inflater.h"
#include "format/container/reader.h"
#include "format/records/trailer.h"

bool pd_aux_is_in_sight(struct pd_capture *capture)
{
	return pd_index_types_seen(&capture->index) &
	       (pd_type_bit(PD_RECORD_AUXTRACE_INFO) | pd_type_bit(PD_RECORD_AUXTRACE));
}

static void destroy_info(void *result)
{
	struct pd_aux_info *info = result;
	free(info->words.items);
	free(info);
}

static void keep_info(struct pd_aux_info *info, const struct pd_record *record,
		      struct pd_error *err)
{
	struct pd_error damage = { 0 };
	struct pd_cursor body = pd_record_body(record, &damage);
	info->type = pd_read_u32(&body, "the type");
	pd_read_u32(&body, "the padding");
	info->offset = body.offset;
	if (body.left)
		pd_append(&info->words, body.next, body.left, err);
}

static void *build_info(struct pd_capture *capture, uint64_t argument, struct pd_job *job)
{
	struct pd_aux_info *info = pd_allocate(1, sizeof(*info), &job->error);
	if (!info)
		return NULL;
	struct pd_reader reader = { 0 };
	struct pd_record record = { 0 };
	uint64_t wanted = pd_type_bit(PD_RECORD_AUXTRACE_INFO);
	for (size_t block = 0; !info->offset && pd_keep_going(job); block++) {
		if (!pd_reader_load(&reader, capture, block, wanted, job) || !reader.block.records)
			break;
		while (!info->offset && pd_reader_next(&reader, &record, &job->error)) {
			if (record.type == PD_RECORD_AUXTRACE_INFO)
				keep_info(info, &record, &job->error);
		}
	}
	pd_reader_deinit(&reader);
	if (!pd_failed(&job->error))
		return info;
	destroy_info(info);
	return NULL;
}

const struct pd_aux_info *pd_aux_info_of(struct pd_capture *capture, struct pd_job *job)
{
	static const struct pd_analysis analysis = { build_info, destroy_info };
	return pd_analyse(capture, &analysis, 0, job);
}

struct aux_collector {
	struct pd_capture *capture;
	struct pd_aux *aux;
	bool per_thread;
};

static struct pd_aux_span span_of(const struct pd_record *record)
{
	return (struct pd_aux_span){ .record_number = record->number,
				     .record_offset = record->offset,
				     .part = record->part };
}

static bool add_payload(struct aux_collector *collector, const struct pd_record *record,
			struct pd_cursor *body, struct pd_error *err)
{
	struct pd_aux_payload payload = {
		.span = span_of(record),
		.source = &collector->capture->parts.items[record->part].source,
		.offset = record->offset + record->bytes.size,
	};
	payload.span.size = pd_read_u64(body, "size");
	payload.span.start = pd_read_u64(body, "offset");
	pd_read_bytes(body, 12, "reference and idx");
	payload.span.tid = pd_read_s32(body, "tid");
	int32_t cpu = pd_read_s32(body, "cpu");
	if (!pd_cursor_ok(body) || record->packed || payload.offset > payload.source->size)
		return true;
	payload.span.size = PD_MIN(payload.span.size, payload.source->size - payload.offset);
	payload.span.buffer =
		cpu < 0 ? PD_AUX_PER_THREAD | (uint32_t)payload.span.tid : (uint32_t)cpu;
	collector->per_thread |= cpu < 0;
	return pd_push(&collector->aux->payloads, payload, err);
}

static bool add_notice(struct aux_collector *collector, const struct pd_record *record,
		       struct pd_cursor *body, struct pd_error *err)
{
	struct pd_identity who;
	pd_read_trailer(&collector->capture->events, record, &who);
	struct pd_aux_notice notice = { .span = span_of(record) };
	notice.span.start = pd_read_u64(body, "aux_offset");
	notice.span.size = pd_read_u64(body, "aux_size");
	notice.flags = pd_read_u64(body, "flags");
	notice.span.time = who.time;
	notice.span.tid = who.has & PD_HAS_TID ? who.tid : -1;
	notice.cpu = who.has & PD_HAS_CPU ? (int32_t)who.cpu : -1;
	/* In snapshot mode the offset is where the bytes end. */
	if (notice.flags & PD_AUX_OVERWRITE) {
		notice.span.size = PD_MIN(notice.span.size, notice.span.start);
		notice.span.start -= notice.span.size;
	}
	notice.span.size = PD_MIN(notice.span.size, UINT64_MAX - notice.span.start);
	if (!pd_cursor_ok(body) || !(notice.span.size || notice.flags & PD_AUX_CUT_SHORT))
		return true;
	return pd_push(&collector->aux->notices, notice, err);
}

static bool add_hardware_id(struct aux_collector *collector, const struct pd_record *record,
			    struct pd_cursor *body, struct pd_error *err)
{
	struct pd_identity who;
	pd_read_trailer(&collector->capture->events, record, &who);
	struct pd_aux_hardware_id id = { who.cpu, pd_read_u64(body, "hw_id") };
	if (!pd_cursor_ok(body) || !(who.has & PD_HAS_CPU))
		return true;
	return pd_push(&collector->aux->hardware_ids, id, err);
}

/** `problems` reports a record that is too short when it describes that record. */
static bool collect(void *context, const struct pd_record *record, struct pd_error *err)
{
	struct pd_error damage = { 0 };
	struct pd_cursor body = pd_record_body(record, &damage);
	if (record->type == PD_RECORD_AUXTRACE)
		return add_payload(context, record, &body, err);
	if (record->type == PD_RECORD_AUX)
		return add_notice(context, record, &body, err);
	return add_hardware_id(context, record, &body, err);
}

/* simpleperf -z makes each payload a zstd frame. perf -z leaves payloads as they are. */

struct expander {
	struct pd_aux *aux;
	ZSTD_DStream *stream;
	uint64_t total_in;
	uint8_t in[64 << 10];
	uint8_t out[128 << 10];
};

static bool expand_bytes(struct expander *expander, size_t size, uint64_t record_offset,
			 struct pd_error *err)
{
	struct pd_spool *expanded = &expander->aux->expanded;
	ZSTD_inBuffer in = { expander->in, size };
	ZSTD_outBuffer out;
	expander->total_in += size;
	do {
		out = (ZSTD_outBuffer){ expander->out, sizeof(expander->out) };
		size_t status = ZSTD_decompressStream(expander->stream, &out, &in);
		if (ZSTD_isError(status))
			return pd_fail(err, PD_MALFORMED, record_offset,
				       "the rest of this compressed trace is unreadable: %s",
				       ZSTD_getErrorName(status));
		if (expanded->source.size >
		    PD_EXPANSION_ALLOWANCE + PD_MAX_EXPANSION * expander->total_in)
			return pd_fail(err, PD_UNSUPPORTED, record_offset,
				       "compressed trace expands more than %d times",
				       PD_MAX_EXPANSION);
		if (!pd_spool_append(expanded, out.dst, out.pos, err))
			return false;
	} while (in.pos < in.size || out.pos == out.size);
	return true;
}

static bool expand(struct expander *expander, struct pd_aux_payload *payload, struct pd_job *job)
{
	struct pd_aux *aux = expander->aux;
	struct pd_error *err = &job->error;
	uint8_t magic[4] = { 0 };
	if (!pd_source_read(payload->source, payload->offset, magic, PD_MIN(payload->span.size, 4),
			    err))
		return false;
	if (pd_load(magic, 4, false) != ZSTD_MAGICNUMBER)
		return true;
	ZSTD_DCtx_reset(expander->stream, ZSTD_reset_session_only);
	uint64_t start = aux->expanded.source.size;
	for (uint64_t done = 0; done < payload->span.size && pd_keep_going(job);) {
		size_t size = PD_MIN(payload->span.size - done, sizeof(expander->in));
		if (pd_source_read(payload->source, payload->offset + done, expander->in, size,
				   err))
			expand_bytes(expander, size, payload->span.record_offset, err);
		done += size;
	}
	payload->source = &aux->expanded.source;
	payload->offset = start;
	payload->span.size = aux->expanded.source.size - start;
	return pd_absorb(&aux->problems, "aux", payload->span.part, err);
}

static bool expand_all(struct pd_aux *aux, struct pd_job *job)
{
	struct expander *expander = pd_allocate(1, sizeof(*expander), &job->error);
	if (!expander)
		return false;
	expander->aux = aux;
	expander->stream = ZSTD_createDStream();
	bool ok = expander->stream || pd_fail_memory(&job->error);
	pd_each(payload, &aux->payloads)
		ok = ok && expand(expander, payload, job);
	ZSTD_freeDStream(expander->stream);
	free(expander);
	return ok;
}

static int compare_payloads(const void *left, const void *right)
{
	const struct pd_aux_span *a = left;
	const struct pd_aux_span *b = right;
	return PD_ORDER(a->buffer, b->buffer) ?: PD_ORDER(a->record_number, b->record_number);
}

static int compare_notices(const void *left, const void *right)
{
	const struct pd_aux_span *a = left;
	const struct pd_aux_span *b = right;
	return PD_ORDER(a->buffer, b->buffer) ?: PD_ORDER(a->start, b->start) ?: compare_payloads(a, b);
}

static void sort_by_buffer(struct pd_aux *aux, bool per_thread)
{
	pd_each(notice, &aux->notices) {
		bool by_thread = per_thread || notice->cpu < 0;
		notice->span.buffer = by_thread ? PD_AUX_PER_THREAD | (uint32_t)notice->span.tid
						: (uint32_t)notice->cpu;
	}
	pd_sort(&aux->notices, compare_notices);
	pd_sort(&aux->payloads, compare_payloads);
	uint64_t slices = 0;
	pd_each(payload, &aux->payloads) {
		payload->span.start = PD_MIN(payload->span.start, UINT64_MAX - payload->span.size);
		payload->first_slice = slices;
		slices += payload->span.size / PD_AUX_SLICE + 1;
	}
}

static void destroy_aux(void *result)
{
	struct pd_aux *aux = result;
	free(aux->payloads.items);
	free(aux->notices.items);
	free(aux->hardware_ids.items);
	free(aux->problems.kept.items);
	pd_spool_deinit(&aux->expanded);
	free(aux);
}

static void *build_aux(struct pd_capture *capture, uint64_t argument, struct pd_job *job)
{
	struct pd_aux *aux = pd_allocate(1, sizeof(*aux), &job->error);
	if (!aux)
		return NULL;
	struct aux_collector collector = { capture, aux };
	uint64_t types = pd_type_bit(PD_RECORD_AUXTRACE) | pd_type_bit(PD_RECORD_AUX) |
			 pd_type_bit(PD_RECORD_AUX_OUTPUT_HW_ID);
	if (!pd_index_finish(capture, job) ||
	    !pd_for_each_record(capture, types, collect, &collector, job) ||
	    (capture->index.totals.packed_records && !expand_all(aux, job))) {
		destroy_aux(aux);
		return NULL;
	}
	sort_by_buffer(aux, collector.per_thread);
	return aux;
}

const struct pd_aux *pd_aux_of(struct pd_capture *capture, struct pd_job *job)
{
	static const struct pd_analysis analysis = { build_aux, destroy_aux };
	return pd_analyse(capture, &analysis, 0, job);
}
