/* A build ID by value, padded with zeros as old captures store it. */
#pragma once

#include "format/records/mapping.h"

struct pd_build_id {
	uint8_t bytes[PD_MAX_BUILD_ID];
	uint8_t size; /* 0 if there is none. */
};

/** perf keeps the first 20 bytes of a longer ID, and simpleperf writes zeros for none. */
static inline struct pd_build_id pd_build_id_from(struct pd_bytes bytes)
{
	struct pd_build_id id = { 0 };
	bytes.size = PD_MIN(bytes.size, sizeof(id.bytes));
	if (bytes.data && !pd_all_zero(bytes)) {
		id.size = (uint8_t)bytes.size;
		memcpy(id.bytes, bytes.data, bytes.size);
	}
	return id;
}

static inline struct pd_bytes pd_build_id_bytes(const struct pd_build_id *id)
{
	return (struct pd_bytes){ id->bytes, id->size };
}

static inline bool pd_build_id_equal(const struct pd_build_id *a, const struct pd_build_id *b)
{
	return memcmp(a->bytes, b->bytes, sizeof(a->bytes)) == 0;
}

struct pd_build_id_text {
	char digits[2 * PD_MAX_BUILD_ID + 1];
};

/** The first `size` bytes in hex, padding included. */
static inline struct pd_build_id_text pd_build_id_text(const struct pd_build_id *id, size_t size)
{
	struct pd_build_id_text text = { 0 };
	for (size_t i = 0; i < size; i++) {
		text.digits[2 * i] = "0123456789abcdef"[id->bytes[i] / 16];
		text.digits[2 * i + 1] = "0123456789abcdef"[id->bytes[i] % 16];
	}
	return text;
}
