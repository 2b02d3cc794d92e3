#include "symbols/debug/sections.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/search.h"
#include "symbols/debug/relocate.h"

static const char *const names[] = {
	[PD_DEBUG_INFO] = "debug_info",		[PD_DEBUG_LINE] = "debug_line",
	[PD_DEBUG_STR] = "debug_str",		[PD_DEBUG_ABBREV] = "debug_abbrev",
	[PD_DEBUG_ADDR] = "debug_addr",		[PD_DEBUG_ARANGES] = "debug_aranges",
	[PD_DEBUG_LINE_STR] = "debug_line_str", [PD_DEBUG_RANGES] = "debug_ranges",
	[PD_DEBUG_RNGLISTS] = "debug_rnglists", [PD_DEBUG_STR_OFFSETS] = "debug_str_offsets",
};

enum {
	NAME_SIZE = 24,
	FIRST_SECTION = 2,
	SMALL_SECTION_SIZE = 256 << 10, /* Not worth keeping a descriptor for. */
	LENGTH_SIZE = 12,		/* At most. */
	FIRST_ENTRY_SIZE = 2 << 10,	/* Enough for a unit's header and its own attributes. */
};

struct pd_empty_elf {
	Elf64_Ehdr header;
	Elf64_Shdr sections[FIRST_SECTION + PD_DEBUG_SECTIONS];
	char names[1 + PD_DEBUG_SECTIONS][NAME_SIZE];
};

static void write_empty_elf(struct pd_empty_elf *elf, const GElf_Ehdr *original, bool big_endian)
{
#define SET(field, value) pd_store((uint8_t *)&(field), sizeof(field), big_endian, (value))
	memcpy(elf->header.e_ident, original->e_ident, EI_NIDENT);
	elf->header.e_ident[EI_CLASS] = ELFCLASS64; /* Each unit states its own address size. */
	SET(elf->header.e_type, ET_DYN);
	SET(elf->header.e_machine, original->e_machine);
	SET(elf->header.e_version, EV_CURRENT);
	SET(elf->header.e_shoff, offsetof(struct pd_empty_elf, sections));
	SET(elf->header.e_shentsize, sizeof(Elf64_Shdr));
	SET(elf->header.e_shnum, PD_COUNT(elf->sections));
	SET(elf->header.e_shstrndx, 1);
	SET(elf->sections[1].sh_type, SHT_STRTAB);
	SET(elf->sections[1].sh_offset, offsetof(struct pd_empty_elf, names));
	SET(elf->sections[1].sh_size, sizeof(elf->names));
	for (size_t i = 0; i < PD_DEBUG_SECTIONS; i++) {
		snprintf(elf->names[i + 1], NAME_SIZE, ".%s", names[i]);
		SET(elf->sections[FIRST_SECTION + i].sh_name, (i + 1) * NAME_SIZE);
		SET(elf->sections[FIRST_SECTION + i].sh_type, SHT_PROGBITS);
		SET(elf->sections[FIRST_SECTION + i].sh_size, 1);
	}
#undef SET
}

static bool init_section(struct pd_debug_sections *sections, enum pd_debug_section_kind kind,
			 const struct pd_elf *elf, struct pd_error *problem, struct pd_job *job)
{
	struct pd_debug_section *section = &sections->of[kind];
	GElf_Shdr text; /* A dwz file calls itself relocatable too. */
	bool is_module = elf->header.e_type == ET_REL && pd_elf_section(elf, ".text", &text);
	if (!pd_debug_section_init(section, names[kind], elf, &sections->file, problem,
				   &job->error))
		return false;
	if (kind > PD_DEBUG_LAST_LAZY || section->size <= SMALL_SECTION_SIZE || is_module ||
	    elf->source.fd < 0)
		return pd_debug_section_load(section, 0, section->size, problem, job) &&
		       (!is_module || !section->size ||
			pd_relocate_debug_section(elf, section->original, section->data,
						  section->size, problem));
	if (!sections->owns_descriptor) {
		sections->file.source.fd = fcntl(elf->source.fd, F_DUPFD_CLOEXEC, 0);
		sections->owns_descriptor = sections->file.source.fd >= 0;
	}
	return sections->owns_descriptor || pd_fail_errno(&job->error, "cannot keep a file open");
}

bool pd_debug_sections_init(struct pd_debug_sections *sections, const struct pd_elf *elf,
			    struct pd_error *problem, struct pd_job *job)
{
	sections->big_endian = elf->header.e_ident[EI_DATA] == ELFDATA2MSB;
	sections->file = (struct pd_debug_source){ elf->source, elf->status };
	pd_gate_init(&sections->gate);
	sections->empty_elf = pd_allocate(1, sizeof(*sections->empty_elf), &job->error);
	bool ok = sections->empty_elf;
	for (int kind = 0; ok && kind < PD_DEBUG_SECTIONS; kind++)
		ok = init_section(sections, kind, elf, problem, job);
	if (ok)
		write_empty_elf(sections->empty_elf, &elf->header, sections->big_endian);
	else
		pd_debug_sections_deinit(sections);
	return ok;
}

void pd_debug_sections_deinit(struct pd_debug_sections *sections)
{
	for (int kind = 0; kind < PD_DEBUG_SECTIONS; kind++)
		pd_debug_section_deinit(&sections->of[kind]);
	if (sections->owns_descriptor)
		close(sections->file.source.fd);
	free(sections->empty_elf);
	free(sections->unit_ends.items);
	*sections = (struct pd_debug_sections){ 0 };
}

struct pd_cursor pd_read_dwarf_unit(struct pd_cursor *cur, size_t *offset_size)
{
	uint64_t length = pd_read_u32(cur, "unit_length");
	*offset_size = length == UINT32_MAX ? 8 : 4;
	if (length == UINT32_MAX)
		length = pd_read_u64(cur, "unit_length");
	return pd_read_section(cur, length, "the unit");
}

static bool measure_unit(struct pd_debug_sections *sections, enum pd_debug_section_kind kind,
			 uint64_t offset, struct pd_extent *unit, struct pd_error *problem,
			 struct pd_job *job)
{
	struct pd_debug_section *section = &sections->of[kind];
	if (!pd_debug_section_load(section, offset, LENGTH_SIZE, problem, job))
		return false;
	struct pd_error damage = { 0 };
	struct pd_cursor cur = pd_cursor_over((struct pd_bytes){ section->data, section->size }, 0,
					      sections->big_endian, &damage);
	pd_read_bytes(&cur, offset, "what comes before");
	size_t offset_size;
	pd_read_dwarf_unit(&cur, &offset_size);
	*unit = (struct pd_extent){ offset, cur.offset - offset };
	return !pd_failed(&damage) ||
	       pd_fail(problem, PD_TRUNCATED, PD_NO_OFFSET,
		       "section .%s ends before its unit at 0x%" PRIx64 " does", names[kind],
		       offset);
}

bool pd_load_unit(struct pd_debug_sections *sections, enum pd_debug_section_kind kind,
		  uint64_t offset, struct pd_extent *unit, struct pd_error *problem,
		  struct pd_job *job)
{
	return measure_unit(sections, kind, offset, unit, problem, job) &&
	       pd_debug_section_load(&sections->of[kind], offset, unit->size, problem, job);
}

bool pd_find_unit(struct pd_debug_sections *sections, uint64_t offset, uint64_t *start,
		  struct pd_error *problem, struct pd_job *job)
{
	if (!pd_gate_enter(&sections->gate, job))
		return false;
	typeof(sections->unit_ends) *ends = &sections->unit_ends;
	bool ok = true;
	for (uint64_t at = ends->count ? ends->items[ends->count - 1] : 0; ok && at <= offset;) {
		struct pd_extent unit = { 0 };
		ok = measure_unit(sections, PD_DEBUG_INFO, at, &unit, problem, job) &&
		     pd_debug_section_load(&sections->of[PD_DEBUG_INFO], at, FIRST_ENTRY_SIZE,
					   problem, job) &&
		     pd_push(ends, at + unit.size, &job->error);
		at += unit.size;
	}
	size_t before = pd_partition_point(i, ends->count, ends->items[i] <= offset);
	*start = before ? ends->items[before - 1] : 0;
	pd_gate_leave(&sections->gate);
	return ok;
}

/** Older versions of libdw ask for a section's data, and newer ones for its raw data. */
static bool point_at(Elf_Scn *section, uint8_t *content, size_t size)
{
	Elf_Data *both[] = { elf_getdata(section, NULL), elf_rawdata(section, NULL) };
	for (size_t i = 0; i < PD_COUNT(both); i++) {
		if (!both[i])
			return false;
		both[i]->d_buf = content;
		both[i]->d_size = size;
	}
	return true;
}

Dwarf *pd_dwarf_open(const struct pd_debug_sections *sections, struct pd_extent units)
{
	Elf *elf = elf_memory((char *)sections->empty_elf, sizeof(*sections->empty_elf));
	/* libdw refuses a file without units, so it keeps its one byte if there are none. */
	bool ok = elf && (!units.size ||
			  point_at(elf_getscn(elf, FIRST_SECTION + PD_DEBUG_INFO),
				   sections->of[PD_DEBUG_INFO].data + units.offset, units.size));
	for (int kind = PD_DEBUG_INFO + 1; ok && kind < PD_DEBUG_SECTIONS; kind++)
		ok = point_at(elf_getscn(elf, FIRST_SECTION + kind), sections->of[kind].data,
			      sections->of[kind].size);
	Dwarf *dwarf = ok ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;
	if (!dwarf)
		elf_end(elf);
	return dwarf;
}

void pd_dwarf_close(Dwarf *dwarf)
{
	Elf *elf = dwarf_getelf(dwarf);
	dwarf_end(dwarf);
	elf_end(elf);
}
