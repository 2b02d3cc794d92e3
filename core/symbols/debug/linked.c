#include "symbols/debug/linked.h"

#include <dwarf.h>
#include <stdio.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "symbols/debug/debuginfod.h"

/** What a file says about its dwz file. DWARF 5 has a checksum in place of the build ID. */
struct dwz_link {
	struct pd_bytes name;
	struct pd_bytes id;
};

static struct pd_cursor read_section(const struct pd_elf *file, const char *name,
				     struct pd_error *damage)
{
	GElf_Shdr header;
	Elf_Data *data = pd_elf_content(pd_elf_section(file, name, &header));
	struct pd_bytes bytes = { 0 };
	if (data && data->d_buf)
		bytes = (struct pd_bytes){ data->d_buf, data->d_size };
	return pd_cursor_over(bytes, 0, false, damage);
}

static struct dwz_link read_gnu_link(const struct pd_elf *file)
{
	struct pd_error damage = { 0 };
	struct pd_cursor cur = read_section(file, ".gnu_debugaltlink", &damage);
	struct pd_bytes name = pd_read_c_string(&cur, "name");
	return (struct dwz_link){ name, pd_read_rest(&cur) };
}

/** The dwz file has this section too, with the same checksum and no name. */
static struct dwz_link read_standard_link(const struct pd_elf *file)
{
	struct pd_error damage = { 0 };
	struct pd_cursor cur = read_section(file, ".debug_sup", &damage);
	pd_read_bytes(&cur, 3, "version and is_supplementary");
	struct pd_bytes name = pd_read_c_string(&cur, "name");
	return (struct dwz_link){ name, pd_read_rest(&cur) };
}

bool pd_open_dwz_file(const struct pd_places *places, const struct pd_elf *file, const char *path,
		      struct pd_elf *shared, struct pd_error *problem, struct pd_job *job)
{
	struct dwz_link gnu = read_gnu_link(file), standard = read_standard_link(file);
	const char *name = (const char *)(gnu.name.size ? gnu.name : standard.name).data;
	if (!gnu.name.size && !standard.name.size)
		return false;
	PD_CLEANUP(pd_search_deinit)
	struct pd_search search = { places, job, pd_build_id_from(gnu.id) };
	pd_search_symfs(&search, name);
	pd_search_path(&search, "%.*s%s", name[0] == '/' ? 0 : (int)(pd_base_name(path) - path),
		       path, name);
	pd_search_by_id(&search);
	pd_fetch_debug_file(places->debuginfod, &search);
	if (!search.file.elf ||
	    (!gnu.name.size && !pd_bytes_equal(standard.id, read_standard_link(&search.file).id)))
		return pd_fail(problem, PD_NOT_FOUND, PD_NO_OFFSET,
			       "its dwz file %s is missing, or from another build", name);
	*shared = search.file;
	search.file = (struct pd_elf){ 0 };
	return true;
}

bool pd_enter_split_unit(const struct pd_places *places, struct pd_dwarf_reader *reader,
			 Dwarf_Die *unit)
{
	struct pd_error *problem = reader->problem, *err = &reader->job->error;
	uint8_t type = 0;
	dwarf_cu_info(unit->cu, NULL, &type, NULL, NULL, NULL, NULL, NULL);
	if (type != DW_UT_skeleton)
		return true;
	struct pd_bytes name = pd_die_text(reader, unit, DW_AT_dwo_name, PATH_MAX);
	struct pd_bytes home = pd_die_text(reader, unit, DW_AT_comp_dir, PATH_MAX);
	if (!name.size)
		name = pd_die_text(reader, unit, DW_AT_GNU_dwo_name, PATH_MAX);
	if (pd_starts_with(name, "/"))
		home.size = 0;
	/* libdw opens this path itself, so make sure that it is no FIFO, nor within our mount. */
	char path[PATH_MAX];
	int size =
		snprintf(path, sizeof(path), "%.*s%s%.*s", (int)home.size, (const char *)home.data,
			 home.size ? "/" : "", (int)name.size, (const char *)name.data);
	struct stat status;
	int fd = (size_t)size < sizeof(path) ? pd_open_regular(&places->opener, path, &status, err)
					     : -1;
	if (fd < 0)
		return pd_fail(problem, PD_NOT_FOUND, PD_NO_OFFSET,
			       "%s is missing (.dwp files are not read)", path);
	close(fd);
	Dwarf_Die split = { 0 };
	dwarf_cu_info(unit->cu, NULL, NULL, NULL, &split, NULL, NULL, NULL);
	if (!split.addr || dwarf_tag(&split) == DW_TAG_invalid)
		return pd_fail(problem, PD_NOT_FOUND, PD_NO_OFFSET,
			       "%s is damaged, or from another build", path);
	pd_guard_dwarf(dwarf_cu_getdwarf(split.cu));
	*unit = split;
	return true;
}
