#include "symbols/debug/decompressor.h"

#include <isa-l/igzip_lib.h>
#include <zstd.h>

enum {
	INPUT_SIZE = 32 << 10
};

struct pd_decompressor {
	const struct pd_source *source;
	struct pd_extent unread;
	uint64_t given;
	ZSTD_DStream *zstd;
	struct inflate_state zlib; /* ISA-L inflates twice as fast as zlib does. */
	struct pd_bytes input;
	uint8_t input_room[INPUT_SIZE];
};

struct pd_decompressor *pd_decompressor_create(const struct pd_source *source,
					       struct pd_extent stored, bool is_zlib,
					       struct pd_error *err)
{
	struct pd_decompressor *decompressor = pd_allocate(1, sizeof(*decompressor), err);
	if (!decompressor)
		return NULL;
	decompressor->source = source;
	decompressor->unread = stored;
	decompressor->input.data = decompressor->input_room;
	isal_inflate_init(&decompressor->zlib);
	decompressor->zlib.crc_flag = ISAL_ZLIB;
	if (is_zlib || (decompressor->zstd = ZSTD_createDStream()))
		return decompressor;
	free(decompressor);
	pd_fail_memory(err);
	return NULL;
}

void pd_decompressor_destroy(struct pd_decompressor *decompressor)
{
	if (decompressor)
		ZSTD_freeDStream(decompressor->zstd);
	free(decompressor);
}

uint64_t pd_decompressed_size(const struct pd_decompressor *decompressor)
{
	return decompressor->given;
}

static bool refill(struct pd_decompressor *decompressor, struct pd_error *err)
{
	struct pd_extent *unread = &decompressor->unread;
	size_t size = PD_MIN(unread->size, INPUT_SIZE);
	if (!pd_source_read(decompressor->source, unread->offset, decompressor->input_room, size,
			    err))
		return false;
	decompressor->input = (struct pd_bytes){ decompressor->input_room, size };
	*unread = (struct pd_extent){ unread->offset + size, unread->size - size };
	return true;
}

/** Advances both buffers. False if the data is damaged. */
static bool step(struct pd_decompressor *decompressor, ZSTD_inBuffer *in, ZSTD_outBuffer *out)
{
	if (decompressor->zstd)
		return !ZSTD_isError(ZSTD_decompressStream(decompressor->zstd, out, in));
	struct inflate_state *zlib = &decompressor->zlib;
	zlib->next_in = (uint8_t *)in->src;
	zlib->avail_in = (uint32_t)in->size;
	zlib->next_out = (uint8_t *)out->dst + out->pos;
	zlib->avail_out = (uint32_t)(out->size - out->pos);
	int result = isal_inflate(zlib);
	in->pos = in->size - zlib->avail_in;
	out->pos = out->size - zlib->avail_out;
	return result == ISAL_DECOMP_OK;
}

bool pd_decompress(struct pd_decompressor *decompressor, uint8_t *to, uint32_t size,
		   struct pd_error *err)
{
	for (ZSTD_outBuffer out = { to, size }; out.pos < size;) {
		if (!decompressor->input.size && !refill(decompressor, err))
			return false;
		ZSTD_inBuffer in = { decompressor->input.data, decompressor->input.size };
		size_t before = out.pos;
		if (!step(decompressor, &in, &out) || (in.pos == 0 && out.pos == before))
			return pd_fail(err, PD_MALFORMED, PD_NO_OFFSET,
				       "its compressed data is damaged");
		decompressor->input.data += in.pos;
		decompressor->input.size -= in.pos;
	}
	decompressor->given += size;
	return true;
}
