/*
 * The input is a binary. It is mapped whole, and stacks are unwound from places in its code, with
 * registers and dumps that are drawn from a hash of it.
 */
#include <elf.h>
#include <unistd.h>

#include "fuzz.h"
#include "unwind/dump.h"

enum {
	PID = 7,
	CODE = 0x400000,
	STACK = 0x7000000,
	SAMPLES = 64,
	REGISTERS = 33,
	DUMP_WORDS = 128,
};

/** A pipe's header, and one MMAP record. */
struct capture {
	char magic[8];
	uint64_t header_size;
	uint32_t type;
	uint16_t misc;
	uint16_t size;
	uint32_t pid;
	uint32_t tid;
	uint64_t start;
	uint64_t length;
	uint64_t pgoff;
	char path[32];
};

static const struct processor {
	uint8_t machine;
	const char *name;
	uint64_t abi;
	unsigned sp; /* As perf numbers them. */
	unsigned pc;
	unsigned alignment;
} processors[] = {
	{ EM_X86_64, "x86_64", PD_REGS_ABI_64, 7, 8, 1 },
	{ EM_386, "x86_64", PD_REGS_ABI_32, 7, 8, 1 },
	{ EM_AARCH64, "aarch64", PD_REGS_ABI_64, 31, 32, 4 },
	{ EM_ARM, "aarch64", PD_REGS_ABI_32, 13, 32, 2 },
};

static uint64_t draw(uint64_t *state)
{
	return pd_mix(pd_mix(++*state));
}

/** An address of code or of the stack, or anything. */
static uint64_t draw_word(uint64_t *state, size_t code_size)
{
	uint64_t number = draw(state);
	switch (draw(state) % 8) {
	case 0:
		return number;
	case 1 ... 3:
		return STACK + 8 * (number % DUMP_WORDS);
	default:
		return CODE + number % code_size;
	}
}

static void unwind_samples(struct pd_capture *capture, const struct processor *processor,
			   struct pd_bytes binary)
{
	struct pd_job job = { 0 };
	struct pd_unwinder *unwinder = pd_unwinder_create(capture, &job);
	REQUIRE(unwinder);
	const struct pd_process *process =
		pd_process_at(pd_tasks_of(capture, &job), PID, PD_LAST_EPOCH);
	REQUIRE(process);
	uint64_t state = pd_hash(binary, 0);
	size_t code_size = PD_MIN(binary.size, 0x1800);
	size_t word_size = processor->abi == PD_REGS_ABI_32 ? 4 : 8;
	pd_addresses addresses = { 0 };
	for (int i = 0; i < SAMPLES; i++) {
		uint64_t registers[REGISTERS];
		uint8_t dump[8 * DUMP_WORDS];
		for (size_t n = 0; n < REGISTERS; n++)
			registers[n] = draw_word(&state, code_size);
		for (size_t at = 0; at < sizeof(dump); at += word_size)
			pd_store(dump + at, word_size, false, draw_word(&state, code_size));
		registers[processor->sp] = STACK;
		registers[processor->pc] = CODE + draw(&state) % code_size / processor->alignment *
							  processor->alignment;
		struct pd_sample sample = {
			.user_registers = { processor->abi,
					    PD_BIT(REGISTERS) - 1,
					    { (const uint8_t *)registers, REGISTERS } },
			.stack = { dump, sizeof(dump) },
			.stack_dyn_size = sizeof(dump) - i % 16,
		};
		enum pd_stack_end end;
		addresses.count = 0;
		REQUIRE(pd_unwind_dump(unwinder, &sample, process, PD_LAST_EPOCH, &addresses, &end,
				       &job));
		REQUIRE(addresses.count >= 1 && addresses.count <= PD_MAX_UNWOUND);
		REQUIRE(end < PD_STACK_END_COUNT);
	}
	free(addresses.items);
	pd_unwinder_destroy(unwinder);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (size < sizeof(Elf32_Ehdr))
		return 0;
	const struct processor *processor = processors;
	for (size_t i = 0; i < PD_COUNT(processors); i++) {
		if (processors[i].machine == data[offsetof(Elf32_Ehdr, e_machine)])
			processor = &processors[i];
	}
	struct capture bytes = {
		.magic = { 'P', 'E', 'R', 'F', 'I', 'L', 'E', '2' },
		.header_size = offsetof(struct capture, type),
		.type = PD_RECORD_MMAP,
		.misc = PD_MODE_USER,
		.size = sizeof(bytes) - offsetof(struct capture, type),
		.pid = PID,
		.tid = PID,
		.start = CODE,
		.length = size,
		.path = "/tmp/perffs-fuzz-XXXXXX",
	};
	int fd = mkstemp(bytes.path);
	REQUIRE(fd >= 0 && write(fd, data, size) == (ssize_t)size && close(fd) == 0);
	struct pd_capture *capture = fuzz_open(&bytes, sizeof(bytes));
	REQUIRE(capture);
	snprintf(capture->arch, sizeof(capture->arch), "%s", processor->name);
	unwind_samples(capture, processor, (struct pd_bytes){ data, size });
	pd_close(capture);
	unlink(bytes.path);
	return 0;
}
