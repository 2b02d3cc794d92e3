/* `problems`: a line for each damaged, unknown or unsupported thing. */
#pragma once

#include "view/view.h"

bool pd_render_problems(struct pd_chunk *chunk);

/**
 * Writes one line, for a function in the table of reporters. `area` is a word of our own; `subject`
 * says which one of its kind, and may be NULL.
 */
void pd_report(struct pd_chunk *chunk, const char *area, const char *subject, uint32_t part,
	       const struct pd_error *problem);

/** The lines on what a capture lacks. It may be another than the chunk's. */
bool pd_report_losses(struct pd_chunk *chunk, struct pd_capture *capture, const char *area);
