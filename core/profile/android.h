/* Android's runtime puts frames of its own between any two Java methods. */
#pragma once

#include "profile/site_cache.h"

enum pd_android_role pd_android_role_of(const struct pd_function *function);

/** Drops the frames that only run a Java method, as simpleperf does. Returns how many are left. */
size_t pd_drop_runtime_frames(const struct pd_catalog *catalog, struct pd_frame *frames,
			      size_t count);
