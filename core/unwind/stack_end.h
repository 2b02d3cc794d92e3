/* Why a stack ends where it does. All but the first mean that its outer callers are unknown. */
#pragma once

#include "perfdata.h"

enum pd_stack_end {
	PD_STACK_WHOLE,
	PD_STACK_SHORT_DUMP,
	PD_STACK_NOT_DUMPED, /* It goes on in memory that a longer dump would not have either. */
	PD_STACK_NO_BINARY,
	PD_STACK_NO_TABLE,
	PD_STACK_UNMAPPED,
	PD_STACK_BAD_RULE,
	PD_STACK_UNKNOWN_ARCH,
	PD_STACK_NEVER_CAME, /* The record with its deferred user part. */
	PD_STACK_TOO_DEEP,   /* For the kernel's limit on a call chain. */
	PD_STACK_MARKED,     /* By an export, which does not keep the cause. */
	PD_STACK_END_COUNT,
};

struct pd_stack_end_text {
	enum pd_cause kind;
	const char *cause;  /* A few words, for a heading. */
	const char *advice; /* What to do about it. */
};

/** For any but PD_STACK_WHOLE. */
const struct pd_stack_end_text *pd_describe_stack_end(enum pd_stack_end end);
