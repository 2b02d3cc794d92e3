/* The kernel's ways to print data. */
#pragma once

#include "base/bitmap.h"

/** As pd_out_escaped(), but the characters of `kept` stay as they are. */
void pd_out_escaped_except(struct pd_out *out, struct pd_bytes text, const char *kept);

void pd_out_separated_hex(struct pd_out *out, struct pd_bytes data, struct pd_bytes separator);

/**
 * What %p with an extension such as I4 points to. `width` is a length for some, and negative if
 * there is none. False if the extension is unknown or the data is too short.
 */
bool pd_out_pointee(struct pd_out *out, const char *extension, struct pd_bitmap data,
		    int64_t width);
