/* The BPF programs that were loaded during the recording, and their type information. */
#include "format/features/kinds.h"

static const char *const program_types[] = {
	"unspec",
	"socket_filter",
	"kprobe",
	"sched_cls",
	"sched_act",
	"tracepoint",
	"xdp",
	"perf_event",
	"cgroup_skb",
	"cgroup_sock",
	"lwt_in",
	"lwt_out",
	"lwt_xmit",
	"sock_ops",
	"sk_skb",
	"cgroup_device",
	"sk_msg",
	"raw_tracepoint",
	"cgroup_sock_addr",
	"lwt_seg6local",
	"lirc_mode2",
	"sk_reuseport",
	"flow_dissector",
	"cgroup_sysctl",
	"raw_tracepoint_writable",
	"cgroup_sockopt",
	"tracing",
	"struct_ops",
	"ext",
	"lsm",
	"sk_lookup",
	"syscall",
	"netfilter",
};

/* Places in struct bpf_prog_info, which grows at its end. */
enum {
	TAG_AT = 8,
	TAG_SIZE = 8,
	NAME_AT = 64,
	NAME_SIZE = 16,
	FLAGS_AT = 84,
	KNOWN_INFO_SIZE = 228,
};

static const struct {
	uint8_t at;
	struct pd_field field;
} info_fields[] = {
	{ 0, { "type", 4, PD_LABEL, PD_WITH(program_types) } },
	{ 4, { "id", 4, PD_UINT } },
	{ 16, { "jited_prog_len", 4, PD_UINT } },
	{ 20, { "xlated_prog_len", 4, PD_UINT } },
	{ 40, { "load_time", 8, PD_UINT } },
	{ 48, { "created_by_uid", 4, PD_UINT } },
	{ 80, { "ifindex", 4, PD_UINT } },
	{ 88, { "netns_dev", 8, PD_UINT } },
	{ 96, { "netns_ino", 8, PD_UINT } },
	{ 128, { "btf_id", 4, PD_UINT } },
	{ 132, { "func_info_rec_size", 4, PD_UINT } },
	{ 172, { "line_info_rec_size", 4, PD_UINT } },
	{ 192, { "run_time_ns", 8, PD_UINT } },
	{ 200, { "run_cnt", 8, PD_UINT } },
	{ 208, { "recursion_misses", 8, PD_UINT } },
	{ 216, { "verified_insns", 4, PD_UINT } },
	{ 220, { "attach_btf_obj_id", 4, PD_UINT } },
	{ 224, { "attach_btf_id", 4, PD_UINT } },
};

/** perf turns each pointer in the struct into an offset in the data that follows it. */
struct array {
	const char *name;
	uint8_t offset_at;
	uint8_t count_at;
	uint8_t item_size; /* 0 if the struct states it. */
	uint8_t item_size_at;
	enum {
		BYTES,
		NUMBERS,
		ADDRESSES,
		TAGS
	} show;
};

/* In the order of the bits that say which are there. */
static const struct array arrays[] = {
	{ "jited_prog_insns", 24, 16, 1, 0, BYTES },
	{ "xlated_prog_insns", 32, 20, 1, 0, BYTES },
	{ "map_ids", 56, 52, 4, 0, NUMBERS },
	{ "jited_ksyms", 112, 104, 8, 0, ADDRESSES },
	{ "jited_func_lens", 120, 108, 4, 0, NUMBERS },
	{ "func_info", 136, 144, 0, 132, BYTES },
	{ "line_info", 152, 148, 0, 172, BYTES },
	{ "jited_line_info", 160, 168, 8, 0, ADDRESSES },
	{ "prog_tags", 184, 180, TAG_SIZE, 0, TAGS },
};

/** Zero for a field that the writer's struct is too short to have. */
static uint64_t info_field(struct pd_cursor info, size_t at, size_t size)
{
	return pd_attr_field((struct pd_bytes){ info.next, info.left }, at, size, info.big_endian);
}

static void describe_info(struct pd_feature_reading *r, struct pd_cursor info)
{
	struct pd_sink *sink = r->sink;
	if (info.left >= NAME_AT + NAME_SIZE)
		pd_put_text(sink, "name",
			    pd_until_nul((struct pd_bytes){ info.next + NAME_AT, NAME_SIZE }));
	if (info.left >= TAG_AT + TAG_SIZE)
		pd_put_bytes(sink, "tag", (struct pd_bytes){ info.next + TAG_AT, TAG_SIZE });
	for (size_t i = 0; i < PD_COUNT(info_fields); i++) {
		const struct pd_field *field = &info_fields[i].field;
		if ((size_t)info_fields[i].at + field->size > info.left)
			break;
		pd_key(sink, field->name);
		pd_describe_value(field, info_field(info, info_fields[i].at, field->size), sink);
	}
	if (info.left >= FLAGS_AT + 4)
		pd_put_uint(sink, "gpl_compatible",
			    info_field(info, FLAGS_AT, 4) >> (info.big_endian ? 31 : 0) & 1);
	pd_read_bytes(&info, PD_MIN(info.left, KNOWN_INFO_SIZE), "info");
	struct pd_bytes extra = { info.next, info.left };
	if (!pd_all_zero(extra)) {
		pd_put_bytes(sink, "extra", extra);
		pd_fail(r->unknown, PD_UNSUPPORTED, info.offset,
			"%zu bytes follow a program's last known field; they are shown as extra",
			extra.size);
	}
}

static void describe_array(const struct array *array, struct pd_cursor info, struct pd_cursor data,
			   struct pd_sink *sink)
{
	uint64_t count = info_field(info, array->count_at, 4);
	uint64_t item_size = array->item_size ?: info_field(info, array->item_size_at, 4);
	if (count == 0)
		return;
	pd_read_bytes(&data, info_field(info, array->offset_at, 8), array->name);
	struct pd_cursor items = pd_read_section(&data, count * item_size, array->name);
	if (!pd_cursor_ok(&data))
		return;
	pd_key(sink, array->name);
	pd_begin_list(sink);
	while (items.left) {
		if (array->show == NUMBERS)
			pd_value_uint(sink, pd_read_u32(&items, array->name));
		else if (array->show == ADDRESSES)
			pd_value_hex(sink, pd_read_u64(&items, array->name));
		else if (array->show == TAGS)
			pd_value_bytes(sink, pd_read_bytes(&items, TAG_SIZE, array->name));
		else
			pd_value_bytes(sink, pd_read_rest(&items));
	}
	pd_end_list(sink);
}

static void describe_programs(struct pd_feature_reading *r)
{
	uint32_t count = pd_read_u32(&r->cur, "the count");
	for (uint32_t i = 0; i < count; i++) {
		uint32_t info_size = pd_read_u32(&r->cur, "info_len");
		uint32_t data_size = pd_read_u32(&r->cur, "data_len");
		uint64_t present = pd_read_u64(&r->cur, "arrays");
		struct pd_cursor info = pd_read_section(&r->cur, info_size, "a program's info");
		struct pd_cursor data = pd_read_section(&r->cur, data_size, "a program's data");
		if (!pd_cursor_ok(&r->cur))
			return;
		pd_begin_element(r->sink, i);
		describe_info(r, info);
		for (size_t bit = 0; bit < PD_COUNT(arrays); bit++) {
			if (present & PD_BIT(bit))
				describe_array(&arrays[bit], info, data, r->sink);
		}
		if (present >> PD_COUNT(arrays)) {
			pd_put_bytes(r->sink, "data", (struct pd_bytes){ data.next, data.left });
			pd_fail(r->unknown, PD_UNSUPPORTED, data.offset,
				"a program has unknown arrays; they are shown as data");
		}
		pd_end_object(r->sink);
		pd_feature_accept(r);
	}
}

static void describe_one_btf(struct pd_feature_reading *r)
{
	uint32_t id = pd_read_u32(&r->cur, "id");
	struct pd_bytes data = pd_read_bytes(&r->cur, pd_read_u32(&r->cur, "size"), "BTF data");
	if (!pd_feature_row(r, "btf"))
		return;
	pd_put_uint(r->sink, "id", id);
	pd_put_uint(r->sink, "size", data.size);
	pd_put_bytes(r->sink, "data", data);
	pd_end_row(r->sink);
}

static void describe_btf(struct pd_feature_reading *r)
{
	pd_feature_list(r, describe_one_btf);
}

const struct pd_feature_kind pd_bpf_features[] = {
	{ PD_FEATURE_BPF_PROG_INFO, "bpf_prog_info", describe_programs },
	{ PD_FEATURE_BPF_BTF, "bpf_btf", describe_btf },
	{ 0 },
};
