/* Copying and freeing the options that a capture keeps. */
#pragma once

#include "format/capture.h"

bool pd_options_copy(struct pd_options *copy, const struct pd_options *options,
		     struct pd_error *err);
void pd_options_deinit(struct pd_options *options);
