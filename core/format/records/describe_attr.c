/* perf_event_attr, field by field. */
#include "format/records/describe.h"

static const char *const types[] = {
	"hardware", "software", "tracepoint", "hw_cache", "raw", "breakpoint",
};

static const char *const sample_fields[] = {
	"ip",
	"tid",
	"time",
	"addr",
	"read",
	"callchain",
	"id",
	"cpu",
	"period",
	"stream_id",
	"raw",
	"branch_stack",
	"regs_user",
	"stack_user",
	"weight",
	"data_src",
	"identifier",
	"transaction",
	"regs_intr",
	"phys_addr",
	"aux",
	"cgroup",
	"data_page_size",
	"code_page_size",
	"weight_struct",
};

static const char *const read_fields[] = {
	"total_time_enabled", "total_time_running", "id", "group", "lost",
};

/* Bits 15 and 16 are precise_ip. */
static const char *const flags[] = {
	"disabled",
	"inherit",
	"pinned",
	"exclusive",
	"exclude_user",
	"exclude_kernel",
	"exclude_hv",
	"exclude_idle",
	"mmap",
	"comm",
	"freq",
	"inherit_stat",
	"enable_on_exec",
	"task",
	"watermark",
	NULL,
	NULL,
	"mmap_data",
	"sample_id_all",
	"exclude_host",
	"exclude_guest",
	"exclude_callchain_kernel",
	"exclude_callchain_user",
	"mmap2",
	"comm_exec",
	"use_clockid",
	"context_switch",
	"write_backward",
	"namespaces",
	"ksymbol",
	"bpf_event",
	"aux_output",
	"cgroup",
	"text_poke",
	"build_id",
	"inherit_thread",
	"remove_on_exec",
	"sigtrap",
	"defer_callchain",
	"defer_output",
};

static const char *const branch_filters[] = {
	"user",	    "kernel",	 "hv",	      "any",	  "any_call",	"any_return", "ind_call",
	"abort_tx", "in_tx",	 "no_tx",     "cond",	  "call_stack", "ind_jump",   "call",
	"no_flags", "no_cycles", "type_save", "hw_index", "priv_save",	"counters",
};

static const char *const breakpoint_types[] = { "r", "w", "x" };
static const char *const aux_actions[] = { "aux_start_paused", "aux_pause", "aux_resume" };

static const char *const clocks[] = {
	"realtime",
	"monotonic",
	"process_cputime_id",
	"thread_cputime_id",
	"monotonic_raw",
	"realtime_coarse",
	"monotonic_coarse",
	"boottime",
	"realtime_alarm",
	"boottime_alarm",
	NULL,
	"tai",
};

const struct pd_labels pd_clock_names = { clocks, PD_COUNT(clocks) };

enum {
	LATER_FIELDS_AT = 72,
	AUX_ACTION_AT = 116
};

/* What versions after the second added, each at the end. */
static const struct pd_field later_fields[] = {
	{ "branch_sample_type", 8, PD_FLAGS, PD_WITH(branch_filters) },
	{ "sample_regs_user", 8, PD_HEX },
	{ "sample_stack_user", 4, PD_UINT },
	{ "clockid", 4, PD_INT },
	{ "sample_regs_intr", 8, PD_HEX },
	{ "aux_watermark", 4, PD_UINT },
	{ "sample_max_stack", 2, PD_UINT },
	{ "reserved_2", 2, PD_RESERVED },
	{ "aux_sample_size", 4, PD_UINT },
	{ "aux_action", 4, PD_FLAGS, PD_WITH(aux_actions) },
	{ "sig_data", 8, PD_HEX },
	{ "config3", 8, PD_HEX },
	{ "config4", 8, PD_HEX },
	{ "sample_simd_regs_enabled", 2, PD_UINT },
	{ "sample_simd_pred_reg_qwords", 2, PD_UINT },
	{ "sample_simd_vec_reg_qwords", 2, PD_UINT },
	{ "reserved_4", 2, PD_RESERVED },
	{ "sample_simd_pred_reg_intr", 4, PD_HEX },
	{ "sample_simd_pred_reg_user", 4, PD_HEX },
	{ "sample_simd_vec_reg_intr", 8, PD_HEX },
	{ "sample_simd_vec_reg_user", 8, PD_HEX },
	{ 0 },
};

enum {
	DESCRIBED_SIZE = 176
};

static uint32_t reverse_bits(uint32_t word)
{
	uint32_t reversed = 0;
	for (unsigned bit = 0; bit < 32; bit++)
		reversed |= (word >> bit & 1) << (31 - bit);
	return reversed;
}

static void describe_later_fields(struct pd_bytes bytes, bool big_endian, struct pd_sink *sink)
{
	size_t at = LATER_FIELDS_AT;
	for (const struct pd_field *field = later_fields; field->name; at += field++->size) {
		uint64_t value = pd_attr_field(bytes, at, field->size, big_endian);
		if (at + field->size > bytes.size || (field->show == PD_RESERVED && !value))
			continue;
		if (at == AUX_ACTION_AT && big_endian)
			value = reverse_bits((uint32_t)value);
		pd_key(sink, field->name);
		pd_describe_value(field, value, sink);
	}
}

static struct pd_bytes unknown_tail(const struct pd_attr *attr)
{
	if (attr->bytes.size <= DESCRIBED_SIZE)
		return (struct pd_bytes){ 0 };
	return (struct pd_bytes){ attr->bytes.data + DESCRIBED_SIZE,
				  attr->bytes.size - DESCRIBED_SIZE };
}

void pd_describe_attr(const struct pd_attr *attr, bool big_endian, struct pd_sink *sink)
{
	struct pd_bytes bytes = attr->bytes;
	bool breakpoint = attr->type == PD_TYPE_BREAKPOINT;
	pd_put_uint(sink, "type", attr->type);
	if (attr->type < PD_COUNT(types))
		pd_put_word(sink, "type_name", types[attr->type]);
	pd_put_uint(sink, "size", pd_attr_field(bytes, 4, 4, big_endian));
	pd_put_hex(sink, "config", attr->config);
	pd_put_uint(sink, attr->flags & PD_ATTR_FREQ ? "sample_freq" : "sample_period",
		    attr->sample_period);
	pd_put_flags(sink, "sample_type", attr->sample_type, PD_LABELS(sample_fields));
	pd_put_flags(sink, "read_format", attr->read_format, PD_LABELS(read_fields));
	pd_put_flags(sink, "flags", attr->flags, PD_LABELS(flags));
	pd_put_uint(sink, "precise_ip", attr->precise_ip);
	pd_put_uint(sink, attr->flags & PD_ATTR_WATERMARK ? "wakeup_watermark" : "wakeup_events",
		    pd_attr_field(bytes, 48, 4, big_endian));
	uint64_t bp_type = pd_attr_field(bytes, 52, 4, big_endian);
	if (breakpoint || bp_type)
		pd_put_flags(sink, "bp_type", bp_type, PD_LABELS(breakpoint_types));
	pd_put_hex(sink, breakpoint ? "bp_addr" : "config1",
		   pd_attr_field(bytes, 56, 8, big_endian));
	if (bytes.size >= LATER_FIELDS_AT)
		pd_put_hex(sink, breakpoint ? "bp_len" : "config2",
			   pd_attr_field(bytes, 64, 8, big_endian));
	describe_later_fields(bytes, big_endian, sink);
	if (!pd_all_zero(unknown_tail(attr)))
		pd_put_bytes(sink, "extra", unknown_tail(attr));
}

bool pd_check_attr(const struct pd_attr *attr, uint64_t offset, struct pd_error *damage)
{
	const char *unknown = NULL;
	if (attr->sample_type >> PD_COUNT(sample_fields))
		unknown = "sample_type bits";
	else if (attr->read_format >> PD_COUNT(read_fields))
		unknown = "read_format bits";
	else if (attr->branch_sample_type >> PD_COUNT(branch_filters))
		unknown = "branch_sample_type bits";
	else if (attr->flags >> PD_COUNT(flags))
		unknown = "flags";
	else if (!pd_all_zero(unknown_tail(attr)))
		unknown = "fields at its end, shown as hex";
	return !unknown || pd_fail(damage, PD_UNSUPPORTED, offset, "it has unknown %s", unknown);
}
