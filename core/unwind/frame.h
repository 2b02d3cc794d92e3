/* One frame of a stack dump, and the step to its caller. */
#pragma once

#include "unwind/rule.h"

struct pd_unwind_frame {
	const struct pd_arch *arch;
	struct pd_bytes dump; /* The part that the kernel has filled. */
	uint64_t dump_address;
	bool dump_is_full;
	bool big_endian;
	bool is_exact;		  /* The pc is where the code stopped, not a return address. */
	bool is_by_frame_pointer; /* That is how it was reached. */
	enum pd_stack_end end;	  /* Why the last read or step failed. */
	struct pd_register_set registers;
};

/** Reads 1 to 8 bytes of the dump. */
static inline bool pd_read_dump(struct pd_unwind_frame *frame, uint64_t address, size_t size,
				uint64_t *value)
{
	enum {
		USUAL_STACK_LIMIT = 8 << 20
	};
	uint64_t offset = address - frame->dump_address;
	if (offset >= frame->dump.size || size > frame->dump.size - offset) {
		bool is_near = frame->dump_is_full && offset < USUAL_STACK_LIMIT;
		frame->end = is_near ? PD_STACK_SHORT_DUMP : PD_STACK_NOT_DUMPED;
		return false;
	}
	const uint8_t *at = frame->dump.data + offset;
	*value = size == 8 ? pd_load(at, 8, frame->big_endian)
			   : pd_load(at, size, frame->big_endian);
	return true;
}

/** Turns the frame into its caller's. If that cannot be done, `end` says why. */
bool pd_step_to_caller(struct pd_unwind_frame *frame, const struct pd_rule *rule);
