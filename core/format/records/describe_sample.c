/* A sample's fields. Arrays of structures are shown as one list for each member. */
#include "format/records/describe_record.h"

/** A field that takes some bits of a word. */
struct bits {
	uint8_t first;
	uint8_t width;
	struct pd_field field;
};

static void put_column(struct pd_sink *sink, const char *key, struct pd_words words, size_t first,
		       size_t stride, size_t count, enum pd_show show)
{
	pd_key(sink, key);
	pd_begin_list(sink);
	for (size_t i = 0; i < count; i++) {
		uint64_t word = pd_word(words, first + i * stride);
		if (show == PD_HEX)
			pd_value_hex(sink, word);
		else
			pd_value_uint(sink, word);
	}
	pd_end_list(sink);
}

static void put_counter_column(struct pd_sink *sink, const char *key,
			       const struct pd_counters *counters, struct pd_words words)
{
	if (counters->format & PD_READ_GROUP)
		put_column(sink, key, words, 0, counters->stride, counters->count, PD_UINT);
	else
		pd_put_uint(sink, key, pd_word(words, 0));
}

void pd_describe_counters(const struct pd_counters *counters, struct pd_sink *sink)
{
	pd_begin_object(sink, pd_bytes_of("read"));
	if (counters->format & PD_READ_TIME_ENABLED)
		pd_put_uint(sink, "time_enabled", counters->time_enabled);
	if (counters->format & PD_READ_TIME_RUNNING)
		pd_put_uint(sink, "time_running", counters->time_running);
	put_counter_column(sink, "value", counters, counters->values);
	if (counters->format & PD_READ_ID)
		put_counter_column(sink, "id", counters, counters->ids);
	if (counters->format & PD_READ_LOST)
		put_counter_column(sink, "lost", counters, counters->lost);
	pd_end_object(sink);
}

/* Type 15 says that new_type holds the type; those follow here from 16. */
static const char *const branch_types[] = {
	"unknown",    "cond",	 "uncond", "ind",	"call",	      "ind_call",
	"ret",	      "syscall", "sysret", "cond_call", "cond_ret",   "eret",
	"irq",	      "serror",	 "no_tx",  NULL,	"fault_algn", "fault_data",
	"fault_inst", "arch_1",	 "arch_2", "arch_3",	"arch_4",     "arch_5",
};
static const char *const branch_speculations[] = {
	"na",
	"spec_wrong_path",
	"non_spec_correct_path",
	"spec_correct_path",
};
static const char *const branch_privileges[] = { "unknown", "user", "kernel", "hv" };

enum {
	BRANCH_TYPE_AT = 20,
	BRANCH_NEW_TYPE_AT = 26,
	BRANCH_TYPE_WIDTH = 4,
	BRANCH_TYPE_EXTENDED = 15
};

static const struct bits branch_flags[] = {
	{ 0, 1, { "mispred" } },
	{ 1, 1, { "predicted" } },
	{ 2, 1, { "in_tx" } },
	{ 3, 1, { "abort" } },
	{ 4, 16, { "cycles" } },
	{ BRANCH_TYPE_AT, BRANCH_TYPE_WIDTH, { "type", .show = PD_LABEL, PD_WITH(branch_types) } },
	{ 24, 2, { "spec", .show = PD_LABEL, PD_WITH(branch_speculations) } },
	{ 30, 3, { "priv", .show = PD_LABEL, PD_WITH(branch_privileges) } },
	{ 33, 31, { "reserved", .show = PD_HEX } },
};

static uint64_t bits_of(uint64_t word, const struct bits *bits, bool big_endian)
{
	return pd_bit_field(word, bits->first, bits->width, big_endian);
}

static uint64_t branch_flag(uint64_t word, const struct bits *flag, bool big_endian)
{
	uint64_t value = bits_of(word, flag, big_endian);
	if (flag->first == BRANCH_TYPE_AT && value == BRANCH_TYPE_EXTENDED)
		value += 1 + pd_bit_field(word, BRANCH_NEW_TYPE_AT, BRANCH_TYPE_WIDTH, big_endian);
	return value;
}

/** A flag that is zero for every branch is left out: most hardware sets only a few. */
static void describe_branches(const struct pd_branches *branches, struct pd_sink *sink)
{
	struct pd_words entries = branches->entries;
	uint64_t used = 0;
	for (size_t i = 0; i < branches->count; i++)
		used |= pd_word(entries, 3 * i + 2);
	pd_begin_object(sink, pd_bytes_of("branch"));
	if (branches->has_hw_index)
		pd_put_int(sink, "hw_idx", (int64_t)branches->hw_index);
	put_column(sink, "from", entries, 0, 3, branches->count, PD_HEX);
	put_column(sink, "to", entries, 1, 3, branches->count, PD_HEX);
	for (const struct bits *flag = branch_flags; flag < branch_flags + PD_COUNT(branch_flags);
	     flag++) {
		if (!bits_of(used, flag, entries.big_endian))
			continue;
		pd_key(sink, flag->field.name);
		pd_begin_list(sink);
		for (size_t i = 0; i < branches->count; i++) {
			uint64_t word = pd_word(entries, 3 * i + 2);
			pd_describe_value(&flag->field, branch_flag(word, flag, entries.big_endian),
					  sink);
		}
		pd_end_list(sink);
	}
	if (branches->counters.count)
		put_column(sink, "counters", branches->counters, 0, 1, branches->count, PD_HEX);
	pd_end_object(sink);
}

static const char *const memory_ops[] = { "na", "load", "store", "pfetch", "exec" };
static const char *const memory_levels[] = {
	"na",	   "hit",      "miss",	   "l1",       "lfb",	   "l2", "l3",
	"loc_ram", "rem_ram1", "rem_ram2", "rem_cce1", "rem_cce2", "io", "unc",
};
static const char *const memory_snoops[] = { "na", "none", "hit", "miss", "hitm" };
static const char *const memory_locks[] = { "na", "locked" };
static const char *const memory_tlbs[] = { "na", "hit", "miss", "l1", "l2", "wk", "os" };
static const char *const memory_level_numbers[] = {
	NULL,  "l1",  "l2", "l3",	 "l4",	"l2_mhb", "msc",  "l0",
	"unc", "cxl", "io", "any_cache", "lfb", "ram",	  "pmem", "na",
};
static const char *const memory_more_snoops[] = { "fwd", "peer" };
static const char *const memory_blocks[] = { "na", "data", "addr" };
static const char *const memory_regions[] = {
	"na",	"rsvd", "l_share", "l_non_share", "o_io", "o_share", "o_non_share", "mmio",
	"mem0", "mem1", "mem2",	   "mem3",	  "mem4", "mem5",    "mem6",	    "mem7",
};

static const struct bits memory_fields[] = {
	{ 0, 5, { "op", .show = PD_FLAGS, PD_WITH(memory_ops) } },
	{ 5, 14, { "lvl", .show = PD_FLAGS, PD_WITH(memory_levels) } },
	{ 19, 5, { "snoop", .show = PD_FLAGS, PD_WITH(memory_snoops) } },
	{ 24, 2, { "lock", .show = PD_FLAGS, PD_WITH(memory_locks) } },
	{ 26, 7, { "dtlb", .show = PD_FLAGS, PD_WITH(memory_tlbs) } },
	{ 33, 4, { "lvl_num", .show = PD_LABEL, PD_WITH(memory_level_numbers) } },
	{ 37, 1, { "remote" } },
	{ 38, 2, { "snoopx", .show = PD_FLAGS, PD_WITH(memory_more_snoops) } },
	{ 40, 3, { "blk", .show = PD_FLAGS, PD_WITH(memory_blocks) } },
	{ 43, 3, { "hops" } },
	{ 46, 5, { "region", .show = PD_LABEL, PD_WITH(memory_regions) } },
};

/** The kernel declares these bits in reverse on big-endian machines, so the number is the same. */
static void describe_data_source(uint64_t source, struct pd_sink *sink)
{
	pd_put_hex(sink, "data_src", source);
	pd_begin_object(sink, pd_bytes_of("mem"));
	for (size_t i = 0; i < PD_COUNT(memory_fields); i++) {
		uint64_t value = bits_of(source, &memory_fields[i], false);
		if (!value)
			continue;
		pd_key(sink, memory_fields[i].field.name);
		pd_describe_value(&memory_fields[i].field, value, sink);
	}
	pd_end_object(sink);
}

static void describe_transaction(uint64_t transaction, struct pd_sink *sink)
{
	static const char *const flags[] = {
		"elision", "transaction", "sync",	    "async",
		"retry",   "conflict",	  "capacity_write", "capacity_read",
	};
	pd_put_flags(sink, "transaction", (uint32_t)transaction, PD_LABELS(flags));
	if (transaction >> 32)
		pd_put_hex(sink, "transaction_abort", transaction >> 32);
}

/* This and the next stay out of line, to keep the usual sample's code short. */
__attribute__((noinline)) static void describe_numbers(const struct pd_sample *sample,
						       struct pd_sink *sink)
{
	uint64_t has = sample->has;
	if (has & PD_SAMPLE_WEIGHT_STRUCT) {
		pd_put_uint(sink, "weight", (uint32_t)sample->weight);
		pd_put_uint(sink, "weight2", (uint16_t)(sample->weight >> 32));
		pd_put_uint(sink, "weight3", sample->weight >> 48);
	} else if (has & PD_SAMPLE_WEIGHT) {
		pd_put_uint(sink, "weight", sample->weight);
	}
	if (has & PD_SAMPLE_PHYS_ADDR)
		pd_put_hex(sink, "phys_addr", sample->phys_addr);
	if (has & PD_SAMPLE_CGROUP)
		pd_put_uint(sink, "cgroup", sample->cgroup);
	if (has & PD_SAMPLE_DATA_PAGE_SIZE)
		pd_put_uint(sink, "data_page_size", sample->data_page_size);
	if (has & PD_SAMPLE_CODE_PAGE_SIZE)
		pd_put_uint(sink, "code_page_size", sample->code_page_size);
	if (has & PD_SAMPLE_DATA_SRC)
		describe_data_source(sample->data_src, sink);
	if (has & PD_SAMPLE_TRANSACTION)
		describe_transaction(sample->transaction, sink);
	if (has & PD_SAMPLE_READ)
		pd_describe_counters(&sample->read, sink);
}

void pd_describe_stack(struct pd_bytes dump, uint64_t dyn_size, struct pd_sink *sink)
{
	pd_begin_object(sink, pd_bytes_of("stack_user"));
	pd_put_uint(sink, "size", dump.size);
	pd_put_uint(sink, "dyn_size", dyn_size);
	pd_put_bytes(sink, "data", (struct pd_bytes){ dump.data, PD_MIN(dyn_size, dump.size) });
	pd_end_object(sink);
}

__attribute__((noinline)) static void describe_dumps(const struct pd_capture *capture,
						     const struct pd_sample *sample,
						     struct pd_sink *sink)
{
	if (sample->has & PD_SAMPLE_BRANCH_STACK)
		describe_branches(&sample->branches, sink);
	if (sample->has & PD_SAMPLE_REGS_USER)
		pd_describe_registers(capture, "regs_user", &sample->user_registers, sink);
	if (sample->has & PD_SAMPLE_REGS_INTR)
		pd_describe_registers(capture, "regs_intr", &sample->interrupt_registers, sink);
	if (sample->has & PD_SAMPLE_STACK_USER)
		pd_describe_stack(sample->stack, sample->stack_dyn_size, sink);
	if (sample->has & PD_SAMPLE_AUX)
		pd_put_bytes(sink, "aux", sample->aux);
}

PD_INLINE void describe_head(const struct pd_record *record, const struct pd_sample *sample,
			     struct pd_run *run)
{
	pd_describe_identity(&sample->who, run);
	pd_describe_misc(record->misc, PD_MISC_EXACT_IP, run);
	if (sample->has & PD_SAMPLE_IP)
		pd_run_hex(run, "ip", sample->ip);
	if (record->misc & PD_MISC_EXACT_IP)
		pd_run_uint(run, "exact_ip", 1);
	if (sample->has & PD_SAMPLE_ADDR)
		pd_run_hex(run, "addr", sample->addr);
	if (sample->has & PD_SAMPLE_PERIOD)
		pd_run_uint(run, "period", sample->period);
}

void pd_describe_sample(const struct pd_capture *capture, const struct pd_record *record,
			const struct pd_sample *sample, struct pd_sink *sink)
{
	bool unusual = sample->has & ~(uint64_t)PD_SAMPLE_USUAL;
	struct pd_run run = pd_begin_record_run(&sample->who, sink);
	PD_FOR_THIS_RUN(&run, describe_head(record, sample, &run));
	if (unusual) {
		pd_end_run(sink, &run);
		describe_numbers(sample, sink);
		run = pd_begin_record_run(&sample->who, sink);
	}
	PD_FOR_THIS_RUN(&run, pd_describe_event(&sample->who, &run, sink));
	if (sample->has & PD_SAMPLE_CALLCHAIN) {
		pd_key(sink, "callchain");
		pd_value_hex_words(sink, sample->callchain);
	}
	if (unusual)
		describe_dumps(capture, sample, sink);
}
