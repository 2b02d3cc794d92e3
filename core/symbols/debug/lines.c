#include "symbols/debug/lines.h"

#include <dwarf.h>
#include <limits.h>
#include <stdio.h>

#include "base/search.h"
#include "symbols/debug/line_program.h"

/** Drops each "./" and doubled slash, so that units agree. Links make ".." unsafe to drop. */
static size_t tidy(char *path)
{
	size_t size = 0;
	for (const char *at = path; *at; at++) {
		bool starts_part = size == 0 || path[size - 1] == '/';
		if (starts_part && at[0] == '.' && at[1] == '/')
			at += strspn(at + 1, "/");
		else if (size == 0 || !starts_part || at[0] != '/')
			path[size++] = *at;
	}
	return size;
}

/** libdw joins a file to its folder, but not that folder to the unit's own, which comes first. */
static const char *add_path(struct pd_lines *lines, const char *home, const char *name,
			    struct pd_error *err)
{
	size_t size = strnlen(home, PATH_MAX);
	bool is_whole = name[0] == '/' || size == 0 ||
			(strncmp(name, home, size) == 0 && name[size] == '/');
	char path[PATH_MAX];
	snprintf(path, sizeof(path), "%.*s%s%.*s", is_whole ? 0 : (int)size, home,
		 is_whole ? "" : "/", PATH_MAX, name);
	return pd_arena_copy(&lines->arena, (struct pd_bytes){ (uint8_t *)path, tidy(path) }, err);
}

static bool read_files(struct pd_lines *lines, Dwarf_Files *files, size_t count,
		       struct pd_error *err)
{
	const char *const *folders;
	size_t folder_count = 0;
	dwarf_getsrcdirs(files, &folders, &folder_count);
	const char *home = folder_count && folders[0] ? folders[0] : "";
	for (size_t i = 0; i < count; i++) {
		const char *name = dwarf_filesrc(files, i, NULL, NULL);
		/* Before DWARF 5, files count from 1, and this is what libdw calls number 0. */
		bool is_known = name && strcmp(name, "???") != 0;
		const char *path = is_known ? add_path(lines, home, name, err) : NULL;
		if (pd_failed(err) || !pd_push(&lines->files, path, err))
			return false;
	}
	return true;
}

/** Loads what libdw is about to read. False if the unit has no lines. */
static bool load_table(struct pd_dwarf_reader *reader, Dwarf_Die *unit, struct pd_extent *table)
{
	Dwarf_Attribute attribute;
	Dwarf_Word offset;
	if (!dwarf_attr(unit, DW_AT_stmt_list, &attribute))
		return false;
	if (dwarf_formudata(&attribute, &offset) != 0)
		return pd_fail_dwarf(reader, "line table");
	pd_die_text(reader, unit, DW_AT_comp_dir, PATH_MAX);
	return pd_load_unit(reader->own, PD_DEBUG_LINE, offset, table, reader->problem,
			    reader->job);
}

void pd_lines_read(struct pd_lines *lines, struct pd_dwarf_reader *reader, Dwarf_Die *unit)
{
	struct pd_extent table = { 0 };
	Dwarf_Files *files;
	size_t file_count;
	if (!load_table(reader, unit, &table))
		return;
	if (dwarf_getsrcfiles(unit, &files, &file_count) != 0)
		pd_fail_dwarf(reader, "line table");
	else if (read_files(lines, files, file_count, &reader->job->error))
		pd_run_line_program(lines, reader, table);
}

void pd_lines_deinit(struct pd_lines *lines)
{
	free(lines->rows.items);
	free(lines->sequence_ends.items);
	pd_ranges_deinit(&lines->ranges);
	free(lines->files.items);
	pd_arena_deinit(&lines->arena);
	*lines = (struct pd_lines){ 0 };
}

struct pd_line pd_line_at(const struct pd_lines *lines, uint64_t address)
{
	uint32_t sequence = pd_owner_at(&lines->ranges, address);
	if (sequence == PD_NO_OWNER)
		return (struct pd_line){ 0 };
	const size_t *ends = lines->sequence_ends.items;
	size_t first = sequence ? ends[sequence - 1] : 0;
	const struct pd_line *rows = lines->rows.items + first;
	size_t after = pd_partition_point(i, ends[sequence] - first, rows[i].address <= address);
	return after ? rows[after - 1] : (struct pd_line){ 0 };
}
