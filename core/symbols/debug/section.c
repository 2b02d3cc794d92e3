#include "symbols/debug/section.h"

#include <stdio.h>
#include <sys/mman.h>

#include "base/cursor.h"
#include "symbols/debug/decompressor.h"

enum {
	/* Values of ch_type. Older headers lack the second. */
	ZLIB = 1,
	ZSTD = 2,
	MAX_EXPANSION = 1032, /* Deflate can do no better, and zstd does not on real DWARF. */
	PAGE = 4 << 10,
	MIN_DECOMPRESSED_PAGES = 32, /* Each piece costs a copy of the window. */
	MAX_PAGES_AT_ONCE = 256,
};

/** Before SHF_COMPRESSED, a compressed section had a z in its name. Go long kept that up. */
static Elf_Scn *find(const struct pd_elf *elf, const char *prefix, const char *name,
		     GElf_Shdr *header)
{
	char full[32];
	snprintf(full, sizeof(full), "%s%s", prefix, name);
	Elf_Scn *section = pd_elf_section(elf, full, header);
	return section && header->sh_type != SHT_NOBITS && header->sh_size ? section : NULL;
}

bool pd_elf_has_debug_section(const struct pd_elf *elf, const char *name)
{
	GElf_Shdr header;
	return find(elf, ".", name, &header) || find(elf, ".z", name, &header);
}

static bool blame(const struct pd_debug_section *section, const struct pd_error *cause,
		  struct pd_error *problem)
{
	return pd_fail(problem, pd_is_damage(cause) ? cause->cause : PD_TRUNCATED, PD_NO_OFFSET,
		       "section .%s: %s", section->name, cause->message);
}

/** libelf would read the whole section to give this. Takes the header off `stored`. */
static GElf_Chdr read_compression_header(const struct pd_elf *elf, bool is_old_style,
					 struct pd_extent *stored, struct pd_error *damage)
{
	uint8_t room[sizeof(Elf64_Chdr)] = { 0 };
	struct pd_bytes bytes = { room, PD_MIN(sizeof(room), stored->size) };
	pd_source_read(&elf->source, stored->offset, room, bytes.size, damage);
	bool big_endian = is_old_style || elf->header.e_ident[EI_DATA] == ELFDATA2MSB;
	struct pd_cursor cur = pd_cursor_over(bytes, 0, big_endian, damage);
	GElf_Chdr header = { ZLIB };
	if (is_old_style) {
		pd_read_bytes(&cur, strlen("ZLIB"), "the compression's name");
		header.ch_size = pd_read_u64(&cur, "the expanded size");
	} else {
		size_t word = elf->header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
		header.ch_type = pd_read_u32(&cur, "ch_type");
		pd_read_bytes(&cur, word - 4, "ch_reserved");
		header.ch_size = pd_read_uint(&cur, word, "ch_size");
		pd_read_bytes(&cur, word, "ch_addralign");
	}
	*stored = (struct pd_extent){ stored->offset + cur.offset, stored->size - cur.offset };
	if (header.ch_type != ZLIB && header.ch_type != ZSTD)
		pd_fail(damage, PD_UNSUPPORTED, PD_NO_OFFSET, "unknown compression %" PRIu32,
			header.ch_type);
	if (header.ch_size / MAX_EXPANSION > stored->size)
		pd_fail(damage, PD_MALFORMED, PD_NO_OFFSET,
			"%" PRIu64 " bytes cannot expand to %" PRIu64, stored->size,
			header.ch_size);
	return header;
}

/** Pages that are never written cost nothing. */
static bool reserve(struct pd_debug_section *section, uint64_t size, struct pd_error *damage)
{
	void *data = size < SIZE_MAX ? mmap(NULL, size + 1, PROT_READ | PROT_WRITE,
					    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)
				     : MAP_FAILED;
	if (data == MAP_FAILED)
		return pd_fail(damage, PD_UNSUPPORTED, PD_NO_OFFSET,
			       "its %" PRIu64 " bytes do not fit in memory", size);
	section->data = data;
	section->size = size;
	return true;
}

bool pd_debug_section_init(struct pd_debug_section *section, const char *name,
			   const struct pd_elf *elf, const struct pd_debug_source *file,
			   struct pd_error *problem, struct pd_error *err)
{
	GElf_Shdr header;
	Elf_Scn *plain = find(elf, ".", name, &header);
	section->original = plain ?: find(elf, ".z", name, &header);
	if (!section->original)
		return true;
	section->name = name;
	section->file = file;
	section->stored = (struct pd_extent){ header.sh_offset, header.sh_size };
	pd_gate_init(&section->gate);
	struct pd_error damage = { 0 };
	GElf_Chdr compression = { .ch_size = header.sh_size };
	if (!pd_source_holds(&elf->source, section->stored))
		pd_fail(&damage, PD_TRUNCATED, PD_NO_OFFSET, "the file ends before it does");
	else if (!plain || header.sh_flags & SHF_COMPRESSED)
		compression = read_compression_header(elf, !plain, &section->stored, &damage);
	if (pd_failed(&damage) || !reserve(section, compression.ch_size, &damage))
		return blame(section, &damage, problem);
	section->is_loaded = pd_allocate(section->size / PAGE + 1, sizeof(atomic_bool), err);
	if (compression.ch_type)
		section->decompressor = pd_decompressor_create(&file->source, section->stored,
							       compression.ch_type == ZLIB, err);
	return !pd_failed(err);
}

void pd_debug_section_deinit(struct pd_debug_section *section)
{
	if (section->data)
		munmap(section->data, section->size + 1);
	pd_decompressor_destroy(section->decompressor);
	free(section->is_loaded);
	free(section->failure);
	*section = (struct pd_debug_section){ 0 };
}

/** A linker makes a new file, which leaves ours as it was. cp and strip write over it. */
static bool has_changed(const struct pd_debug_source *file)
{
	struct stat now;
	return file->source.fd >= 0 &&
	       (fstat(file->source.fd, &now) != 0 || now.st_size != file->status.st_size ||
		memcmp(&now.st_mtim, &file->status.st_mtim, sizeof(now.st_mtim)) != 0);
}

static bool fill(struct pd_debug_section *section, size_t page, size_t count,
		 struct pd_error *failure)
{
	size_t start = page * PAGE;
	size_t size = PD_MIN(count * PAGE, section->size - start);
	uint8_t *to = section->data + start;
	struct pd_error cause = { 0 };
	pd_prefault(to, size);
	if (section->decompressor)
		pd_decompress(section->decompressor, to, (uint32_t)size, &cause);
	else
		pd_source_read(&section->file->source, section->stored.offset + start, to, size,
			       &cause);
	if (has_changed(section->file))
		return pd_fail(failure, PD_NOT_FOUND, PD_NO_OFFSET,
			       "the file has changed since it was opened");
	if (pd_failed(&cause))
		return blame(section, &cause, failure);
	for (size_t done = 0; done < size; done += PAGE)
		section->is_loaded[page++] = true;
	return true;
}

/** Fills some pages on the way to loading those from `page` up to `end`. */
static bool advance(struct pd_debug_section *section, size_t page, size_t end,
		    struct pd_error *failure)
{
	size_t count = 1;
	if (section->decompressor) {
		page = pd_decompressed_size(section->decompressor) / PAGE;
		count = PD_MIN(PD_MAX(end - page, MIN_DECOMPRESSED_PAGES), MAX_PAGES_AT_ONCE);
	}
	while (count < MAX_PAGES_AT_ONCE && page + count < end && !section->is_loaded[page + count])
		count++;
	return fill(section, page, count, failure);
}

/** The gate is left after each piece, so that whoever needs an earlier page gets it on time. */
static bool advance_in_turn(struct pd_debug_section *section, size_t page, size_t end,
			    struct pd_error *problem, struct pd_job *job)
{
	if (!pd_keep_going(job) || !pd_gate_enter(&section->gate, job))
		return false;
	struct pd_error failure = { 0 };
	if (!section->is_loaded[page] && !section->failure &&
	    !advance(section, page, end, &failure) &&
	    (section->failure = pd_allocate(1, sizeof(failure), &job->error)))
		*section->failure = failure;
	bool ok = section->is_loaded[page] || !section->failure ||
		  pd_fail_with(problem, section->failure);
	pd_gate_leave(&section->gate);
	return ok && !pd_failed(&job->error);
}

bool pd_debug_section_load(struct pd_debug_section *section, uint64_t offset, uint64_t size,
			   struct pd_error *problem, struct pd_job *job)
{
	if (offset >= section->size)
		return true;
	size_t end = (offset + PD_MIN(size, section->size - offset) + PAGE - 1) / PAGE;
	for (size_t page = offset / PAGE; page < end; page++) {
		while (!section->is_loaded[page]) {
			if (!advance_in_turn(section, page, end, problem, job))
				return false;
		}
	}
	return true;
}

bool pd_debug_section_load_string(struct pd_debug_section *section, uint64_t offset, size_t limit,
				  struct pd_error *problem, struct pd_job *job)
{
	for (uint64_t at = offset; at < section->size && at - offset < limit;) {
		size_t size = PD_MIN(PAGE - at % PAGE, section->size - at);
		if (!pd_debug_section_load(section, at, size, problem, job))
			return false;
		if (memchr(section->data + at, '\0', size))
			break;
		at += size;
	}
	return true;
}
