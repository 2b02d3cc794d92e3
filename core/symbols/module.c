#include "symbols/module.h"

#include <stdlib.h>

#include "base/map.h"

#define RELEASE(major, minor) (1000UL * (major) + (minor))

/* On arm64, the loader makes room for a stub for each call that may be out of a branch's reach. */
enum {
	STUB_SIZE = 12,
	STUB_ALIGNMENT = 4,
	PLT_ALIGNMENT = 64
};

/** What the module says about the kernel that it was built for. */
struct target_kernel {
	unsigned long release; /* 0 if unknown. */
	bool can_unload;
};

static struct target_kernel target_of(const struct pd_elf *file)
{
	static const char key[] = "vermagic=";
	struct target_kernel target = { 0 };
	GElf_Shdr header;
	Elf_Data *data = pd_elf_content(pd_elf_section(file, ".modinfo", &header));
	const char *start = data ? memmem(data->d_buf, data->d_size, key, strlen(key)) : NULL;
	if (!start || !memchr(start, '\0', data->d_size - (size_t)(start - (char *)data->d_buf)))
		return target;
	char *end;
	unsigned long major = strtoul(start + strlen(key), &end, 10);
	if (*end == '.')
		target.release = RELEASE(major, strtoul(end + 1, NULL, 10));
	target.can_unload = strstr(end, " mod_unload");
	return target;
}

/** Code that runs only as the module loads, or never, goes to memory of its own. */
static bool is_lasting_code(const struct pd_elf *file, const GElf_Shdr *header,
			    struct target_kernel target)
{
	struct pd_bytes name = pd_bytes_of(pd_elf_section_name(file, header));
	return header->sh_flags & SHF_ALLOC && header->sh_flags & SHF_EXECINSTR &&
	       !pd_starts_with(name, ".init") &&
	       (target.can_unload || !pd_starts_with(name, ".exit"));
}

/** Branches out of the section need stubs. Those of one kind to one symbol share theirs. */
static uint64_t count_stubs_of_section(Elf_Data *relocations, Elf_Data *symbols, size_t section,
				       struct pd_error *err)
{
	struct pd_map seen = { 0 };
	uint64_t count = 0;
	GElf_Rela relocation;
	for (int i = 0; !pd_failed(err) && gelf_getrela(relocations, i, &relocation); i++) {
		uint64_t type = GELF_R_TYPE(relocation.r_info);
		GElf_Sym symbol;
		if ((type != R_AARCH64_CALL26 && type != R_AARCH64_JUMP26) ||
		    !gelf_getsym(symbols, (int)(GELF_R_SYM(relocation.r_info) & INT32_MAX),
				 &symbol) ||
		    symbol.st_shndx == section)
			continue;
		count += relocation.r_addend || !pd_map_find(&seen, relocation.r_info);
		if (!relocation.r_addend)
			pd_map_add(&seen, relocation.r_info, err);
	}
	pd_map_deinit(&seen);
	return count;
}

static bool count_stubs(const struct pd_elf *file, struct target_kernel target, uint64_t *count,
			struct pd_error *err)
{
	GElf_Shdr header;
	Elf_Data *symbols = pd_elf_content(pd_elf_section(file, ".symtab", &header));
	/* Sections that overlap could make the work grow with the square of the file's size. */
	uint64_t unread = file->source.size;
	for (Elf_Scn *section = NULL; symbols && (section = elf_nextscn(file->elf, section));) {
		GElf_Shdr code;
		if (!gelf_getshdr(section, &header) || header.sh_type != SHT_RELA ||
		    !gelf_getshdr(elf_getscn(file->elf, header.sh_info), &code) ||
		    !is_lasting_code(file, &code, target))
			continue;
		if (header.sh_size > unread)
			return false;
		unread -= header.sh_size;
		*count += count_stubs_of_section(pd_elf_content(section), symbols, header.sh_info,
						 err);
	}
	return symbols && !pd_failed(err);
}

static bool is_filled_by_loader(const char *name)
{
	return strcmp(name, ".plt") == 0 || strcmp(name, ".text.ftrace_trampoline") == 0 ||
	       strcmp(name, ".stubs") == 0;
}

/** Gives such a section the size and alignment that it has in memory, if those are known. */
static bool size_as_loaded(const struct pd_elf *file, struct target_kernel target, const char *name,
			   GElf_Shdr *header, struct pd_error *err)
{
	/* A debug file has lost its relocations. */
	if (file->header.e_machine != EM_AARCH64 || target.release < RELEASE(5, 0) ||
	    !pd_elf_has_code(file))
		return false;
	uint64_t stubs = 1;
	bool is_plt = strcmp(name, ".plt") == 0;
	if (is_plt && !count_stubs(file, target, &stubs, err))
		return false;
	/* For a while, ftrace had a second entry that saved all registers. */
	if (!is_plt && target.release >= RELEASE(5, 5) && target.release < RELEASE(6, 2))
		stubs++;
	header->sh_size = stubs * STUB_SIZE;
	header->sh_addralign = is_plt ? PLT_ALIGNMENT : STUB_ALIGNMENT;
	return true;
}

bool pd_lay_out_module(const struct pd_elf *file, struct pd_module_layout *layout,
		       struct pd_error *err)
{
	enum {
		MAX_FILLED_SECTIONS = 2
	};
	*layout = (struct pd_module_layout){ 0 };
	/* There, perf itself moves the mapping's start to .text. */
	if (file->header.e_machine == EM_S390)
		return true;
	struct target_kernel target = target_of(file);
	uint64_t end = 0;
	unsigned filled = 0;
	GElf_Shdr header;
	for (Elf_Scn *section = elf_nextscn(file->elf, NULL); gelf_getshdr(section, &header);
	     section = elf_nextscn(file->elf, section)) {
		const char *name = pd_elf_section_name(file, &header);
		if (is_filled_by_loader(name)) {
			if (++filled > MAX_FILLED_SECTIONS ||
			    !size_as_loaded(file, target, name, &header, err))
				return false;
			/* Before 6.5, branches got no stubs without RANDOMIZE_BASE. */
			layout->assumes_kaslr |=
				strcmp(name, ".plt") == 0 && target.release < RELEASE(6, 5);
		} else if (!is_lasting_code(file, &header, target)) {
			continue;
		}
		uint64_t alignment = PD_MAX(header.sh_addralign, 1);
		end += (alignment - end % alignment) % alignment;
		if (strcmp(name, ".text") == 0) {
			layout->text_offset = end;
			/* For its erratum 843419, the loader adds stubs and aligns sections anew.
			 */
			layout->assumes_no_cortex_a53 = end && file->header.e_machine == EM_AARCH64;
			return true;
		}
		end += header.sh_size;
	}
	return false;
}
