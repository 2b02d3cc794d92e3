/*
 * The input is a `print fmt`, a NUL, and a payload. It is run in both byte orders and with both
 * sizes of long, and must give one line of the size that was counted.
 */
#include "trace/print/print.h"

#include "fuzz.h"

static struct pd_trace_field fields[] = {
	{ 0, 4, 4, PD_TRACE_SIGNED, .name = "i" },
	{ 4, 1, 1, PD_TRACE_UNSIGNED, .name = "b" },
	{ 8, 8, 8, PD_TRACE_SIGNED, .name = "l" },
	{ 8, 8, 8, PD_TRACE_HEX, .name = "p" },
	{ 16, 16, 1, PD_TRACE_STRING, PD_TRACE_FIXED, .name = "s" },
	{ 16, 16, 4, PD_TRACE_UNSIGNED, PD_TRACE_FIXED, .name = "a" },
	{ 16, 12, 12, PD_TRACE_BYTES, .name = "r" },
	{ 32, 4, 1, PD_TRACE_STRING, PD_TRACE_DATA_LOC, .name = "d" },
	{ 36, 0, 2, PD_TRACE_SIGNED, PD_TRACE_TAIL, .name = "t" },
};

enum {
	FIXED_SIZE = 36
};

static void run(struct pd_capture *capture, struct pd_bytes source, struct pd_bytes payload,
		bool is_64_bit)
{
	struct pd_error err = { 0 };
	struct pd_tracepoints table = { capture, is_64_bit ? 8 : 4 };
	struct pd_print_context context = { table.long_size, .arena = &table.arena };
	struct pd_trace_format format = { .big_endian = !is_64_bit,
					  .fields = { fields, PD_COUNT(fields) },
					  .fixed_size = FIXED_SIZE };
	struct pd_sample sample = { .raw = payload };
	struct pd_out written = { 0 };
	struct pd_out counted = { .counting = true };
	REQUIRE(pd_compile_print(&context, &format, source, &err));
	bool printed = pd_print_payload(&written, &table, &format, &sample);
	REQUIRE(pd_print_payload(&counted, &table, &format, &sample) == printed);
	REQUIRE(written.size == counted.size && (printed || written.size == 0));
	for (size_t i = 0; i < written.size; i++)
		REQUIRE((uint8_t)written.data[i] >= ' ');
	pd_out_deinit(&written);
	pd_arena_deinit(&table.arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct pd_capture *capture;
	struct pd_job job = { 0 };
	if (!capture)
		capture = pd_open(getenv("PERFFS_FUZZ_CAPTURE") ?: "perf.data", NULL, &job);
	struct pd_bytes source = pd_until_nul((struct pd_bytes){ data, size });
	size_t given = size - PD_MIN(source.size + 1, size);
	size_t payload_size = PD_MAX(given, FIXED_SIZE);
	uint8_t *record = calloc(1, PD_RECORD_HEADER_SIZE + payload_size);
	REQUIRE(capture && record);
	memcpy(record + PD_RECORD_HEADER_SIZE, data + size - given, given);
	struct pd_bytes payload = { record + PD_RECORD_HEADER_SIZE, payload_size };
	run(capture, source, payload, true);
	run(capture, source, payload, false);
	free(record);
	return 0;
}
