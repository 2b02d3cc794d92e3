/* A run's bytes, out of their frames, a little at a time. Reading can resume between any two. */
#pragma once

#include "etm/trace.h"

enum {
	PD_ETM_MAX_PACKET = 32,
	PD_ETM_FILL = 1024, /* Bytes of the stretch that a fill takes. */
};

struct pd_etm_position {
	uint64_t taken;	 /* From the stretch. */
	uint64_t offset; /* Of carry[0], among the CPU's bytes. */
	uint8_t id;	 /* The formatter's current source. */
	uint8_t carried;
	uint8_t carry[PD_ETM_MAX_PACKET]; /* Taken, but perhaps not yet a whole packet. */
};

struct pd_etm_input {
	const struct pd_etm_run *run;
	const uint8_t *next;
	const uint8_t *limit; /* A packet may start before this: it can be read without checks. */
	const uint8_t *end;
	bool last; /* The run ends at `end`, and zeros follow. */

	uint64_t taken;
	uint64_t stop;
	uint64_t offset; /* Of bytes[0]. */
	uint8_t id;
	size_t raw_next;
	size_t raw_size;
	uint8_t raw[PD_ETM_SLICE];
	uint8_t bytes[PD_ETM_FILL + 2 * PD_ETM_MAX_PACKET];
};

/** Reads until `stop` bytes of the stretch are taken. A NULL position is the run's start. */
void pd_etm_input_open(struct pd_etm_input *input, const struct pd_etm_run *run,
		       const struct pd_etm_position *position, uint64_t stop);

/** False at the stop, and on failure. Even an empty run has one fill. */
bool pd_etm_input_fill(struct pd_etm_input *input, struct pd_error *err);

/** Once `next` has reached `limit`. */
struct pd_etm_position pd_etm_input_position(const struct pd_etm_input *input);

static inline uint64_t pd_etm_input_offset(const struct pd_etm_input *input)
{
	return input->offset + (uint64_t)(input->next - input->bytes);
}
