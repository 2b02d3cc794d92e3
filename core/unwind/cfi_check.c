#include "unwind/cfi_check.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "base/leb128.h"
#include "base/search.h"

enum {
	MAX_REGISTER = 511,
	MAX_REMEMBERED = 64,
	IS_LEB128 = 0,
};

/** What a CIE says about the layout of its FDEs. */
struct layout {
	uint64_t offset;
	size_t address_size;
	bool has_augmentation;
};

/* r: a register, n: any other LEB128 number, b: a block, a: an address, digit: so many bytes. */
static const char *const operands[DW_CFA_advance_loc] = {
	[DW_CFA_set_loc] = "a",
	[DW_CFA_advance_loc1] = "1",
	[DW_CFA_advance_loc2] = "2",
	[DW_CFA_advance_loc4] = "4",
	[DW_CFA_MIPS_advance_loc8] = "8",
	[DW_CFA_offset_extended] = "rn",
	[DW_CFA_restore_extended] = "r",
	[DW_CFA_undefined] = "r",
	[DW_CFA_same_value] = "r",
	[DW_CFA_register] = "rn",
	[DW_CFA_def_cfa] = "nn",
	[DW_CFA_def_cfa_register] = "n",
	[DW_CFA_def_cfa_offset] = "n",
	[DW_CFA_def_cfa_expression] = "b",
	[DW_CFA_expression] = "rb",
	[DW_CFA_offset_extended_sf] = "rn",
	[DW_CFA_def_cfa_sf] = "nn",
	[DW_CFA_def_cfa_offset_sf] = "n",
	[DW_CFA_val_offset] = "rn",
	[DW_CFA_val_offset_sf] = "rn",
	[DW_CFA_val_expression] = "rb",
	[DW_CFA_GNU_args_size] = "n",
	[DW_CFA_GNU_negative_offset_extended] = "rn",
};

static void skip_address(struct pd_cursor *cur, size_t size)
{
	if (size == IS_LEB128)
		pd_read_uleb128(cur, "a number");
	else
		pd_read_bytes(cur, size, "an address");
}

static bool operands_are_modest(struct pd_cursor *cur, const char *kinds,
				const struct layout *layout)
{
	for (const char *kind = kinds; kind && *kind; kind++) {
		if (*kind == 'a')
			skip_address(cur, layout->address_size);
		else if (*kind == 'b')
			pd_read_bytes(cur, pd_read_uleb128(cur, "a number"), "an expression");
		else if (*kind <= '8')
			pd_read_bytes(cur, (size_t)(*kind - '0'), "a distance");
		else if (pd_read_uleb128(cur, "a number") > MAX_REGISTER && *kind == 'r')
			return false;
	}
	return true;
}

static bool instructions_are_modest(struct pd_cursor *cur, const struct layout *layout)
{
	int remembered = 0;
	while (cur->left && pd_cursor_ok(cur)) {
		uint8_t op = pd_read_u8(cur, "an instruction");
		remembered += (op == DW_CFA_remember_state) - (op == DW_CFA_restore_state);
		if ((op & 0xc0) == DW_CFA_offset)
			pd_read_uleb128(cur, "a number");
		else if (remembered > MAX_REMEMBERED ||
			 (op < PD_COUNT(operands) &&
			  !operands_are_modest(cur, operands[op], layout)))
			return false;
	}
	return true;
}

static size_t size_of_encoding(uint8_t encoding, size_t word_size)
{
	unsigned format = encoding & 7;
	if (format == DW_EH_PE_absptr)
		return word_size;
	return format == DW_EH_PE_uleb128 ? IS_LEB128 : (size_t)1 << (format - 1);
}

static struct layout layout_of(const Dwarf_CIE *cie, uint64_t offset, size_t word_size)
{
	struct pd_error damage = { 0 };
	struct pd_bytes data = { cie->augmentation_data, cie->augmentation_data_size };
	struct pd_cursor cur = pd_cursor_over(data, 0, false, &damage);
	struct layout layout = { offset, word_size, cie->augmentation[0] == 'z' };
	for (const char *letter = cie->augmentation; *letter; letter++) {
		if (!strchr("LPR", *letter))
			continue;
		size_t size = size_of_encoding(pd_read_u8(&cur, "an encoding"), word_size);
		if (*letter == 'P')
			skip_address(&cur, size);
		if (*letter == 'R')
			layout.address_size = size;
	}
	return layout;
}

static bool entry_is_modest(const Dwarf_CFI_Entry *entry, const struct layout *layout)
{
	bool is_cie = dwarf_cfi_cie_p(entry);
	const uint8_t *start = is_cie ? entry->cie.initial_instructions : entry->fde.start;
	const uint8_t *end = is_cie ? entry->cie.initial_instructions_end : entry->fde.end;
	struct pd_error damage;
	damage.cause = PD_OK;
	struct pd_bytes bytes = { start, start < end ? (size_t)(end - start) : 0 };
	struct pd_cursor cur = pd_cursor_over(bytes, 0, false, &damage);
	if (!is_cie) {
		skip_address(&cur, layout->address_size);
		skip_address(&cur, layout->address_size);
		if (layout->has_augmentation)
			pd_read_bytes(&cur, pd_read_uleb128(&cur, "a number"), "the augmentation");
	}
	return instructions_are_modest(&cur, layout);
}

bool pd_cfi_is_modest(const struct pd_elf *file, Elf_Data *section, bool is_eh_frame,
		      struct pd_error *err)
{
	const unsigned char *ident = file->header.e_ident;
	size_t word_size = ident[EI_CLASS] == ELFCLASS32 ? 4 : 8;
	PD_VECTOR(struct layout) cies = { 0 };
	Dwarf_CFI_Entry entry;
	bool ok = true;
	for (Dwarf_Off at = 0, next = 0; ok; at = next) {
		int result = dwarf_next_cfi(ident, section, is_eh_frame, at, &next, &entry);
		if (result != 0) {
			ok = result > 0;
			break;
		}
		uint64_t cie = dwarf_cfi_cie_p(&entry) ? at : entry.fde.CIE_pointer;
		if (dwarf_cfi_cie_p(&entry))
			ok = pd_push(&cies, layout_of(&entry.cie, at, word_size), err);
		size_t index = pd_partition_point(i, cies.count, cies.items[i].offset < cie);
		ok = ok && index < cies.count && cies.items[index].offset == cie &&
		     entry_is_modest(&entry, &cies.items[index]);
	}
	free(cies.items);
	return ok;
}
