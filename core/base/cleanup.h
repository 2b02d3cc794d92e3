/* Releasing what a variable holds when its scope ends. Such a variable needs an initial value. */
#pragma once

#include <stdlib.h>
#include <string.h>

/** Calls a function, such as a `_deinit`, with the variable's address. */
#define PD_CLEANUP(function) __attribute__((cleanup(function)))

/** For a pointer, or a PD_VECTOR. */
#define PD_AUTO_FREE PD_CLEANUP(pd_free_first_member)

static inline void pd_free_first_member(void *variable)
{
	void *memory;
	memcpy(&memory, variable, sizeof(memory));
	free(memory);
}
