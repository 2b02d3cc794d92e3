/* The saved text of `buildids` and `filenames`: its syntax, and the edits that it asks for. */
#pragma once

#include "rewrite/edits/edits.h"

#define PD_BYTE_ORDER_MARK "\xef\xbb\xbf"

enum pd_list_kind {
	PD_LIST_BUILDIDS,
	PD_LIST_FILENAMES
};

/** A line that is neither blank nor a comment. Its names last until the next line is read. */
struct pd_line {
	size_t number;
	struct pd_id id; /* In buildids. */
	struct pd_bytes name;
	struct pd_bytes new_name; /* After an arrow in filenames; otherwise empty. */
};

struct pd_lines {
	enum pd_list_kind kind;
	struct pd_bytes rest;
	size_t number; /* Of the line read last. */
	pd_buffer names;
};

/** False at the end, and on failure. */
bool pd_next_line(struct pd_lines *lines, struct pd_line *line, struct pd_error *err);

/** Puts "line N: " before a refusal. Returns false. */
bool pd_blame_line(struct pd_error *err, size_t number);

/** Whether a # starts a comment: at the start, or as a word of its own. */
bool pd_starts_comment(struct pd_bytes text, size_t at);

bool pd_check_list(struct pd_capture *capture, enum pd_list_kind kind, struct pd_bytes text,
		   size_t first_line, struct pd_job *job);
bool pd_read_list(struct pd_edits *edits, enum pd_list_kind kind, struct pd_bytes text,
		  struct pd_error *err);

bool pd_read_buildids(struct pd_edits *edits, struct pd_lines *lines, struct pd_error *err);
bool pd_read_filenames(struct pd_edits *edits, struct pd_lines *lines, struct pd_error *err);

/** Fails if the first lines of `filenames` are out of place, whatever may follow them. */
bool pd_check_places(const struct pd_edits *edits, struct pd_lines *lines, struct pd_error *err);
