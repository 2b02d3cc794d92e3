/* C++, Rust, OCaml and Java names, made readable. */
#pragma once

#include "base/bytes.h"

enum {
	PD_MAX_SYMBOL_NAME = 16 << 10
};

enum pd_demangle_style {
	PD_NAME_ONLY, /* As perf prints C++. */
	PD_SIGNATURE, /* With what tells overloads apart: parameters, or OCaml's serial number. */
	PD_FULL_NAME, /* As simpleperf prints C++: with return types and the suffixes of clones. */
};

/**
 * The demangled name, in `room`; or the name itself, cut to PD_MAX_SYMBOL_NAME, if it is not
 * mangled or too long.
 */
struct pd_bytes pd_demangle(const char *name, enum pd_demangle_style detail,
			    char room[PD_MAX_SYMBOL_NAME]);

/** Leaves out a suffix such as @@GLIBC_2.17, which a .symtab has. A NUL must follow the name. */
size_t pd_size_without_version(struct pd_bytes name);

/** A hash that is the same for names that demangle alike, and takes far less time than that. */
uint64_t pd_mangled_hash(const char *name);

/** False for Rust's older names, which only look like C++. */
bool pd_is_cxx_name(const char *name);
