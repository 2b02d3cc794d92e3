/* How to add a feature: a row in one of the tables below, and a function that describes it. */
#pragma once

#include "format/records/describe.h"

/** What a feature's own function has to work with. */
struct pd_feature_reading {
	struct pd_capture *capture;
	const struct pd_feature *feature;
	struct pd_cursor cur;	  /* Over one piece, which for most features is all. */
	struct pd_sink *sink;	  /* In the style PD_LINES. */
	uint64_t shown;		  /* After damage, the bytes from this offset are shown as hex. */
	struct pd_error *unknown; /* For what has no known meaning, but lets the reading go on. */
	struct pd_job *job;
};

/** A feature with neither `fields` nor `describe` is plain bytes. */
struct pd_feature_kind {
	uint32_t number;
	const char *name;
	void (*describe)(struct pd_feature_reading *r);
	const struct pd_field *fields; /* The fixed start, or NULL. */
	/* For a long run of items that can be described apart: an item's size, from its start. */
	uint64_t (*item_size)(struct pd_cursor head);
	bool may_be_empty; /* `describe` has something to say of an empty section. */
};

/* Each of these tables ends with a kind that has no name. */
extern const struct pd_feature_kind pd_machine_features[];
extern const struct pd_feature_kind pd_recording_features[];
extern const struct pd_feature_kind pd_bpf_features[];
extern const struct pd_feature_kind pd_simpleperf_features[];

/** NULL for an unknown feature. */
const struct pd_feature_kind *pd_feature_kind_of(uint32_t number);

/** The feature's name, or unknown_N in the room given. */
const char *pd_feature_name(uint32_t number, char room[PD_TYPE_NAME_SIZE]);

/** Whether nothing is left, or only the zeros that align a pipe's record to 8 bytes. */
static inline bool pd_at_padding(const struct pd_cursor *cur)
{
	return cur->left < 8 && pd_all_zero((struct pd_bytes){ cur->next, cur->left });
}

/* For the functions in the tables: read a group of values, ask one of these, then show them. */

/** False, with damage, once the piece's text is too long to hold. The calls below ask this too. */
bool pd_feature_has_room(struct pd_feature_reading *r);

/** Whether all that was read so far is sound. If so, it counts as shown. */
bool pd_feature_accept(struct pd_feature_reading *r);

/** The same, and then pd_begin_row(). */
bool pd_feature_row(struct pd_feature_reading *r, const char *key);

/** Reads and shows fixed fields, a line each. */
bool pd_feature_fields(struct pd_feature_reading *r, const struct pd_field *fields);

/** Reads a 32-bit count, then calls `item` that often, or until there is damage. */
void pd_feature_list(struct pd_feature_reading *r, void (*item)(struct pd_feature_reading *r));

/** Reads and shows a version number. The layout of any but the known one is unknown. */
bool pd_feature_version(struct pd_feature_reading *r, size_t size, uint64_t known);

/* Whole features that are one value. */
void pd_describe_string_feature(struct pd_feature_reading *r);
void pd_describe_u32_feature(struct pd_feature_reading *r);
void pd_describe_u64_feature(struct pd_feature_reading *r);
