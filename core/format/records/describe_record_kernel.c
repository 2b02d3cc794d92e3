/* The kernel's records, samples apart. */
#include "format/records/describe_record.h"
#include "format/records/mapping.h"

static const struct pd_field thread_fields[] = {
	{ "pid", 4, PD_INT, PD_HAS_PID },
	{ "tid", 4, PD_INT, PD_HAS_TID },
	{ 0 },
};

static void put_flag(struct pd_describing *d, const char *key, uint16_t bit)
{
	if (d->record->misc & bit)
		pd_put_uint(d->sink, key, 1);
}

static void describe_mapping(struct pd_describing *d)
{
	struct pd_sink *sink = d->sink;
	struct pd_mapping mapping;
	if (!pd_read_mapping(d->record, &mapping, d->cur.err))
		return;
	pd_read_rest(&d->cur);
	pd_put_hex(sink, "addr", mapping.addr);
	pd_put_hex(sink, "len", mapping.len);
	pd_put_hex(sink, "pgoff", mapping.pgoff);
	if (mapping.has_inode) {
		pd_put_uint(sink, "maj", mapping.major);
		pd_put_uint(sink, "min", mapping.minor);
		pd_put_uint(sink, "ino", mapping.inode);
		pd_put_uint(sink, "ino_generation", mapping.generation);
	}
	if (d->record->type == PD_RECORD_MMAP2)
		pd_put_hex(sink, "flags", mapping.flags);
	put_flag(d, "data", PD_MISC_MMAP_DATA);
	put_flag(d, "parse_timeout", PD_MISC_MAP_TIMEOUT);
	char prot[] = { mapping.prot & PD_PROT_READ ? 'r' : '-',
			mapping.prot & PD_PROT_WRITE ? 'w' : '-',
			mapping.prot & PD_PROT_EXEC ? 'x' : '-', '\0' };
	pd_put_word(sink, "prot", prot);
	if (mapping.build_id.size)
		pd_put_bytes(sink, "build_id", mapping.build_id);
	pd_put_text(sink, "filename", mapping.name);
}

static const struct pd_field lost_fields[] = {
	{ "id", 8, PD_UINT, PD_HAS_ID },
	{ "lost", 8, PD_UINT },
	{ 0 },
};

static void describe_comm(struct pd_describing *d)
{
	put_flag(d, "exec", PD_MISC_EXEC);
	pd_describe_rest_as_text(d, "comm");
}

static const struct pd_field task_fields[] = {
	{ "pid", 4, PD_INT, PD_HAS_PID },    { "ppid", 4, PD_INT },
	{ "tid", 4, PD_INT, PD_HAS_TID },    { "ptid", 4, PD_INT },
	{ "time", 8, PD_UINT, PD_HAS_TIME }, { 0 },
};

static void describe_fork(struct pd_describing *d)
{
	put_flag(d, "exec", PD_MISC_EXEC);
}

static const struct pd_field throttle_fields[] = {
	{ "time", 8, PD_UINT, PD_HAS_TIME },
	{ "id", 8, PD_UINT, PD_HAS_ID },
	{ "stream_id", 8, PD_UINT, PD_HAS_STREAM_ID },
	{ 0 },
};

static void describe_read(struct pd_describing *d)
{
	const struct pd_event *event =
		d->identity->event ?: pd_event_for(&d->capture->events, 0, d->record->number);
	struct pd_counters counters;
	if (event && pd_read_counters(&d->cur, event->attr.read_format, &counters))
		pd_describe_counters(&counters, d->sink);
}

static const struct pd_field aux_fields[] = {
	{ "aux_offset", 8, PD_HEX },
	{ "aux_size", 8, PD_UINT },
	{ 0 },
};

/** The second byte of the flags is a number, whose meaning is the PMU's: 1 is CoreSight's
 * unformatted trace. */
static void describe_aux(struct pd_describing *d)
{
	static const char *const names[] = { "truncated", "overwrite", "partial", "collision" };
	const uint64_t format_bits = 0xff00;
	uint64_t flags = pd_read_u64(&d->cur, "flags");
	if (!pd_cursor_ok(&d->cur))
		return;
	pd_put_flags(d->sink, "flags", flags & ~format_bits, PD_LABELS(names));
	if (flags & format_bits)
		pd_put_uint(d->sink, "pmu_format", (flags & format_bits) >> 8);
}

static const struct pd_field lost_samples_fields[] = { { "lost", 8, PD_UINT }, { 0 } };

static void describe_lost_samples(struct pd_describing *d)
{
	put_flag(d, "bpf", PD_MISC_LOST_BPF);
}

static const struct pd_field switch_fields[] = {
	{ "next_prev_pid", 4, PD_INT },
	{ "next_prev_tid", 4, PD_INT },
	{ 0 },
};

static void describe_switch(struct pd_describing *d)
{
	put_flag(d, "preempt", PD_MISC_PREEMPT);
	pd_put_word(d->sink, "direction", d->record->misc & PD_MISC_SWITCH_OUT ? "out" : "in");
}

static void describe_namespaces(struct pd_describing *d)
{
	static const char *const names[] = { "net", "uts", "ipc", "pid", "user", "mnt", "cgroup" };
	static const struct pd_field link[] = { { "dev", 8, PD_UINT },
						{ "ino", 8, PD_UINT },
						{ 0 } };
	size_t count = pd_check_count(&d->cur, pd_read_u64(&d->cur, "nr"), 16, "namespaces");
	pd_begin_object(d->sink, pd_bytes_of("ns"));
	for (size_t i = 0; i < PD_MIN(count, PD_COUNT(names)); i++) {
		pd_begin_object(d->sink, pd_bytes_of(names[i]));
		pd_describe_fields(&d->cur, link, d->sink);
		pd_end_object(d->sink);
	}
	pd_end_object(d->sink);
}

static const char *const ksymbol_types[] = { "unknown", "bpf", "ool" };
static const char *const ksymbol_flags[] = { "unregister" };

static const struct pd_field ksymbol_fields[] = {
	{ "addr", 8, PD_HEX },
	{ "len", 4, PD_HEX },
	{ "ksym_type", 2, PD_LABEL, PD_WITH(ksymbol_types) },
	{ "flags", 2, PD_FLAGS, PD_WITH(ksymbol_flags) },
	{ 0 },
};

static void describe_ksymbol(struct pd_describing *d)
{
	pd_describe_rest_as_text(d, "name");
}

static const char *const bpf_event_types[] = { "unknown", "prog_load", "prog_unload" };

/* `type` and `id` are the kernel's names, but every record's line has those keys already. */
static const struct pd_field bpf_event_fields[] = {
	{ "bpf_type", 2, PD_LABEL, PD_WITH(bpf_event_types) },
	{ "flags", 2, PD_HEX },
	{ "prog_id", 4, PD_UINT },
	{ 0 },
};

static void describe_bpf_event(struct pd_describing *d)
{
	struct pd_bytes tag = pd_read_bytes(&d->cur, 8, "tag");
	if (pd_cursor_ok(&d->cur))
		pd_put_bytes(d->sink, "tag", tag);
}

static const struct pd_field cgroup_fields[] = { { "cgroup", 8, PD_UINT }, { 0 } };

static void describe_cgroup(struct pd_describing *d)
{
	pd_describe_rest_as_text(d, "path");
}

static const struct pd_field text_poke_fields[] = { { "addr", 8, PD_HEX }, { 0 } };

static void describe_text_poke(struct pd_describing *d)
{
	uint16_t old_size = pd_read_u16(&d->cur, "old_len");
	uint16_t new_size = pd_read_u16(&d->cur, "new_len");
	struct pd_bytes old_bytes = pd_read_bytes(&d->cur, old_size, "the old bytes");
	struct pd_bytes new_bytes = pd_read_bytes(&d->cur, new_size, "the new bytes");
	if (!pd_cursor_ok(&d->cur))
		return;
	pd_put_uint(d->sink, "old_len", old_size);
	pd_put_uint(d->sink, "new_len", new_size);
	pd_put_bytes(d->sink, "old_bytes", old_bytes);
	pd_put_bytes(d->sink, "new_bytes", new_bytes);
}

static const struct pd_field hw_id_fields[] = { { "hw_id", 8, PD_HEX }, { 0 } };

static const struct pd_field deferred_fields[] = { { "cookie", 8, PD_HEX }, { 0 } };

static void describe_deferred(struct pd_describing *d)
{
	pd_describe_addresses(d, "callchain", pd_read_u64(&d->cur, "nr"));
}

enum {
	MAPPING_MISC = PD_MISC_MMAP_DATA | PD_MISC_MAP_TIMEOUT,
	SWITCH_MISC = PD_MISC_SWITCH_OUT | PD_MISC_PREEMPT,
};

const struct pd_record_kind pd_kernel_records[] = {
	{ PD_RECORD_SAMPLE, "sample" },
	{ PD_RECORD_MMAP, "mmap", thread_fields, describe_mapping, MAPPING_MISC },
	{ PD_RECORD_LOST, "lost", lost_fields },
	{ PD_RECORD_COMM, "comm", thread_fields, describe_comm, PD_MISC_EXEC },
	{ PD_RECORD_EXIT, "exit", task_fields },
	{ PD_RECORD_THROTTLE, "throttle", throttle_fields },
	{ PD_RECORD_UNTHROTTLE, "unthrottle", throttle_fields },
	{ PD_RECORD_FORK, "fork", task_fields, describe_fork, PD_MISC_EXEC },
	{ PD_RECORD_READ, "read", thread_fields, describe_read },
	{ PD_RECORD_MMAP2, "mmap2", thread_fields, describe_mapping,
	  MAPPING_MISC | PD_MISC_MMAP_BUILD_ID },
	{ PD_RECORD_AUX, "aux", aux_fields, describe_aux },
	{ PD_RECORD_ITRACE_START, "itrace_start", thread_fields },
	{ PD_RECORD_LOST_SAMPLES, "lost_samples", lost_samples_fields, describe_lost_samples,
	  PD_MISC_LOST_BPF },
	{ PD_RECORD_SWITCH, "switch", NULL, describe_switch, SWITCH_MISC },
	{ PD_RECORD_SWITCH_CPU_WIDE, "switch_cpu_wide", switch_fields, describe_switch,
	  SWITCH_MISC },
	{ PD_RECORD_NAMESPACES, "namespaces", thread_fields, describe_namespaces },
	{ PD_RECORD_KSYMBOL, "ksymbol", ksymbol_fields, describe_ksymbol },
	{ PD_RECORD_BPF_EVENT, "bpf_event", bpf_event_fields, describe_bpf_event },
	{ PD_RECORD_CGROUP, "cgroup", cgroup_fields, describe_cgroup },
	{ PD_RECORD_TEXT_POKE, "text_poke", text_poke_fields, describe_text_poke },
	{ PD_RECORD_AUX_OUTPUT_HW_ID, "aux_output_hw_id", hw_id_fields },
	{ PD_RECORD_CALLCHAIN_DEFERRED, "callchain_deferred", deferred_fields, describe_deferred },
	{ 0 },
};
