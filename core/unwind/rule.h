/* How to get from a frame at one address to its caller's. Every kind of table becomes this. */
#pragma once

#include <elfutils/libdw.h>

#include "unwind/arch.h"
#include "unwind/stack_end.h"

/** Where a value is. The CFA (canonical frame address) is the caller's stack pointer. */
struct pd_recovery {
	uint8_t target; /* The register that gets it. */
	uint8_t source; /* For PD_FROM_REGISTER. */
	enum __attribute__((packed)) {
		PD_SAVED_AT_CFA,  /* Plus the offset. */
		PD_FROM_REGISTER, /* Plus the offset. */
		PD_FROM_EXPRESSION,
		PD_SAVED_AT_EXPRESSION,
	} how;
	uint8_t op_count;
	int32_t offset;
	const Dwarf_Op *ops;
};

/** Has no padding, so that rules can be compared as bytes. Only `count` registers are stored. */
struct pd_rule {
	bool is_last; /* Unwinding stops here, and `end` says why. */
	uint8_t end;
	bool is_signal_frame; /* Its caller was interrupted, and made no call. */
	bool is_frame_pointer;
	bool is_inferred;     /* Guessed, not from a table. */
	bool reads_registers; /* Some register is not PD_SAVED_AT_CFA. */
	uint8_t ra;	      /* The register that has the return address afterwards. */
	uint8_t count;
	struct pd_recovery cfa;
	struct pd_recovery registers[PD_MAX_REGISTERS]; /* Any other is unchanged. */
};

static inline struct pd_bytes pd_rule_bytes(const struct pd_rule *rule)
{
	size_t size = offsetof(struct pd_rule, registers) + rule->count * sizeof(rule->cfa);
	return (struct pd_bytes){ (const uint8_t *)rule, size };
}

static inline void pd_rule_stop(struct pd_rule *rule, enum pd_stack_end end)
{
	*rule = (struct pd_rule){ .is_last = true, .end = end };
}

/** Starts a rule whose CFA is a register plus an offset. */
static inline void pd_rule_begin(struct pd_rule *rule, const struct pd_arch *arch, unsigned base,
				 int32_t offset)
{
	*rule = (struct pd_rule){
		.ra = arch->ra,
		.cfa = { .how = PD_FROM_REGISTER, .source = base, .offset = offset },
	};
}

/** How a rule recovers a register, or NULL if that is unchanged. */
static inline const struct pd_recovery *pd_rule_find(const struct pd_rule *rule, unsigned target)
{
	for (size_t i = 0; i < rule->count; i++) {
		if (rule->registers[i].target == target)
			return &rule->registers[i];
	}
	return NULL;
}

/** Replaces what the rule said of that register before. */
static inline void pd_rule_add(struct pd_rule *rule, struct pd_recovery recovery)
{
	const struct pd_recovery *old = pd_rule_find(rule, recovery.target);
	rule->registers[old ? old - rule->registers : rule->count++] = recovery;
	rule->reads_registers |= recovery.how != PD_SAVED_AT_CFA;
}

static inline void pd_rule_add_saved(struct pd_rule *rule, unsigned target, int32_t offset)
{
	pd_rule_add(rule, (struct pd_recovery){ target, .how = PD_SAVED_AT_CFA, .offset = offset });
}

/** For a function that has pushed so many words since it was called, and changed nothing else. */
static inline void pd_rule_after_pushes(struct pd_rule *rule, const struct pd_arch *arch, int words)
{
	bool call_pushes = !pd_has_link_register(arch);
	pd_rule_begin(rule, arch, arch->sp, (words + call_pushes) * arch->word_size);
	if (call_pushes)
		pd_rule_add_saved(rule, arch->ra, -arch->word_size);
}
