/* Why a stack ends where it does. All but the first mean that its outer callers are unknown. */
#pragma once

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
	PD_STACK_NOT_UNWOUND,
	PD_STACK_END_COUNT,
};
