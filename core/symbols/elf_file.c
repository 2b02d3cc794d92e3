#include "symbols/elf_file.h"

#include <elfutils/libdwelf.h>
#include <link.h>
#include <lzma.h>
#include <sys/auxv.h>
#include <unistd.h>
#include <zstd.h>

#include "symbols/whole_file.h"

enum {
	MAX_EXPANDED_SIZE = 128 << 20,
	MAX_SECTION_SIZE = 1 << 30,
	PIECE_SIZE = 64 << 10,
};

void pd_elf_close(struct pd_elf *file)
{
	if (file->elf) {
		elf_end(file->elf);
		if (file->source.fd >= 0)
			close(file->source.fd);
	}
	free(file->memory.items);
	*file = (struct pd_elf){ 0 };
}

static bool check_extent(struct pd_elf *file, struct pd_extent extent, const char *what,
			 const char *name)
{
	return pd_source_holds(&file->source, extent) ||
	       pd_fail(&file->damage, PD_TRUNCATED, PD_NO_OFFSET,
		       "the file ends after %" PRIu64 " bytes, before its %s%s does",
		       file->source.size, what, name);
}

static bool check_section(struct pd_elf *file, const GElf_Shdr *header)
{
	const char *name = pd_elf_section_name(file, header);
	GElf_Shdr strings;
	if (header->sh_type == SHT_NULL || header->sh_type == SHT_NOBITS || !header->sh_size)
		return true;
	if (!check_extent(file, (struct pd_extent){ header->sh_offset, header->sh_size },
			  "section ", name))
		return false;
	if (header->sh_type != SHT_SYMTAB && header->sh_type != SHT_DYNSYM)
		return true;
	return (header->sh_size % gelf_fsize(file->elf, ELF_T_SYM, 1, EV_CURRENT) == 0 &&
		gelf_getshdr(elf_getscn(file->elf, header->sh_link), &strings) &&
		strings.sh_type == SHT_STRTAB) ||
	       pd_fail(&file->damage, PD_MALFORMED, PD_NO_OFFSET,
		       "the header of its section %s is damaged", name);
}

/** libelf takes a file that is cut short for one without sections, which looks stripped. */
static void check_layout(struct pd_elf *file)
{
	const GElf_Ehdr *elf = &file->header;
	size_t entry_size = gelf_fsize(file->elf, ELF_T_SHDR, 1, EV_CURRENT);
	struct pd_extent table = { elf->e_shoff, PD_MAX(elf->e_shnum, 1) * entry_size };
	if (!elf->e_shoff || !check_extent(file, table, "table of sections", ""))
		return;
	GElf_Shdr header;
	bool has_names = false;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		if (!gelf_getshdr(section, &header) || !check_section(file, &header))
			break;
		has_names |= *pd_elf_section_name(file, &header) != '\0';
	}
	if (!has_names && elf->e_shstrndx != SHN_UNDEF)
		pd_fail(&file->damage, PD_MALFORMED, PD_NO_OFFSET,
			"the names of its sections cannot be read");
}

static bool read_header(struct pd_elf *file)
{
	if (!gelf_getehdr(file->elf, &file->header)) {
		pd_elf_close(file);
		return false;
	}
	check_layout(file);
	const void *id;
	ssize_t size = dwelf_elf_gnu_build_id(file->elf, &id);
	if (size > 0)
		file->id = pd_build_id_from((struct pd_bytes){ id, (size_t)size });
	return true;
}

static bool open_memory(struct pd_elf *file)
{
	file->source = (struct pd_source){ -1, file->memory.items, file->memory.count };
	if (file->memory.count)
		file->elf = elf_memory((char *)file->memory.items, file->memory.count);
	return read_header(file);
}

bool pd_elf_open_copy(struct pd_elf *file, struct pd_bytes bytes, struct pd_error *err)
{
	return pd_append(&file->memory, bytes.data, bytes.size, err) && open_memory(file);
}

static bool make_room(pd_buffer *expanded, struct pd_error *err)
{
	return expanded->count <= MAX_EXPANDED_SIZE &&
	       pd_reserve(expanded, expanded->count + PIECE_SIZE, err);
}

/** Leaves the buffer empty if the data is damaged or expands too far. */
static void expand_xz(struct pd_bytes packed, pd_buffer *expanded, struct pd_error *err)
{
	lzma_stream stream = LZMA_STREAM_INIT;
	lzma_ret result = lzma_stream_decoder(&stream, MAX_EXPANDED_SIZE, 0);
	stream.next_in = packed.data;
	stream.avail_in = packed.size;
	while (result == LZMA_OK && make_room(expanded, err)) {
		stream.next_out = expanded->items + expanded->count;
		stream.avail_out = PIECE_SIZE;
		result = lzma_code(&stream, LZMA_FINISH);
		expanded->count = stream.total_out;
	}
	lzma_end(&stream);
	if (result == LZMA_MEM_ERROR)
		pd_fail_memory(err);
	if (result != LZMA_STREAM_END)
		expanded->count = 0;
}

static void expand_zstd(struct pd_bytes packed, pd_buffer *expanded, struct pd_error *err)
{
	/* The kernel's build compresses named files, so the frame states its size. */
	unsigned long long size = ZSTD_getFrameContentSize(packed.data, packed.size);
	if (size > MAX_EXPANDED_SIZE || !pd_reserve(expanded, size, err))
		return;
	size_t result = ZSTD_decompress(expanded->items, size, packed.data, packed.size);
	expanded->count = ZSTD_isError(result) ? 0 : result;
}

static bool open_compressed(struct pd_elf *file, int fd, bool is_xz, struct pd_job *job)
{
	pd_buffer packed = { 0 };
	if (pd_read_and_close(fd, MAX_EXPANDED_SIZE, &packed, job) && packed.count) {
		(is_xz ? expand_xz : expand_zstd)((struct pd_bytes){ packed.items, packed.count },
						  &file->memory, &job->error);
	}
	free(packed.items);
	return open_memory(file);
}

bool pd_elf_open(struct pd_elf *file, const struct pd_opener *opener, const char *path,
		 struct pd_job *job)
{
	int fd = pd_open_regular(opener, path, &file->status, &job->error);
	if (fd < 0)
		return false;
	bool is_xz = pd_ends_with(pd_bytes_of(path), ".ko.xz");
	if (is_xz || pd_ends_with(pd_bytes_of(path), ".ko.zst"))
		return open_compressed(file, fd, is_xz, job);
	file->source = (struct pd_source){ fd, NULL, (uint64_t)file->status.st_size };
	file->elf = elf_begin(fd, ELF_C_READ, NULL);
	if (!file->elf)
		close(fd);
	return read_header(file);
}

bool pd_elf_open_own_vdso(struct pd_elf *file, struct pd_error *err)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): that is how the kernel hands it over. */
	const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);
	if (!header)
		return false;
	/* The whole file is mapped, and its section headers come last. */
	size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
	return pd_elf_open_copy(file, (struct pd_bytes){ (const uint8_t *)header, size }, err);
}

bool pd_elf_open_mini_debug_info(struct pd_elf *file, const struct pd_elf *outer,
				 struct pd_error *err)
{
	GElf_Shdr header;
	Elf_Data *packed = pd_elf_content(pd_elf_section(outer, ".gnu_debugdata", &header));
	if (!packed)
		return false;
	expand_xz((struct pd_bytes){ packed->d_buf, packed->d_size }, &file->memory, err);
	return open_memory(file);
}

const char *pd_elf_section_name(const struct pd_elf *file, const GElf_Shdr *header)
{
	size_t names;
	if (elf_getshdrstrndx(file->elf, &names) != 0)
		return "";
	const char *name = elf_strptr(file->elf, names, header->sh_name);
	return name ? name : "";
}

Elf_Scn *pd_elf_section(const struct pd_elf *file, const char *name, GElf_Shdr *header)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		if (gelf_getshdr(section, header) &&
		    strcmp(pd_elf_section_name(file, header), name) == 0)
			return section;
	}
	return NULL;
}

Elf_Data *pd_elf_content(Elf_Scn *section)
{
	GElf_Shdr header;
	if (!gelf_getshdr(section, &header) || header.sh_size > MAX_SECTION_SIZE)
		return NULL;
	Elf_Data *data = elf_getdata(section, NULL);
	return data && data->d_buf ? data : NULL;
}

bool pd_elf_has_code(const struct pd_elf *file)
{
	GElf_Shdr header;
	return !pd_elf_section(file, ".text", &header) || header.sh_type != SHT_NOBITS;
}

bool pd_elf_has_symtab(const struct pd_elf *file)
{
	GElf_Shdr header;
	return pd_elf_section(file, ".symtab", &header) && header.sh_type == SHT_SYMTAB;
}

bool pd_elf_has_crc(const struct pd_elf *file, uint32_t crc, struct pd_job *job)
{
	uint8_t piece[PIECE_SIZE];
	uint32_t sum = 0;
	struct pd_error unreadable = { 0 };
	for (uint64_t offset = 0; offset < file->source.size; offset += sizeof(piece)) {
		size_t size = PD_MIN(sizeof(piece), file->source.size - offset);
		if (!pd_keep_going(job) ||
		    !pd_source_read(&file->source, offset, piece, size, &unreadable))
			return false;
		sum = lzma_crc32(piece, size, sum);
	}
	return sum == crc;
}
