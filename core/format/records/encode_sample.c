/* The mirror of sample.c. */
#include "format/records/encode.h"

PD_INLINE void encode_word(const struct pd_encoder *enc, uint64_t field, uint64_t value)
{
	if (field)
		pd_encode_uint(enc, 8, value);
}

static void encode_head(const struct pd_encoder *enc, uint64_t type, const struct pd_sample *sample)
{
	const struct pd_identity *who = &sample->who;
	encode_word(enc, type & PD_SAMPLE_IDENTIFIER, who->id);
	encode_word(enc, type & PD_SAMPLE_IP, sample->ip);
	if (type & PD_SAMPLE_TID) {
		pd_encode_uint(enc, 4, (uint32_t)who->pid);
		pd_encode_uint(enc, 4, (uint32_t)who->tid);
	}
	encode_word(enc, type & PD_SAMPLE_TIME, who->time);
	encode_word(enc, type & PD_SAMPLE_ADDR, sample->addr);
	encode_word(enc, type & PD_SAMPLE_ID, who->id);
	encode_word(enc, type & PD_SAMPLE_STREAM_ID, who->stream_id);
	if (type & PD_SAMPLE_CPU) {
		pd_encode_uint(enc, 4, who->cpu);
		pd_encode_uint(enc, 4, 0);
	}
	encode_word(enc, type & PD_SAMPLE_PERIOD, sample->period);
}

static void encode_counters(const struct pd_encoder *enc, const struct pd_counters *counters)
{
	uint64_t format = counters->format;
	bool group = format & PD_READ_GROUP;
	pd_encode_uint(enc, 8, group ? counters->count : pd_word(counters->values, 0));
	encode_word(enc, format & PD_READ_TIME_ENABLED, counters->time_enabled);
	encode_word(enc, format & PD_READ_TIME_RUNNING, counters->time_running);
	for (size_t i = 0; i < counters->count; i++) {
		size_t at = i * counters->stride;
		if (group)
			pd_encode_uint(enc, 8, pd_word(counters->values, at));
		if (format & PD_READ_ID)
			pd_encode_uint(enc, 8, pd_word(counters->ids, at));
		if (format & PD_READ_LOST)
			pd_encode_uint(enc, 8, pd_word(counters->lost, at));
	}
}

/** The flags of a branch are bit fields, which the other byte order fills from the other end. */
static uint64_t swap_branch_flags(uint64_t flags, bool from_big_endian)
{
	static const unsigned widths[] = { 1, 1, 1, 1, 16, 4, 2, 4, 3, 31 };
	uint64_t swapped = 0;
	for (unsigned i = 0, first = 0; i < PD_COUNT(widths); first += widths[i++])
		swapped |= pd_bit_field(flags, first, widths[i], from_big_endian)
			   << (from_big_endian ? first : 64 - first - widths[i]);
	return swapped;
}

static void encode_branches(const struct pd_encoder *enc, const struct pd_branches *branches)
{
	struct pd_words entries = branches->entries;
	pd_encode_uint(enc, 8, branches->count);
	encode_word(enc, branches->has_hw_index, branches->hw_index);
	for (size_t at = 0; at < entries.count; at++) {
		uint64_t word = pd_word(entries, at);
		if (at % 3 == 2 && entries.big_endian != enc->big_endian)
			word = swap_branch_flags(word, entries.big_endian);
		pd_encode_uint(enc, 8, word);
	}
	pd_encode_words(enc, branches->counters);
}

static void encode_registers(const struct pd_encoder *enc, const struct pd_registers *registers)
{
	pd_encode_uint(enc, 8, registers->abi);
	pd_encode_words(enc, registers->values);
	if (!(registers->abi & PD_REGS_ABI_SIMD))
		return;
	pd_encode_uint(enc, 8, registers->vectors.count / PD_MAX(registers->vector_words, 1));
	pd_encode_uint(enc, 8, registers->vector_words);
	pd_encode_uint(enc, 8, registers->predicates.count / PD_MAX(registers->predicate_words, 1));
	pd_encode_uint(enc, 8, registers->predicate_words);
	pd_encode_words(enc, registers->vectors);
	pd_encode_words(enc, registers->predicates);
}

static void encode_sized(const struct pd_encoder *enc, size_t size_of_size, struct pd_bytes bytes)
{
	pd_encode_uint(enc, size_of_size, bytes.size);
	pd_out_write(enc->out, bytes.data, bytes.size);
}

static void encode_tail(const struct pd_encoder *enc, uint64_t type, const struct pd_sample *sample)
{
	if (type & PD_SAMPLE_BRANCH_STACK)
		encode_branches(enc, &sample->branches);
	if (type & PD_SAMPLE_REGS_USER)
		encode_registers(enc, &sample->user_registers);
	if (type & PD_SAMPLE_STACK_USER) {
		encode_sized(enc, 8, sample->stack);
		encode_word(enc, sample->stack.size, sample->stack_dyn_size);
	}
	encode_word(enc, type & (PD_SAMPLE_WEIGHT | PD_SAMPLE_WEIGHT_STRUCT), sample->weight);
	encode_word(enc, type & PD_SAMPLE_DATA_SRC, sample->data_src);
	encode_word(enc, type & PD_SAMPLE_TRANSACTION, sample->transaction);
	if (type & PD_SAMPLE_REGS_INTR)
		encode_registers(enc, &sample->interrupt_registers);
	encode_word(enc, type & PD_SAMPLE_PHYS_ADDR, sample->phys_addr);
	encode_word(enc, type & PD_SAMPLE_CGROUP, sample->cgroup);
	encode_word(enc, type & PD_SAMPLE_DATA_PAGE_SIZE, sample->data_page_size);
	encode_word(enc, type & PD_SAMPLE_CODE_PAGE_SIZE, sample->code_page_size);
	if (type & PD_SAMPLE_AUX)
		encode_sized(enc, 8, sample->aux);
}

bool pd_encode_sample(const struct pd_encoder *enc, const struct pd_attr *attr, uint16_t misc,
		      const struct pd_sample *sample)
{
	uint64_t type = attr->sample_type;
	size_t start = pd_begin_record(enc, PD_RECORD_SAMPLE, misc);
	encode_head(enc, type, sample);
	if (type & PD_SAMPLE_READ)
		encode_counters(enc, &sample->read);
	if (type & PD_SAMPLE_CALLCHAIN) {
		pd_encode_uint(enc, 8, sample->callchain.count);
		pd_encode_words(enc, sample->callchain);
	}
	if (type & PD_SAMPLE_RAW)
		encode_sized(enc, 4, sample->raw);
	if (type & ~(uint64_t)(PD_SAMPLE_USUAL | PD_SAMPLE_READ))
		encode_tail(enc, type, sample);
	pd_out_write(enc->out, sample->extra.data, sample->extra.size);
	return pd_end_record(enc, start);
}
