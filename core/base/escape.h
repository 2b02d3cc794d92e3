/* Text from a capture stays text: it cannot add a line, a column or a terminal control. */
#pragma once

#include "base/out.h"

/**
 * Writes text with the escapes \\, \", \n, \t and \xNN. The ASCII characters in `also`, such as a
 * view's own separators, become \xNN too. The result is valid UTF-8.
 */
void pd_out_escaped(struct pd_out *out, struct pd_bytes text, const char *also);

/** The inside of a JSON string. A byte that is not UTF-8 becomes the four characters \xNN. */
void pd_out_json_escaped(struct pd_out *out, struct pd_bytes text);

/** Whether logfmt must quote the text: it is empty, or holds a space, = or an escape. */
bool pd_needs_quotes(struct pd_bytes text);

/** Printable ASCII with no space, quote, backslash, comma or =: no view has to escape it. */
bool pd_is_plain_word(struct pd_bytes text);
