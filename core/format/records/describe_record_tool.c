/* The records that perf itself writes. */
#include "format/container/metadata.h"
#include "format/records/describe_record.h"
#include "format/records/mapping.h"

static void put_rest_as_hex(struct pd_describing *d)
{
	pd_put_bytes(d->sink, "bytes", pd_read_rest(&d->cur));
}

static void describe_attr(struct pd_describing *d)
{
	static const struct pd_field ids[] = { { "ids", 8, PD_UINT }, { 0 } };
	struct pd_cursor *cur = &d->cur;
	struct pd_bytes bytes = pd_read_attr_bytes(cur);
	if (!pd_cursor_ok(cur))
		return;
	struct pd_attr attr = pd_attr_decode(bytes, cur->big_endian);
	pd_begin_object(d->sink, pd_bytes_of("attr"));
	pd_describe_attr(&attr, cur->big_endian, d->sink);
	pd_end_object(d->sink);
	pd_describe_columns(cur, cur->left / 8, ids, d->sink);
}

static const struct pd_field event_type_fields[] = { { "event_id", 8, PD_UINT }, { 0 } };

static void describe_event_type(struct pd_describing *d)
{
	pd_describe_rest_as_text(d, "name");
}

static const struct pd_field size_fields[] = { { "size", 4, PD_UINT }, { 0 } };

static const struct pd_field build_id_fields[] = { { "pid", 4, PD_INT, PD_HAS_PID }, { 0 } };

static void describe_build_id(struct pd_describing *d)
{
	struct pd_build_id_entry entry;
	if (!pd_read_build_id(d->record, false, &entry, d->cur.err))
		return;
	pd_read_rest(&d->cur);
	pd_put_bytes(d->sink, "build_id", entry.id);
	pd_put_text(d->sink, "filename", entry.name);
}

static void describe_id_index(struct pd_describing *d)
{
	static const struct pd_field entries[] = {
		{ "id", 8, PD_UINT },
		{ "idx", 8, PD_UINT },
		{ "cpu", 8, PD_INT },
		{ "tid", 8, PD_INT },
		{ 0 },
	};
	static const struct pd_field guests[] = {
		{ "machine_pid", 8, PD_INT },
		{ "vcpu", 8, PD_INT },
		{ 0 },
	};
	uint64_t count = pd_read_u64(&d->cur, "nr");
	pd_begin_object(d->sink, pd_bytes_of("entries"));
	if (pd_describe_columns(&d->cur, count, entries, d->sink) && d->cur.left >= 16 * count &&
	    count)
		pd_describe_columns(&d->cur, count, guests, d->sink);
	pd_end_object(d->sink);
}

static const char *const auxtrace_types[] = {
	"unknown", "intel_pt",	  "intel_bts", "cs_etm",
	"arm_spe", "s390_cpumsf", "hisi_ptt",  "vpa_dtl",
};

static const struct pd_field auxtrace_info_fields[] = {
	{ "auxtrace_type", 4, PD_LABEL, PD_WITH(auxtrace_types) },
	{ "reserved", 4, PD_RESERVED },
	{ 0 },
};

static void describe_auxtrace_info(struct pd_describing *d)
{
	pd_describe_addresses(d, "priv", d->cur.left / 8);
}

static const struct pd_field auxtrace_fields[] = {
	{ "size", 8, PD_UINT },		  { "aux_offset", 8, PD_HEX },
	{ "reference", 8, PD_HEX },	  { "idx", 4, PD_UINT },
	{ "tid", 4, PD_INT, PD_HAS_TID }, { "cpu", 4, PD_INT, PD_HAS_CPU },
	{ "reserved", 4, PD_RESERVED },	  { 0 },
};

static const struct pd_field auxtrace_error_fields[] = {
	{ "error_type", 4, PD_UINT },	  { "code", 4, PD_UINT },
	{ "cpu", 4, PD_INT, PD_HAS_CPU }, { "pid", 4, PD_INT, PD_HAS_PID },
	{ "tid", 4, PD_INT, PD_HAS_TID }, { 0 },
};

/** Format 1 put a time before the message, and format 2 the guest after it. */
static void describe_auxtrace_error(struct pd_describing *d)
{
	static const struct pd_field ip[] = { { "ip", 8, PD_HEX }, { 0 } };
	static const struct pd_field time[] = { { "time", 8, PD_UINT }, { 0 } };
	static const struct pd_field guest[] = {
		{ "machine_pid", 4, PD_INT },
		{ "vcpu", 4, PD_INT },
		{ 0 },
	};
	uint32_t format = pd_read_u32(&d->cur, "fmt");
	pd_describe_fields(&d->cur, ip, d->sink);
	if (format >= 1)
		pd_describe_fields(&d->cur, time, d->sink);
	struct pd_bytes message = pd_read_padded(&d->cur, PD_MIN(d->cur.left, 64), "msg");
	if (format >= 2)
		pd_describe_fields(&d->cur, guest, d->sink);
	if (pd_cursor_ok(&d->cur))
		pd_put_text(d->sink, "msg", message);
}

static void describe_thread_map(struct pd_describing *d)
{
	size_t count = pd_check_count(&d->cur, pd_read_u64(&d->cur, "nr"), 24, "threads");
	pd_begin_array(d->sink, pd_bytes_of("threads"));
	for (size_t i = 0; i < count; i++) {
		pd_begin_element(d->sink, i);
		pd_put_int(d->sink, "pid", (int64_t)pd_read_u64(&d->cur, "pid"));
		pd_put_text(d->sink, "comm", pd_read_padded(&d->cur, 16, "comm"));
		pd_end_object(d->sink);
	}
	pd_end_array(d->sink);
}

static void describe_cpu_mask(struct pd_describing *d)
{
	struct pd_cursor *cur = &d->cur;
	uint16_t words = pd_read_u16(cur, "nr");
	uint16_t word_size = pd_read_u16(cur, "long_size");
	if (word_size == 8)
		pd_read_u32(cur, "padding");
	else if (word_size != 4)
		pd_fail(cur->err, PD_MALFORMED, cur->offset, "long_size cannot be %u", word_size);
	struct pd_bytes mask = pd_read_bytes(cur, (size_t)words * word_size, "mask");
	if (!pd_cursor_ok(cur))
		return;
	pd_key(d->sink, "cpus");
	pd_begin_list(d->sink);
	for (size_t at = 0; at < mask.size; at += word_size) {
		uint64_t word = pd_load(mask.data + at, word_size, cur->big_endian);
		for (; word; word &= word - 1)
			pd_value_uint(d->sink, 8 * at + (unsigned)__builtin_ctzll(word));
	}
	pd_end_list(d->sink);
}

static void describe_cpu_map(struct pd_describing *d)
{
	enum {
		LIST,
		MASK,
		RANGE
	};
	static const struct pd_field list[] = { { "cpus", 2, PD_INT }, { 0 } };
	static const struct pd_field range[] = {
		{ "any_cpu", 1, PD_UINT },
		{ "padding", 1, PD_RESERVED },
		{ "start_cpu", 2, PD_UINT },
		{ "end_cpu", 2, PD_UINT },
		{ 0 },
	};
	uint16_t form = pd_read_u16(&d->cur, "type");
	if (form == LIST)
		pd_describe_columns(&d->cur, pd_read_u16(&d->cur, "nr"), list, d->sink);
	else if (form == MASK)
		describe_cpu_mask(d);
	else if (form == RANGE)
		pd_describe_fields(&d->cur, range, d->sink);
	else
		pd_fail(d->cur.err, PD_UNSUPPORTED, d->cur.offset, "unknown CPU map type %u", form);
}

static void describe_stat_config(struct pd_describing *d)
{
	static const char *const tags[] = { "aggr_mode", "interval", "scale", "aggr_level" };
	static const struct pd_field terms[] = {
		{ "tag", 8, PD_LABEL, PD_WITH(tags) },
		{ "val", 8, PD_UINT },
		{ 0 },
	};
	pd_describe_columns(&d->cur, pd_read_u64(&d->cur, "nr"), terms, d->sink);
}

/* Upstream's `cpu` and `thread` are indexes into the CPU map and the thread map. */
static const struct pd_field stat_fields[] = {
	{ "id", 8, PD_UINT, PD_HAS_ID },
	{ "cpu_index", 4, PD_INT },
	{ "thread_index", 4, PD_UINT },
	{ "val", 8, PD_UINT },
	{ "ena", 8, PD_UINT },
	{ "run", 8, PD_UINT },
	{ 0 },
};

static const char *const round_types[] = { "interval", "final" };

/* The time counts from the start of the run, so it is no identity. */
static const struct pd_field stat_round_fields[] = {
	{ "round_type", 8, PD_LABEL, PD_WITH(round_types) },
	{ "elapsed", 8, PD_UINT },
	{ 0 },
};

static void describe_event_update(struct pd_describing *d)
{
	uint64_t kind = pd_read_u64(&d->cur, "type");
	uint64_t id = pd_read_u64(&d->cur, "id");
	uint64_t bits = kind == PD_UPDATE_SCALE ? pd_read_u64(&d->cur, "scale") : 0;
	if (!pd_cursor_ok(&d->cur))
		return;
	pd_put_uint(d->sink, "id", id);
	if (kind == PD_UPDATE_UNIT || kind == PD_UPDATE_NAME) {
		pd_describe_rest_as_text(d, kind == PD_UPDATE_UNIT ? "unit" : "name");
	} else if (kind == PD_UPDATE_SCALE) {
		double scale;
		memcpy(&scale, &bits, sizeof(scale));
		pd_key(d->sink, "scale");
		pd_value_real(d->sink, scale, false);
	} else if (kind == PD_UPDATE_CPUS) {
		describe_cpu_map(d);
	} else {
		pd_fail(d->cur.err, PD_UNSUPPORTED, d->cur.offset, "unknown update type %" PRIu64,
			kind);
	}
}

static const struct pd_field time_conv_fields[] = {
	{ "time_shift", 8, PD_UINT },
	{ "time_mult", 8, PD_UINT },
	{ "time_zero", 8, PD_UINT },
	{ 0 },
};

static void describe_time_conv(struct pd_describing *d)
{
	static const struct pd_field later[] = {
		{ "time_cycles", 8, PD_UINT },	      { "time_mask", 8, PD_HEX },
		{ "cap_user_time_zero", 1, PD_UINT }, { "cap_user_time_short", 1, PD_UINT },
		{ "reserved", 6, PD_RESERVED },	      { 0 },
	};
	if (d->cur.left)
		pd_describe_fields(&d->cur, later, d->sink);
}

static void describe_feature(struct pd_describing *d)
{
	uint64_t number = pd_read_feature_number(d->record, &d->cur);
	if (!pd_cursor_ok(&d->cur))
		return;
	pd_put_uint(d->sink, "feat_id", number);
	pd_put_uint(d->sink, "size", d->cur.left);
	if (number < PD_FEATURE_COUNT && d->capture->header.form == PD_FORM_PIPE)
		pd_skip_content(d);
}

enum {
	BPF_KEY_SIZE = 64,
	BPF_VALUE_SIZE = 256,
	BPF_ENTRY_SIZE = BPF_KEY_SIZE + BPF_VALUE_SIZE
};

static void put_bpf_column(struct pd_sink *sink, const char *key, struct pd_bytes entries,
			   size_t first, size_t size)
{
	pd_key(sink, key);
	pd_begin_list(sink);
	for (size_t at = first; at < entries.size; at += BPF_ENTRY_SIZE)
		pd_value_text(sink, pd_until_nul((struct pd_bytes){ entries.data + at, size }));
	pd_end_list(sink);
}

/** The name has the writer's KSYM_NAME_LEN bytes. Only the record's size tells which that was. */
static void describe_bpf_metadata(struct pd_describing *d)
{
	size_t name_size = d->cur.left % BPF_ENTRY_SIZE == 256 + 8 ? 256 : 512;
	struct pd_bytes name = pd_read_padded(&d->cur, name_size, "prog_name");
	size_t count = pd_check_count(&d->cur, pd_read_u64(&d->cur, "nr_entries"), BPF_ENTRY_SIZE,
				      "entries");
	struct pd_bytes entries = pd_read_bytes(&d->cur, count * BPF_ENTRY_SIZE, "entries");
	if (!pd_cursor_ok(&d->cur))
		return;
	pd_put_text(d->sink, "prog_name", name);
	pd_begin_object(d->sink, pd_bytes_of("entries"));
	put_bpf_column(d->sink, "key", entries, 0, BPF_KEY_SIZE);
	put_bpf_column(d->sink, "value", entries, BPF_KEY_SIZE, BPF_VALUE_SIZE);
	pd_end_object(d->sink);
}

const struct pd_record_kind pd_tool_records[] = {
	{ PD_RECORD_FINISHED_ROUND, "finished_round" },
	{ PD_RECORD_HEADER_ATTR, "header_attr", NULL, describe_attr },
	{ PD_RECORD_HEADER_EVENT_TYPE, "header_event_type", event_type_fields,
	  describe_event_type },
	{ PD_RECORD_HEADER_TRACING_DATA, "header_tracing_data", size_fields, pd_skip_content },
	{ PD_RECORD_HEADER_BUILD_ID, "header_build_id", build_id_fields, describe_build_id,
	  PD_MISC_BUILD_ID_SIZE },
	{ PD_RECORD_ID_INDEX, "id_index", NULL, describe_id_index },
	{ PD_RECORD_AUXTRACE_INFO, "auxtrace_info", auxtrace_info_fields, describe_auxtrace_info },
	{ PD_RECORD_AUXTRACE, "auxtrace", auxtrace_fields },
	{ PD_RECORD_AUXTRACE_ERROR, "auxtrace_error", auxtrace_error_fields,
	  describe_auxtrace_error },
	{ PD_RECORD_THREAD_MAP, "thread_map", NULL, describe_thread_map },
	{ PD_RECORD_CPU_MAP, "cpu_map", NULL, describe_cpu_map },
	{ PD_RECORD_STAT_CONFIG, "stat_config", NULL, describe_stat_config },
	{ PD_RECORD_STAT, "stat", stat_fields },
	{ PD_RECORD_STAT_ROUND, "stat_round", stat_round_fields },
	{ PD_RECORD_EVENT_UPDATE, "event_update", NULL, describe_event_update },
	{ PD_RECORD_TIME_CONV, "time_conv", time_conv_fields, describe_time_conv },
	{ PD_RECORD_HEADER_FEATURE, "header_feature", NULL, describe_feature },
	/* These two appear only where they could not be expanded. */
	{ PD_RECORD_COMPRESSED, "compressed", NULL, put_rest_as_hex },
	{ PD_RECORD_COMPRESSED2, "compressed2", NULL, put_rest_as_hex },
	{ PD_RECORD_FINISHED_INIT, "finished_init" },
	{ PD_RECORD_BPF_METADATA, "bpf_metadata", NULL, describe_bpf_metadata },
	{ PD_RECORD_SCHEDSTAT_CPU, "schedstat_cpu", pd_schedstat_fields,
	  pd_describe_schedstat_cpu },
	{ PD_RECORD_SCHEDSTAT_DOMAIN, "schedstat_domain", pd_schedstat_fields,
	  pd_describe_schedstat_domain },
	{ 0 },
};
