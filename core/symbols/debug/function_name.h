/* The name of an inlined function, as the symbol of a copy that was not inlined would read. */
#pragma once

#include "base/out.h"
#include "symbols/debug/reader.h"

#define PD_NO_PARENT UINT32_MAX

/** A namespace, class or function. libdw cannot go from a DIE to its parent. */
struct pd_declaration {
	Dwarf_Die die;
	uint32_t parent;
};

/** Those of one C++ unit, in the order of their DIEs. */
typedef PD_VECTOR(struct pd_declaration) pd_declarations;

/** Writes the mangled name; or else the plain one, qualified if it is among the declarations. */
void pd_write_function_name(struct pd_out *out, struct pd_dwarf_reader *reader, Dwarf_Die *function,
			    const pd_declarations *declarations);
