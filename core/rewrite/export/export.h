/*
 * A capture as one uncompressed, repaired file in file form. It is planned once, as a row of pieces
 * that mostly refer to the capture, so its size is known and any stretch can be read by itself.
 */
#pragma once

#include "base/out.h"
#include "base/spool.h"
#include "format/capture.h"

enum pd_piece_kind {
	PD_PIECE_COPY,	  /* From a source. */
	PD_PIECE_MADE,	  /* From the export's own `made`. */
	PD_PIECE_SPILLED, /* A spilled block, whose number is the offset, without its origin words.
			   */
};

struct pd_piece {
	enum pd_piece_kind kind;
	const struct pd_source *source;
	struct pd_extent extent;
	uint64_t start; /* In the export. */
};

struct pd_export {
	struct pd_capture *capture;
	PD_VECTOR(struct pd_piece) pieces;
	uint64_t size;
	pd_buffer made;	       /* The header, the tables, and records that had to be changed. */
	struct pd_spool spool; /* What had to be expanded. */
	pd_buffer build_ids;   /* Table entries, made from records. */
	PD_VECTOR(struct pd_extent) auxtraces; /* Where those records are in the export. */
};

/** Takes a pass, the first time. */
const struct pd_export *pd_export_of(struct pd_capture *capture, struct pd_job *job);

bool pd_export_read(const struct pd_export *export, struct pd_extent extent, struct pd_out *out,
		    struct pd_job *job);

/* For planning. */

bool pd_export_add_copy(struct pd_export *export, const struct pd_source *source,
			struct pd_extent extent, struct pd_error *err);

/** Adds what has been appended to export->made since it had that many bytes. */
bool pd_export_add_made(struct pd_export *export, size_t since, struct pd_error *err);

/** Plans all that comes before the data. It must be the first to use export->made. */
bool pd_export_plan_header(struct pd_export *export, struct pd_error *err);

/** Plans all that follows the data, and completes the header. */
bool pd_export_plan_features(struct pd_export *export, uint64_t data_offset, struct pd_job *job);
