/*
 * How a capture's records become an export's. The query says which samples are kept, and the form
 * how a record is changed. Each block is converted by itself, on any thread, and comes out the same
 * every time: once to count its bytes, and again whenever it is read.
 */
#pragma once

#include "format/container/reader.h"
#include "format/records/encode.h"
#include "rewrite/export/addresses.h"
#include "rewrite/export/recount.h"
#include "rewrite/export/redaction.h"
#include "rewrite/export/slice_marks.h"

enum pd_export_form {
	PD_EXPORT_PLAIN,
	PD_EXPORT_COMPACT, /* Stack dumps are unwound. */
	PD_EXPORT_REDACTED,
};

/** What all blocks of an export share. Starts zeroed, and does not change once it is made. */
struct pd_conversion {
	struct pd_capture *capture;
	const struct pd_query *query;
	enum pd_export_form form;
	bool big_endian;
	uint64_t changed_types; /* A block without any of these pd_type_bit() stays as it is. */
	const struct pd_outside_chains *deferred; /* NULL if no event defers its call chains. */

	PD_VECTOR(struct pd_event) events; /* The capture's, as the export describes them. */
	bool changes_events;
	struct pd_arena arena; /* For their attrs, names and IDs. */

	struct pd_references references; /* Under a filter, or if redacted. */
	struct pd_slice slice;		 /* Under a filter. */
	struct pd_recount recount;	 /* Under a filter. */
	struct pd_spooled_array marks;	 /* Under a filter: pd_record_marks, by record. */
	struct pd_redaction redaction;	 /* If redacted. */
};

/** Deinit it even if this fails. */
bool pd_conversion_init(struct pd_conversion *conversion, const struct pd_query *query,
			enum pd_export_form form, struct pd_job *job);
void pd_conversion_deinit(struct pd_conversion *conversion);

static inline bool pd_is_redacted(const struct pd_conversion *conversion)
{
	return conversion->form == PD_EXPORT_REDACTED;
}

/** Whether only what is known and needed is kept, as opposed to all that can be. */
static inline bool pd_is_selective(const struct pd_conversion *conversion)
{
	return conversion->query->filter || pd_is_redacted(conversion);
}

static inline struct pd_event_list pd_converted_events(const struct pd_conversion *conversion)
{
	return (struct pd_event_list){ conversion->events.items, conversion->events.count };
}

/** What an export could not keep. What a filter has dropped does not count. */
struct pd_omissions {
	uint64_t records[64]; /* By the place of their pd_type_bit(). */
	uint64_t stack_dumps; /* That could not be unwound to their end. */
	uint64_t long_chains; /* That were cut to fit a record. */
};

static inline uint64_t *pd_omitted_records(struct pd_omissions *omissions, uint32_t type)
{
	return &omissions->records[__builtin_ctzll(pd_type_bit(type))];
}

void pd_add_omissions(struct pd_omissions *sum, const struct pd_omissions *more);

/** For one thread at a time. */
struct pd_converter {
	const struct pd_conversion *conversion;
	struct pd_encoder enc;
	struct pd_job *job;
	bool before_data; /* The records are those of simpleperf's INIT_MAP. */
	struct pd_omissions omissions;
	struct pd_reader reader;
	struct pd_address_walker walker; /* Its observer is borrowed when first needed. */
	struct pd_mover mover;
	struct pd_recount_reader recount;
	pd_buffer deferred;
};

void pd_converter_init(struct pd_converter *converter, const struct pd_conversion *conversion,
		       struct pd_out *out, struct pd_job *job);
void pd_converter_deinit(struct pd_converter *converter);

/** Writes what takes the record's place, if anything. A payload is the caller's to deal with. */
bool pd_convert_record(struct pd_converter *converter, const struct pd_record *record);

bool pd_convert_block(struct pd_converter *converter, size_t number);

/* For the converter's own files. */

void pd_copy_record(const struct pd_encoder *enc, const struct pd_record *record);

bool pd_convert_sample(struct pd_converter *converter, const struct pd_record *record);

/** Writes a record that is no sample anew, from the fields that may stay. */
enum pd_verdict pd_redact_record(struct pd_converter *converter, const struct pd_record *record,
				 const struct pd_identity *who);

/**
 * Writes an ID_INDEX or a THREAD_MAP with no more than which CPUs and threads were recorded.
 * Without that, a thread that ran on another CPU would seem to have slept.
 */
enum pd_verdict pd_put_coverage(struct pd_converter *converter, const struct pd_record *record);

/** Before a record of a slice, or in its place. */
void pd_put_marks(struct pd_converter *converter, const struct pd_record *record,
		  struct pd_record_marks marks);

/** After a FORK: gives the child what it has from a parent whose records may be gone. */
void pd_put_inheritance(struct pd_converter *converter, const struct pd_record *record,
			const struct pd_identity *who);
