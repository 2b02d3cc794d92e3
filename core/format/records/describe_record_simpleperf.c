/* The records that simpleperf adds. */
#include "format/records/describe_record.h"

static void describe_kernel_symbol(struct pd_describing *d)
{
	struct pd_bytes text = pd_read_string(&d->cur, "kallsyms");
	if (pd_cursor_ok(&d->cur))
		pd_put_text(d->sink, "kallsyms", text);
	pd_read_bytes(&d->cur, PD_MIN(d->cur.left, 7), "padding");
}

static const char *const dso_types[] = {
	"kernel", "kernel_module", "elf_file", "dex_file", "symbol_map_file", "unknown_file",
};

static const struct pd_field dso_fields[] = {
	{ "dso_type", 8, PD_LABEL, PD_WITH(dso_types) },
	{ "dso_id", 8, PD_UINT },
	{ "min_vaddr", 8, PD_HEX },
	{ 0 },
};

static void describe_dso(struct pd_describing *d)
{
	pd_describe_rest_as_text(d, "dso_name");
}

static const struct pd_field symbol_fields[] = {
	{ "addr", 8, PD_HEX },
	{ "len", 8, PD_HEX },
	{ "dso_id", 8, PD_UINT },
	{ 0 },
};

static void describe_symbol(struct pd_describing *d)
{
	pd_describe_rest_as_text(d, "name");
}

static void describe_event_id(struct pd_describing *d)
{
	static const struct pd_field pairs[] = {
		{ "attr_id", 8, PD_UINT },
		{ "event_id", 8, PD_UINT },
		{ 0 },
	};
	pd_describe_columns(&d->cur, pd_read_u64(&d->cur, "count"), pairs, d->sink);
}

static const char *const chain_types[] = {
	"original_offline",
	"original_remote",
	"joined_offline",
	"joined_remote",
};

static const struct pd_field callchain_fields[] = {
	{ "pid", 4, PD_INT, PD_HAS_PID },
	{ "tid", 4, PD_INT, PD_HAS_TID },
	{ "chain_type", 8, PD_LABEL, PD_WITH(chain_types) },
	{ "time", 8, PD_UINT, PD_HAS_TIME },
	{ 0 },
};

static void describe_callchain(struct pd_describing *d)
{
	uint64_t count = pd_read_u64(&d->cur, "ip_nr");
	pd_describe_addresses(d, "ips", count);
	pd_describe_addresses(d, "sps", count);
}

static const struct pd_field unwinding_fields[] = {
	{ "time", 8, PD_UINT, PD_HAS_TIME },
	{ "used_time", 8, PD_UINT },
	{ "error_code", 8, PD_UINT },
	{ "error_addr", 8, PD_HEX },
	{ "stack_start", 8, PD_HEX },
	{ "stack_end", 8, PD_HEX },
	{ 0 },
};

/** Unlike a sample, it has the register mask in it. Older writers end it before the chain. */
static void describe_unwinding(struct pd_describing *d)
{
	struct pd_cursor *cur = &d->cur;
	struct pd_registers registers = { .abi = pd_read_u64(cur, "abi") };
	registers.mask = pd_read_u64(cur, "reg_mask");
	registers.values =
		pd_read_words(cur, (uint64_t)__builtin_popcountll(registers.mask), "registers");
	if (!pd_cursor_ok(cur))
		return;
	pd_describe_registers(d->capture, "regs_user", &registers, d->sink);
	struct pd_bytes stack =
		pd_read_bytes(cur, pd_read_u64(cur, "the stack size"), "the stack dump");
	uint64_t dyn_size = stack.size ? pd_read_u64(cur, "dyn_size") : 0;
	if (!pd_cursor_ok(cur))
		return;
	pd_describe_stack(stack, dyn_size, d->sink);
	if (cur->left)
		describe_callchain(d);
}

static const struct pd_field tracing_data_fields[] = { { "size", 4, PD_UINT }, { 0 } };

static const struct pd_field debug_fields[] = { { "time", 8, PD_UINT, PD_HAS_TIME }, { 0 } };

static void describe_debug(struct pd_describing *d)
{
	pd_describe_rest_as_text(d, "text");
}

const struct pd_record_kind pd_simpleperf_records[] = {
	{ PD_RECORD_KERNEL_SYMBOL, "kernel_symbol", NULL, describe_kernel_symbol },
	{ PD_RECORD_DSO, "dso", dso_fields, describe_dso },
	{ PD_RECORD_SYMBOL, "symbol", symbol_fields, describe_symbol },
	/* It appears only where the pieces before it made no record. */
	{ PD_RECORD_SPLIT_END, "split_end" },
	{ PD_RECORD_EVENT_ID, "event_id", NULL, describe_event_id },
	{ PD_RECORD_CALLCHAIN, "callchain", callchain_fields, describe_callchain },
	{ PD_RECORD_UNWINDING_RESULT, "unwinding_result", unwinding_fields, describe_unwinding },
	{ PD_RECORD_TRACING_DATA, "tracing_data", tracing_data_fields, pd_skip_content },
	{ PD_RECORD_DEBUG, "debug", debug_fields, describe_debug },
	{ 0 },
};
