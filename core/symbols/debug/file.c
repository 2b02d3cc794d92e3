#include "symbols/debug/file.h"

#include "base/cleanup.h"
#include "symbols/debug/linked.h"
#include "symbols/debug/relocate.h"

/** No unit describes the linker's stubs, and a search for one would read every unit. */
static bool is_compiled_code(const struct pd_elf *elf, const GElf_Shdr *header)
{
	const char *name = pd_elf_section_name(elf, header);
	return header->sh_flags & SHF_EXECINSTR && strcmp(name, ".init") != 0 &&
	       !pd_starts_with(pd_bytes_of(name), ".plt");
}

static struct pd_code_bounds code_bounds_of(const struct pd_elf *elf)
{
	if (elf->header.e_type == ET_REL)
		return (struct pd_code_bounds){ 0, PD_OUTSIDE_TEXT };
	struct pd_code_bounds code = { UINT64_MAX, 0 };
	GElf_Shdr header;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf->elf, section));) {
		if (gelf_getshdr(section, &header) && is_compiled_code(elf, &header)) {
			code.start = PD_MIN(code.start, header.sh_addr);
			code.end = PD_MAX(code.end, header.sh_addr + header.sh_size);
		}
	}
	return code;
}

bool pd_debug_file_open(struct pd_debug_file *file, const struct pd_places *places,
			const struct pd_elf *elf, const char *path, struct pd_job *job)
{
	PD_CLEANUP(pd_elf_close) struct pd_elf shared = { 0 };
	file->places = places;
	file->code = code_bounds_of(elf);
	file->path = strdup(path);
	pd_gate_init(&file->gate);
	if (!file->path)
		pd_fail_memory(&job->error);
	else if (pd_debug_sections_init(&file->own, elf, &file->problem, job) &&
		 pd_open_dwz_file(places, elf, path, &shared, &file->problem, job))
		file->has_shared =
			pd_debug_sections_init(&file->shared, &shared, &file->problem, job);
	if (!pd_failed(&job->error))
		return true;
	pd_debug_file_close(file);
	return false;
}

void pd_debug_file_close(struct pd_debug_file *file)
{
	pd_unit_table_deinit(&file->listed_units);
	pd_unit_table_deinit(&file->all_units);
	free(file->listed_units.read.problem);
	free(file->all_units.read.problem);
	pd_debug_sections_deinit(&file->own);
	pd_debug_sections_deinit(&file->shared);
	free(file->path);
	*file = (struct pd_debug_file){ 0 };
}

/** What one of the functions below is to fill. Each first drops what a cancelled try has left. */
struct read_target {
	struct pd_debug_file *file;
	struct pd_unit_table *table;
	struct pd_unit *unit;
};

static void read_table(struct pd_dwarf_reader *reader, void *context)
{
	const struct read_target *target = context;
	pd_unit_table_deinit(target->table);
	target->table->ranges.code = target->file->code;
	if (target->table == &target->file->listed_units)
		pd_index_listed_units(target->table, reader);
	else
		pd_index_all_units(target->table, reader);
}

static void read_scopes(struct pd_dwarf_reader *reader, void *context)
{
	const struct read_target *target = context;
	struct pd_scopes *scopes = &target->unit->scopes;
	Dwarf_Die die;
	pd_scopes_deinit(scopes);
	scopes->ranges.code = target->file->code;
	if (pd_open_unit(reader, target->unit->offset, &die) &&
	    pd_enter_split_unit(target->file->places, reader, &die))
		pd_scopes_read(scopes, reader, &die);
}

static void read_lines(struct pd_dwarf_reader *reader, void *context)
{
	const struct read_target *target = context;
	Dwarf_Die die;
	pd_lines_deinit(&target->unit->lines);
	target->unit->lines.ranges.code = target->file->code;
	if (pd_open_unit(reader, target->unit->offset, &die))
		pd_lines_read(&target->unit->lines, reader, &die);
}

static bool read_once(struct pd_once *once, struct pd_gate *gate, typeof(read_table) *read,
		      struct read_target target, struct pd_job *job)
{
	struct pd_debug_file *file = target.file;
	if (once->is_done)
		return true;
	if (!pd_gate_enter(gate, job))
		return false;
	struct pd_error problem = { 0 };
	struct pd_dwarf_reader reader = { &file->own, file->has_shared ? &file->shared : NULL,
					  &problem, job };
	if (!once->is_done && pd_read_dwarf(&reader, read, &target)) {
		if (pd_failed(&problem) &&
		    (once->problem = pd_allocate(1, sizeof(problem), &job->error)))
			*once->problem = problem;
		once->is_done = !pd_failed(&job->error);
	}
	pd_gate_leave(gate);
	return once->is_done;
}

struct pd_unit *pd_unit_at(struct pd_debug_file *file, uint64_t address, struct pd_job *job)
{
	if (!pd_debug_file_has_units(file) || address < file->code.start ||
	    address >= file->code.end)
		return NULL;
	struct pd_unit_table *tables[] = { &file->listed_units, &file->all_units };
	struct pd_unit *unit = NULL;
	for (size_t i = 0; i < PD_COUNT(tables) && !unit; i++) {
		if (!read_once(&tables[i]->read, &file->gate, read_table,
			       (struct read_target){ file, tables[i] }, job))
			return NULL;
		unit = pd_unit_in_table(tables[i], address);
	}
	struct read_target target = { file, .unit = unit };
	return unit && read_once(&unit->scopes_read, &unit->gate, read_scopes, target, job) ? unit
											    : NULL;
}

bool pd_unit_read_lines(struct pd_debug_file *file, struct pd_unit *unit, struct pd_job *job)
{
	return read_once(&unit->lines_read, &unit->gate, read_lines,
			 (struct read_target){ file, .unit = unit }, job);
}

static const struct pd_error *problem_of(const struct pd_once *once)
{
	return once->is_done ? once->problem : NULL;
}

/** Blames the first unit that has a problem. */
static void blame_table(const struct pd_debug_file *file, const struct pd_unit_table *table,
			struct pd_error *problem)
{
	if (!table->read.is_done)
		return;
	const struct pd_error *first = table->read.problem;
	if (first)
		pd_fail(problem, first->cause, PD_NO_OFFSET, "%s: %s", file->path, first->message);
	pd_each(unit, &table->units) {
		first = problem_of(&unit->scopes_read) ?: problem_of(&unit->lines_read);
		if (first)
			pd_fail(problem, first->cause, PD_NO_OFFSET,
				"%s: unit at 0x%" PRIx64 ": %s", file->path, unit->offset,
				first->message);
	}
}

void pd_debug_file_problem(const struct pd_debug_file *file, struct pd_error *problem)
{
	if (!file->path)
		*problem = file->problem;
	else if (pd_failed(&file->problem))
		pd_fail(problem, file->problem.cause, PD_NO_OFFSET, "%s: %s", file->path,
			file->problem.message);
	blame_table(file, &file->listed_units, problem);
	blame_table(file, &file->all_units, problem);
}
