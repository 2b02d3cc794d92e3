/*
 * A capture as one uncompressed, repaired file in file form. It is planned once, as a row of pieces
 * that mostly refer to the capture, so its size is known and each piece can be read by itself.
 */
#pragma once

#include "base/spool.h"
#include "profile/result_cache.h"
#include "rewrite/export/conversion.h"

enum pd_piece_kind {
	PD_PIECE_COPY,	    /* From a source. */
	PD_PIECE_MADE,	    /* From the export's own `made`. */
	PD_PIECE_CONVERTED, /* A block, whose number is the offset. */
};

struct pd_piece {
	enum pd_piece_kind kind;
	const struct pd_source *source;
	struct pd_extent extent;
};

struct pd_export {
	struct pd_conversion conversion;
	PD_VECTOR(struct pd_piece) pieces; /* Each is small enough to be a view's chunk. */
	uint64_t size;
	struct pd_header header;
	struct pd_out made;    /* The header, the tables, and records that had to be changed. */
	struct pd_spool spool; /* What had to be expanded. */
	PD_VECTOR(struct pd_extent) auxtraces; /* Where those records are in the export. */
	struct pd_omissions omissions;
	bool omits_feature[PD_FEATURE_COUNT];
};

/** Takes a pass or two, the first time. Release it with pd_release(). */
const struct pd_export *pd_export_of(const struct pd_query *query, enum pd_export_form form,
				     struct pd_job *job);

/** Writes a piece, or counts it. */
bool pd_export_read(const struct pd_export *export, size_t number, struct pd_out *out,
		    struct pd_job *job);

/* For planning. */

static inline struct pd_encoder pd_export_encoder(struct pd_export *export)
{
	return (struct pd_encoder){ &export->made, export->conversion.big_endian };
}

bool pd_export_add_copy(struct pd_export *export, const struct pd_source *source,
			struct pd_extent extent, struct pd_error *err);

/** Adds what has been written to export->made since it had that many bytes. */
bool pd_export_add_made(struct pd_export *export, size_t since, struct pd_error *err);

/** Plans a block that has AUXTRACE records, whose traces may be of any size. */
bool pd_export_plan_traces(struct pd_export *export, size_t block, struct pd_job *job);

/** Plans all that comes before the data. It must be the first to use export->made. */
bool pd_export_plan_header(struct pd_export *export, struct pd_error *err);

/** Converts the records of simpleperf's INIT_MAP into export->made. */
bool pd_export_put_init_map(struct pd_export *export, struct pd_job *job);

/** Whether the export has a feature. Sets `omits_feature`. */
bool pd_export_chooses_feature(struct pd_export *export, unsigned number);

/** Plans the content of a feature that was chosen. */
bool pd_export_plan_feature(struct pd_export *export, unsigned number, struct pd_job *job);

/** Plans all that follows the data, and completes the header. */
bool pd_export_plan_features(struct pd_export *export, struct pd_job *job);
