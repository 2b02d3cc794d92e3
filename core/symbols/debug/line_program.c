#include "symbols/debug/line_program.h"

#include <dwarf.h>

#include "base/leb128.h"

struct line_machine {
	struct pd_lines *lines;
	struct pd_dwarf_reader *reader;
	struct pd_cursor program;
	uint8_t instruction_size;
	int8_t line_base;
	uint8_t line_range;
	uint8_t opcode_base;
	struct pd_bytes operand_counts; /* Of the opcodes from 1 up to that base. */
	struct pd_line row;
	size_t first_row; /* Of the sequence at hand. */
};

static const struct pd_line initial_row = { .file = 1, .line = 1 };

/** Passes over the names of folders and files, which libdw reads. */
static bool read_header(struct line_machine *machine, struct pd_cursor table)
{
	size_t offset_size;
	struct pd_cursor *program = &machine->program;
	*program = pd_read_dwarf_unit(&table, &offset_size);
	uint16_t version = pd_read_u16(program, "version");
	pd_read_bytes(program, version >= 5 ? 2 : 0, "address_size and segment_selector_size");
	uint64_t size = pd_read_uint(program, offset_size, "header_length");
	struct pd_cursor header = pd_read_section(program, size, "the header");
	machine->instruction_size = pd_read_u8(&header, "minimum_instruction_length");
	pd_read_bytes(&header, version >= 4, "maximum_operations_per_instruction");
	pd_read_u8(&header, "default_is_stmt");
	machine->line_base = (int8_t)pd_read_u8(&header, "line_base");
	machine->line_range = pd_read_u8(&header, "line_range");
	machine->opcode_base = pd_read_u8(&header, "opcode_base");
	if (!machine->line_range || !machine->opcode_base)
		pd_fail(header.err, PD_MALFORMED, PD_NO_OFFSET,
			"its line_range or opcode_base is 0");
	machine->operand_counts =
		pd_read_bytes(&header, machine->opcode_base - 1, "standard_opcode_lengths");
	return machine->operand_counts.data && pd_cursor_ok(&header);
}

static void advance(struct line_machine *machine, uint64_t instructions)
{
	machine->row.address += instructions * machine->instruction_size;
}

/** Of several rows at one address, the last one holds. */
static bool add_row(struct line_machine *machine)
{
	typeof(machine->lines->rows) *rows = &machine->lines->rows;
	if (rows->count > machine->first_row &&
	    rows->items[rows->count - 1].address == machine->row.address)
		rows->count--;
	return pd_push(rows, machine->row, &machine->reader->job->error);
}

static bool end_sequence(struct line_machine *machine)
{
	struct pd_lines *lines = machine->lines;
	size_t first = machine->first_row, before = lines->ranges.list.count;
	uint64_t end = machine->row.address;
	struct pd_owned_range range = { first < lines->rows.count ? lines->rows.items[first].address
								  : end,
					end, (uint32_t)lines->sequence_ends.count };
	bool ok = pd_ranges_add(&lines->ranges, range, machine->reader);
	if (lines->ranges.list.count > before)
		ok = pd_push(&lines->sequence_ends, lines->rows.count,
			     &machine->reader->job->error);
	else
		lines->rows.count = first;
	machine->first_row = lines->rows.count;
	machine->row = initial_row;
	return ok;
}

static bool run_extended_opcode(struct line_machine *machine)
{
	uint64_t size = pd_read_uleb128(&machine->program, "an instruction's size");
	struct pd_cursor instruction = pd_read_section(&machine->program, size, "an instruction");
	uint8_t opcode = pd_read_u8(&instruction, "an extended opcode");
	if (opcode == DW_LNE_set_address && (instruction.left == 4 || instruction.left == 8))
		machine->row.address = pd_read_uint(&instruction, instruction.left, "an address");
	return opcode != DW_LNE_end_sequence || end_sequence(machine);
}

static bool run_opcode(struct line_machine *machine, uint8_t opcode)
{
	struct pd_cursor *program = &machine->program;
	struct pd_line *row = &machine->row;
	if (opcode >= machine->opcode_base) {
		uint8_t special = opcode - machine->opcode_base;
		advance(machine, special / machine->line_range);
		row->line += (uint32_t)(machine->line_base + special % machine->line_range);
		return add_row(machine);
	}
	switch (opcode) {
	case 0:
		return run_extended_opcode(machine);
	case DW_LNS_copy:
		return add_row(machine);
	case DW_LNS_advance_pc:
		advance(machine, pd_read_uleb128(program, "an advance"));
		break;
	case DW_LNS_const_add_pc:
		advance(machine, (UINT8_MAX - machine->opcode_base) / machine->line_range);
		break;
	case DW_LNS_fixed_advance_pc:
		row->address += pd_read_u16(program, "an advance");
		break;
	case DW_LNS_advance_line:
		row->line += (uint32_t)pd_read_sleb128(program, "a line");
		break;
	case DW_LNS_set_file:
		row->file = (uint32_t)pd_read_uleb128(program, "a file");
		break;
	default:
		for (uint8_t left = machine->operand_counts.data[opcode - 1]; left; left--)
			pd_read_uleb128(program, "an operand");
	}
	return true;
}

void pd_run_line_program(struct pd_lines *lines, struct pd_dwarf_reader *reader,
			 struct pd_extent table)
{
	struct pd_error damage = { 0 };
	struct pd_bytes bytes = { reader->own->of[PD_DEBUG_LINE].data + table.offset, table.size };
	struct line_machine machine = { lines, reader, .row = initial_row };
	bool ok = read_header(&machine, pd_cursor_over(bytes, 0, reader->own->big_endian, &damage));
	while (ok && machine.program.left && !pd_failed(&damage))
		ok = run_opcode(&machine, pd_read_u8(&machine.program, "an opcode"));
	if (lines->rows.count > machine.first_row)
		pd_fail(&damage, PD_TRUNCATED, PD_NO_OFFSET, "its last sequence has no end");
	if (pd_failed(&damage))
		pd_fail(reader->problem, damage.cause, PD_NO_OFFSET, "line table: %s",
			damage.message);
	pd_ranges_seal(&lines->ranges, &reader->job->error);
}
