#include "format/container/inflater.h"

#include <zstd_errors.h>

enum {
	STEP_SIZE = 128 << 10,
	BLOCK_HEADER_SIZE = 3
};

bool pd_inflater_feed(struct pd_inflater *inflater, const struct pd_record *record,
		      struct pd_error *err)
{
	if (!inflater->stream && !(inflater->stream = ZSTD_createDStream()))
		return pd_fail_memory(err);
	struct pd_cursor cur = pd_record_body(record, err);
	/* COMPRESSED2 is padded, and the padding must not reach zstd. */
	uint64_t size =
		record->type == PD_RECORD_COMPRESSED2 ? pd_read_u64(&cur, "data_size") : cur.left;
	struct pd_bytes data = pd_read_bytes(&cur, size, "the compressed data");
	inflater->input = (ZSTD_inBuffer){ data.data, data.size, 0 };
	inflater->drained = false;
	inflater->outer = *record;
	inflater->total_in += data.size;
	return pd_cursor_ok(&cur);
}

struct pd_bytes pd_inflater_remainder(const struct pd_inflater *inflater)
{
	if (inflater->used == inflater->expanded.count)
		return (struct pd_bytes){ 0 };
	return (struct pd_bytes){ inflater->expanded.items + inflater->used,
				  inflater->expanded.count - inflater->used };
}

bool pd_inflater_is_cut(const struct pd_inflater *inflater)
{
	return inflater->inside_block || pd_inflater_remainder(inflater).size;
}

static bool expand_more(struct pd_inflater *inflater, struct pd_error *err)
{
	pd_buffer *expanded = &inflater->expanded;
	struct pd_bytes remainder = pd_inflater_remainder(inflater);
	if (inflater->used && remainder.size)
		memmove(expanded->items, remainder.data, remainder.size);
	expanded->count = remainder.size;
	inflater->used = 0;
	if (!pd_reserve(expanded, expanded->count + STEP_SIZE, err))
		return false;
	ZSTD_outBuffer output = { expanded->items + expanded->count, STEP_SIZE, 0 };
	size_t taken_before = inflater->input.pos;
	size_t result = ZSTD_decompressStream(inflater->stream, &output, &inflater->input);
	if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
		return pd_fail_memory(err);
	if (ZSTD_isError(result))
		return pd_fail(err, PD_MALFORMED, inflater->outer.offset, "bad zstd data: %s",
			       ZSTD_getErrorName(result));
	/* perf never ends its frame. Between blocks, zstd asks for no more than the next header. */
	if (output.pos || inflater->input.pos > taken_before)
		inflater->inside_block = result > BLOCK_HEADER_SIZE;
	expanded->count += output.pos;
	inflater->total_out += output.pos;
	inflater->drained = inflater->input.pos == inflater->input.size && output.pos < output.size;
	if (inflater->total_out > PD_EXPANSION_ALLOWANCE + PD_MAX_EXPANSION * inflater->total_in)
		return pd_fail(err, PD_UNSUPPORTED, inflater->outer.offset,
			       "the zstd data expands more than the limit of %d times",
			       PD_MAX_EXPANSION);
	return true;
}

/** False if no whole record is waiting. */
static bool take_record(struct pd_inflater *inflater, struct pd_record *record,
			struct pd_error *err)
{
	struct pd_bytes waiting = pd_inflater_remainder(inflater);
	if (waiting.size < PD_RECORD_HEADER_SIZE)
		return false;
	*record = inflater->outer;
	record->packed = true;
	pd_record_frame(record, waiting.data);
	if (!pd_record_check_size(record, err) || record->bytes.size > waiting.size)
		return false;
	if (pd_record_payload_size(record) || pd_is_compressed(record))
		return pd_fail(err, PD_MALFORMED, record->offset,
			       "a record of type %" PRIu32 " cannot be inside compressed data",
			       record->type);
	inflater->used += record->bytes.size;
	if (record->type == PD_RECORD_SAMPLE && record->bytes.size > PD_COUNTED_SAMPLE_SIZE)
		inflater->total_out -= record->bytes.size - PD_COUNTED_SAMPLE_SIZE;
	return true;
}

bool pd_inflater_next(struct pd_inflater *inflater, struct pd_record *record, struct pd_error *err)
{
	while (!take_record(inflater, record, err)) {
		if (pd_failed(err) || inflater->drained || !expand_more(inflater, err))
			return false;
	}
	return true;
}

void pd_inflater_deinit(struct pd_inflater *inflater)
{
	ZSTD_freeDStream(inflater->stream);
	free(inflater->expanded.items);
	*inflater = (struct pd_inflater){ 0 };
}
