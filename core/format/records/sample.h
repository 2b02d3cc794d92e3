/* A sample's fields, in the layout of its own event. */
#pragma once

#include "format/records/trailer.h"

/* Call chain entries from here up are not addresses: they say whose addresses follow. */
#define PD_CONTEXT_FIRST ((uint64_t)-4095)
#define PD_CONTEXT_HYPERVISOR ((uint64_t)-32)
#define PD_CONTEXT_KERNEL ((uint64_t)-128)
#define PD_CONTEXT_USER ((uint64_t)-512)
#define PD_CONTEXT_USER_DEFERRED ((uint64_t)-640) /* A cookie follows, not an address. */
#define PD_CONTEXT_GUEST ((uint64_t)-2048)
#define PD_CONTEXT_GUEST_KERNEL ((uint64_t)-2176)
#define PD_CONTEXT_GUEST_USER ((uint64_t)-2560)

/** Counter values, as read_format lays them out. A single counter is a group of one. */
struct pd_counters {
	uint64_t format;
	uint64_t time_enabled;
	uint64_t time_running;
	size_t count;
	size_t stride;		/* Words from one counter to the next. */
	struct pd_words values; /* Each of these three starts at its word of the first counter. */
	struct pd_words ids;
	struct pd_words lost;
};

struct pd_branches {
	size_t count;
	bool has_hw_index;
	uint64_t hw_index;
	struct pd_words entries;  /* Three words each: from, to, flags. */
	struct pd_words counters; /* None, or one each. */
};

enum {
	PD_REGS_ABI_32 = 1,
	PD_REGS_ABI_64 = 2,
	PD_REGS_ABI_SIMD = 4
};

struct pd_registers {
	uint64_t abi; /* 0 if there were none to sample. */
	uint64_t mask;
	struct pd_words values; /* One for each bit of the mask. */
	/* Only with PD_REGS_ABI_SIMD: */
	uint64_t vector_words;
	uint64_t predicate_words;
	struct pd_words vectors;
	struct pd_words predicates;
};

/** Borrows from its record. Members that `has` does not name are not set, `who` apart. */
struct pd_sample {
	uint64_t has; /* PD_SAMPLE_* bits: the fields that were read whole. */
	struct pd_identity who;
	bool stray; /* No event has its ID, so it was read as the first event's. */
	uint64_t ip;
	uint64_t addr;
	uint64_t period;
	struct pd_counters read;
	struct pd_words callchain;
	struct pd_bytes raw;
	struct pd_branches branches;
	struct pd_registers user_registers;
	struct pd_bytes stack;
	uint64_t stack_dyn_size;
	uint64_t weight;
	uint64_t data_src;
	uint64_t transaction;
	struct pd_registers interrupt_registers;
	uint64_t phys_addr;
	uint64_t cgroup;
	uint64_t data_page_size;
	uint64_t code_page_size;
	struct pd_bytes aux;
	struct pd_bytes extra; /* What follows the last known field. */
};

/** On damage, the fields before it are still good. Without an attr, who.event is NULL. */
bool pd_read_sample(struct pd_events *events, const struct pd_record *record,
		    struct pd_sample *sample, struct pd_error *damage);

bool pd_read_counters(struct pd_cursor *cur, uint64_t read_format, struct pd_counters *counters);

/** How much a sample weighs: its own period, else its event's fixed one, else 1. */
static inline uint64_t pd_sample_period(const struct pd_sample *sample)
{
	const struct pd_event *event = sample->who.event;
	if (sample->has & PD_SAMPLE_PERIOD)
		return sample->period;
	return event && !(event->attr.flags & PD_ATTR_FREQ) ? event->attr.sample_period ?: 1 : 1;
}
