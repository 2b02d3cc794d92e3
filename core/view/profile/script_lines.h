/* The lines of a call chain in `script.txt`. Each address's text is made once, and then copied. */
#pragma once

#include "profile/observer.h"
#include "view/profile/names.h"

struct pd_site_text {
	uint32_t start;
	uint32_t size; /* 0 until it is made. */
};

/** For one thread at a time. */
struct pd_script_lines {
	struct pd_observer *observer;
	/* Its own: */
	uint64_t generation;			/* Of the observer's sites. */
	PD_VECTOR(struct pd_site_text) by_site; /* In `text`. */
	struct pd_out text;
	struct pd_object_pool *home;
};

/** NULL on failure. */
struct pd_script_lines *pd_borrow_script_lines(struct pd_capture *capture, struct pd_job *job);
void pd_return_script_lines(struct pd_script_lines *lines); /* Takes NULL too. */

/** The lines of the observer's `callers`, between two newlines. */
bool pd_out_chain_lines(struct pd_out *out, struct pd_script_lines *lines, struct pd_job *job);

/** The rest of the line of a sample that has no call chain. */
bool pd_out_ip_line(struct pd_out *out, struct pd_script_lines *lines, struct pd_job *job);
