/*
 * A stub jumps through a slot of the GOT, and the slot's relocation says where to. Linkers differ
 * in how they lay stubs out, so the slot is read from the stub's code where we can decode that.
 */
#include "symbols/plt.h"

#include <limits.h>

#include "base/sort.h"

struct plt;

/** Returns the size of the stub that starts the code, and sets its slot; or returns 0. */
typedef size_t stub_decoder(const struct plt *plt, struct pd_bytes code, uint64_t address,
			    uint64_t *slot);

struct plt_format {
	uint16_t number;
	uint32_t jump_slot; /* The relocations for a function's name, */
	uint32_t glob_dat;
	uint32_t irelative; /* and for the address of one that picks an implementation. */
	stub_decoder *decode;
	uint8_t step;	     /* From one place where a stub may start to the next. */
	uint8_t header_size; /* Without a decoder: what comes before the first. */
};

struct plt {
	const struct pd_elf *file;
	const struct plt_format *machine;
	const struct pd_elf_symbols *dynamic;
	const struct pd_map *ifuncs;
	struct pd_map names; /* By slot: the target's place in the table's strings, or 0. */
	Elf_Data *lazy;	     /* .rela.plt */
	uint64_t got;
};

static bool read_relocation(Elf_Data *data, uint64_t index, GElf_Rela *relocation)
{
	GElf_Rel plain;
	if (!data || index > INT_MAX)
		return false;
	if (data->d_type != ELF_T_REL)
		return gelf_getrela(data, (int)index, relocation);
	if (!gelf_getrel(data, (int)index, &plain))
		return false;
	*relocation = (GElf_Rela){ plain.r_offset, plain.r_info };
	return true;
}

static size_t decode_x86(const struct plt *plt, struct pd_bytes code, uint64_t address,
			 uint64_t *slot)
{
	uint8_t stub[24] = { 0 };
	memcpy(stub, code.data, PD_MIN(code.size, 16));
	bool is_64_bit = plt->machine->number == EM_X86_64;
	size_t at = memcmp(stub, "\xf3\x0f\x1e", 3) == 0 ? 4 : 0; /* endbr */
	bool is_tracked = at;
	/* With branch tracking, a stub in .plt only pushes its relocation for the loader. */
	if (is_tracked && stub[at] == 0x68) {
		uint64_t index =
			pd_load(stub + at + 1, 4, false) / (is_64_bit ? 1 : sizeof(Elf32_Rel));
		GElf_Rela relocation;
		if (!read_relocation(plt->lazy, index, &relocation))
			return 0;
		*slot = relocation.r_offset;
		return 16;
	}
	at += memcmp(stub + at, "\x41\xbb", 2) == 0 ? 6 : 0; /* mold's mov $index, %r11d */
	at += stub[at] == 0xf2;				     /* bnd */
	uint64_t operand = (uint64_t)pd_sign_extend(pd_load(stub + at + 2, 4, false), 4);
	if (memcmp(stub + at, "\xff\x25", 2) == 0) /* jmp *operand(%rip), or *operand */
		*slot = is_64_bit ? address + at + 6 + operand : (uint32_t)operand;
	else if (memcmp(stub + at, "\xff\xa3", 2) == 0) /* jmp *operand(%ebx) */
		*slot = plt->got + operand;
	else
		return 0;
	return is_tracked || stub[6] == 0x68 ? 16 : 8;
}

static size_t decode_arm64(const struct plt *plt, struct pd_bytes code, uint64_t address,
			   uint64_t *slot)
{
	const uint32_t bti = 0xd503245f;
	const uint32_t nop = 0xd503201f;
	const uint32_t branch = 0xd61f0220; /* br x17 */
	uint32_t words[6] = { 0 };
	for (size_t i = 0; i < PD_MIN(code.size / 4, PD_COUNT(words)); i++)
		words[i] = (uint32_t)pd_load(code.data + 4 * i, 4, false);
	size_t at = words[0] == bti;
	uint64_t adrp = words[at];
	uint64_t load = words[at + 1];
	/* adrp x16, page; ldr x17, [x16, offset] */
	if ((adrp & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211)
		return 0;
	uint64_t pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);
	uint64_t distance = (pages << 12) - ((pages & PD_BIT(20)) << 13);
	*slot = ((address + 4 * at) & ~UINT64_C(0xfff)) + distance + 8 * (load >> 10 & 0xfff);
	while (at < PD_COUNT(words) && words[at++] != branch)
		continue;
	while (at < PD_COUNT(words) && words[at] == nop)
		at++;
	return 4 * at;
}

static const struct plt_format machines[] = {
	{ EM_X86_64, R_X86_64_JUMP_SLOT, R_X86_64_GLOB_DAT, R_X86_64_IRELATIVE, decode_x86, 8 },
	{ EM_386, R_386_JMP_SLOT, R_386_GLOB_DAT, R_386_IRELATIVE, decode_x86, 8 },
	{ EM_AARCH64, R_AARCH64_JUMP_SLOT, R_AARCH64_GLOB_DAT, R_AARCH64_IRELATIVE, decode_arm64,
	  4 },
	{ EM_ARM, R_ARM_JUMP_SLOT, R_ARM_JUMP_SLOT, R_ARM_IRELATIVE, NULL, 12, 20 },
	{ EM_RISCV, R_RISCV_JUMP_SLOT, R_RISCV_JUMP_SLOT, R_RISCV_IRELATIVE, NULL, 16, 32 },
	{ EM_S390, R_390_JMP_SLOT, R_390_JMP_SLOT, R_390_IRELATIVE, NULL, 32, 32 },
};

static uint64_t target_of(const struct plt *plt, const GElf_Rela *relocation)
{
	GElf_Sym symbol;
	if (GELF_R_TYPE(relocation->r_info) == plt->machine->irelative) {
		const uint64_t *name = pd_map_find(plt->ifuncs, (uint64_t)relocation->r_addend);
		return name ? *name : 0;
	}
	int index = (int)(GELF_R_SYM(relocation->r_info) & INT_MAX);
	return gelf_getsym(plt->dynamic->data, index, &symbol) &&
			       pd_symbol_has_name(plt->dynamic, &symbol)
		       ? plt->dynamic->first_name + symbol.st_name
		       : 0;
}

static bool add_slots(struct plt *plt, Elf_Data *relocations, struct pd_error *err)
{
	const struct plt_format *machine = plt->machine;
	GElf_Rela relocation;
	for (uint64_t i = 0; read_relocation(relocations, i, &relocation); i++) {
		uint64_t type = GELF_R_TYPE(relocation.r_info);
		if (type != machine->jump_slot && type != machine->glob_dat &&
		    type != machine->irelative)
			continue;
		uint64_t *name = pd_map_add(&plt->names, relocation.r_offset, err);
		if (!name)
			return false;
		*name = target_of(plt, &relocation);
	}
	return true;
}

static Elf_Scn *either_section(const struct pd_elf *file, const char *name, const char *other,
			       GElf_Shdr *header)
{
	return pd_elf_section(file, name, header) ?: pd_elf_section(file, other, header);
}

/** .rela.dyn without the relative ones, which come first and can take megabytes. */
static Elf_Data *eager_relocations(const struct pd_elf *file)
{
	GElf_Shdr header;
	Elf_Data *tags = pd_elf_content(pd_elf_section(file, ".dynamic", &header));
	uint64_t relative = 0;
	GElf_Dyn tag;
	for (int i = 0; gelf_getdyn(tags, i, &tag); i++) {
		if (tag.d_tag == DT_RELACOUNT || tag.d_tag == DT_RELCOUNT)
			relative = tag.d_un.d_val;
	}
	if (!either_section(file, ".rela.dyn", ".rel.dyn", &header) ||
	    (header.sh_type != SHT_RELA && header.sh_type != SHT_REL) || !header.sh_entsize ||
	    relative >= header.sh_size / header.sh_entsize || header.sh_size > INT_MAX)
		return NULL;
	uint64_t skipped = relative * header.sh_entsize;
	return elf_getdata_rawchunk(file->elf, (int64_t)(header.sh_offset + skipped),
				    header.sh_size - skipped,
				    header.sh_type == SHT_RELA ? ELF_T_RELA : ELF_T_REL);
}

static bool add_stub(struct pd_table *table, uint64_t start, uint64_t size, uint64_t name,
		     struct pd_error *err)
{
	struct pd_table_entry entry = { start, size, (uint32_t)name, .is_plt = true };
	return !name || pd_push(&table->entries, entry, err);
}

static bool add_decoded(const struct plt *plt, const char *section, struct pd_table *table,
			struct pd_error *err)
{
	GElf_Shdr header;
	Elf_Data *data = pd_elf_content(pd_elf_section(plt->file, section, &header));
	for (size_t at = 0, size; data && at < data->d_size; at += size ?: plt->machine->step) {
		struct pd_bytes code = { (const uint8_t *)data->d_buf + at, data->d_size - at };
		uint64_t slot = 0;
		size = plt->machine->decode(plt, code, header.sh_addr + at, &slot);
		const uint64_t *name = size ? pd_map_find(&plt->names, slot) : NULL;
		if (name &&
		    !add_stub(table, header.sh_addr + at, PD_MIN(size, code.size), *name, err))
			return false;
	}
	return true;
}

/**
 * Stubs are in the order of their slots, which relocations need not be. This sorts the entries of
 * plt->names, so no lookup in it works afterwards.
 */
static bool add_in_order(struct plt *plt, struct pd_table *table, struct pd_error *err)
{
	GElf_Shdr header;
	uint64_t size = plt->machine->step;
	uint64_t offset = plt->machine->header_size;
	/* Any other layout would give each stub the name of another. */
	if (!plt->names.entries.count || !pd_elf_section(plt->file, ".plt", &header) ||
	    header.sh_size != offset + size * plt->names.entries.count)
		return true;
	pd_sort_pairs(plt->names.entries.items, plt->names.entries.count);
	pd_each(slot, &plt->names.entries) {
		if (!add_stub(table, header.sh_addr + offset, size, slot->value, err))
			return false;
		offset += size;
	}
	return true;
}

static bool add_stubs(struct plt *plt, struct pd_table *table, struct pd_error *err)
{
	static const char *const sections[] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };
	GElf_Shdr header;
	plt->lazy = pd_elf_content(either_section(plt->file, ".rela.plt", ".rel.plt", &header));
	if (!add_slots(plt, plt->lazy, err))
		return false;
	if (!plt->machine->decode)
		return add_in_order(plt, table, err);
	if (either_section(plt->file, ".got.plt", ".got", &header))
		plt->got = header.sh_addr;
	if (either_section(plt->file, ".plt.got", ".iplt", &header) &&
	    !add_slots(plt, eager_relocations(plt->file), err))
		return false;
	for (size_t i = 0; i < PD_COUNT(sections); i++) {
		if (!add_decoded(plt, sections[i], table, err))
			return false;
	}
	return true;
}

bool pd_add_plt(const struct pd_elf *file, const struct pd_elf_symbols *dynamic,
		const struct pd_map *ifuncs, struct pd_table *table, struct pd_error *err)
{
	struct plt plt = { file, NULL, dynamic, ifuncs };
	for (size_t i = 0; i < PD_COUNT(machines); i++) {
		if (machines[i].number == file->header.e_machine)
			plt.machine = &machines[i];
	}
	bool ok = !plt.machine || add_stubs(&plt, table, err);
	pd_map_deinit(&plt.names);
	return ok;
}
