/* A view's text for each frame, which stays with the frame in its cache. */
#pragma once

#include "stacks/stack.h"

/** Makes a copy of a text, never empty, the frame's line. pd_out_padded() can write any part of it.
 */
bool pd_keep_line(struct pd_frame_cache *cache, struct pd_frame *frame, const struct pd_out *text,
		  struct pd_error *err);

/** Writes the line of each frame. All must have one, and stack->line_bytes must be their sum. */
void pd_out_lines(struct pd_out *out, const struct pd_stack *stack);
