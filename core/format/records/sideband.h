/* The kernel's records that are a row of numbers and at most a name, such as COMM, FORK and LOST.
 */
#pragma once

#include "format/records/record.h"

/** Where some types have their fields in pd_sideband.values. */
enum {
	PD_COMM_PID = 0,
	PD_COMM_TID,

	PD_TASK_PID = 0, /* FORK and EXIT. */
	PD_TASK_PARENT_PID,
	PD_TASK_TID,
	PD_TASK_PARENT_TID,
	PD_TASK_TIME,

	PD_KSYMBOL_ADDR = 0,
	PD_KSYMBOL_LEN,
	PD_KSYMBOL_TYPE,
	PD_KSYMBOL_FLAGS,

	PD_CGROUP_ID = 0,

	PD_MAX_SIDEBAND_VALUES = 5
};

/** Borrows from its record. */
struct pd_sideband {
	uint32_t type;
	uint16_t misc;
	uint64_t values[PD_MAX_SIDEBAND_VALUES]; /* The fields of its pd_record_kind. */
	struct pd_bytes name;
};

bool pd_is_sideband(uint32_t type);
bool pd_sideband_has_name(uint32_t type);

/** The record's type must be one for which pd_is_sideband(). */
bool pd_read_sideband(const struct pd_record *record, struct pd_sideband *sideband,
		      struct pd_error *damage);
