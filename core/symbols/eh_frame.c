#include "symbols/eh_frame.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <limits.h>

#include "base/cursor.h"
#include "base/map.h"
#include "format/analysis.h"
#include "symbols/finding.h"
#include "symbols/reopen.h"

enum {
	FORMAT_BITS = 0x0f,
	BASE_BITS = 0x70,
};

struct frames {
	const struct pd_elf *file;
	Elf_Data *data;
	uint64_t address;
};

/** Its offsets are addresses. */
static struct pd_cursor cursor_over(const struct frames *frames, const uint8_t *start, size_t size,
				    struct pd_error *damage)
{
	uint64_t address =
		frames->address + (size ? (uint64_t)(start - (uint8_t *)frames->data->d_buf) : 0);
	return pd_cursor_over((struct pd_bytes){ start, size }, address,
			      frames->file->header.e_ident[EI_DATA] == ELFDATA2MSB, damage);
}

/** Reads the encodings that compilers and linkers use for addresses. */
static uint64_t read_encoded(const struct frames *frames, struct pd_cursor *cur, uint8_t encoding)
{
	static const uint8_t sizes[FORMAT_BITS + 1] = {
		[DW_EH_PE_udata2] = 2, [DW_EH_PE_udata4] = 4, [DW_EH_PE_udata8] = 8,
		[DW_EH_PE_sdata2] = 2, [DW_EH_PE_sdata4] = 4, [DW_EH_PE_sdata8] = 8,
	};
	size_t word = frames->file->header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
	size_t size = encoding & FORMAT_BITS ? sizes[encoding & FORMAT_BITS] : word;
	uint64_t base = encoding & BASE_BITS ? cur->offset : 0;
	if (!size || (encoding & BASE_BITS) > DW_EH_PE_pcrel)
		return pd_fail(cur->err, PD_UNSUPPORTED, PD_NO_OFFSET, "an unusual encoding");
	uint64_t value = pd_read_uint(cur, size, "an address");
	return base + (encoding & DW_EH_PE_signed ? (uint64_t)pd_sign_extend(value, size) : value);
}

/** How the functions that share a CIE encode their addresses. */
static uint8_t encoding_of(const struct frames *frames, const Dwarf_CIE *cie)
{
	struct pd_error damage = { 0 };
	struct pd_cursor cur =
		cursor_over(frames, cie->augmentation_data, cie->augmentation_data_size, &damage);
	const char *letter = cie->augmentation;
	for (; *letter && *letter != 'R'; letter++) {
		uint8_t encoding = strchr("LP", *letter) ? pd_read_u8(&cur, "an encoding") : 0;
		if (*letter == 'P')
			read_encoded(frames, &cur, encoding & FORMAT_BITS);
	}
	uint8_t encoding = *letter ? pd_read_u8(&cur, "an encoding") : DW_EH_PE_absptr;
	return pd_failed(&damage) ? DW_EH_PE_omit : encoding;
}

static bool add_function(const struct frames *frames, const Dwarf_FDE *fde, uint8_t encoding,
			 struct pd_table *table, struct pd_error *err)
{
	struct pd_error damage;
	damage.cause = PD_OK;
	struct pd_cursor cur =
		cursor_over(frames, fde->start, (size_t)(fde->end - fde->start), &damage);
	struct pd_table_entry entry = { read_encoded(frames, &cur, encoding) };
	entry.size = read_encoded(frames, &cur, encoding & FORMAT_BITS);
	return pd_failed(&damage) || !entry.size || pd_push(&table->entries, entry, err);
}

/** Without section headers, a segment points to the table, which ends with an empty entry. */
static void find_by_segments(struct frames *frames)
{
	Elf *elf = frames->file->elf;
	GElf_Phdr header;
	uint64_t address = 0;
	for (int i = 0; !address && gelf_getphdr(elf, i, &header); i++) {
		struct frames index = { frames->file, NULL, header.p_vaddr };
		if (header.p_type == PT_GNU_EH_FRAME)
			index.data =
				elf_getdata_rawchunk(elf, (int64_t)header.p_offset, 12, ELF_T_BYTE);
		if (!index.data)
			continue;
		struct pd_error damage = { 0 };
		struct pd_cursor cur = cursor_over(&index, index.data->d_buf, 12, &damage);
		pd_read_u8(&cur, "the version");
		uint8_t encoding = pd_read_u8(&cur, "the encoding");
		pd_read_u16(&cur, "the encodings of the index");
		address = read_encoded(&index, &cur, encoding);
	}
	frames->address = address;
	for (int i = 0; address && !frames->data && gelf_getphdr(elf, i, &header); i++) {
		uint64_t before = address - header.p_vaddr;
		if (header.p_type == PT_LOAD && before < header.p_filesz &&
		    header.p_filesz < INT_MAX)
			frames->data =
				elf_getdata_rawchunk(elf, (int64_t)(header.p_offset + before),
						     header.p_filesz - before, ELF_T_BYTE);
	}
}

static bool read_functions(const struct pd_elf *file, struct pd_bytes name, struct pd_table *table,
			   struct pd_job *job)
{
	struct pd_error *err = &job->error;
	table->kind = PD_TABLE_MADE_UP;
	GElf_Shdr header = { 0 };
	Elf_Scn *section = pd_elf_section(file, ".eh_frame", &header);
	struct frames frames = { file, pd_elf_content(section), header.sh_addr };
	if (!section)
		find_by_segments(&frames);
	struct pd_map encodings = { 0 }; /* By the offset of a CIE. */
	Dwarf_CFI_Entry entry;
	for (Dwarf_Off offset = 0, next; frames.data && !pd_failed(err); offset = next) {
		if (dwarf_next_cfi(file->header.e_ident, frames.data, true, offset, &next, &entry))
			break;
		uint64_t *encoding = dwarf_cfi_cie_p(&entry)
					     ? pd_map_add(&encodings, offset, err)
					     : pd_map_find(&encodings, entry.fde.CIE_pointer);
		if (encoding && dwarf_cfi_cie_p(&entry))
			*encoding = encoding_of(&frames, &entry.cie);
		else if (encoding)
			add_function(&frames, &entry.fde, (uint8_t)*encoding, table, err);
	}
	pd_map_deinit(&encodings);
	return pd_keep_going(job) && pd_append(&table->strings, name.data, name.size, err) &&
	       pd_append(&table->strings, "", 1, err) && pd_table_seal(table, err);
}

struct unwound_functions {
	struct pd_gate gate;
	_Atomic enum {
		UNREAD,
		READ,
		GONE
	} state;
	struct pd_table table;
};

static void *create(struct pd_capture *capture, uint64_t binary, struct pd_job *job)
{
	struct unwound_functions *functions = pd_allocate(1, sizeof(*functions), &job->error);
	if (functions)
		pd_gate_init(&functions->gate);
	return functions;
}

static void destroy(void *result)
{
	struct unwound_functions *functions = result;
	pd_table_deinit(&functions->table);
	free(functions);
}

static void load(struct unwound_functions *functions, struct pd_binaries *binaries,
		 const struct pd_binary *binary, struct pd_job *job)
{
	const char *base = pd_base_name((const char *)binary->name.data);
	struct pd_bytes name = pd_bytes_of(pd_is_vdso(binary) ? "vdso" : base);
	struct pd_elf file = { 0 };
	if (pd_reopen_binary(binaries, binary, &file, job))
		read_functions(&file, name, &functions->table, job);
	if (pd_failed(&job->error))
		pd_table_deinit(&functions->table);
	else
		functions->state = file.elf ? READ : GONE;
	pd_elf_close(&file);
}

struct pd_table *pd_unwound_functions_of(struct pd_binaries *binaries,
					 const struct pd_binary *binary, struct pd_job *job)
{
	static const struct pd_analysis analysis = { create, destroy, .is_shared = true };
	struct unwound_functions *functions =
		pd_analyse(binaries->capture, &analysis, (uintptr_t)binary, job);
	if (functions && functions->state == UNREAD && pd_gate_enter(&functions->gate, job)) {
		if (functions->state == UNREAD)
			load(functions, binaries, binary, job);
		pd_gate_leave(&functions->gate);
	}
	return functions && functions->state == READ ? &functions->table : NULL;
}
