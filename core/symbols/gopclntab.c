/*
 * After a header comes a sorted list of pairs: a function's address, and the offset of its record,
 * which has the address again and the offset of its name. A last address ends the last function.
 */
#include "symbols/gopclntab.h"

#define GO_1_2 0xfffffffb
#define GO_1_16 0xfffffffa
#define GO_1_18 0xfffffff0
#define GO_1_20 0xfffffff1

enum {
	MODULE_TEXT_WORD = 22 /* Where runtime.moduledata has the address of runtime.text. */
};

struct pclntab_header {
	uint64_t count;
	uint64_t text; /* What addresses count from. */
	size_t field_size;
	/* Offsets in the table: of the list, and what records and names count from. */
	uint64_t list;
	uint64_t records;
	uint64_t names;
};

static bool is_magic(uint32_t magic)
{
	return magic == GO_1_2 || magic == GO_1_16 || magic == GO_1_18 || magic == GO_1_20;
}

static struct pclntab_header read_header(struct pd_cursor cur, uint64_t text)
{
	uint64_t start = cur.offset;
	uint32_t magic = pd_read_u32(&cur, "the magic number");
	pd_read_bytes(&cur, 3, "the header");
	size_t word = pd_read_u8(&cur, "the size of a pointer");
	if (!is_magic(magic) || (word != 4 && word != 8)) {
		pd_fail(cur.err, PD_UNSUPPORTED, start, "the header is of no known Go release");
		return (struct pclntab_header){ 0 };
	}
	struct pclntab_header header = { pd_read_uint(&cur, word, "the number of functions"), 0,
					 word, .list = 8 + word };
	if (magic == GO_1_2)
		return header;
	pd_read_bytes(&cur, word, "the number of files");
	if (magic != GO_1_16) {
		header.field_size = 4;
		header.text = pd_read_uint(&cur, word, "the address of the text") ?: text;
		if (!header.text)
			pd_fail(cur.err, PD_UNSUPPORTED, start,
				"nothing tells where the text starts");
	}
	header.names = pd_read_uint(&cur, word, "the offset of the names");
	pd_read_bytes(&cur, 3 * word, "the offsets of the line tables");
	header.list = pd_read_uint(&cur, word, "the offset of the functions");
	header.records = header.list;
	return header;
}

static struct pd_cursor at(struct pd_cursor whole, uint64_t base, uint64_t offset, const char *what)
{
	pd_read_bytes(&whole, base, what);
	pd_read_bytes(&whole, offset, what);
	return whole;
}

void pd_parse_gopclntab(struct pd_cursor whole, uint64_t text, struct pd_table *table)
{
	struct pclntab_header header = read_header(whole, text);
	size_t size = header.field_size;
	if (!size)
		return;
	struct pd_cursor list = at(whole, header.list, 0, "the list of functions");
	size_t count = pd_check_count(&list, header.count, 2 * size, "the list of functions");
	uint64_t start = pd_read_uint(&list, size, "an address");
	/* Functions can share a name, but a small table must not fill the memory with one. */
	size_t most_strings = table->strings.count + 4 * whole.left;
	for (size_t i = 0; i < count && pd_cursor_ok(&whole); i++) {
		uint64_t offset = list.offset;
		struct pd_cursor record = at(whole, header.records,
					     pd_read_uint(&list, size, "an offset"), "a function");
		uint64_t end = pd_read_uint(&list, size, "an address");
		if (pd_read_uint(&record, size, "a function") != start || end < start)
			pd_fail(whole.err, PD_MALFORMED, offset,
				"function %zu is not where the list has it", i);
		struct pd_cursor names =
			at(whole, header.names, pd_read_u32(&record, "a function"), "a name");
		struct pd_bytes name = pd_read_c_string(&names, "a name");
		most_strings -= PD_MIN(most_strings, name.size);
		if (!most_strings)
			pd_fail(whole.err, PD_MALFORMED, offset,
				"the names are longer than the table");
		if (pd_cursor_ok(&whole) && name.size && end > start)
			pd_table_add(table, header.text + start, end - start, name, whole.err);
		start = end;
	}
}

static Elf_Scn *own_section(const struct pd_elf *file, GElf_Shdr *header)
{
	return pd_elf_section(file, ".gopclntab", header)
		       ?: pd_elf_section(file, ".data.rel.ro.gopclntab", header);
}

static bool is_go_program(const struct pd_elf *file)
{
	GElf_Shdr header;
	return own_section(file, &header) || pd_elf_section(file, ".go.buildinfo", &header);
}

static struct pd_cursor cursor_over(const struct pd_elf *file, Elf_Scn *section,
				    struct pd_error *damage)
{
	GElf_Shdr header;
	Elf_Data *data = pd_elf_content(section);
	if (!data || !gelf_getshdr(section, &header))
		return (struct pd_cursor){ .err = damage };
	return pd_cursor_over((struct pd_bytes){ data->d_buf, data->d_size }, header.sh_offset,
			      file->header.e_ident[EI_DATA] == ELFDATA2MSB, damage);
}

/** An external linker merges the table of a position-independent program into other data. */
static struct pd_cursor find_table(const struct pd_elf *file, size_t word, struct pd_error *damage)
{
	GElf_Shdr header;
	Elf_Scn *own = own_section(file, &header);
	struct pd_cursor cur =
		cursor_over(file, own ?: pd_elf_section(file, ".data.rel.ro", &header), damage);
	for (; !own && cur.left >= 8; pd_read_bytes(&cur, word, "data")) {
		if (is_magic((uint32_t)pd_load(cur.next, 4, cur.big_endian)) && !cur.next[4] &&
		    !cur.next[5] && cur.next[7] == word)
			break;
	}
	return cur;
}

bool pd_add_go_functions(const struct pd_elf *file, struct pd_table *table, struct pd_error *damage,
			 struct pd_error *err)
{
	if (!is_go_program(file) || !pd_elf_has_code(file))
		return true;
	size_t word = file->header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
	/* From Go 1.26 on, the header has no address. */
	GElf_Shdr header;
	struct pd_error absent = { 0 };
	struct pd_cursor module =
		at(cursor_over(file, pd_elf_section(file, ".go.module", &header), &absent), 0,
		   MODULE_TEXT_WORD * word, "the module");
	*damage = (struct pd_error){ 0 };
	pd_parse_gopclntab(find_table(file, word, damage), pd_read_uint(&module, word, "text"),
			   table);
	return pd_pass_on_failure(err, damage);
}
