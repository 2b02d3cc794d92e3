#include "symbols/debug/sections.h"

#include <libdeflate.h>
#include <stdio.h>
#include <sys/mman.h>
#include <zstd.h>

#include "base/cleanup.h"
#include "base/cursor.h"
#include "symbols/debug/relocate.h"

/* The largest comes first, so that other cores expand the rest meanwhile. */
static const char *const wanted[] = {
	"debug_info", "debug_line",   "debug_abbrev",	"debug_str",	  "debug_str_offsets",
	"debug_addr", "debug_ranges", "debug_rnglists", "debug_line_str",
};

enum {
	/* Values of ch_type. Older headers lack the second. */
	STORED = 0,
	ZLIB = 1,
	ZSTD = 2,
	MAX_EXPANSION = 1032, /* Deflate can do no better, and zstd does not on real DWARF. */
	NAME_SIZE = 24,
	HUGE_PAGE_SIZE = 2 << 20,
	READ_SIZE = 16 << 20,
};

/** The start of the copy. The sections' contents follow. */
struct headers {
	Elf64_Ehdr file;
	Elf64_Shdr null;
	Elf64_Shdr names_section;
	Elf64_Shdr sections[PD_COUNT(wanted)];
	char names[1 + PD_COUNT(wanted)][NAME_SIZE];
};

struct section {
	Elf_Scn *original; /* NULL if the file has none. */
	struct pd_extent stored;
	uint32_t compression;
	struct pd_extent copy;
	struct pd_error problem;
};

struct loader {
	const struct pd_elf *file;
	uint8_t *image;
	struct section sections[PD_COUNT(wanted)];
};

/** Before SHF_COMPRESSED, a compressed section had a z in its name. Go long kept that up. */
static Elf_Scn *find(const struct pd_elf *file, const char *prefix, const char *name,
		     GElf_Shdr *header)
{
	char full[NAME_SIZE];
	snprintf(full, sizeof(full), "%s%s", prefix, name);
	Elf_Scn *section = pd_elf_section(file, full, header);
	return section && header->sh_type != SHT_NOBITS && header->sh_size ? section : NULL;
}

bool pd_elf_has_dwarf(const struct pd_elf *file)
{
	GElf_Shdr header;
	return find(file, ".", wanted[0], &header) || find(file, ".z", wanted[0], &header);
}

static void read_compression_header(const struct pd_elf *file, bool is_old_style,
				    struct section *section)
{
	uint8_t bytes[sizeof(Elf64_Chdr)];
	size_t size = PD_MIN(sizeof(bytes), section->stored.size);
	if (!pd_source_read(&file->source, section->stored.offset, bytes, size, &section->problem))
		return;
	struct pd_cursor cur = pd_cursor_over(
		(struct pd_bytes){ bytes, size }, 0,
		is_old_style || file->header.e_ident[EI_DATA] == ELFDATA2MSB, &section->problem);
	if (is_old_style) {
		pd_read_bytes(&cur, strlen("ZLIB"), "the compression's name");
		section->compression = ZLIB;
		section->copy.size = pd_read_u64(&cur, "the expanded size");
	} else {
		size_t word = file->header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
		section->compression = pd_read_u32(&cur, "ch_type");
		pd_read_bytes(&cur, word - 4, "ch_reserved");
		section->copy.size = pd_read_uint(&cur, word, "ch_size");
		pd_read_bytes(&cur, word, "ch_addralign");
	}
	section->stored.offset += cur.offset;
	section->stored.size -= cur.offset;
	if (section->compression != ZLIB && section->compression != ZSTD)
		pd_fail(&section->problem, PD_UNSUPPORTED, PD_NO_OFFSET,
			"unknown compression %" PRIu32, section->compression);
	if (section->copy.size / MAX_EXPANSION > section->stored.size)
		pd_fail(&section->problem, PD_MALFORMED, PD_NO_OFFSET,
			"%" PRIu64 " bytes cannot expand to %" PRIu64, section->stored.size,
			section->copy.size);
}

static void locate(const struct pd_elf *file, const char *name, struct section *section)
{
	GElf_Shdr header;
	Elf_Scn *plain = find(file, ".", name, &header);
	section->original = plain ?: find(file, ".z", name, &header);
	if (!section->original)
		return;
	section->stored = (struct pd_extent){ header.sh_offset, header.sh_size };
	section->copy.size = header.sh_size;
	if (!pd_source_holds(&file->source, section->stored))
		pd_fail(&section->problem, PD_TRUNCATED, PD_NO_OFFSET, "the file ends within it");
	else if (!plain || header.sh_flags & SHF_COMPRESSED)
		read_compression_header(file, !plain, section);
}

static bool read_stored(const struct loader *loader, struct section *section, uint8_t *to,
			struct pd_job *job)
{
	for (uint64_t done = 0; done < section->stored.size; done += READ_SIZE) {
		if (!pd_keep_going(job) ||
		    !pd_source_read(&loader->file->source, section->stored.offset + done, to + done,
				    PD_MIN(READ_SIZE, section->stored.size - done),
				    &section->problem))
			return false;
	}
	return true;
}

static bool expand(const struct section *section, const uint8_t *packed, uint8_t *to,
		   struct pd_error *err)
{
	size_t size = section->copy.size;
	if (section->compression == ZSTD)
		return ZSTD_decompress(to, size, packed, section->stored.size) == size;
	struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
	if (!inflater)
		return pd_fail_memory(err);
	enum libdeflate_result result =
		libdeflate_zlib_decompress(inflater, packed, section->stored.size, to, size, NULL);
	libdeflate_free_decompressor(inflater);
	return result == LIBDEFLATE_SUCCESS;
}

static bool copy_section(struct pd_step *step)
{
	struct loader *loader = step->context;
	struct section *section = &loader->sections[step->index];
	struct pd_error *err = &step->job->error;
	uint8_t *to = loader->image + section->copy.offset;
	if (section->compression == STORED) {
		pd_prefault(to, section->copy.size);
		read_stored(loader, section, to, step->job);
		return !pd_failed(err);
	}
	PD_AUTO_FREE uint8_t *packed = pd_allocate_table(section->stored.size + 1, 1, err);
	if (packed && read_stored(loader, section, packed, step->job) &&
	    !expand(section, packed, to, err))
		pd_fail(&section->problem, PD_MALFORMED, PD_NO_OFFSET,
			"its compressed data is damaged");
	return !pd_failed(err);
}

static bool all_are_sound(const struct loader *loader, struct pd_error *problem)
{
	for (size_t i = 0; i < PD_COUNT(wanted); i++) {
		const struct pd_error *own = &loader->sections[i].problem;
		if (pd_failed(own))
			return pd_fail(problem, pd_is_damage(own) ? own->cause : PD_TRUNCATED,
				       PD_NO_OFFSET, "section .%s: %s", wanted[i], own->message);
	}
	return true;
}

static void write_headers(const struct loader *loader)
{
	const GElf_Ehdr *original = &loader->file->header;
	bool big_endian = original->e_ident[EI_DATA] == ELFDATA2MSB;
	struct headers *headers = (struct headers *)loader->image;
#define SET(field, value) pd_store((uint8_t *)&(field), sizeof(field), big_endian, (value))
	memcpy(headers->file.e_ident, original->e_ident, EI_NIDENT);
	headers->file.e_ident[EI_CLASS] = ELFCLASS64; /* Each unit states its own address size. */
	SET(headers->file.e_type, ET_DYN);
	SET(headers->file.e_machine, original->e_machine);
	SET(headers->file.e_version, EV_CURRENT);
	SET(headers->file.e_ehsize, sizeof(Elf64_Ehdr));
	SET(headers->file.e_shoff, offsetof(struct headers, null));
	SET(headers->file.e_shentsize, sizeof(Elf64_Shdr));
	SET(headers->file.e_shnum, 2 + PD_COUNT(wanted));
	SET(headers->file.e_shstrndx, 1);
	SET(headers->names_section.sh_type, SHT_STRTAB);
	SET(headers->names_section.sh_offset, offsetof(struct headers, names));
	SET(headers->names_section.sh_size, sizeof(headers->names));
	for (size_t i = 0; i < PD_COUNT(wanted); i++) {
		snprintf(headers->names[i + 1], NAME_SIZE, ".%s", wanted[i]);
		SET(headers->sections[i].sh_name, (i + 1) * NAME_SIZE);
		SET(headers->sections[i].sh_type, SHT_PROGBITS);
		SET(headers->sections[i].sh_offset, loader->sections[i].copy.offset);
		/* libdw refuses a file of strings alone, which dwz makes. Give it one byte more. */
		SET(headers->sections[i].sh_size, loader->sections[i].copy.size ?: i == 0);
	}
#undef SET
}

static bool relocate(const struct loader *loader, struct pd_error *problem)
{
	for (size_t i = 0; i < PD_COUNT(wanted); i++) {
		const struct section *section = &loader->sections[i];
		if (section->original &&
		    !pd_relocate_debug_section(loader->file, section->original,
					       loader->image + section->copy.offset,
					       section->copy.size, problem))
			return false;
	}
	return true;
}

bool pd_debug_sections_load(struct pd_debug_sections *sections, const struct pd_elf *file,
			    struct pd_pool *pool, struct pd_error *problem, struct pd_job *job)
{
	struct loader loader = { file };
	uint64_t size = sizeof(struct headers);
	for (size_t i = 0; i < PD_COUNT(wanted); i++) {
		struct section *section = &loader.sections[i];
		locate(file, wanted[i], section);
		section->copy.offset = size;
		size += section->copy.size + 1; /* A NUL, should the last string lack its own. */
	}
	if (!all_are_sound(&loader, problem))
		return false;
	/* Huge pages cost far less to fault in, and the kernel aligns a multiple of their size. */
	if (size > HUGE_PAGE_SIZE)
		size += -size % HUGE_PAGE_SIZE;
	loader.image = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (loader.image == MAP_FAILED)
		return pd_fail(problem, PD_UNSUPPORTED, PD_NO_OFFSET,
			       "its %" PRIu64 " bytes of DWARF do not fit in memory", size);
	madvise(loader.image, size, MADV_HUGEPAGE);
	*sections = (struct pd_debug_sections){ loader.image, size };
	write_headers(&loader);
	if (pd_parallel(pool, PD_COUNT(wanted), copy_section, &loader, job) &&
	    all_are_sound(&loader, problem) &&
	    (file->header.e_type != ET_REL || relocate(&loader, problem)))
		return true;
	pd_debug_sections_deinit(sections);
	return false;
}

void pd_debug_sections_deinit(struct pd_debug_sections *sections)
{
	if (sections->image)
		munmap(sections->image, sections->size);
	*sections = (struct pd_debug_sections){ 0 };
}

Dwarf *pd_dwarf_open(const struct pd_debug_sections *sections)
{
	Elf *elf = elf_memory((char *)sections->image, sections->size);
	Dwarf *dwarf = elf ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;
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
