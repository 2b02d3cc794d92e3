/* The saved text of `buildids` and `filenames`: its syntax, and the edits that it asks for. */
#pragma once

#include "rewrite/edits/edits.h"

#define PD_BYTE_ORDER_MARK "\xef\xbb\xbf"

enum pd_list_kind {
	PD_LIST_BUILDIDS,
	PD_LIST_FILENAMES
};

/** A line that is neither blank nor a comment. Its names last until the next line is read. */
struct pd_edit_line {
	size_t number;
	struct pd_id id; /* In buildids. */
	struct pd_bytes name;
	struct pd_bytes new_name; /* After an arrow in filenames; otherwise empty. */
	bool open_ended;	  /* The text ends with its last name, which may thus be cut. */
};

struct pd_edit_lines {
	enum pd_list_kind kind;
	struct pd_bytes rest;
	size_t number; /* Of the line read last. */
	pd_buffer names;
	bool may_stop_short; /* It was streamed, and does not say that it is whole. */
};

/** False at the end, and on failure. */
bool pd_next_line(struct pd_edit_lines *lines, struct pd_edit_line *line, struct pd_error *err);

/** Puts "line N: " before a refusal. Returns false. */
bool pd_blame_line(struct pd_error *err, size_t number);

/** Whether a # starts a comment: at the start, or as a word of its own. */
bool pd_starts_comment(struct pd_bytes text, size_t at);

bool pd_is_blank_text(struct pd_bytes text);

/** Whether the first is the start of the second, and not all of it. */
static inline bool pd_is_shortened(struct pd_bytes start, struct pd_bytes whole)
{
	return start.size < whole.size && memcmp(start.data, whole.data, start.size) == 0;
}

/** For an open-ended line: fails if its name reads as a piece of the name that it replaces. */
bool pd_check_not_cut(struct pd_bytes name, struct pd_bytes replaced, struct pd_error *err);

bool pd_check_list(struct pd_capture *capture, enum pd_list_kind kind, struct pd_bytes text,
		   size_t first_line, struct pd_job *job);
bool pd_read_list(struct pd_edits *edits, enum pd_list_kind kind, struct pd_bytes text,
		  enum pd_delivery delivery, struct pd_error *err);

bool pd_read_buildids(struct pd_edits *edits, struct pd_edit_lines *lines, struct pd_error *err);
bool pd_read_filenames(struct pd_edits *edits, struct pd_edit_lines *lines, struct pd_error *err);

/** Fails if the first lines of `filenames` are out of place, whatever may follow them. */
bool pd_check_places(const struct pd_edits *edits, struct pd_edit_lines *lines,
		     struct pd_error *err);
