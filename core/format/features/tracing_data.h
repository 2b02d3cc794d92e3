/* The TRACING_DATA feature: what the kernel said of its tracepoints. */
#pragma once

#include "base/cursor.h"
#include "base/vector.h"

struct pd_tracing_format {
	struct pd_bytes system; /* "ftrace" for the tracer's own events. */
	struct pd_bytes text;	/* As in tracefs, events/SYSTEM/NAME/format. */
	uint64_t offset;	/* Of the text, in the capture. */
};

/** Borrows from the cursor. Text that the blob lacks, or that damage hides, has NULL data. */
struct pd_tracing_data {
	struct pd_bytes version; /* If it is there, so are the next three. */
	bool big_endian;	 /* The blob's own, which need not be the capture's. */
	uint8_t long_size;	 /* The recorder's; header_page's commit field has the kernel's. */
	uint32_t page_size;
	struct pd_bytes header_page;
	struct pd_bytes header_event;
	PD_VECTOR(struct pd_tracing_format) formats;
	struct pd_bytes kallsyms;
	struct pd_bytes printk;
	struct pd_bytes cmdlines;
	uint64_t end; /* The offset after the last part that is whole. */
};

/** Fills *data up to the first failure, if there is one. Deinit it either way. */
bool pd_read_tracing_data(struct pd_cursor *cur, struct pd_tracing_data *data);

void pd_tracing_data_deinit(struct pd_tracing_data *data);

/** What follows a start such as "name: " or "ID: " on a line of the format; NULL data if none. */
struct pd_bytes pd_tracing_format_value(const struct pd_tracing_format *format, const char *start);

/** Takes the first line off the text, and returns it without its newline. */
struct pd_bytes pd_tracing_next_line(struct pd_bytes *text);
