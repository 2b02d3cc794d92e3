/* Which records, beside its samples, an export under a filter keeps. */
#pragma once

#include "base/spool.h"
#include "format/records/mapping.h"
#include "format/records/trailer.h"
#include "rewrite/export/references.h"

/** Starts zeroed. */
struct pd_slice {
	const struct pd_query *query;
	const struct pd_references *references;
	struct pd_names files; /* The names of those that the samples need. */
	struct pd_map dso_ids; /* Old simpleperf's numbers for them. */
};

bool pd_slice_init(struct pd_slice *slice, const struct pd_query *query,
		   const struct pd_references *references, struct pd_job *job);
void pd_slice_deinit(struct pd_slice *slice);

enum pd_verdict {
	PD_KEEP,
	PD_NOT_NEEDED,
	PD_CANNOT_KEEP, /* Nothing tells whom it is about, or it cannot be divided. */
};

/** For any record but a sample. `who` is its sample_id. */
enum pd_verdict pd_slice_judge(const struct pd_slice *slice, const struct pd_record *record,
			       const struct pd_identity *who);

/** Whether a file's build ID or symbols are needed. */
bool pd_slice_has_file(const struct pd_slice *slice, struct pd_bytes name, enum pd_mode mode);

/** The life of a pid that a record belongs to, or NULL. */
const struct pd_process *pd_process_of_record(const struct pd_tasks *tasks,
					      const struct pd_record *record, int32_t pid,
					      uint64_t time);
