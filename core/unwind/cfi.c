#include "unwind/cfi.h"

#include <dwarf.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "unwind/cfi_check.h"

static bool is_debug_frame(const char *name)
{
	return strcmp(name, ".debug_frame") == 0 || strcmp(name, ".zdebug_frame") == 0;
}

/**
 * libdw reads and expands every debug section at once, which can be gigabytes. So the others are
 * marked as empty, in our copy of their headers. Returns .debug_frame, or NULL.
 */
static Elf_Scn *hide_all_but_debug_frame(const struct pd_elf *file)
{
	Elf_Scn *found = NULL;
	GElf_Shdr header;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		if (!gelf_getshdr(section, &header) || header.sh_type != SHT_PROGBITS ||
		    header.sh_flags & SHF_ALLOC)
			continue;
		if (!found && is_debug_frame(pd_elf_section_name(file, &header))) {
			found = section;
			continue;
		}
		header.sh_type = SHT_NOBITS;
		gelf_update_shdr(section, &header);
	}
	return found;
}

static bool is_small_enough(Elf_Scn *section)
{
	enum {
		MAX_EXPANDED_SIZE = 256 << 20
	};
	GElf_Chdr compressed;
	return !gelf_getchdr(section, &compressed) || compressed.ch_size <= MAX_EXPANDED_SIZE;
}

void pd_cfi_load(struct pd_cfi *cfi, struct pd_error *err)
{
	struct pd_elf *file = &cfi->file;
	GElf_Shdr header;
	Elf_Data *data = pd_elf_content(pd_elf_section(file, ".eh_frame", &header));
	if (data && pd_cfi_is_modest(file, data, true, err))
		cfi->eh_frame = dwarf_getcfi_elf(file->elf);
	Elf_Scn *debug_frame = hide_all_but_debug_frame(file);
	if (debug_frame && is_small_enough(debug_frame))
		cfi->dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
	data = cfi->dwarf ? pd_elf_content(debug_frame) : NULL;
	if (data && pd_cfi_is_modest(file, data, false, err))
		cfi->debug_frame = dwarf_getcfi(cfi->dwarf);
	/* A capture can name more binaries than a process may keep open. */
	if (file->source.fd >= 0) {
		elf_cntl(file->elf, ELF_C_FDDONE);
		close(file->source.fd);
		file->source.fd = -1;
	}
}

void pd_cfi_deinit(struct pd_cfi *cfi)
{
	dwarf_cfi_end(cfi->eh_frame);
	dwarf_end(cfi->dwarf);
	pd_elf_close(&cfi->file);
	*cfi = (struct pd_cfi){ 0 };
}

static bool set_offset(struct pd_recovery *recovery, uint64_t offset)
{
	recovery->offset = (int32_t)offset;
	return recovery->offset == (int64_t)offset;
}

static bool set_register(struct pd_recovery *recovery, uint64_t number, uint64_t offset)
{
	recovery->how = PD_FROM_REGISTER;
	recovery->source = (uint8_t)number;
	return number < PD_MAX_REGISTERS && set_offset(recovery, offset);
}

static bool set_expression(struct pd_recovery *recovery, const Dwarf_Op *ops, size_t count,
			   bool is_value)
{
	recovery->how = is_value ? PD_FROM_EXPRESSION : PD_SAVED_AT_EXPRESSION;
	recovery->ops = ops;
	recovery->op_count = (uint8_t)count;
	return count <= UINT8_MAX;
}

static bool convert_cfa(Dwarf_Frame *frame, struct pd_rule *rule)
{
	Dwarf_Op *ops;
	size_t count;
	if (dwarf_frame_cfa(frame, &ops, &count) != 0 || count == 0)
		return false;
	if (count == 1 && ops->atom == DW_OP_bregx)
		return set_register(&rule->cfa, ops->number, ops->number2);
	return set_expression(&rule->cfa, ops, count, true);
}

static bool convert_register(Dwarf_Frame *frame, const struct pd_arch *arch, unsigned number,
			     struct pd_rule *rule)
{
	Dwarf_Op simple[3];
	Dwarf_Op *ops;
	size_t count;
	if (dwarf_frame_register(frame, (int)number, simple, &ops, &count) != 0)
		return false;
	/*
	 * An undefined return address marks the outermost frame. Of other registers, libdw also
	 * says "undefined" when the table is silent, which means unchanged.
	 */
	if (count == 0) {
		if (ops && number == rule->ra)
			pd_rule_stop(rule, PD_STACK_WHOLE);
		return true;
	}
	struct pd_recovery recovery = { number, .how = PD_SAVED_AT_CFA };
	bool is_value = ops[count - 1].atom == DW_OP_stack_value;
	count -= is_value;
	bool ok;
	if (ops != simple) {
		ok = set_expression(&recovery, ops, count, is_value);
	} else if (ops->atom == DW_OP_regx) {
		ok = set_register(&recovery, ops->number, 0);
	} else if (!is_value) {
		ok = set_offset(&recovery, count > 1 ? ops[1].number : 0);
	} else if (number == arch->sp && count == 1) {
		return true; /* It is the CFA, as in every rule. */
	} else {
		recovery = rule->cfa;
		recovery.target = number;
		ok = recovery.how == PD_FROM_REGISTER &&
		     set_offset(&recovery,
				(uint64_t)recovery.offset + (count > 1 ? ops[1].number : 0));
	}
	pd_rule_add(rule, recovery);
	return ok;
}

/** The table of glibc's lazy binding on arm64 leaves out the two words that the PLT has pushed. */
static void raise_cfa_above_return_address(struct pd_rule *rule)
{
	const int32_t missing = 16;
	const struct pd_recovery *ra = pd_rule_find(rule, rule->ra);
	if (!ra || ra->offset != missing - 8 || rule->reads_registers || rule->is_signal_frame)
		return;
	set_offset(&rule->cfa, (uint64_t)rule->cfa.offset + missing);
	for (size_t i = 0; i < rule->count; i++)
		set_offset(&rule->registers[i], (uint64_t)rule->registers[i].offset - missing);
}

static bool convert(Dwarf_Frame *frame, const struct pd_arch *arch, struct pd_rule *rule)
{
	*rule = (struct pd_rule){ 0 };
	int ra = dwarf_frame_info(frame, NULL, NULL, &rule->is_signal_frame);
	rule->ra = (uint8_t)ra;
	bool ok = ra >= 0 && ra <= arch->pc && convert_cfa(frame, rule);
	for (unsigned number = 0; ok && !rule->is_last && number <= arch->pc; number++)
		ok = convert_register(frame, arch, number, rule);
	if (arch->machine == EM_AARCH64)
		raise_cfa_above_return_address(rule);
	return ok;
}

bool pd_cfi_rule(struct pd_cfi *cfi, const struct pd_arch *arch, uint64_t address,
		 struct pd_rule *rule)
{
	PD_AUTO_FREE Dwarf_Frame *frame = NULL;
	if (dwarf_cfi_addrframe(cfi->eh_frame, address, &frame) != 0 &&
	    dwarf_cfi_addrframe(cfi->debug_frame, address, &frame) != 0)
		return false;
	if (!convert(frame, arch, rule))
		pd_rule_stop(rule, PD_STACK_BAD_RULE);
	return true;
}
