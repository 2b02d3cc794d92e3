#pragma once

#include "format/capture.h"

/** Opens the bytes that another capture has, with any options. */
struct pd_capture *pd_open_twin(const struct pd_capture *capture, const struct pd_options *options,
				struct pd_job *job);
