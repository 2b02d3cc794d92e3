#include "format/records/sample_inline.h"

static struct pd_words words_from(struct pd_words words, size_t first)
{
	if (first > words.count || !words.data)
		return (struct pd_words){ 0 };
	return (struct pd_words){ words.data + 8 * first, words.count - first, words.big_endian };
}

bool pd_read_counters(struct pd_cursor *cur, uint64_t read_format, struct pd_counters *counters)
{
	bool group = read_format & PD_READ_GROUP;
	bool has_id = read_format & PD_READ_ID;
	*counters = (struct pd_counters){ .format = read_format, .count = 1 };
	if (read_format & ~(uint64_t)PD_READ_KNOWN)
		return pd_fail(cur->err, PD_UNSUPPORTED, cur->offset,
			       "read_format %#" PRIx64 " has unknown bits", read_format);
	/* A group starts with its size; a single counter has its value there. */
	struct pd_words first = pd_read_words(cur, 1, "read");
	if (read_format & PD_READ_TIME_ENABLED)
		counters->time_enabled = pd_read_u64(cur, "time_enabled");
	if (read_format & PD_READ_TIME_RUNNING)
		counters->time_running = pd_read_u64(cur, "time_running");
	counters->stride = (size_t)group + has_id + !!(read_format & PD_READ_LOST);
	if (group && first.count)
		counters->count =
			pd_check_count(cur, pd_word(first, 0), 8 * counters->stride, "read");
	struct pd_words rest = pd_read_words(cur, counters->count * counters->stride, "read");
	counters->values = group ? rest : first;
	counters->ids = words_from(rest, group);
	counters->lost = words_from(rest, (size_t)group + has_id);
	return pd_cursor_ok(cur);
}

static void read_branches(struct pd_cursor *cur, const struct pd_event *event,
			  struct pd_branches *branches)
{
	uint64_t count = pd_read_u64(cur, "the branch count");
	branches->has_hw_index = event->attr.branch_sample_type & PD_BRANCH_HW_INDEX;
	branches->hw_index = branches->has_hw_index ? pd_read_u64(cur, "hw_idx") : 0;
	branches->count = pd_check_count(cur, count, 24, "the branch stack");
	branches->entries = pd_read_words(cur, 3 * branches->count, "the branch stack");
	branches->counters =
		pd_read_words(cur, event->branch_counters ? branches->count : 0, "branch counters");
}

static struct pd_words read_wide_registers(struct pd_cursor *cur, uint64_t count, uint64_t width)
{
	uint64_t words;
	if (__builtin_mul_overflow(count, width, &words))
		words = UINT64_MAX;
	return pd_read_words(cur, words, "the SIMD registers");
}

static void read_registers(struct pd_cursor *cur, uint64_t mask, struct pd_registers *registers)
{
	*registers = (struct pd_registers){ .abi = pd_read_u64(cur, "the register ABI") };
	if (!registers->abi)
		return;
	registers->mask = mask;
	registers->values = pd_read_words(cur, (uint64_t)__builtin_popcountll(mask), "registers");
	if (!(registers->abi & PD_REGS_ABI_SIMD))
		return;
	uint64_t vectors = pd_read_u64(cur, "nr_vectors");
	registers->vector_words = pd_read_u64(cur, "vector_qwords");
	uint64_t predicates = pd_read_u64(cur, "nr_pred");
	registers->predicate_words = pd_read_u64(cur, "pred_qwords");
	registers->vectors = read_wide_registers(cur, vectors, registers->vector_words);
	registers->predicates = read_wide_registers(cur, predicates, registers->predicate_words);
}

static void read_stack(struct pd_cursor *cur, struct pd_sample *sample)
{
	sample->stack = pd_read_bytes(cur, pd_read_u64(cur, "the stack size"), "the stack dump");
	sample->stack_dyn_size = sample->stack.size ? pd_read_u64(cur, "dyn_size") : 0;
	if (sample->stack_dyn_size > sample->stack.size)
		pd_fail(cur->err, PD_MALFORMED, cur->offset - 8,
			"dyn_size %" PRIu64 " exceeds the stack dump's %zu bytes",
			sample->stack_dyn_size, sample->stack.size);
}

PD_INLINE void read_word(struct pd_sample *sample, struct pd_cursor *cur, uint64_t field,
			 uint64_t *value, const char *what)
{
	if (!field)
		return;
	*value = pd_read_u64(cur, what);
	pd_mark_field(sample, cur, field);
}

/** Keeps the fields that are whole. */
__attribute__((cold, noinline)) static bool read_cut_head(const struct pd_record *record,
							  struct pd_event *event,
							  struct pd_sample *sample,
							  struct pd_error *damage)
{
	uint8_t padded[PD_RECORD_HEADER_SIZE + 8 * PD_HEAD_FIELDS] = { 0 };
	memcpy(padded, record->bytes.data, record->bytes.size / 8 * 8);
	pd_load_head(padded, event, record->big_endian, sample);
	struct pd_cursor cur = pd_record_body(record, damage);
	sample->has = 0;
	for (size_t field = 0; field < PD_HEAD_FIELDS; field++) {
		uint64_t bit = event->attr.sample_type & pd_head_rows[field].bit;
		uint64_t value = 0;
		read_word(sample, &cur, bit, &value, pd_head_rows[field].name);
		if (field == PD_HEAD_IDENTIFIER && !sample->who.id)
			sample->who.id = value;
	}
	sample->who.has = pd_identity_fields(sample->has);
	return false;
}

static void read_machine_state(struct pd_cursor *cur, const struct pd_event *event,
			       struct pd_sample *sample)
{
	uint64_t type = event->attr.sample_type;
	if (type & PD_SAMPLE_BRANCH_STACK) {
		read_branches(cur, event, &sample->branches);
		pd_mark_field(sample, cur, PD_SAMPLE_BRANCH_STACK);
	}
	if (type & PD_SAMPLE_REGS_USER) {
		read_registers(cur, event->attr.sample_regs_user, &sample->user_registers);
		pd_mark_field(sample, cur, PD_SAMPLE_REGS_USER);
	}
	if (type & PD_SAMPLE_STACK_USER) {
		read_stack(cur, sample);
		pd_mark_field(sample, cur, PD_SAMPLE_STACK_USER);
	}
}

/** Fields come in an order of their own, which is not that of their bits. */
static void read_tail(struct pd_cursor *cur, const struct pd_event *event, struct pd_sample *sample)
{
	uint64_t type = event->attr.sample_type;
	read_machine_state(cur, event, sample);
	read_word(sample, cur, type & (PD_SAMPLE_WEIGHT | PD_SAMPLE_WEIGHT_STRUCT), &sample->weight,
		  "weight");
	read_word(sample, cur, type & PD_SAMPLE_DATA_SRC, &sample->data_src, "data_src");
	read_word(sample, cur, type & PD_SAMPLE_TRANSACTION, &sample->transaction, "transaction");
	if (type & PD_SAMPLE_REGS_INTR) {
		read_registers(cur, event->attr.sample_regs_intr, &sample->interrupt_registers);
		pd_mark_field(sample, cur, PD_SAMPLE_REGS_INTR);
	}
	read_word(sample, cur, type & PD_SAMPLE_PHYS_ADDR, &sample->phys_addr, "phys_addr");
	read_word(sample, cur, type & PD_SAMPLE_CGROUP, &sample->cgroup, "cgroup");
	read_word(sample, cur, type & PD_SAMPLE_DATA_PAGE_SIZE, &sample->data_page_size,
		  "data_page_size");
	read_word(sample, cur, type & PD_SAMPLE_CODE_PAGE_SIZE, &sample->code_page_size,
		  "code_page_size");
	if (type & PD_SAMPLE_AUX) {
		sample->aux = pd_read_bytes(cur, pd_read_u64(cur, "the AUX size"), "the AUX data");
		pd_mark_field(sample, cur, PD_SAMPLE_AUX);
	}
}

bool pd_read_any_sample(const struct pd_record *record, struct pd_event *event,
			struct pd_sample *sample, struct pd_error *damage)
{
	sample->has = 0;
	sample->who = (struct pd_identity){ 0 };
	sample->extra = (struct pd_bytes){ 0 };
	if (!event)
		return pd_fail(damage, PD_MALFORMED, record->offset,
			       "no attr says how to read this sample");
	if (record->bytes.size < event->head_end)
		return read_cut_head(record, event, sample, damage);
	uint64_t type = event->attr.sample_type;
	struct pd_cursor cur = pd_begin_sample(record, event, record->big_endian, sample, damage);
	if (type & PD_SAMPLE_READ) {
		pd_read_counters(&cur, event->attr.read_format, &sample->read);
		pd_mark_field(sample, &cur, PD_SAMPLE_READ);
	}
	pd_read_lists(&cur, type, sample);
	if (type & ~(uint64_t)(PD_SAMPLE_USUAL | PD_SAMPLE_READ))
		read_tail(&cur, event, sample);
	return pd_end_sample(&cur, sample);
}

bool pd_read_sample(struct pd_events *events, const struct pd_record *record,
		    struct pd_sample *sample, struct pd_error *damage)
{
	return pd_read_sample_inline(events, record, sample, damage);
}
