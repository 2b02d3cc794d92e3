/* A recorded process that still runs, with pids and files of its own. */
#pragma once

#include "symbols/evidence.h"

struct pd_container {
	int32_t inner_pid; /* 0 if the process is gone, or sees what we see. */
	char root[32];	   /* /proc/PID/root */
};

/** Check the job afterwards. */
struct pd_container pd_container_of(const struct pd_evidence *evidence, int32_t pid,
				    struct pd_job *job);
