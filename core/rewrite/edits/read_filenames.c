/* In `filenames`, a line's place in the list says which file it names. */
#include "rewrite/edits/kernel_names.h"
#include "rewrite/edits/lines.h"

struct filenames_reader {
	struct pd_edits *edits;
	size_t listed;	    /* How many names the list had. */
	size_t plain;	    /* How many lines of the text have no arrow. */
	size_t place;	    /* The file that the next such line stands for. */
	size_t *changed_on; /* For each file, the line that changes it in place, or 0. */
};

static void rewind_lines(struct pd_edit_lines *lines, struct pd_bytes text)
{
	lines->rest = text;
	lines->number = 0;
}

/** An arrow may also be typed onto the line of its own name. */
static bool takes_a_place(const struct filenames_reader *reading, const struct pd_edit_line *line)
{
	if (line->new_name.size == 0)
		return true;
	return reading->plain && reading->plain < reading->listed &&
	       reading->place < reading->listed &&
	       pd_file_number(reading->edits, line->name) == reading->place;
}

static bool check_count(struct filenames_reader *reading, struct pd_edit_lines *lines,
			struct pd_error *err)
{
	struct pd_edit_line line;
	size_t suspect = 0;
	bool displaced = false;
	while (pd_next_line(lines, &line, err)) {
		if (!takes_a_place(reading, &line))
			continue;
		/* Best is the first name that has moved, then the first that has changed. */
		size_t file = pd_file_number(reading->edits, line.name);
		if (file != reading->place++ && !displaced) {
			displaced = file < reading->listed;
			suspect = displaced || !suspect ? line.number : suspect;
		}
	}
	if (pd_failed(err) || reading->plain == 0 || reading->place == reading->listed)
		return !pd_failed(err);
	pd_fail(err, PD_INVALID, PD_NO_OFFSET,
		"the list has %zu names, but the capture maps %zu; lines cannot be %s, so change a "
		"name in place or write OLD -> NEW",
		reading->place, reading->listed,
		reading->place < reading->listed ? "dropped" : "added");
	return pd_blame_line(err, suspect ?: lines->number + 1);
}

static bool rename_to(struct pd_edits *edits, size_t file, const struct pd_edit_line *line,
		      struct pd_bytes name, struct pd_error *err)
{
	return (!line->open_ended || pd_check_not_cut(name, edits->files.items[file].name, err)) &&
	       pd_rename_file(edits, file, name, err);
}

static bool read_arrow(struct pd_edits *edits, const struct pd_edit_line *line,
		       struct pd_error *err)
{
	size_t file = pd_known_file_number(edits, line->name, err);
	return file != PD_NO_NAME && rename_to(edits, file, line, line->new_name, err);
}

static bool find_changes(struct filenames_reader *reading, struct pd_edit_lines *lines,
			 struct pd_error *err)
{
	struct pd_edit_line line;
	while (pd_next_line(lines, &line, err)) {
		if (!takes_a_place(reading, &line))
			continue;
		if (!pd_bytes_equal(line.name, reading->edits->files.items[reading->place].name))
			reading->changed_on[reading->place] = line.number;
		reading->place++;
	}
	return !pd_failed(err);
}

/** A name that has left its own line for another was most likely moved, not meant as a rename. */
static bool read_in_place(struct filenames_reader *reading, const struct pd_edit_line *line,
			  struct pd_error *err)
{
	if (!reading->changed_on[reading->place])
		return true;
	size_t other = pd_file_number(reading->edits, line->name);
	if (other < reading->listed && reading->changed_on[other])
		return pd_refuse_name(err, line->name,
				      "it belongs on line %zu; lines cannot be reordered, so to "
				      "swap names write OLD -> NEW",
				      reading->changed_on[other]);
	return rename_to(reading->edits, reading->place, line, line->name, err);
}

static bool read_renames(struct filenames_reader *reading, struct pd_edit_lines *lines,
			 struct pd_error *err)
{
	struct pd_edit_line line;
	while (pd_next_line(lines, &line, err)) {
		bool ok = line.new_name.size ? read_arrow(reading->edits, &line, err)
					     : read_in_place(reading, &line, err);
		if (!ok)
			return pd_blame_line(err, line.number);
		reading->place += takes_a_place(reading, &line);
	}
	return !pd_failed(err);
}

static bool count_plain(struct filenames_reader *reading, struct pd_edit_lines *lines,
			struct pd_error *err)
{
	struct pd_edit_line line;
	while (pd_next_line(lines, &line, err))
		reading->plain += line.new_name.size == 0;
	return !pd_failed(err);
}

bool pd_read_filenames(struct pd_edits *edits, struct pd_edit_lines *lines, struct pd_error *err)
{
	static bool (*const passes[])(struct filenames_reader *, struct pd_edit_lines *,
				      struct pd_error *) = {
		count_plain,
		check_count,
		find_changes,
		read_renames,
	};
	struct pd_bytes text = lines->rest;
	struct filenames_reader reading = { edits, edits->inventory->mapped.list.count };
	reading.changed_on = pd_allocate(reading.listed, sizeof(*reading.changed_on), err);
	bool ok = reading.changed_on;
	for (size_t i = 0; ok && i < PD_COUNT(passes); i++) {
		rewind_lines(lines, text);
		reading.place = 0;
		ok = passes[i](&reading, lines, err);
	}
	free(reading.changed_on);
	return ok;
}

/** The lines, or 0, on which a file's name has left its place and has taken another's. */
struct move {
	size_t left_on;
	size_t arrived_on;
};

/** The rule of read_in_place(), as soon as both of its lines are there. */
static bool check_move(const struct pd_edits *edits, size_t file, struct move move,
		       struct pd_error *err)
{
	if (!move.left_on || !move.arrived_on)
		return true;
	pd_refuse_name(err, edits->files.items[file].name,
		       "it belongs on line %zu; lines cannot be dropped or reordered, so change a "
		       "name in place or write OLD -> NEW",
		       move.left_on);
	return pd_blame_line(err, move.arrived_on);
}

static bool check_place(const struct pd_edits *edits, const struct pd_edit_line *line, size_t place,
			struct move *moves, struct pd_error *err)
{
	size_t listed = edits->inventory->mapped.list.count;
	size_t file = pd_file_number(edits, line->name);
	if (place == listed) {
		pd_fail(err, PD_INVALID, PD_NO_OFFSET,
			"the capture maps only %zu names; lines cannot be added, so change a name "
			"in place or write OLD -> NEW",
			listed);
		return pd_blame_line(err, line->number);
	}
	if (file == place)
		return true;
	moves[place].left_on = line->number;
	if (!check_move(edits, place, moves[place], err))
		return false;
	if (file >= listed)
		return pd_check_kernel_rename(&edits->files.items[place], line->name, err) ||
		       pd_blame_line(err, line->number);
	moves[file].arrived_on = line->number;
	return check_move(edits, file, moves[file], err);
}

bool pd_check_places(const struct pd_edits *edits, struct pd_edit_lines *lines,
		     struct pd_error *err)
{
	size_t listed = edits->inventory->mapped.list.count;
	struct move *moves = pd_allocate(listed, sizeof(*moves), err);
	struct pd_edit_line line;
	for (size_t place = 0; moves && !pd_failed(err) && pd_next_line(lines, &line, err);) {
		if (line.new_name.size == 0)
			check_place(edits, &line, place++, moves, err);
		else if (place < listed && pd_file_number(edits, line.name) == place)
			break; /* Only the whole text tells whether this arrow takes a place. */
	}
	free(moves);
	return !pd_failed(err);
}
