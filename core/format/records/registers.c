/* Register names, in the order of each architecture's perf_regs.h. */
#include <stdio.h>

#include "format/records/describe.h"

static const char *const x86[] = {
	"ax",
	"bx",
	"cx",
	"dx",
	"si",
	"di",
	"bp",
	"sp",
	"ip",
	"flags",
	"cs",
	"ss",
	"ds",
	"es",
	"fs",
	"gs",
	"r8",
	"r9",
	"r10",
	"r11",
	"r12",
	"r13",
	"r14",
	"r15",
	/* The rest count only with the SIMD ABI. */
	"r16",
	"r17",
	"r18",
	"r19",
	"r20",
	"r21",
	"r22",
	"r23",
	"r24",
	"r25",
	"r26",
	"r27",
	"r28",
	"r29",
	"r30",
	"r31",
	"ssp",
};

/* Without it, each XMM register takes two numbers from here. */
enum {
	X86_FIRST_XMM = 32
};

static const char *const arm[] = {
	"r0", "r1", "r2",  "r3", "r4", "r5", "r6", "r7",
	"r8", "r9", "r10", "fp", "ip", "sp", "lr", "pc",
};

static const char *const arm64[] = {
	"x0",  "x1",  "x2",  "x3",  "x4",  "x5",  "x6",	 "x7",	"x8",  "x9",	    "x10", "x11",
	"x12", "x13", "x14", "x15", "x16", "x17", "x18", "x19", "x20", "x21",	    "x22", "x23",
	"x24", "x25", "x26", "x27", "x28", "x29", "lr",	 "sp",	"pc",  [46] = "vg",
};

static const char *const riscv[] = {
	"pc", "ra", "sp", "gp", "tp",  "t0",  "t1", "t2", "s0", "s1", "a0",
	"a1", "a2", "a3", "a4", "a5",  "a6",  "a7", "s2", "s3", "s4", "s5",
	"s6", "s7", "s8", "s9", "s10", "s11", "t3", "t4", "t5", "t6",
};

static const char *const powerpc[] = {
	"r0",	 "r1",	 "r2",	  "r3",	  "r4",	     "r5",    "r6",    "r7",	"r8",	 "r9",
	"r10",	 "r11",	 "r12",	  "r13",  "r14",     "r15",   "r16",   "r17",	"r18",	 "r19",
	"r20",	 "r21",	 "r22",	  "r23",  "r24",     "r25",   "r26",   "r27",	"r28",	 "r29",
	"r30",	 "r31",	 "nip",	  "msr",  "orig_r3", "ctr",   "link",  "xer",	"ccr",	 "softe",
	"trap",	 "dar",	 "dsisr", "sier", "mmcra",   "mmcr0", "mmcr1", "mmcr2", "mmcr3", "sier2",
	"sier3", "pmc1", "pmc2",  "pmc3", "pmc4",    "pmc5",  "pmc6",  "sdar",	"siar",
};

static const char *const s390[] = {
	"r0",  "r1",  "r2",   "r3",   "r4",   "r5",   "r6",   "r7",   "r8",   "r9",  "r10", "r11",
	"r12", "r13", "r14",  "r15",  "fp0",  "fp1",  "fp2",  "fp3",  "fp4",  "fp5", "fp6", "fp7",
	"fp8", "fp9", "fp10", "fp11", "fp12", "fp13", "fp14", "fp15", "mask", "pc",
};

/* LoongArch and MIPS. */
static const char *const pc_first[] = {
	"pc",  "r1",  "r2",  "r3",  "r4",  "r5",  "r6",	 "r7",	"r8",  "r9",  "r10",
	"r11", "r12", "r13", "r14", "r15", "r16", "r17", "r18", "r19", "r20", "r21",
	"r22", "r23", "r24", "r25", "r26", "r27", "r28", "r29", "r30", "r31",
};

static const struct {
	const char *arch; /* The first that begins the capture's is taken. */
	struct pd_labels names;
} architectures[] = {
	{ "x86", { x86, PD_COUNT(x86) } },
	{ "i386", { x86, PD_COUNT(x86) } },
	{ "i486", { x86, PD_COUNT(x86) } },
	{ "i586", { x86, PD_COUNT(x86) } },
	{ "i686", { x86, PD_COUNT(x86) } },
	{ "aarch64", { arm64, PD_COUNT(arm64) } },
	{ "arm64", { arm64, PD_COUNT(arm64) } },
	{ "arm", { arm, PD_COUNT(arm) } },
	{ "riscv", { riscv, PD_COUNT(riscv) } },
	{ "ppc", { powerpc, PD_COUNT(powerpc) } },
	{ "powerpc", { powerpc, PD_COUNT(powerpc) } },
	{ "s390", { s390, PD_COUNT(s390) } },
	{ "loongarch", { pc_first, PD_COUNT(pc_first) } },
	{ "mips", { pc_first, PD_COUNT(pc_first) } },
};

static struct pd_labels names_for(const char *arch, const struct pd_registers *registers)
{
	struct pd_labels names = { 0 };
	for (size_t i = 0; i < PD_COUNT(architectures) && !names.count; i++) {
		if (pd_starts_with(pd_bytes_of(arch), architectures[i].arch))
			names = architectures[i].names;
	}
	/* A 32-bit recorder on a 64-bit Arm kernel asks for its own 16 registers. */
	if (names.names == arm64 && registers->abi == PD_REGS_ABI_32 &&
	    !(registers->mask >> PD_COUNT(arm)))
		return PD_LABELS(arm);
	return names;
}

static void put_register(struct pd_sink *sink, struct pd_labels names, uint64_t abi,
			 unsigned number, uint64_t value)
{
	char room[24];
	const char *name = room;
	if (names.names == x86 && number >= X86_FIRST_XMM && !(abi & PD_REGS_ABI_SIMD))
		snprintf(room, sizeof(room), "xmm%u_%s", (number - X86_FIRST_XMM) / 2,
			 number % 2 ? "hi" : "lo");
	else if (number < names.count && names.names[number])
		name = names.names[number];
	else
		snprintf(room, sizeof(room), "reg%u", number);
	pd_put_hex(sink, name, value);
}

void pd_describe_registers(const struct pd_capture *capture, const char *key,
			   const struct pd_registers *registers, struct pd_sink *sink)
{
	static const char *const abis[] = { "none", "32", "64" };
	struct pd_labels names = names_for(capture->arch, registers);
	pd_begin_object(sink, pd_bytes_of(key));
	pd_put_label(sink, "abi", registers->abi & ~(uint64_t)PD_REGS_ABI_SIMD, PD_LABELS(abis));
	size_t index = 0;
	for (uint64_t mask = registers->mask; mask; mask &= mask - 1)
		put_register(sink, names, registers->abi, (unsigned)__builtin_ctzll(mask),
			     pd_word(registers->values, index++));
	if (registers->abi & PD_REGS_ABI_SIMD) {
		pd_put_uint(sink, "vector_qwords", registers->vector_words);
		pd_key(sink, "vectors");
		pd_value_hex_words(sink, registers->vectors);
		pd_put_uint(sink, "pred_qwords", registers->predicate_words);
		pd_key(sink, "predicates");
		pd_value_hex_words(sink, registers->predicates);
	}
	pd_end_object(sink);
}
