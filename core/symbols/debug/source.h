/*
 * What DWARF says about an address: the functions that were inlined there, and source lines.
 *
 * Any number of threads may call all of this. A binary's debug file is read when the binary is
 * first asked about, and a compilation unit when it is first hit; later lookups take no lock.
 * Debug information that is missing or damaged is no failure: the answer just has less in it.
 */
#pragma once

#include "symbols/binaries.h"

/** The strings are untrusted, and live as long as the capture. NULL or 0 is unknown. */
struct pd_source_frame {
	const char *function; /* Demangled, as symbols are. NULL in the last frame. */
	const char *file;
	uint32_t line;
};

typedef PD_VECTOR(struct pd_source_frame) pd_source_frames;

/**
 * Replaces the frames with those of a place, innermost first. The last one is the function that
 * was not inlined, which the place's symbol names. Each frame but the first has the line where it
 * calls the one before. There are none if nothing is known, or with `inlines=off`.
 *
 * For a caller, resolve its return address less one.
 */
bool pd_find_source(struct pd_binaries *binaries, const struct pd_place *place,
		    pd_source_frames *frames, struct pd_job *job);

/** The same frames without files and lines, which is cheaper. A lone last frame is left out. */
bool pd_find_inlined(struct pd_binaries *binaries, const struct pd_place *place,
		     pd_source_frames *frames, struct pd_job *job);
