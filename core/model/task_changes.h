/* The records that change threads and maps, reduced to what the model needs, in file order. */
#pragma once

#include "model/tasks.h"

struct pd_change {
	uint64_t time; /* 0 if it has none, or if the capture cannot be put in time order. */
	uint64_t record_number;
	uint32_t sequence; /* Its place among the changes. */
	uint32_t type;
	bool exec; /* A COMM that is an exec, or a FORK that perf made up. */
	bool in_guest;
	int32_t pid;
	int32_t tid;
	int32_t parent_pid;
	int32_t parent_tid;
	uint32_t subject; /* A COMM's name in pd_tasks.comms, or a mapping's place in `regions`. */
};

/** Starts zeroed. */
struct pd_changes {
	PD_VECTOR(struct pd_change) list;
	PD_VECTOR(struct pd_region) regions;
	bool timed;
};

/** Also fills in tasks->files, whose names are kept in `file_keys`, and tasks->comms. */
bool pd_collect_changes(struct pd_capture *capture, struct pd_tasks *tasks,
			struct pd_names *file_keys, struct pd_changes *changes, struct pd_job *job);

void pd_changes_deinit(struct pd_changes *changes);
