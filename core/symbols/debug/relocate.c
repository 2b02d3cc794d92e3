#include "symbols/debug/relocate.h"

/** How many bytes a relocation that stores an address fills; 0 for any other kind. */
static size_t width_of(uint16_t machine, uint64_t type)
{
	static const struct {
		uint16_t machine;
		uint16_t type;
		uint8_t width;
	} kinds[] = {
		{ EM_X86_64, R_X86_64_32, 4 },	    { EM_X86_64, R_X86_64_64, 8 },
		{ EM_AARCH64, R_AARCH64_ABS32, 4 }, { EM_AARCH64, R_AARCH64_ABS64, 8 },
		{ EM_PPC64, R_PPC64_ADDR32, 4 },    { EM_PPC64, R_PPC64_ADDR64, 8 },
		{ EM_S390, R_390_32, 4 },	    { EM_S390, R_390_64, 8 },
	};
	for (size_t i = 0; i < PD_COUNT(kinds); i++) {
		if (kinds[i].machine == machine && kinds[i].type == type)
			return kinds[i].width;
	}
	return 0;
}

/** The relocations of a section, or NULL. */
static Elf_Scn *relocations_of(const struct pd_elf *file, Elf_Scn *target, GElf_Shdr *header)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		if (gelf_getshdr(section, header) && header->sh_info == elf_ndxscn(target) &&
		    (header->sh_type == SHT_RELA || header->sh_type == SHT_REL))
			return section;
	}
	return NULL;
}

static uint64_t address_of(const struct pd_elf *file, const GElf_Sym *symbol, size_t text)
{
	GElf_Shdr home;
	bool is_elsewhere = symbol->st_shndx != text &&
			    gelf_getshdr(elf_getscn(file->elf, symbol->st_shndx), &home) &&
			    home.sh_flags & SHF_ALLOC;
	return symbol->st_value + (is_elsewhere ? PD_OUTSIDE_TEXT : 0);
}

bool pd_relocate_debug_section(const struct pd_elf *file, Elf_Scn *section, uint8_t *copy,
			       size_t size, struct pd_error *problem)
{
	GElf_Shdr header;
	size_t text = elf_ndxscn(pd_elf_section(file, ".text", &header));
	Elf_Scn *table = relocations_of(file, section, &header);
	if (!table)
		return true;
	Elf_Data *relocations = pd_elf_content(table);
	Elf_Data *symbols = pd_elf_content(elf_getscn(file->elf, header.sh_link));
	if (header.sh_type != SHT_RELA || !relocations || !symbols)
		return pd_fail(problem, PD_UNSUPPORTED, PD_NO_OFFSET,
			       "its relocations cannot be read");
	GElf_Rela relocation;
	for (int i = 0; gelf_getrela(relocations, i, &relocation); i++) {
		uint64_t type = GELF_R_TYPE(relocation.r_info);
		size_t width = width_of(file->header.e_machine, type);
		if (type && !width)
			return pd_fail(problem, PD_UNSUPPORTED, PD_NO_OFFSET,
				       "unknown relocation type %" PRIu64, type);
		GElf_Sym symbol;
		if (width > size || relocation.r_offset > size - width ||
		    !gelf_getsym(symbols, (int)(GELF_R_SYM(relocation.r_info) & INT32_MAX),
				 &symbol))
			return pd_fail(problem, PD_MALFORMED, PD_NO_OFFSET,
				       "relocation %d is damaged", i);
		if (width)
			pd_store(copy + relocation.r_offset, width,
				 file->header.e_ident[EI_DATA] == ELFDATA2MSB,
				 address_of(file, &symbol, text) + (uint64_t)relocation.r_addend);
	}
	return true;
}
