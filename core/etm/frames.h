/* CoreSight's formatter interleaves the bytes of several trace units in frames of 16 bytes. */
#pragma once

#include "base/bytes.h"

enum {
	PD_FRAME_SIZE = 16,
	PD_FRAME_DATA = 15,
	PD_TRACE_IDS = 128,
	PD_LAST_TRACE_ID = 0x6f, /* Higher ones are reserved, and 0 marks padding. */
	PD_NO_TRACE_ID = 0x7f,	 /* The source before a frame has named one. */
};

/** A frame's data bytes, each with the ID of its source. */
struct pd_etm_frame {
	uint8_t data[PD_FRAME_DATA];
	uint8_t ids[PD_FRAME_DATA];
	size_t count;
};

/* In all of these, *id is the current source, before and after. */

void pd_frame_unpack(const uint8_t *bytes, uint8_t *id, struct pd_etm_frame *frame);

/** Copies out one source's bytes, and returns how many. `out` needs as much room as `frames`. */
size_t pd_frames_extract(struct pd_bytes frames, uint8_t *id, uint8_t wanted, uint8_t *out);

/** Adds up each source's bytes. Stops at a barrier, and returns the size of the frames before. */
size_t pd_frames_count(struct pd_bytes frames, uint8_t *id, uint64_t counts[PD_TRACE_IDS]);
