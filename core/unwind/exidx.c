/* The format is in "Exception Handling ABI for the Arm Architecture". */
#include "unwind/exidx.h"

#include "base/search.h"

enum {
	CANNOT_UNWIND = 1,
	FINISH = 0xb0,
	MAX_FRAME_SIZE = 1 << 30,
};

#define IS_COMPACT(word) ((word) >> 31)

static struct pd_bytes load_section(const struct pd_elf *file, const char *name, uint32_t *address)
{
	GElf_Shdr header;
	Elf_Data *data = pd_elf_content(pd_elf_section(file, name, &header));
	if (!data)
		return (struct pd_bytes){ 0 };
	*address = (uint32_t)header.sh_addr;
	return (struct pd_bytes){ data->d_buf, data->d_size };
}

void pd_exidx_load(struct pd_exidx *exidx, const struct pd_elf *file)
{
	exidx->index = load_section(file, ".ARM.exidx", &exidx->index_address);
	exidx->table = load_section(file, ".ARM.extab", &exidx->table_address);
	exidx->big_endian = file->header.e_ident[EI_DATA] == ELFDATA2MSB;
}

/** Where a word of the index points: it has 31 signed bits, and counts from itself. */
static uint32_t target_of(const struct pd_exidx *exidx, size_t offset)
{
	uint32_t word = (uint32_t)pd_load(exidx->index.data + offset, 4, exidx->big_endian);
	return exidx->index_address + (uint32_t)offset + (uint32_t)((int32_t)(word << 1) >> 1);
}

/** Instructions are bytes, packed into words from the top. */
struct program {
	struct pd_cursor words;
	uint32_t word;
	unsigned bytes_left; /* In `word`. */
	unsigned words_left;
};

static uint8_t next_byte(struct program *program)
{
	if (!program->bytes_left) {
		if (!program->words_left)
			return FINISH;
		program->words_left--;
		program->word = pd_read_u32(&program->words, "instructions");
		program->bytes_left = 4;
	}
	return (uint8_t)(program->word >> 8 * --program->bytes_left);
}

static bool find_program(const struct pd_exidx *exidx, size_t entry, struct program *program,
			 struct pd_error *damage)
{
	program->word = (uint32_t)pd_load(exidx->index.data + entry + 4, 4, exidx->big_endian);
	program->words = pd_cursor_over(exidx->table, 0, exidx->big_endian, damage);
	program->bytes_left = 3;
	if (program->word == CANNOT_UNWIND)
		return false;
	if (!IS_COMPACT(program->word)) {
		pd_read_bytes(&program->words, target_of(exidx, entry + 4) - exidx->table_address,
			      "other entries");
		program->word = pd_read_u32(&program->words, "the personality");
	}
	/* After the address of their personality routine, GCC and Clang use the long form. */
	if (!IS_COMPACT(program->word))
		program->word = pd_read_u32(&program->words, "instructions");
	else if (program->word >> 24 == 0x80)
		return true;
	else
		program->bytes_left = 2;
	program->words_left = (uint8_t)(program->word >> 8 * program->bytes_left);
	return true;
}

/** While instructions run, all offsets count from the rule's base register. */
static bool pop_registers(struct pd_rule *rule, unsigned mask)
{
	for (unsigned left = mask; left; left &= left - 1) {
		pd_rule_add_saved(rule, (unsigned)__builtin_ctz(left), rule->cfa.offset);
		rule->cfa.offset += 4;
	}
	return mask;
}

static bool skip(struct pd_rule *rule, int64_t size)
{
	int64_t offset = rule->cfa.offset + size;
	rule->cfa.offset = (int32_t)offset;
	return offset > -MAX_FRAME_SIZE && offset < MAX_FRAME_SIZE;
}

static int64_t read_uleb128(struct program *program)
{
	int64_t value = 0;
	uint8_t byte = 0x80;
	for (unsigned shift = 0; byte & 0x80 && shift < 35; shift += 7) {
		byte = next_byte(program);
		value |= (int64_t)(byte & 0x7f) << shift;
	}
	return value;
}

static bool run_instruction(struct program *program, uint8_t op, struct pd_rule *rule)
{
	switch (op) {
	case 0x00 ... 0x3f:
		return skip(rule, 4 * op + 4);
	case 0x40 ... 0x7f:
		return skip(rule, -4 * (op & 0x3f) - 4);
	case 0x80 ... 0x8f:
		return pop_registers(rule, (op & 0xfU) << 12 | next_byte(program) << 4);
	case 0x90 ... 0x9c:
	case 0x9e:
		rule->cfa.source = op & 0xf;
		rule->cfa.offset = 0;
		return rule->count == 0;
	case 0xa0 ... 0xaf:
		return pop_registers(rule, ((2U << (op & 7)) - 1) << 4 | (op & 8U) << 11);
	case 0xb1:
		return pop_registers(rule, next_byte(program) & 0xf);
	case 0xb2:
		return skip(rule, 0x204 + 4 * read_uleb128(program));
	/* The rest pop floating-point and vector registers. */
	case 0xb3:
		return skip(rule, 8 * (next_byte(program) & 0xf) + 12);
	case 0xb8 ... 0xbf:
		return skip(rule, 8 * (op & 7) + 12);
	case 0xc0 ... 0xc5:
	case 0xd0 ... 0xd7:
		return skip(rule, 8 * (op & 7) + 8);
	case 0xc6:
	case 0xc8 ... 0xc9:
		return skip(rule, 8 * (next_byte(program) & 0xf) + 8);
	case 0xc7:
		return skip(rule, 4 * __builtin_popcount(next_byte(program)));
	default:
		return false;
	}
}

static bool run(struct program *program, const struct pd_arch *arch, struct pd_rule *rule)
{
	pd_rule_begin(rule, arch, arch->sp, 0);
	for (uint8_t op; (op = next_byte(program)) != FINISH;) {
		if (!run_instruction(program, op, rule))
			return false;
	}
	for (size_t i = 0; i < rule->count; i++)
		rule->registers[i].offset -= rule->cfa.offset;
	if (pd_rule_find(rule, arch->pc)) {
		rule->ra = arch->pc;
		rule->is_signal_frame = pd_rule_find(rule, arch->sp);
	}
	return pd_cursor_ok(&program->words);
}

bool pd_exidx_rule(const struct pd_exidx *exidx, const struct pd_arch *arch, uint32_t address,
		   struct pd_rule *rule)
{
	size_t before =
		pd_partition_point(i, exidx->index.size / 8, target_of(exidx, 8 * i) <= address);
	struct pd_error damage = { 0 };
	struct program program = { 0 };
	if (!before || !find_program(exidx, 8 * (before - 1), &program, &damage))
		return false;
	if (!run(&program, arch, rule))
		pd_rule_stop(rule, PD_STACK_BAD_RULE);
	return true;
}
