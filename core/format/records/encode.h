/*
 * Values to bytes: the mirror of the decoders in this folder. Encoding what they have read gives
 * the same bytes, except that padding comes out as zeros. Either byte order can be written,
 * whichever the values were read from.
 */
#pragma once

#include "base/out.h"
#include "format/container/container.h"
#include "format/records/mapping.h"
#include "format/records/sample.h"
#include "format/records/sideband.h"

/** As with any pd_out, no call fails for lack of memory: check out->failed at the end. */
struct pd_encoder {
	struct pd_out *out;
	bool big_endian;
};

/** Writes an unsigned integer of 1 to 8 bytes. */
PD_INLINE void pd_encode_uint(const struct pd_encoder *enc, size_t size, uint64_t value)
{
	char *at = pd_out_room(enc->out, size);
	if (at)
		pd_store((uint8_t *)at, size, enc->big_endian, value);
	enc->out->size += size;
}

void pd_encode_words(const struct pd_encoder *enc, struct pd_words words);

/** Text, a NUL, and zeros up to a multiple of so many bytes. */
void pd_encode_padded(const struct pd_encoder *enc, struct pd_bytes text, size_t multiple);

/** A string as features have it; see pd_read_string(). */
void pd_encode_string(const struct pd_encoder *enc, struct pd_bytes text);

/*
 * Records. Each function that returns a bool writes nothing, and returns false, if the record would
 * be larger than its header can state. The attr says which fields a sample or a sample_id has.
 */

enum {
	PD_MAX_ENCODED_RECORD = 65535
};

/** Returns where the record starts, for pd_end_record(). */
size_t pd_begin_record(const struct pd_encoder *enc, uint32_t type, uint16_t misc);
bool pd_end_record(const struct pd_encoder *enc, size_t start);

#define PD_SAMPLE_KNOWN (2 * (uint64_t)PD_SAMPLE_WEIGHT_STRUCT - 1)

/** Every field of the attr's sample_type must be set, whatever sample->has says. */
bool pd_encode_sample(const struct pd_encoder *enc, const struct pd_attr *attr, uint16_t misc,
		      const struct pd_sample *sample);

/** What ends a kernel record. Without an attr, there is none. */
struct pd_trailer {
	const struct pd_attr *attr;
	struct pd_identity who;
};

/** An MMAP or MMAP2. The mapping's mode and kind of identity replace those bits of misc. */
bool pd_encode_mapping(const struct pd_encoder *enc, uint32_t type, uint16_t misc,
		       const struct pd_mapping *mapping, const struct pd_trailer *trailer);

bool pd_encode_sideband(const struct pd_encoder *enc, const struct pd_sideband *sideband,
			const struct pd_trailer *trailer);

/** An entry of the BUILD_ID feature. */
bool pd_encode_build_id(const struct pd_encoder *enc, const struct pd_build_id_entry *entry);

/* What surrounds the records of a file. */

/**
 * An attr of that size. What pd_attr has no member for comes from attr->bytes, which must be in the
 * encoder's byte order, and may be empty.
 */
void pd_encode_attr(const struct pd_encoder *enc, const struct pd_attr *attr, size_t size);

struct pd_event_list {
	const struct pd_event *items;
	size_t count;
};

/** The IDs and attrs, which follow the header at once. Sets header->attr_size and ->attrs. */
void pd_encode_attrs(const struct pd_encoder *enc, struct pd_event_list events,
		     struct pd_header *header);

/** The EVENT_DESC feature. */
void pd_encode_event_desc(const struct pd_encoder *enc, struct pd_event_list events);

/** The PD_FILE_HEADER_SIZE bytes that start a file. The bitmap has a bit for each feature. */
void pd_encode_file_header(const struct pd_encoder *enc, const struct pd_header *header,
			   const uint64_t bitmap[4]);

void pd_encode_extent(const struct pd_encoder *enc, struct pd_extent extent);
