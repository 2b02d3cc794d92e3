/* What unwinding needs to know of a processor. Registers have their DWARF numbers. */
#pragma once

#include "format/records/sample.h"

enum {
	PD_MAX_REGISTERS = 47 /* Up to arm64's VG, which the rules for SVE frames read. */
};

struct pd_arch {
	uint8_t number; /* Below 4. */
	uint16_t machine;
	uint8_t word_size;
	uint8_t sp;
	uint8_t fp;
	uint8_t pc; /* The last register that a frame can save. */
	uint8_t ra; /* The link register; pc, where a call pushes its return address. */
	const uint8_t *from_perf; /* For each of perf's registers, its number + 1, or 0. */
};

struct pd_register_set {
	uint64_t known; /* A bit for each value. */
	uint64_t values[PD_MAX_REGISTERS];
};

enum pd_arch_family {
	PD_FAMILY_UNSTATED,
	PD_FAMILY_X86,
	PD_FAMILY_ARM,
	PD_FAMILY_OTHER,
};

/** For a name that `uname -m` gave. */
enum pd_arch_family pd_arch_family_of(const char *name);

/** That of the sampled process, which may be a 32-bit one on a 64-bit kernel. NULL if unknown. */
const struct pd_arch *pd_arch_of(enum pd_arch_family family, const struct pd_registers *sampled);

void pd_load_registers(const struct pd_arch *arch, const struct pd_registers *sampled,
		       struct pd_register_set *registers);

static inline bool pd_has_link_register(const struct pd_arch *arch)
{
	return arch->ra != arch->pc;
}
