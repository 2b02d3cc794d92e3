#include "symbols/debug/file.h"

#include <dwarf.h>
#include <setjmp.h>

#include "base/cleanup.h"
#include "symbols/debug/linked.h"
#include "symbols/debug/relocate.h"
#include "symbols/finding.h"
#include "symbols/reopen.h"

/** libdw's handles are not thread-safe, so a thread borrows one while it reads. */
struct handle {
	Dwarf *dwarf;
	Dwarf *shared;
};

/** Some reading to do with a handle. */
struct reading {
	bool (*run)(const struct reading *reading, Dwarf *dwarf);
	struct pd_debug_file *file;
	struct pd_unit *unit;
	struct pd_error *problem;
	struct pd_job *job;
};

static _Thread_local jmp_buf *out_of_memory;

/** libdw's own handler ends the process, and no handler may return. */
__attribute__((noreturn)) static void leave_libdw(void)
{
	longjmp(*out_of_memory, 1);
}

static void close_handle(void *object)
{
	struct handle *handle = object;
	pd_dwarf_close(handle->dwarf);
	pd_dwarf_close(handle->shared);
	free(handle);
}

static struct handle *open_handle(const struct reading *reading)
{
	const struct pd_debug_file *file = reading->file;
	struct handle *handle = pd_allocate(1, sizeof(*handle), &reading->job->error);
	if (!handle)
		return NULL;
	handle->dwarf = pd_dwarf_open(&file->sections);
	handle->shared = file->shared.image ? pd_dwarf_open(&file->shared) : NULL;
	/* The copies' headers are our own, so nothing else can be wrong. */
	if (!handle->dwarf || (file->shared.image && !handle->shared)) {
		pd_fail_memory(&reading->job->error);
		close_handle(handle);
		return NULL;
	}
	dwarf_new_oom_handler(handle->dwarf, leave_libdw);
	if (handle->shared) {
		dwarf_new_oom_handler(handle->shared, leave_libdw);
		dwarf_setalt(handle->dwarf, handle->shared);
	}
	return handle;
}

static bool run_guarded(const struct reading *reading, Dwarf *dwarf)
{
	jmp_buf here;
	out_of_memory = &here;
	bool ok = false;
	if (setjmp(here))
		pd_fail_memory(&reading->job->error);
	else
		ok = reading->run(reading, dwarf);
	out_of_memory = NULL;
	return ok;
}

static bool read_with_handle(const struct reading *reading)
{
	struct handle *handle =
		pd_object_pool_take(&reading->file->handles) ?: open_handle(reading);
	if (!handle)
		return false;
	bool ok = run_guarded(reading, handle->dwarf);
	if (ok)
		pd_object_pool_give(&reading->file->handles, handle);
	else
		close_handle(handle);
	return ok;
}

/** .debug_aranges would be quicker to read, but clang leaves its units out of it. */
static bool index_units(const struct reading *reading, Dwarf *dwarf)
{
	struct pd_debug_file *file = reading->file;
	struct pd_error *err = &reading->job->error;
	Dwarf_CU *cu = NULL;
	Dwarf_Die die;
	uint8_t type;
	int result;
	while ((result = dwarf_get_units(dwarf, cu, &cu, NULL, &type, &die, NULL)) == 0) {
		if (type != DW_UT_compile && type != DW_UT_skeleton)
			continue;
		size_t before = file->ranges.list.count;
		if (!pd_keep_going(reading->job) ||
		    !pd_ranges_add(&file->ranges, &die, (uint32_t)file->units.count,
				   reading->problem, err))
			return false;
		struct pd_unit unit = { .offset = dwarf_dieoffset(&die) };
		if (file->ranges.list.count > before && !pd_push(&file->units, unit, err))
			return false;
	}
	if (result < 0)
		pd_fail_dwarf(reading->problem, "list of units");
	pd_each(unit, &file->units)
		pd_gate_init(&unit->gate);
	return pd_ranges_seal(&file->ranges, err);
}

static struct pd_code_bounds code_bounds_of(const struct pd_elf *elf)
{
	if (elf->header.e_type == ET_REL)
		return (struct pd_code_bounds){ 0, PD_OUTSIDE_TEXT };
	struct pd_code_bounds code = { UINT64_MAX, 0 };
	GElf_Shdr header;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf->elf, section));) {
		if (gelf_getshdr(section, &header) && header.sh_flags & SHF_EXECINSTR) {
			code.start = PD_MIN(code.start, header.sh_addr);
			code.end = PD_MAX(code.end, header.sh_addr + header.sh_size);
		}
	}
	return code;
}

/** Opens the binary or its debug file, whichever has DWARF. */
static bool find_dwarf(struct pd_debug_file *file, const struct pd_binary *binary,
		       struct pd_elf *elf, struct pd_job *job)
{
	char separate[PATH_MAX];
	const char *path = (const char *)binary->found_at.data;
	if (!pd_reopen_binary(file->binaries, binary, elf, job))
		return false;
	if (!pd_elf_has_dwarf(elf)) {
		pd_elf_close(elf);
		path = separate;
		if (!pd_open_debug_file(file->binaries, binary, elf, separate, job) ||
		    !pd_elf_has_dwarf(elf))
			return false;
	}
	file->path = strdup(path);
	return file->path || pd_fail_memory(&job->error);
}

static bool load_shared(struct pd_debug_file *file, const struct pd_elf *elf, struct pd_job *job)
{
	PD_CLEANUP(pd_elf_close) struct pd_elf shared = { 0 };
	if (pd_open_dwz_file(&file->binaries->places, elf, file->path, &shared, &file->problem,
			     job))
		pd_debug_sections_load(&file->shared, &shared, &file->binaries->capture->pool,
				       &file->problem, job);
	return !pd_failed(&job->error);
}

bool pd_debug_file_open(struct pd_debug_file *file, struct pd_binaries *binaries,
			const struct pd_binary *binary, struct pd_job *job)
{
	struct pd_pool *pool = &binaries->capture->pool;
	PD_CLEANUP(pd_elf_close) struct pd_elf elf = { 0 };
	file->binaries = binaries;
	pd_object_pool_init(&file->handles, pool->width, close_handle);
	if (find_dwarf(file, binary, &elf, job) &&
	    pd_debug_sections_load(&file->sections, &elf, pool, &file->problem, job) &&
	    load_shared(file, &elf, job)) {
		file->ranges.code = code_bounds_of(&elf);
		read_with_handle(&(struct reading){ index_units, file, NULL, &file->problem, job });
	}
	if (!pd_failed(&job->error))
		return true;
	pd_debug_file_close(file);
	return false;
}

void pd_debug_file_close(struct pd_debug_file *file)
{
	pd_each(unit, &file->units) {
		pd_scopes_deinit(&unit->scopes);
		pd_lines_deinit(&unit->lines);
		for (int part = 0; part < PD_UNIT_PARTS; part++)
			free(unit->problems[part]);
	}
	free(file->units.items);
	free(file->ranges.list.items);
	pd_object_pool_deinit(&file->handles);
	pd_debug_sections_deinit(&file->sections);
	pd_debug_sections_deinit(&file->shared);
	free(file->path);
	*file = (struct pd_debug_file){ 0 };
}

struct pd_unit *pd_unit_at(const struct pd_debug_file *file, uint64_t address)
{
	uint32_t number = pd_owner_at(&file->ranges, address);
	return number == PD_NO_OWNER ? NULL : &file->units.items[number];
}

static bool find_die(const struct reading *reading, Dwarf *dwarf, Dwarf_Die *die)
{
	return dwarf_offdie(dwarf, reading->unit->offset, die) ||
	       pd_fail_dwarf(reading->problem, "header");
}

static bool read_scopes(const struct reading *reading, Dwarf *dwarf)
{
	struct pd_scopes *scopes = &reading->unit->scopes;
	struct pd_error *err = &reading->job->error;
	Dwarf_Die die;
	pd_scopes_deinit(scopes);
	scopes->ranges.code = reading->file->ranges.code;
	if (!find_die(reading, dwarf, &die) ||
	    !pd_enter_split_unit(&reading->file->binaries->places, &die, reading->problem, err))
		return !pd_failed(err);
	if (dwarf_cu_getdwarf(die.cu) != dwarf)
		dwarf_new_oom_handler(dwarf_cu_getdwarf(die.cu), leave_libdw);
	return pd_scopes_read(scopes, &die, reading->problem, reading->job);
}

static bool read_lines(const struct reading *reading, Dwarf *dwarf)
{
	Dwarf_Die die;
	pd_lines_deinit(&reading->unit->lines);
	return !find_die(reading, dwarf, &die) ||
	       pd_lines_read(&reading->unit->lines, &die, reading->problem, &reading->job->error);
}

static bool read_part(struct pd_debug_file *file, struct pd_unit *unit, enum pd_unit_part part,
		      struct pd_job *job)
{
	struct pd_error problem = { 0 };
	if (!read_with_handle(&(struct reading){ part == PD_UNIT_SCOPES ? read_scopes : read_lines,
						 file, unit, &problem, job }))
		return false;
	if (!pd_failed(&problem))
		return true;
	unit->problems[part] = pd_allocate(1, sizeof(problem), &job->error);
	if (unit->problems[part])
		*unit->problems[part] = problem;
	return unit->problems[part];
}

bool pd_unit_read(struct pd_debug_file *file, struct pd_unit *unit, enum pd_unit_part part,
		  struct pd_job *job)
{
	if (unit->is_read[part])
		return true;
	if (!pd_gate_enter(&unit->gate, job))
		return false;
	bool ok = unit->is_read[part] || read_part(file, unit, part, job);
	unit->is_read[part] = ok;
	pd_gate_leave(&unit->gate);
	return ok;
}

static const struct pd_error *problem_of(const struct pd_unit *unit)
{
	for (int part = 0; part < PD_UNIT_PARTS; part++) {
		if (unit->is_read[part] && unit->problems[part])
			return unit->problems[part];
	}
	return NULL;
}

void pd_debug_file_problem(const struct pd_debug_file *file, struct pd_error *problem)
{
	if (pd_failed(&file->problem)) {
		pd_fail(problem, file->problem.cause, PD_NO_OFFSET, "%s: %s", file->path,
			file->problem.message);
		return;
	}
	const struct pd_unit *first = NULL;
	size_t count = 0;
	pd_each(unit, &file->units) {
		if (problem_of(unit) && count++ == 0)
			first = unit;
	}
	if (first)
		pd_fail(problem, problem_of(first)->cause, PD_NO_OFFSET,
			"%s: %zu of the units that were hit cannot be read in full; the one at "
			"0x%" PRIx64 ": %s",
			file->path, count, first->offset, problem_of(first)->message);
}
