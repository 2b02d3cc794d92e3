/* An ELF file's symbols, chosen as perf chooses them, but none beyond its section. */
#include <limits.h>

#include "base/cleanup.h"
#include "base/sort.h"
#include "symbols/damage.h"
#include "symbols/gopclntab.h"
#include "symbols/plt.h"

enum {
	MAX_SOURCES = 1 << 26,
	HIDDEN_VERSION = 0x8000,
};

struct symbol_reader {
	struct pd_table *table;
	struct pd_job *job;
	struct pd_map ifuncs; /* As pd_add_plt() takes them. */
};

static bool copy_names(const struct pd_elf *file, size_t section, struct pd_table *table,
		       struct pd_elf_symbols *symbols, struct pd_error *err)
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

static struct pd_elf_symbols open_symbols(const struct pd_elf *file, const char *name,
					  struct pd_table *table, struct pd_error *err)
{
	struct pd_elf_symbols symbols = { 0 };
	GElf_Shdr header;
	Elf_Data *data = pd_elf_content(pd_elf_section(file, name, &header));
	if (data && data->d_type == ELF_T_SYM &&
	    copy_names(file, header.sh_link, table, &symbols, err))
		symbols.data = data;
	return symbols;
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

/** Which symbols of a section can name code. */
struct symbol_section {
	size_t index;
	bool has_functions;
	bool has_objects;
	bool has_labels;
	uint64_t end;
};

static struct symbol_section section_at(const struct pd_elf *file, size_t index)
{
	struct symbol_section section = { index };
	GElf_Shdr header;
	if (index == SHN_UNDEF || index >= SHN_LORESERVE ||
	    !gelf_getshdr(elf_getscn(file->elf, index), &header) || !(header.sh_flags & SHF_ALLOC))
		return section;
	const char *name = pd_elf_section_name(file, &header);
	/* Each section of a module starts at 0, and a capture only tells where .text went. */
	if (file->header.e_type == ET_REL && strcmp(name, ".text") != 0)
		return section;
	section.has_functions = true;
	section.has_objects = header.sh_flags & SHF_EXECINSTR;
	section.has_labels =
		section.has_objects && memmem(name, strnlen(name, NAME_MAX), "text", 4);
	section.end = header.sh_addr + header.sh_size;
	return section;
}

static bool is_hidden(const GElf_Sym *symbol)
{
	unsigned visibility = GELF_ST_VISIBILITY(symbol->st_other);
	return visibility == STV_HIDDEN || visibility == STV_INTERNAL;
}

static bool is_wanted(const GElf_Sym *symbol, const struct symbol_section *section)
{
	/* Such as _etext, which marks an end. */
	if (!symbol->st_size && symbol->st_value >= section->end)
		return false;
	switch (GELF_ST_TYPE(symbol->st_info)) {
	case STT_FUNC:
	case STT_GNU_IFUNC:
		return section->has_functions;
	case STT_OBJECT:
		return section->has_objects;
	case STT_NOTYPE:
		return section->has_labels && !is_hidden(symbol);
	default:
		return false;
	}
}

static struct pd_table_entry entry_for(const struct pd_elf *file,
				       const struct pd_elf_symbols *symbols, const GElf_Sym *symbol)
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

/** The number that entries give as their source; 0 on failure. */
static uint32_t add_source(struct pd_table *table, size_t name, struct pd_error *err)
{
	return table->sources.count < MAX_SOURCES && pd_push(&table->sources, (uint32_t)name, err)
		       ? (uint32_t)table->sources.count
		       : 0;
}

static bool add_entry(struct symbol_reader *reading, const GElf_Sym *symbol,
		      struct pd_table_entry entry)
{
	struct pd_error *err = &reading->job->error;
	if (GELF_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC) {
		uint64_t *name = pd_map_add(&reading->ifuncs, symbol->st_value, err);
		if (!name)
			return false;
		if (!*name || *pd_table_name(reading->table, &entry) != '_')
			*name = entry.name;
	}
	return pd_push(&reading->table->entries, entry, err);
}

/**
 * A file's local symbols follow its name. `versions` may be NULL: a function that a library keeps
 * for old programs has the name of the current one, and gets `compat` as its source.
 */
static bool add_symbols(struct symbol_reader *reading, const struct pd_elf *file,
			const struct pd_elf_symbols *symbols, Elf_Data *versions)
{
	struct pd_table *table = reading->table;
	struct pd_error *err = &reading->job->error;
	struct symbol_section section = { SHN_UNDEF };
	uint32_t source = 0;
	uint32_t compat = versions ? add_source(table, table->strings.count, err) : 0;
	if (compat && !pd_append(&table->strings, "compat", sizeof("compat"), err))
		return false;
	GElf_Sym symbol;
	for (int i = 0; gelf_getsym(symbols->data, i, &symbol); i++) {
		bool has_name = pd_symbol_has_name(symbols, &symbol);
		struct pd_table_entry entry = entry_for(file, symbols, &symbol);
		if (GELF_ST_TYPE(symbol.st_info) == STT_FILE)
			source = has_name ? add_source(table, entry.name, err) : 0;
		if (!has_name)
			continue;
		if (symbol.st_shndx != section.index)
			section = section_at(file, symbol.st_shndx);
		GElf_Versym version;
		if (GELF_ST_BIND(symbol.st_info) == STB_LOCAL && !is_hidden(&symbol))
			entry.source = source;
		else if (gelf_getversym(versions, i, &version) && version & HIDDEN_VERSION)
			entry.source = compat;
		const char *name = pd_table_name(table, &entry);
		pd_table_note_landmark(table, name, entry.start);
		if (is_wanted(&symbol, &section) && !is_mapping_symbol(file, name) &&
		    !add_entry(reading, &symbol, entry))
			return false;
	}
	return pd_keep_going(reading->job);
}

static bool add_symtab(struct symbol_reader *reading, const struct pd_elf *file)
{
	struct pd_elf_symbols symbols =
		open_symbols(file, ".symtab", reading->table, &reading->job->error);
	return add_symbols(reading, file, &symbols, NULL);
}

static bool add_mini_debug_info(struct symbol_reader *reading, const struct pd_elf *file,
				struct pd_error *damage)
{
	struct pd_elf inner = { 0 };
	GElf_Shdr header;
	if (pd_elf_open_mini_debug_info(&inner, file, &reading->job->error))
		add_symtab(reading, &inner);
	else if (pd_elf_section(file, ".gnu_debugdata", &header) && header.sh_type != SHT_NOBITS)
		pd_fail(damage, PD_MALFORMED, PD_NO_OFFSET,
			".gnu_debugdata is damaged or too large; the names in it are missing");
	pd_elf_close(&inner);
	return !pd_failed(&reading->job->error);
}

static bool add_go_functions(struct symbol_reader *reading, const struct pd_elf *file,
			     struct pd_error *damage)
{
	struct pd_error found = { 0 };
	bool ok = pd_add_go_functions(file, reading->table, &found, &reading->job->error);
	pd_blame_table(damage, ".gopclntab", &found);
	return ok;
}

/** Ends each entry without a size where its section ends, if not before. */
static bool bound_by_sections(const struct pd_elf *file, struct pd_table *table,
			      struct pd_error *err)
{
	PD_AUTO_FREE PD_VECTOR(struct pd_map_entry) ends = { 0 };
	GElf_Shdr header;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_EXECINSTR))
			continue;
		struct pd_map_entry end = { header.sh_addr + header.sh_size };
		bool counts = file->header.e_type != ET_REL ||
			      strcmp(pd_elf_section_name(file, &header), ".text") == 0;
		if (counts && !pd_push(&ends, end, err))
			return false;
	}
	if (!ends.count)
		return true;
	pd_sort_pairs(ends.items, ends.count);
	pd_each(entry, &table->entries) {
		size_t next = entry->is_sizeless
				      ? pd_first_pair_from(ends.items, ends.count, entry->start + 1)
				      : ends.count;
		if (next < ends.count)
			entry->size = PD_MIN(entry->size, ends.items[next].key - entry->start);
	}
	return true;
}

static bool read_all(struct symbol_reader *reading, const struct pd_elf *file,
		     const struct pd_elf *debug, struct pd_error *damage)
{
	struct pd_table *table = reading->table;
	struct pd_error *err = &reading->job->error;
	if (!add_symtab(reading, debug ? debug : file) || !pd_table_settle(table, err))
		return false;
	/* MiniDebugInfo holds just the functions that the dynamic symbols leave out. */
	if (!table->entries.count && (!add_mini_debug_info(reading, file, damage) ||
				      !add_go_functions(reading, file, damage)))
		return false;
	struct pd_elf_symbols dynamic = open_symbols(file, ".dynsym", table, err);
	GElf_Shdr header;
	if (dynamic.data && !(debug && table->entries.count) &&
	    !add_symbols(reading, file, &dynamic,
			 pd_elf_content(pd_elf_section(file, ".gnu.version", &header))))
		return false;
	return !pd_failed(err) && pd_table_settle(table, err) &&
	       bound_by_sections(file, table, err) &&
	       pd_add_plt(file, &dynamic, &reading->ifuncs, table, err) &&
	       pd_table_seal(table, err);
}

bool pd_elf_read_symbols(const struct pd_elf *file, const struct pd_elf *debug,
			 struct pd_table *table, struct pd_error *damage, struct pd_job *job)
{
	struct symbol_reader reading = { table, job };
	bool ok = read_all(&reading, file, debug, damage);
	pd_map_deinit(&reading.ifuncs);
	return ok;
}
