/* The records about threads and mappings, which may lie scattered among all the samples. */
#pragma once

#include "format/container/reader.h"

/**
 * As pd_for_each_record(), for the records that change tasks or give build IDs. A growing recording
 * keeps a copy of them, so that each of its captures reads only its new blocks.
 */
bool pd_for_each_task_record(struct pd_capture *capture, uint64_t types, pd_record_visitor *visit,
			     void *context, struct pd_job *job);

/** Those that change a thread or a mapping. */
#define PD_TASK_TYPES                                                                              \
	(PD_MAPPING_TYPES | pd_type_bit(PD_RECORD_KSYMBOL) | pd_type_bit(PD_RECORD_COMM) |         \
	 pd_type_bit(PD_RECORD_FORK) | pd_type_bit(PD_RECORD_EXIT) |                               \
	 pd_type_bit(PD_RECORD_ITRACE_START))
