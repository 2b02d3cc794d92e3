/* An ELF file's symbols, chosen as perf chooses them, and names for its PLT entries. */
#include <limits.h>

#include "symbols/elf_file.h"

/** A symbol section whose names have been added to a table's strings. */
struct symbols {
	Elf_Data *data; /* NULL if there is none to be read. */
	size_t first_name;
	size_t names_size;
};

static bool copy_names(const struct pd_elf *file, size_t section, struct pd_table *table,
		       struct symbols *symbols, struct pd_error *err)
{
	GElf_Shdr header;
	pd_buffer *strings = &table->strings;
	if (!gelf_getshdr(elf_getscn(file->elf, section), &header) || header.sh_type != SHT_STRTAB)
		return false;
	struct pd_extent extent = { header.sh_offset, header.sh_size };
	struct pd_error unreadable = { 0 };
	if (extent.size > PD_MAX_TABLE_STRINGS || !pd_source_holds(&file->source, extent) ||
	    !pd_reserve(strings, strings->count + extent.size + 1, err) ||
	    !pd_source_read(&file->source, extent.offset, strings->items + strings->count,
			    extent.size, &unreadable))
		return false;
	symbols->first_name = strings->count;
	symbols->names_size = extent.size;
	strings->count += extent.size;
	strings->items[strings->count++] = '\0';
	return true;
}

static struct symbols open_symbols(const struct pd_elf *file, const char *name,
				   struct pd_table *table, struct pd_error *err)
{
	struct symbols symbols = { 0 };
	GElf_Shdr header;
	Elf_Data *data = pd_elf_content(pd_elf_section(file, name, &header));
	if (data && data->d_type == ELF_T_SYM &&
	    copy_names(file, header.sh_link, table, &symbols, err))
		symbols.data = data;
	return symbols;
}

static bool has_name(const struct symbols *symbols, const GElf_Sym *symbol)
{
	return symbol->st_name && symbol->st_name < symbols->names_size;
}

/** $a, $d, $t and $x mark where an instruction set or data begins. */
static bool is_mapping_symbol(const struct pd_elf *file, const char *name)
{
	unsigned machine = file->header.e_machine;
	if (name[0] != '$' || !name[1] || !strchr("adtx", name[1]))
		return false;
	if (machine == EM_RISCV)
		return true;
	return (machine == EM_ARM || machine == EM_AARCH64) && (!name[2] || name[2] == '.');
}

enum section_use {
	NO_SYMBOLS,
	TYPED_SYMBOLS,
	ALL_SYMBOLS, /* Assembly labels too. */
};

static enum section_use use_of_section(const struct pd_elf *file, size_t index)
{
	GElf_Shdr header;
	if (index == SHN_UNDEF || index >= SHN_LORESERVE ||
	    !gelf_getshdr(elf_getscn(file->elf, index), &header) || !(header.sh_flags & SHF_ALLOC))
		return NO_SYMBOLS;
	const char *name = pd_elf_section_name(file, &header);
	/* Each section of a module starts at 0, and a capture only tells where .text went. */
	if (file->header.e_type == ET_REL)
		return strcmp(name, ".text") == 0 ? ALL_SYMBOLS : NO_SYMBOLS;
	size_t size = strnlen(name, NAME_MAX);
	return memmem(name, size, "text", 4) || memmem(name, size, "data", 4) ? ALL_SYMBOLS
									      : TYPED_SYMBOLS;
}

static bool is_wanted(const GElf_Sym *symbol, enum section_use use)
{
	unsigned type = GELF_ST_TYPE(symbol->st_info);
	unsigned visibility = GELF_ST_VISIBILITY(symbol->st_other);
	if (type == STT_NOTYPE)
		return use == ALL_SYMBOLS && visibility != STV_HIDDEN && visibility != STV_INTERNAL;
	return use != NO_SYMBOLS &&
	       (type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_OBJECT);
}

static struct pd_table_entry entry_for(const struct pd_elf *file, const struct symbols *symbols,
				       const GElf_Sym *symbol)
{
	struct pd_table_entry entry = { symbol->st_value, symbol->st_size,
					(uint32_t)(symbols->first_name + symbol->st_name),
					PD_BINDING_LOCAL };
	if (GELF_ST_BIND(symbol->st_info) == STB_GLOBAL)
		entry.binding = PD_BINDING_GLOBAL;
	else if (GELF_ST_BIND(symbol->st_info) == STB_WEAK)
		entry.binding = PD_BINDING_WEAK;
	/* The lowest bit marks a Thumb function. */
	if (file->header.e_machine == EM_ARM && GELF_ST_TYPE(symbol->st_info) == STT_FUNC)
		entry.start &= ~UINT64_C(1);
	return entry;
}

static bool add_symbols(const struct pd_elf *file, const struct symbols *symbols,
			struct pd_table *table, struct pd_job *job)
{
	size_t section = SHN_UNDEF;
	enum section_use use = NO_SYMBOLS;
	GElf_Sym symbol;
	for (int i = 0; gelf_getsym(symbols->data, i, &symbol); i++) {
		if (!has_name(symbols, &symbol))
			continue;
		if (symbol.st_shndx != section) {
			section = symbol.st_shndx;
			use = use_of_section(file, section);
		}
		struct pd_table_entry entry = entry_for(file, symbols, &symbol);
		const char *name = pd_table_name(table, &entry);
		pd_table_note_landmark(table, name, entry.start);
		if (is_wanted(&symbol, use) && !is_mapping_symbol(file, name) &&
		    !pd_push(&table->entries, entry, &job->error))
			return false;
	}
	return pd_keep_going(job);
}

static bool add_symtab(const struct pd_elf *file, struct pd_table *table, struct pd_job *job)
{
	struct symbols symbols = open_symbols(file, ".symtab", table, &job->error);
	return add_symbols(file, &symbols, table, job);
}

static bool add_mini_debug_info(const struct pd_elf *file, struct pd_table *table,
				struct pd_job *job)
{
	struct pd_elf inner = { 0 };
	if (pd_elf_open_mini_debug_info(&inner, file, &job->error))
		add_symtab(&inner, table, job);
	pd_elf_close(&inner);
	return !pd_failed(&job->error);
}

struct plt_layout {
	uint16_t machine;
	uint8_t header_size;
	uint8_t entry_size;
	uint32_t jump_slot; /* The relocation for a function's name, */
	uint32_t irelative; /* and for the address of one that picks an implementation. */
};

static const struct plt_layout plt_layouts[] = {
	{ EM_X86_64, 16, 16, R_X86_64_JUMP_SLOT, R_X86_64_IRELATIVE },
	{ EM_386, 16, 16, R_386_JMP_SLOT, R_386_IRELATIVE },
	{ EM_AARCH64, 32, 16, R_AARCH64_JUMP_SLOT, R_AARCH64_IRELATIVE },
	{ EM_ARM, 20, 12, R_ARM_JUMP_SLOT, R_ARM_IRELATIVE },
	{ EM_RISCV, 32, 16, R_RISCV_JUMP_SLOT, R_RISCV_IRELATIVE },
	{ EM_S390, 32, 32, R_390_JMP_SLOT, R_390_IRELATIVE },
};

/** The functions that PLT entries lead to; `start` is each one's slot in the GOT. */
typedef PD_VECTOR(struct pd_table_entry) plt_targets;

static bool read_relocation(Elf_Data *data, int index, GElf_Rela *relocation)
{
	GElf_Rel plain;
	if (!gelf_getrel(data, index, &plain))
		return gelf_getrela(data, index, relocation);
	*relocation = (GElf_Rela){ plain.r_offset, plain.r_info };
	return true;
}

static bool read_plt_targets(const struct pd_elf *file, const struct plt_layout *layout,
			     const struct symbols *dynamic, const struct pd_table *table,
			     plt_targets *targets, struct pd_error *err)
{
	GElf_Shdr header;
	Elf_Scn *section = pd_elf_section(file, ".rela.plt", &header);
	Elf_Data *data = pd_elf_content(section ?: pd_elf_section(file, ".rel.plt", &header));
	GElf_Rela relocation;
	for (int i = 0; read_relocation(data, i, &relocation); i++) {
		uint64_t type = GELF_R_TYPE(relocation.r_info);
		if (type != layout->jump_slot && type != layout->irelative)
			continue;
		struct pd_table_entry target = { .start = relocation.r_offset };
		const struct pd_table_entry *picker =
			pd_table_find(table, (uint64_t)relocation.r_addend);
		GElf_Sym symbol;
		if (type == layout->irelative) {
			target.is_plt = picker && picker->start == (uint64_t)relocation.r_addend;
			target.name = target.is_plt ? picker->name : 0;
		} else if (gelf_getsym(dynamic->data,
				       (int)(GELF_R_SYM(relocation.r_info) & INT_MAX), &symbol)) {
			target.is_plt = has_name(dynamic, &symbol);
			target.name = (uint32_t)(dynamic->first_name + symbol.st_name);
		}
		if (!pd_push(targets, target, err))
			return false;
	}
	return true;
}

static int compare_slots(const void *a, const void *b)
{
	return PD_ORDER(((const struct pd_table_entry *)a)->start,
			((const struct pd_table_entry *)b)->start);
}

static bool add_plt_section(const struct pd_elf *file, const char *name, size_t header_size,
			    size_t entry_size, const plt_targets *targets, struct pd_table *table,
			    struct pd_error *err)
{
	enum {
		GUARDED_ENTRY_SIZE = 24 /* On A64 with BTI or pointer authentication. */
	};
	GElf_Shdr header;
	if (!pd_elf_section(file, name, &header))
		return true;
	if (file->header.e_machine == EM_AARCH64 &&
	    header.sh_size == header_size + GUARDED_ENTRY_SIZE * targets->count)
		entry_size = GUARDED_ENTRY_SIZE;
	uint64_t offset = header_size;
	pd_each(target, targets) {
		struct pd_table_entry entry = { header.sh_addr + offset, entry_size, target->name,
						.is_plt = true };
		offset += entry_size;
		if (target->is_plt && offset <= header.sh_size &&
		    !pd_push(&table->entries, entry, err))
			return false;
	}
	return true;
}

static bool add_plt(const struct pd_elf *file, const struct symbols *dynamic,
		    struct pd_table *table, struct pd_error *err)
{
	const struct plt_layout *layout = NULL;
	for (size_t i = 0; i < PD_COUNT(plt_layouts); i++) {
		if (plt_layouts[i].machine == file->header.e_machine)
			layout = &plt_layouts[i];
	}
	if (!layout || !dynamic->data)
		return true;
	plt_targets targets = { 0 };
	bool ok = read_plt_targets(file, layout, dynamic, table, &targets, err);
	/* Entries are in the order of their slots, which relocations need not be. */
	pd_sort(&targets, compare_slots);
	/* With x86's branch tracking, calls go through a second table. */
	ok = ok &&
	     add_plt_section(file, ".plt", layout->header_size, layout->entry_size, &targets, table,
			     err) &&
	     add_plt_section(file, ".plt.sec", 0, layout->entry_size, &targets, table, err);
	free(targets.items);
	return ok;
}

bool pd_elf_read_symbols(const struct pd_elf *file, const struct pd_elf *debug,
			 struct pd_table *table, struct pd_job *job)
{
	struct pd_error *err = &job->error;
	if (!add_symtab(debug ? debug : file, table, job) || !pd_table_settle(table, err))
		return false;
	/* MiniDebugInfo holds just the functions that the dynamic symbols leave out. */
	if (!table->entries.count && !add_mini_debug_info(file, table, job))
		return false;
	struct symbols dynamic = open_symbols(file, ".dynsym", table, err);
	bool wants_dynamic = dynamic.data && !(debug && table->entries.count);
	if (wants_dynamic && !add_symbols(file, &dynamic, table, job))
		return false;
	return !pd_failed(err) && pd_table_settle(table, err) &&
	       add_plt(file, &dynamic, table, err) && pd_table_seal(table, err);
}
