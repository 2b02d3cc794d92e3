/*
 * How a capture's records become an export's. Each block is converted by itself, on any thread, and
 * comes out the same every time: once to count its bytes, and again whenever it is read.
 */
#pragma once

#include "format/container/reader.h"
#include "format/records/encode.h"

/** What all blocks of an export share. It does not change once it has been made. */
struct pd_conversion {
	struct pd_capture *capture;
	bool big_endian;
	PD_VECTOR(struct pd_event) events; /* The capture's, as the export describes them. */
	bool changes_events;
	uint64_t changed_types; /* A block without any of these pd_type_bit() stays as it is. */
	const struct pd_outside_chains *deferred; /* NULL if no event defers its call chains. */
};

bool pd_conversion_init(struct pd_conversion *conversion, struct pd_capture *capture,
			struct pd_job *job);
void pd_conversion_deinit(struct pd_conversion *conversion);

static inline struct pd_event_list pd_converted_events(const struct pd_conversion *conversion)
{
	return (struct pd_event_list){ conversion->events.items, conversion->events.count };
}

/** For one thread at a time. */
struct pd_converter {
	const struct pd_conversion *conversion;
	struct pd_encoder enc;
	struct pd_job *job;
	struct pd_reader reader;
	pd_buffer loaded;
	PD_VECTOR(uint64_t) chain; /* In the host's byte order. */
};

void pd_converter_init(struct pd_converter *converter, const struct pd_conversion *conversion,
		       struct pd_out *out, struct pd_job *job);
void pd_converter_deinit(struct pd_converter *converter);

/** Writes what takes the record's place, if anything. A payload is the caller's to deal with. */
bool pd_convert_record(struct pd_converter *converter, const struct pd_record *record);

bool pd_convert_block(struct pd_converter *converter, size_t number);

/* For the converter's own files. */

bool pd_convert_sample(struct pd_converter *converter, const struct pd_record *record);
