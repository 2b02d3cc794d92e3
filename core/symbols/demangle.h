/* C++ and Rust names, made readable. */
#pragma once

#include "base/bytes.h"

enum {
	PD_MAX_SYMBOL_NAME = 16 << 10
};

/**
 * The demangled name, in `room`; or the name itself, cut to PD_MAX_SYMBOL_NAME, if it is not
 * mangled or too long. perf leaves parameters out, and simpleperf prints them.
 */
struct pd_bytes pd_demangle(const char *name, bool with_parameters, char room[PD_MAX_SYMBOL_NAME]);
