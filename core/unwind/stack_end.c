#include "unwind/stack_end.h"

static const struct pd_stack_end_text texts[PD_STACK_END_COUNT] = {
	[PD_STACK_SHORT_DUMP] = { PD_TRUNCATED, "the stack dump is too short",
				  "record with more, up to --call-graph dwarf,65528" },
	[PD_STACK_NOT_DUMPED] = { PD_NOT_FOUND, "the rest of the stack was not copied",
				  "it is another stack, or was not in memory, so a longer dump "
				  "would not help" },
	[PD_STACK_NO_BINARY] = { PD_NOT_FOUND, "a binary is missing",
				 "see profile/binaries, and supply it with -o symfs=DIR" },
	[PD_STACK_NO_TABLE] = { PD_NOT_FOUND, "code has no unwind table",
				"build it with -fasynchronous-unwind-tables, or install its debug "
				"file" },
	[PD_STACK_UNMAPPED] = { PD_MALFORMED, "an address is in no recorded code",
				"if records were lost, record with a larger -m" },
	[PD_STACK_BAD_RULE] = { PD_MALFORMED, "an unwind table does not fit the registers",
				"check that the binary is the one that ran, and record without "
				"--user-regs" },
	[PD_STACK_UNKNOWN_ARCH] = { PD_UNSUPPORTED, "the architecture is not unwound",
				    "record with --call-graph fp" },
	[PD_STACK_NEVER_CAME] = { PD_NOT_FOUND, "the deferred user part of a call chain never came",
				  "if records were lost, record with a larger -m" },
	[PD_STACK_TOO_DEEP] = { PD_TRUNCATED, "the call chain reached the kernel's limit",
				"raise kernel.perf_event_max_stack, and record again" },
	[PD_STACK_MARKED] = { PD_TRUNCATED, "unwinding stopped before the capture was exported",
			      "the original's problems has the cause" },
};

const struct pd_stack_end_text *pd_describe_stack_end(enum pd_stack_end end)
{
	return &texts[end];
}
