#include "unwind/no_table.h"

#include "unwind/arm_code.h"
#include "unwind/frame_pointer.h"
#include "unwind/sigreturn.h"

enum {
	ENTRY_CODE_SIZE = 96
};

/** To bind a symbol, an entry pushes one word and jumps to the PLT's head, which pushes another. */
static void rule_in_plt(const struct pd_code *code, struct pd_rule *rule)
{
	const struct pd_arch *arch = code->site->arch;
	uint64_t offset = code->place.elf_address - code->landmarks->plts[0].start;
	bool may_be_lazy = offset < code->landmarks->plts[0].size;
	if (pd_has_link_register(arch)) {
		bool in_head =
			may_be_lazy && offset && offset < (arch->machine == EM_ARM ? 20 : 32);
		if (in_head)
			pd_rule_stop(rule, PD_STACK_NO_TABLE);
		else
			pd_rule_after_pushes(rule, arch, 0);
	} else if (may_be_lazy && offset < 16) {
		pd_rule_after_pushes(rule, arch, offset < 6 ? 1 : 2);
	} else {
		const uint8_t push_immediate = 0x68;
		bool has_pushed = offset % 16 >= 9 && pd_code_bytes(code, -5, 1) == push_immediate;
		pd_rule_after_pushes(rule, arch, may_be_lazy && has_pushed);
	}
}

static bool is_entry_code(const struct pd_code *code)
{
	const uint64_t thumb_bit = code->site->arch->machine == EM_ARM;
	uint64_t past_entry = code->place.elf_address - (code->landmarks->entry & ~thumb_bit);
	bool in_a_later_function = code->place.symbol && code->place.symbol_offset < past_entry;
	return code->landmarks->entry && past_entry < ENTRY_CODE_SIZE && !in_a_later_function;
}

static bool read_from_code(const struct pd_code *code, struct pd_rule *rule)
{
	return code->site->arch->machine == EM_ARM ? pd_rule_from_arm_code(code, rule)
						   : pd_rule_by_prologue(code, rule);
}

void pd_rule_without_table(const struct pd_code *code, struct pd_rule *rule)
{
	const struct pd_binary *binary = code->place.binary;
	if (pd_rule_for_sigreturn(code, rule))
		return;
	if (!binary->has_code || binary->machine != code->site->arch->machine)
		pd_rule_stop(rule, PD_STACK_NO_BINARY);
	else if (code->site->is_exact && pd_is_in_plt(code->landmarks, code->place.elf_address))
		rule_in_plt(code, rule);
	else if (is_entry_code(code))
		pd_rule_stop(rule, PD_STACK_WHOLE);
	else if (read_from_code(code, rule))
		rule->is_inferred = true;
	else
		pd_rule_stop(rule, PD_STACK_NO_TABLE);
}
