/* The features that describe the recording. */
#include "base/escape.h"
#include "format/features/kinds.h"
#include "format/features/tracing_data.h"
#include "format/records/mapping.h"

static const struct pd_field sample_time_fields[] = {
	{ "first", 8, PD_UINT },
	{ "last", 8, PD_UINT },
	{ 0 },
};

static const char *const compression_names[] = { "none", "zstd" };

static const struct pd_field compressed_fields[] = {
	{ "version", 4, PD_UINT },  { "type", 4, PD_LABEL, PD_WITH(compression_names) },
	{ "level", 4, PD_UINT },    { "ratio", 4, PD_UINT },
	{ "mmap_len", 4, PD_UINT }, { 0 },
};

static void put_lines(struct pd_sink *sink, const char *key, struct pd_bytes text)
{
	while (text.size)
		pd_put_text(sink, key, pd_tracing_next_line(&text));
}

static void put_format(struct pd_sink *sink, const struct pd_tracing_format *format)
{
	struct pd_bytes id = pd_tracing_format_value(format, "ID: ");
	struct pd_bytes name = pd_tracing_format_value(format, "name: ");
	pd_begin_row(sink, "format");
	if (id.data)
		pd_put_text(sink, "id", id);
	pd_put_uint(sink, "size", format->text.size);
	pd_put_text(sink, "system", format->system);
	if (name.data)
		pd_put_text(sink, "name", name);
	pd_end_row(sink);
}

static void describe_tracing_data(struct pd_feature_reading *r)
{
	struct pd_tracing_data data;
	pd_read_tracing_data(&r->cur, &data);
	r->shown = data.end;
	if (data.version.data) {
		pd_put_text(r->sink, "version", data.version);
		pd_put_word(r->sink, "byte_order",
			    data.big_endian ? "big-endian" : "little-endian");
		pd_put_uint(r->sink, "long_size", data.long_size);
		pd_put_uint(r->sink, "page_size", data.page_size);
	}
	put_lines(r->sink, "header_page", data.header_page);
	put_lines(r->sink, "header_event", data.header_event);
	pd_each(format, &data.formats)
		put_format(r->sink, format);
	put_lines(r->sink, "kallsyms", data.kallsyms);
	put_lines(r->sink, "printk", data.printk);
	put_lines(r->sink, "cmdlines", data.cmdlines);
	pd_tracing_data_deinit(&data);
}

static void describe_build_ids(struct pd_feature_reading *r)
{
	bool lacks_pids = pd_build_id_table_lacks_pids(r->cur);
	struct pd_record record;
	struct pd_build_id_entry entry;
	while (pd_next_build_id_entry(&r->cur, &record) &&
	       pd_read_build_id(&record, lacks_pids, &entry, r->cur.err) &&
	       pd_feature_row(r, "entry")) {
		if (!lacks_pids)
			pd_put_int(r->sink, "pid", entry.pid);
		pd_put_label(r->sink, "mode", entry.mode, pd_mode_names);
		if (record.misc & ~(PD_MISC_MODE | PD_MISC_BUILD_ID_SIZE))
			pd_put_hex(r->sink, "misc", record.misc);
		pd_put_bytes(r->sink, "build_id", entry.id);
		pd_put_text(r->sink, "filename", entry.name);
		pd_end_row(r->sink);
	}
}

/** The command line is one line, so quotes keep the words apart. */
static void describe_argument(struct pd_feature_reading *r)
{
	struct pd_bytes word = pd_read_string(&r->cur, "an argument");
	if (!pd_feature_accept(r))
		return;
	const char *quote = word.size == 0 || memchr(word.data, ' ', word.size) ? "\"" : "";
	if (r->sink->follows)
		pd_out_char(r->sink->out, ' ');
	pd_begin_value(r->sink);
	pd_out_string(r->sink->out, quote);
	pd_out_escaped(r->sink->out, word, "");
	pd_out_string(r->sink->out, quote);
}

static void describe_cmdline(struct pd_feature_reading *r)
{
	pd_feature_list(r, describe_argument);
}

static void describe_event_desc(struct pd_feature_reading *r)
{
	uint32_t count = pd_read_u32(&r->cur, "the count");
	uint32_t attr_size = pd_read_u32(&r->cur, "attr_size");
	for (uint32_t i = 0; i < count; i++) {
		uint64_t offset = r->cur.offset;
		struct pd_bytes space = pd_read_bytes(&r->cur, attr_size, "an attr");
		uint32_t id_count = pd_read_u32(&r->cur, "nr_ids");
		struct pd_bytes name = pd_read_string(&r->cur, "name");
		struct pd_words ids = pd_read_words(&r->cur, id_count, "ids");
		if (!pd_feature_accept(r))
			return;
		struct pd_attr attr = pd_attr_decode(space, r->cur.big_endian);
		pd_check_attr(&attr, offset, r->unknown);
		pd_begin_element(r->sink, i);
		pd_put_text(r->sink, "name", name);
		pd_describe_attr(&attr, r->cur.big_endian, r->sink);
		pd_key(r->sink, "ids");
		pd_begin_list(r->sink);
		for (size_t j = 0; j < ids.count; j++)
			pd_value_uint(r->sink, pd_word(ids, j));
		pd_end_list(r->sink);
		pd_end_object(r->sink);
	}
}

/** For a feature that says all by being there. */
static void describe_flag(struct pd_feature_reading *r)
{
	pd_value_word(r->sink, "yes");
}

static void describe_group(struct pd_feature_reading *r)
{
	struct pd_bytes name = pd_read_string(&r->cur, "name");
	uint32_t leader = pd_read_u32(&r->cur, "leader_idx");
	uint32_t members = pd_read_u32(&r->cur, "nr_members");
	if (!pd_feature_row(r, "group"))
		return;
	pd_put_uint(r->sink, "leader_idx", leader);
	pd_put_uint(r->sink, "nr_members", members);
	pd_put_text(r->sink, "name", name);
	pd_end_row(r->sink);
}

static void describe_group_desc(struct pd_feature_reading *r)
{
	pd_feature_list(r, describe_group);
}

/** perf puts a count before the 16-byte entries, and simpleperf does not. */
static bool auxtrace_index_has_count(const struct pd_feature_reading *r)
{
	enum {
		AUXTRACE_RECORD_SIZE = 48
	};
	if (!r->feature->cut || r->cur.left < 16)
		return r->cur.left % 16 == 8;
	return pd_load(r->cur.next + 8, 8, r->cur.big_endian) != AUXTRACE_RECORD_SIZE;
}

static void describe_auxtrace_index(struct pd_feature_reading *r)
{
	bool counted = auxtrace_index_has_count(r);
	uint64_t count = counted ? pd_read_u64(&r->cur, "the count") : (r->cur.left + 15) / 16;
	for (; count; count--) {
		uint64_t offset = pd_read_u64(&r->cur, "offset");
		uint64_t size = pd_read_u64(&r->cur, "size");
		if (!pd_feature_row(r, "entry"))
			return;
		pd_put_hex(r->sink, "offset", offset);
		pd_put_uint(r->sink, "size", size);
		pd_end_row(r->sink);
	}
}

static void describe_clock_data(struct pd_feature_reading *r)
{
	if (!pd_feature_version(r, 4, 1))
		return;
	uint32_t clock = pd_read_u32(&r->cur, "clockid");
	uint64_t wall = pd_read_u64(&r->cur, "wall_clock_ns");
	uint64_t time = pd_read_u64(&r->cur, "clockid_time_ns");
	if (!pd_feature_accept(r))
		return;
	pd_put_label(r->sink, "clockid", clock, pd_clock_names);
	pd_put_uint(r->sink, "wall_clock_ns", wall);
	pd_put_uint(r->sink, "clockid_time_ns", time);
	pd_key(r->sink, "wall");
	pd_value_wall_time(r->sink, wall);
}

const struct pd_feature_kind pd_recording_features[] = {
	{ PD_FEATURE_TRACING_DATA, "tracing_data", describe_tracing_data },
	{ PD_FEATURE_BUILD_ID, "build_id", describe_build_ids },
	{ PD_FEATURE_VERSION, "version", pd_describe_string_feature, .may_be_empty = true },
	{ PD_FEATURE_CMDLINE, "cmdline", describe_cmdline },
	{ PD_FEATURE_EVENT_DESC, "event_desc", describe_event_desc },
	{ PD_FEATURE_BRANCH_STACK, "branch_stack", describe_flag, .may_be_empty = true },
	{ PD_FEATURE_GROUP_DESC, "group_desc", describe_group_desc },
	{ PD_FEATURE_AUXTRACE, "auxtrace", describe_auxtrace_index },
	{ PD_FEATURE_STAT, "stat", describe_flag, .may_be_empty = true },
	{ PD_FEATURE_SAMPLE_TIME, "sample_time", .fields = sample_time_fields },
	{ PD_FEATURE_CLOCKID, "clockid", pd_describe_u64_feature },
	{ PD_FEATURE_DIR_FORMAT, "dir_format", pd_describe_u64_feature },
	{ PD_FEATURE_COMPRESSED, "compressed", .fields = compressed_fields },
	{ PD_FEATURE_CLOCK_DATA, "clock_data", describe_clock_data },
	{ 0 },
};
