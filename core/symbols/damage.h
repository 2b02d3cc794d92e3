/* What is wrong with the jitdumps and the Go programs that a capture takes names from. */
#pragma once

#include "symbols/binaries.h"

/** `damage` has no offset: it is in another file than the capture. */
typedef void pd_damage_handler(void *context, const struct pd_binary *binary,
			       const struct pd_error *damage);

/** Reads the symbols of no other binary. */
bool pd_for_each_symbol_damage(struct pd_binaries *binaries, pd_damage_handler *handle,
			       void *context, struct pd_job *job);
