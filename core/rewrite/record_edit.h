/* An edit set applied to one record, or to the build-ID table. */
#pragma once

#include "rewrite/edits/edits.h"

enum {
	PD_MAX_STORED_RECORD = 65535
};

/** The types that the edits can change, as a set of pd_type_bit(). */
uint64_t pd_editable_types(const struct pd_edits *edits);

/**
 * Whether the record changes; if so, `edited` holds what takes its place, which may be nothing.
 * False on failure too.
 */
bool pd_edit_record(struct pd_edits *edits, const struct pd_record *record, pd_buffer *edited,
		    struct pd_error *err);

/** Appends the edited table, with the new entries if asked. What is damaged stays, at the end. */
bool pd_edit_table(struct pd_edits *edits, struct pd_bytes table, bool with_new, pd_buffer *out,
		   struct pd_error *err);

/** Appends the new entries as HEADER_BUILD_ID records, for a capture that can have no table. */
bool pd_append_new_records(const struct pd_edits *edits, pd_buffer *out, struct pd_error *err);

/** Appends a record as simpleperf's SPLIT pieces, with bodies of at most that size, and an end. */
bool pd_append_split(struct pd_bytes record, size_t piece_size, bool big_endian, pd_buffer *out,
		     struct pd_error *err);

bool pd_append_record_header(pd_buffer *out, uint32_t type, uint16_t misc, size_t size,
			     bool big_endian, struct pd_error *err);

bool pd_is_simpleperf(const struct pd_capture *capture);
