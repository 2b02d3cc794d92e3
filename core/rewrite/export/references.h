/* What the samples that a query keeps refer to: their processes, and the mappings that they hit. */
#pragma once

#include "model/tasks.h"
#include "profile/query.h"

typedef PD_VECTOR(const struct pd_region *) pd_region_list;

struct pd_referenced_process {
	bool runs_as_forked;	  /* Some sample of it comes before any exec. */
	pd_region_list inherited; /* What its samples need of its ancestors', oldest first. */
};

/** Starts zeroed. */
struct pd_references {
	const struct pd_tasks *tasks;
	pd_region_list regions;				/* Oldest first. */
	PD_MAP(struct pd_referenced_process) processes; /* By the address of the pd_process. */
	struct pd_map pids;
	struct pd_map cgroups;
	struct pd_time_range times; /* `first` is above `last` if no sample has a time. */
};

/** What counts beside code addresses. */
enum {
	PD_REFERENCES_DATA = 1 << 0,
	/* Whoever unwinds a stack dump may have files that are missing here, and get further. */
	PD_REFERENCES_DUMPS = 1 << 1,
	/* Where it lies tells which table a process's system calls are numbered by. */
	PD_REFERENCES_VDSO = 1 << 2,
};

/** Takes a pass. Deinit them even if this fails. */
bool pd_references_init(struct pd_references *references, const struct pd_query *query,
			unsigned extras, struct pd_job *job);
void pd_references_deinit(struct pd_references *references);
