/* Cuts the recorded payloads by the AUX records, since each of those is a trace of its own. */
#pragma once

#include "etm/aux.h"
#include "etm/gap.h"

/** Bytes that the hardware wrote without a break. Lost trace is a stretch with none. */
struct pd_etm_stretch {
	struct pd_aux_span span; /* Its size is what is there. */
	const struct pd_source *source;
	uint64_t offset; /* In the source. */
	uint64_t lost;	 /* Bytes, where the count is known. */
	int32_t cpu;	 /* Of the AUX record or the buffer; -1 if unknown. */
	bool formatted;
	enum pd_etm_gap ending;
	size_t order;
};

typedef PD_VECTOR(struct pd_etm_stretch) pd_etm_stretches;

/** Every byte of every payload but its padding, in order of time. The caller frees them. */
bool pd_etm_cut_stretches(const struct pd_aux *aux, pd_etm_stretches *stretches,
			  struct pd_error *err);
