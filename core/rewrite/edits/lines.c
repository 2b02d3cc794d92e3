#include "rewrite/edits/lines.h"

#include <stdio.h>
#include <strings.h>

#include "format/analysis.h"
#include "rewrite/edits/kernel_names.h"

#define refuse(err, ...) pd_fail(err, PD_INVALID, PD_NO_OFFSET, __VA_ARGS__)

static bool is_blank(uint8_t c)
{
	return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

static struct pd_bytes slice(struct pd_bytes text, size_t start, size_t end)
{
	return (struct pd_bytes){ text.data + start, end - start };
}

static struct pd_bytes trim(struct pd_bytes text)
{
	if (pd_starts_with(text, PD_BYTE_ORDER_MARK))
		text = slice(text, strlen(PD_BYTE_ORDER_MARK), text.size);
	while (text.size && is_blank(text.data[0]))
		text = slice(text, 1, text.size);
	while (text.size && is_blank(text.data[text.size - 1]))
		text.size--;
	return text;
}

/** Where the needle is, or the text's size. */
static size_t find(struct pd_bytes text, const char *needle)
{
	const uint8_t *found = memmem(text.data, text.size, needle, strlen(needle));
	return found ? (size_t)(found - text.data) : text.size;
}

bool pd_starts_comment(struct pd_bytes text, size_t at)
{
	return text.data[at] == '#' &&
	       (at == 0 || (is_blank(text.data[at - 1]) &&
			    (at + 1 == text.size || is_blank(text.data[at + 1]))));
}

bool pd_blame_line(struct pd_error *err, size_t number)
{
	if (err->cause != PD_INVALID)
		return false;
	struct pd_error reason = *err;
	snprintf(err->message, sizeof(err->message), "line %zu: %s", number, reason.message);
	return false;
}

/** A hex digit's value, or -1. */
static int hex_value(uint8_t c)
{
	if (c >= '0' && c <= '9')
		return c - '0';
	c |= 'a' - 'A';
	return c >= 'a' && c <= 'f' ? c - 'a' + 10 : -1;
}

static bool read_id(struct pd_bytes word, struct pd_id *id, struct pd_error *err)
{
	bool prefixed = pd_starts_with(word, "0x") || pd_starts_with(word, "0X");
	struct pd_bytes digits = prefixed ? slice(word, 2, word.size) : word;
	for (size_t i = 0; i < digits.size; i++) {
		int value = hex_value(digits.data[i]);
		if (value < 0)
			return pd_refuse_name(err, word,
					      "not a build ID in hex; a line is HEX NAME");
		if (i / 2 < PD_MAX_BUILD_ID)
			id->bytes[i / 2] |= (uint8_t)(i % 2 ? value : value << 4);
	}
	if (digits.size == 0 || digits.size > 2 * PD_MAX_BUILD_ID)
		return refuse(err, "the build ID has %zu hex digits, but must have 2 to %d",
			      digits.size, 2 * PD_MAX_BUILD_ID);
	if (digits.size % 2)
		return refuse(err, "the build ID has an odd number of hex digits, %zu",
			      digits.size);
	id->size = (uint8_t)(digits.size / 2);
	return true;
}

/** The byte that the escape at *at stands for, or -1. Leaves *at on the escape's last byte. */
static int read_escape(struct pd_bytes text, size_t *at)
{
	uint8_t letter = ++*at < text.size ? text.data[*at] : 0;
	if (letter == '\\' || letter == '"')
		return letter;
	if (letter == 'n' || letter == 't')
		return letter == 'n' ? '\n' : '\t';
	if (letter != 'x' || text.size - *at < 3)
		return -1;
	int high = hex_value(text.data[++*at]);
	int low = hex_value(text.data[++*at]);
	return high < 0 || low < 0 ? -1 : high << 4 | low;
}

/** Unescapes into lines->names, which has room for the whole line. */
static bool read_name(struct pd_edit_lines *lines, struct pd_bytes text, struct pd_bytes *name,
		      struct pd_error *err)
{
	text = trim(text);
	if (text.size == 0)
		return refuse(err, "a name is missing");
	if (text.data[0] == '"')
		return refuse(err, "write the name without quotes");
	uint8_t *start = lines->names.items + lines->names.count;
	size_t size = 0;
	for (size_t at = 0; at < text.size; at++) {
		if (text.data[at] == '\t')
			return refuse(err, "a tab inside a name must be written \\t");
		int c = text.data[at] == '\\' ? read_escape(text, &at) : text.data[at];
		if (c < 0)
			return refuse(
				err,
				"unknown escape; the escapes are \\\\, \\\", \\n, \\t and \\xNN");
		if (c == 0)
			return refuse(err, "a name cannot hold \\x00");
		start[size++] = (uint8_t)c;
	}
	lines->names.count += size;
	*name = (struct pd_bytes){ start, size };
	return true;
}

static bool read_id_and_name(struct pd_edit_lines *lines, struct pd_bytes text,
			     struct pd_edit_line *line, struct pd_error *err)
{
	size_t end = 0;
	while (end < text.size && !is_blank(text.data[end]))
		end++;
	if (find(text, "->") < text.size)
		return refuse(err,
			      "OLD -> NEW belongs in filenames; here, change the name on its line");
	return read_id(slice(text, 0, end), &line->id, err) &&
	       read_name(lines, slice(text, end, text.size), &line->name, err);
}

static bool read_names(struct pd_edit_lines *lines, struct pd_bytes text, struct pd_edit_line *line,
		       struct pd_error *err)
{
	size_t arrow = find(text, "->");
	if (!read_name(lines, slice(text, 0, arrow), &line->name, err))
		return false;
	if (arrow == text.size)
		return true;
	text = slice(text, arrow + 2, text.size);
	if (find(text, "->") < text.size)
		return refuse(err, "more than one arrow; inside a name, write -\\x3e");
	return read_name(lines, text, &line->new_name, err);
}

/** Cuts off any comment. A stray control byte fails even there: it may be a line end to its writer.
 */
static bool clean(struct pd_bytes *text, struct pd_error *err)
{
	size_t end = text->size;
	for (size_t at = 0; at < text->size; at++) {
		uint8_t c = text->data[at];
		if ((c < ' ' && c != '\t') || c == 0x7f)
			return refuse(
				err,
				"the byte 0x%02x is not text; save UTF-8 with LF or CRLF line ends",
				c);
		if (c == '#' && at < end && pd_starts_comment(*text, at))
			end = at;
	}
	*text = trim(slice(*text, 0, end));
	return pd_is_utf8(*text) ||
	       refuse(err, "not UTF-8 text; write any other byte of a name as \\xNN");
}

bool pd_next_line(struct pd_edit_lines *lines, struct pd_edit_line *line, struct pd_error *err)
{
	while (lines->rest.size) {
		size_t end = find(lines->rest, "\n");
		struct pd_bytes text = trim(slice(lines->rest, 0, end));
		size_t with_comment = text.size;
		bool ended = end < lines->rest.size || lines->rest.data[end - 1] == '\r';
		lines->rest =
			slice(lines->rest, PD_MIN(end + 1, lines->rest.size), lines->rest.size);
		*line = (struct pd_edit_line){ .number = ++lines->number };
		if (!clean(&text, err))
			return pd_blame_line(err, line->number);
		if (text.size == 0)
			continue;
		line->open_ended = !ended && text.size == with_comment;
		lines->names.count = 0;
		if (!pd_reserve(&lines->names, text.size, err))
			return false;
		bool ok = lines->kind == PD_LIST_BUILDIDS ? read_id_and_name(lines, text, line, err)
							  : read_names(lines, text, line, err);
		return ok || pd_blame_line(err, line->number);
	}
	return false;
}

/** What follows the last such byte, or all of the text. */
static struct pd_bytes after_last(struct pd_bytes text, char separator)
{
	const uint8_t *found = memrchr(text.data, separator, text.size);
	return found ? slice(text, (size_t)(found + 1 - text.data), text.size) : text;
}

/** The name may also have been given a new folder, or a prefix, before it was cut. */
static bool is_piece_of(struct pd_bytes name, struct pd_bytes whole)
{
	if (pd_is_shortened(name, whole))
		return true;
	if (pd_bytes_equal(after_last(name, '/'), after_last(whole, '/')))
		return false;
	for (size_t size = PD_MIN(name.size, PD_MAX_NAME); size > 0; size--) {
		if (pd_is_shortened(slice(name, name.size - size, name.size), whole))
			return true;
	}
	return pd_is_shortened(after_last(name, '/'), after_last(whole, '/'));
}

bool pd_check_not_cut(struct pd_bytes name, struct pd_bytes replaced, struct pd_error *err)
{
	return !is_piece_of(name, replaced) ||
	       pd_refuse_name(err, name,
			      "the text seems to be cut inside this name; if the name is whole, "
			      "end its line with a newline");
}

static void *build_blank_edits(struct pd_capture *capture, uint64_t argument, struct pd_job *job)
{
	return pd_edits_create(capture, job);
}

static void destroy_blank_edits(void *edits)
{
	pd_edits_destroy(edits);
}

static const struct pd_analysis blank_edits = { build_blank_edits, destroy_blank_edits };

static bool check_line(struct pd_capture *capture, const struct pd_edit_line *line,
		       struct pd_job *job)
{
	if (line->new_name.size == 0)
		return pd_check_name_size(line->name, &job->error);
	const struct pd_edits *edits = pd_analyse(capture, &blank_edits, 0, job);
	size_t file = edits ? pd_known_file_number(edits, line->name, &job->error) : PD_NO_NAME;
	if (file == PD_NO_NAME)
		return false;
	return pd_bytes_equal(line->name, line->new_name) ||
	       (pd_check_name_size(line->new_name, &job->error) &&
		pd_check_kernel_rename(&edits->files.items[file], line->new_name, &job->error));
}

bool pd_check_list(struct pd_capture *capture, enum pd_list_kind kind, struct pd_bytes text,
		   size_t first_line, struct pd_job *job)
{
	struct pd_error *err = &job->error;
	struct pd_edit_lines lines = { kind, text, first_line - 1 };
	struct pd_edit_line line;
	while (!pd_failed(err) && pd_next_line(&lines, &line, err)) {
		if (!check_line(capture, &line, job))
			pd_blame_line(err, line.number);
	}
	if (!pd_failed(err) && kind == PD_LIST_FILENAMES && first_line == 1) {
		const struct pd_edits *edits = pd_analyse(capture, &blank_edits, 0, job);
		lines.rest = text;
		lines.number = 0;
		if (edits)
			pd_check_places(edits, &lines, err);
	}
	free(lines.names.items);
	return !pd_failed(err);
}

bool pd_is_blank_text(struct pd_bytes text)
{
	return trim(text).size == 0;
}

static bool has_end_mark(struct pd_bytes text)
{
	struct pd_bytes last = trim(after_last(trim(text), '\n'));
	if (!pd_starts_with(last, "#"))
		return false;
	last = trim(slice(last, 1, last.size));
	return last.size == strlen("end") &&
	       strncasecmp((const char *)last.data, "end", last.size) == 0;
}

bool pd_read_list(struct pd_edits *edits, enum pd_list_kind kind, struct pd_bytes text,
		  enum pd_delivery delivery, struct pd_error *err)
{
	if (text.size > PD_MAX_SAVED_TEXT)
		return refuse(err, "the text is longer than the limit of %zu MiB",
			      PD_MAX_SAVED_TEXT >> 20);
	/* `grep -v x f >f` empties the file by accident. */
	if (delivery == PD_TEXT_STREAMED && pd_is_blank_text(text))
		return true;
	struct pd_edit_lines lines = {
		kind, text, .may_stop_short = delivery == PD_TEXT_STREAMED && !has_end_mark(text)
	};
	bool ok = kind == PD_LIST_BUILDIDS ? pd_read_buildids(edits, &lines, err)
					   : pd_read_filenames(edits, &lines, err);
	free(lines.names.items);
	return ok;
}
