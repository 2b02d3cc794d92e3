/*
 * The saved `buildids` is the new list. Lines that the old list also has are kept. Each of the
 * others, a fresh line, is matched to a line that has gone: by its place if it can be, since only
 * that tells a swap of names from a swap of IDs; then by its name; then by its ID.
 */
#include "rewrite/edits/lines.h"

/* Each fresh line takes over 200 bytes, so a text of short lines would otherwise take gigabytes. */
enum {
	MAX_ADDED_LINES = 1000000
};

struct fresh_line {
	size_t number;
	struct pd_id id;
	struct pd_bytes name;
	size_t after;	 /* The old line that would follow the last kept one. */
	size_t replaces; /* An old line, or PD_NO_NAME. */
	bool renames;
	bool open_ended;
};

struct old_line {
	size_t kept_on; /* Its number in the saved text, or 0. */
	bool replaced;
	size_t next_with_id;
};

struct file_state {
	size_t kept_on; /* The number of any of its kept lines, or 0. */
	size_t fresh;	/* How many fresh lines give it an ID. */
	size_t cursor;	/* Where the search for a gone line of its goes on. */
};

struct buildids_reader {
	struct pd_edits *edits;
	const struct pd_listed_id *listed;
	size_t count;
	struct old_line *old;
	struct file_state *files;
	size_t file_count;
	PD_VECTOR(struct fresh_line) fresh;
	struct pd_names fresh_keys;
	struct pd_error *err;
};

static bool is_gone(const struct buildids_reader *reading, size_t old)
{
	return !reading->old[old].kept_on && !reading->old[old].replaced;
}

static void replace(struct buildids_reader *reading, struct fresh_line *line, size_t old,
		    bool renames)
{
	line->replaces = old;
	line->renames = renames;
	reading->old[old].replaced = true;
}

/** A repeated line counts once. edits->key holds the line's ID and name. */
static bool add_fresh(struct buildids_reader *reading, const struct pd_edit_line *line,
		      size_t after)
{
	struct pd_bytes key = { reading->edits->key.items, reading->edits->key.count };
	size_t number = pd_names_add(&reading->fresh_keys, key, reading->err);
	if (number == PD_NO_NAME || number < reading->fresh.count)
		return number != PD_NO_NAME;
	if (number == reading->count + MAX_ADDED_LINES) {
		pd_fail(reading->err, PD_INVALID, PD_NO_OFFSET,
			"one save cannot add more lines than the limit of %d", MAX_ADDED_LINES);
		return pd_blame_line(reading->err, line->number);
	}
	key = reading->fresh_keys.list.items[number];
	struct pd_bytes name = { key.data + key.size - line->name.size, line->name.size };
	struct fresh_line fresh = { line->number, line->id,   name,
				    after,	  PD_NO_NAME, .open_ended = line->open_ended };
	return pd_push(&reading->fresh, fresh, reading->err);
}

static bool sort_lines(struct buildids_reader *reading, struct pd_edit_lines *lines)
{
	struct pd_edits *edits = reading->edits;
	struct pd_edit_line line;
	size_t after = 0;
	while (!pd_failed(reading->err) && pd_next_line(lines, &line, reading->err)) {
		size_t old = pd_inventory_find_id(edits->inventory, pd_id_bytes(&line.id),
						  line.name, &edits->key, reading->err);
		if (old != PD_NO_NAME) {
			reading->old[old].kept_on = line.number;
			reading->files[edits->ids[old].file].kept_on = line.number;
			after = old + 1;
		} else if (!pd_failed(reading->err)) {
			add_fresh(reading, &line, after);
		}
	}
	return !pd_failed(reading->err);
}

static void match_by_place(struct buildids_reader *reading)
{
	size_t after = PD_NO_NAME;
	size_t old = 0;
	pd_each(line, &reading->fresh) {
		if (line->after != after)
			old = after = line->after;
		if (old == reading->count || !is_gone(reading, old))
			continue;
		bool same_id = pd_bytes_equal(reading->listed[old].id, pd_id_bytes(&line->id));
		if (same_id || pd_bytes_equal(reading->listed[old].name, line->name))
			replace(reading, line, old++, same_id);
	}
}

/** A gone line that has this name, or PD_NO_NAME. */
static size_t gone_with_name(struct buildids_reader *reading, struct pd_bytes name)
{
	size_t file = pd_file_number(reading->edits, name);
	if (file >= reading->file_count)
		return PD_NO_NAME;
	size_t *cursor = &reading->files[file].cursor;
	while (*cursor != PD_NO_NAME && !is_gone(reading, *cursor))
		*cursor = reading->edits->ids[*cursor].next;
	return *cursor;
}

/** This also overrules a rename onto a name whose own line has simply gone: that would merge them.
 */
static void match_by_name(struct buildids_reader *reading)
{
	pd_each(line, &reading->fresh) {
		if (line->replaces != PD_NO_NAME && !line->renames)
			continue;
		size_t old = gone_with_name(reading, line->name);
		if (old == PD_NO_NAME)
			continue;
		if (line->renames)
			reading->old[line->replaces].replaced = false;
		replace(reading, line, old, false);
	}
}

static bool match_by_id(struct buildids_reader *reading)
{
	struct pd_names ids = { 0 };
	size_t *first = pd_allocate(reading->count, sizeof(*first), reading->err);
	for (size_t old = reading->count; first && old-- > 0;) {
		if (!is_gone(reading, old))
			continue;
		size_t known = ids.list.count;
		size_t id = pd_names_add(&ids, reading->listed[old].id, reading->err);
		if (id == PD_NO_NAME)
			break;
		reading->old[old].next_with_id = id < known ? first[id] : PD_NO_NAME;
		first[id] = old;
	}
	pd_each(line, &reading->fresh) {
		size_t id = pd_names_find(&ids, pd_id_bytes(&line->id));
		size_t file = pd_file_number(reading->edits, line->name);
		bool still_listed = file < reading->file_count && reading->files[file].kept_on;
		if (!first || line->replaces != PD_NO_NAME || still_listed || id == PD_NO_NAME ||
		    first[id] == PD_NO_NAME)
			continue;
		replace(reading, line, first[id], true);
		first[id] = reading->old[first[id]].next_with_id;
	}
	free(first);
	pd_names_deinit(&ids);
	return !pd_failed(reading->err);
}

/** Notes in `targets` which file each new name stands for. */
static bool apply_rename(struct buildids_reader *reading, const struct fresh_line *line,
			 struct pd_map *targets)
{
	struct pd_edits *edits = reading->edits;
	size_t file = edits->ids[line->replaces].file;
	if (reading->files[file].kept_on)
		return pd_refuse_name(reading->err, edits->files.items[file].name,
				      "it is renamed here, but keeps its name on line %zu",
				      reading->files[file].kept_on);
	if (!pd_rename_listed(edits, line->replaces, line->name, reading->err))
		return false;
	size_t target = pd_add_file(edits, line->name, reading->err);
	uint64_t *source = target == PD_NO_NAME ? NULL : pd_map_add(targets, target, reading->err);
	if (source)
		*source = file;
	return source;
}

static bool apply_id(struct buildids_reader *reading, const struct fresh_line *line,
		     const struct pd_map *targets)
{
	struct pd_edits *edits = reading->edits;
	size_t file = pd_add_file(edits, line->name, reading->err);
	if (file == PD_NO_NAME)
		return false;
	const uint64_t *source = line->replaces == PD_NO_NAME ? pd_map_find(targets, file) : NULL;
	if (source)
		return pd_set_file_id(edits, *source, &line->id, reading->err);
	if (edits->files.items[file].new_name.size)
		return pd_refuse_name(
			reading->err, line->name,
			"it gets an ID here, but another line renames it; save twice");
	/* A name can have several IDs, as when a guest has it too. Then each line speaks for
	 * itself. */
	if (line->replaces != PD_NO_NAME &&
	    (reading->files[file].kept_on || reading->files[file].fresh > 1)) {
		pd_set_listed_id(edits, line->replaces, &line->id);
		return true;
	}
	return pd_set_file_id(edits, file, &line->id, reading->err);
}

static bool apply_fresh(struct buildids_reader *reading, struct pd_map *targets)
{
	pd_each(line, &reading->fresh) {
		if (line->renames && !apply_rename(reading, line, targets))
			return pd_blame_line(reading->err, line->number);
		if (!line->renames && line->replaces != PD_NO_NAME)
			reading->files[reading->edits->ids[line->replaces].file].fresh++;
	}
	pd_each(line, &reading->fresh) {
		if (!line->renames && !apply_id(reading, line, targets))
			return pd_blame_line(reading->err, line->number);
	}
	return true;
}

/** A line that has both a new ID and a cut name matches no old line, so all gone ones are tried. */
static bool check_last_line(const struct buildids_reader *reading)
{
	const struct fresh_line *line =
		reading->fresh.count ? &reading->fresh.items[reading->fresh.count - 1] : NULL;
	if (!line || !line->open_ended)
		return true;
	size_t replaced = line->replaces;
	for (size_t old = 0; replaced == PD_NO_NAME && old < reading->count; old++) {
		if (is_gone(reading, old) && pd_is_shortened(line->name, reading->listed[old].name))
			replaced = old;
	}
	return replaced == PD_NO_NAME ||
	       pd_check_not_cut(line->name, reading->listed[replaced].name, reading->err) ||
	       pd_blame_line(reading->err, line->number);
}

/**
 * A writer that fails closes its file like one that succeeds, so only the text can show it: it
 * lacks the end of the list. One that keeps no line at all is what > in place of >> leaves.
 */
static bool check_complete(const struct buildids_reader *reading)
{
	size_t kept = 0;
	size_t gone = 0;
	size_t gone_at_end = 0;
	for (size_t old = 0; old < reading->count; old++) {
		kept += reading->old[old].kept_on != 0;
		gone += is_gone(reading, old);
		gone_at_end = is_gone(reading, old) ? gone_at_end + 1 : 0;
	}
	if (gone_at_end < 2 && (kept || gone < (reading->fresh.count ? 2 : 1)))
		return true;
	return pd_fail(
		reading->err, PD_INVALID, PD_NO_OFFSET,
		"the text lacks %zu of the list's %zu lines, as when its writer has failed or "
		"> was typed for >>; to remove those IDs, use sed -i or an editor, or end the "
		"text with the line \"# end\"",
		gone, reading->count);
}

static bool read_lines(struct buildids_reader *reading, struct pd_edit_lines *lines)
{
	for (size_t i = 0; i < reading->file_count; i++)
		reading->files[i].cursor = reading->edits->files.items[i].first_id;
	if (!sort_lines(reading, lines))
		return false;
	match_by_place(reading);
	match_by_name(reading);
	struct pd_map targets = { 0 };
	bool ok = match_by_id(reading) && check_last_line(reading) &&
		  apply_fresh(reading, &targets) &&
		  (!lines->may_stop_short || check_complete(reading));
	pd_map_deinit(&targets);
	for (size_t old = 0; ok && old < reading->count; old++) {
		if (is_gone(reading, old))
			pd_set_listed_id(reading->edits, old, &(struct pd_id){ 0 });
	}
	return ok;
}

bool pd_read_buildids(struct pd_edits *edits, struct pd_edit_lines *lines, struct pd_error *err)
{
	struct buildids_reader reading = {
		.edits = edits,
		.listed = edits->inventory->ids.items,
		.count = edits->inventory->ids.count,
		.file_count = edits->files.count,
		.err = err,
	};
	reading.old = pd_allocate(reading.count, sizeof(*reading.old), err);
	reading.files = pd_allocate(reading.file_count, sizeof(*reading.files), err);
	bool ok = reading.old && reading.files && read_lines(&reading, lines);
	free(reading.old);
	free(reading.files);
	free(reading.fresh.items);
	pd_names_deinit(&reading.fresh_keys);
	return ok;
}
