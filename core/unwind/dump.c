#include "unwind/dump.h"

#include <elf.h>

#include "unwind/frame.h"
#include "unwind/tables.h"

enum {
	CACHE_BITS = 13,
	KEY_BITS = 3, /* Below the address: the architecture, and whether it is an ip. */
};

struct cached_rule {
	uint64_t key;
	const struct pd_process *process;
	pd_epoch first_epoch;
	pd_epoch last_epoch;
	const struct pd_rule *rule;
};

struct pd_unwinder {
	struct pd_rule_source source;
	enum pd_arch_family family;
	/* Of the sample at hand: */
	const struct pd_process *process;
	pd_epoch epoch;
	struct pd_job *job;
	struct pd_unwind_frame frame;

	struct cached_rule cache[1 << CACHE_BITS];
};

static const struct pd_rule unmapped = { .is_last = true, .end = PD_STACK_UNMAPPED };

struct pd_unwinder *pd_unwinder_create(struct pd_capture *capture, struct pd_job *job)
{
	const struct pd_tasks *tasks = pd_tasks_of(capture, job);
	struct pd_binaries *binaries = tasks ? pd_binaries_of(capture, job) : NULL;
	struct pd_unwinder *unwinder =
		binaries ? pd_allocate_table(1, sizeof(*unwinder), &job->error) : NULL;
	if (unwinder) {
		unwinder->source = (struct pd_rule_source){ capture, tasks, binaries };
		unwinder->family = pd_arch_family_of(capture->arch);
	}
	return unwinder;
}

void pd_unwinder_destroy(struct pd_unwinder *unwinder)
{
	free(unwinder);
}

__attribute__((noinline)) static const struct pd_rule *
fill_cache(struct pd_unwinder *unwinder, struct cached_rule *slot, uint64_t key, uint64_t address)
{
	struct pd_mapped_range range = pd_locate(unwinder->process, address, unwinder->epoch);
	const struct pd_rule *rule = &unmapped;
	/* With stack dumps, perf records the mappings of data too. */
	if (range.region && pd_may_be_code(range.region)) {
		struct pd_code_site site = { unwinder->frame.arch, range.region, address,
					     unwinder->frame.is_exact };
		rule = pd_rule_at(&unwinder->source, &site, unwinder->job);
	}
	if (rule)
		*slot = (struct cached_rule){ key, unwinder->process, range.first_epoch,
					      range.last_epoch, rule };
	return rule;
}

/** The rule for the frame if it were at this pc. NULL if the job fails. */
PD_INLINE const struct pd_rule *rule_for(struct pd_unwinder *unwinder, uint64_t pc)
{
	const struct pd_unwind_frame *frame = &unwinder->frame;
	/* A call can be the last instruction of its function. */
	uint64_t address = pc - !frame->is_exact;
	if (!unwinder->process || address >> (64 - KEY_BITS))
		return &unmapped;
	uint64_t key = address << KEY_BITS | frame->arch->number << 1 | frame->is_exact;
	struct cached_rule *slot =
		&unwinder->cache[pd_mix(key ^ (uintptr_t)unwinder->process) >> (64 - CACHE_BITS)];
	if (slot->key == key && slot->process == unwinder->process &&
	    slot->first_epoch <= unwinder->epoch && unwinder->epoch <= slot->last_epoch)
		return slot->rule;
	return fill_cache(unwinder, slot, key, address);
}

/**
 * On arm64, the bits that addresses do not use may hold a signature. How many those are depends on
 * the kernel's configuration, so this removes the fewest that leave the address of some code.
 */
static const struct pd_rule *rule_for_signed(struct pd_unwinder *unwinder, uint64_t *pc)
{
	static const uint8_t address_bits[] = { 48, 47, 42, 39, 36 };
	const struct pd_rule *rule = &unmapped;
	for (size_t i = 0; i < PD_COUNT(address_bits) && rule == &unmapped; i++) {
		*pc &= PD_BIT(address_bits[i]) - 1;
		rule = rule_for(unwinder, *pc);
	}
	return rule;
}

static bool stop(struct pd_unwind_frame *frame, enum pd_stack_end end)
{
	frame->end = end;
	return true;
}

static bool walk(struct pd_unwinder *unwinder, pd_addresses *addresses)
{
	struct pd_unwind_frame *frame = &unwinder->frame;
	uint64_t *pc = &frame->registers.values[frame->arch->pc];
	size_t limit = addresses->count + PD_MAX_UNWOUND - 1;
	if (!pd_reserve(addresses, limit + 1, &unwinder->job->error))
		return false;
	/* In the middle of an exec, a process has no pc. */
	if (*pc == 0 || *pc >= PD_CONTEXT_FIRST)
		return stop(frame, PD_STACK_UNMAPPED);
	addresses->items[addresses->count++] = *pc;
	const struct pd_rule *rule = rule_for(unwinder, *pc);
	while (rule && pd_step_to_caller(frame, rule)) {
		bool is_from_table = !rule->is_inferred;
		if (*pc == 0)
			return stop(frame, is_from_table ? PD_STACK_WHOLE : PD_STACK_NO_TABLE);
		if (addresses->count >= limit)
			return stop(frame, PD_STACK_BAD_RULE);
		rule = frame->arch->machine == EM_AARCH64 ? rule_for_signed(unwinder, pc)
							  : rule_for(unwinder, *pc);
		if (rule == &unmapped)
			return stop(frame, is_from_table ? PD_STACK_UNMAPPED : PD_STACK_NO_TABLE);
		/* A signal handler returns to the start of a trampoline, which made no call. */
		if (frame->is_exact || (rule && rule->is_signal_frame))
			addresses->items[addresses->count++] = PD_CONTEXT_USER;
		addresses->items[addresses->count++] = *pc;
	}
	return rule;
}

/** False if the architecture is unknown. */
static bool begin(struct pd_unwinder *unwinder, const struct pd_sample *sample,
		  const struct pd_process *process, pd_epoch epoch, struct pd_job *job)
{
	struct pd_unwind_frame *frame = &unwinder->frame;
	unwinder->process = process;
	unwinder->epoch = epoch;
	unwinder->job = job;
	frame->is_exact = true;
	frame->is_by_frame_pointer = false;
	frame->arch = pd_arch_of(unwinder->family, &sample->user_registers);
	if (frame->arch)
		pd_load_registers(frame->arch, &sample->user_registers, &frame->registers);
	return frame->arch;
}

bool pd_unwind_dump(struct pd_unwinder *unwinder, const struct pd_sample *sample,
		    const struct pd_process *process, pd_epoch epoch, pd_addresses *addresses,
		    enum pd_stack_end *end, struct pd_job *job)
{
	struct pd_unwind_frame *frame = &unwinder->frame;
	*end = PD_STACK_UNKNOWN_ARCH;
	if (!begin(unwinder, sample, process, epoch, job) ||
	    ~frame->registers.known & (PD_BIT(frame->arch->pc) | PD_BIT(frame->arch->sp)))
		return true;
	frame->dump = (struct pd_bytes){ sample->stack.data, sample->stack_dyn_size };
	frame->dump_address = frame->registers.values[frame->arch->sp];
	frame->dump_is_full =
		sample->stack_dyn_size && sample->stack_dyn_size == sample->stack.size;
	frame->big_endian = sample->user_registers.values.big_endian;
	bool ok = walk(unwinder, addresses);
	*end = frame->end;
	return ok;
}

bool pd_find_leaf_caller(struct pd_unwinder *unwinder, const struct pd_sample *sample,
			 const struct pd_process *process, pd_epoch epoch, uint64_t ip,
			 uint64_t *caller, struct pd_job *job)
{
	struct pd_unwind_frame *frame = &unwinder->frame;
	*caller = 0;
	if (!begin(unwinder, sample, process, epoch, job) || frame->arch->machine != EM_AARCH64 ||
	    !(frame->registers.known & PD_BIT(frame->arch->ra)))
		return true;
	const struct pd_rule *rule = rule_for(unwinder, ip);
	if (!rule || rule->is_last || rule->ra != frame->arch->ra || pd_rule_find(rule, rule->ra))
		return rule;
	uint64_t link = frame->registers.values[rule->ra];
	frame->is_exact = false;
	rule = rule_for_signed(unwinder, &link);
	if (rule != &unmapped)
		*caller = link;
	return rule;
}
