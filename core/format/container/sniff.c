/* Tells a capture from the things that people mistake for one. */
#include "format/container/container.h"

struct lookalike {
	const char *magic;
	const char *advice;
};

static const struct lookalike lookalikes[] = {
	{ "\x1f\x8b", "gzip data; unpack it with gunzip, or pipe zcat into perffs -" },
	{ "\x28\xb5\x2f\xfd", "zstd data; unpack it with unzstd" },
	{ "\xfd\x37zXZ", "xz data; unpack it with unxz" },
	{ "BZh", "bzip2 data; unpack it with bunzip2" },
	{ "PK\x03\x04", "a zip archive; unpack it with unzip" },
	{ "\177ELF", "an ELF program or core file; give the file that perf record wrote" },
	{ "\x17\x08\x44tracing", "a trace-cmd recording; read it with trace-cmd report" },
	{ "SIMPLEPERF", "simpleperf's report-sample output; give the perf.data behind it" },
	{ "DTiJ", "a JIT dump; merge it into a capture with perf inject --jit" },
};

bool pd_has_capture_magic(struct pd_bytes start)
{
	return pd_starts_with(start, "PERFILE2") || pd_starts_with(start, "2ELIFREP") ||
	       pd_starts_with(start, "PERFFILE");
}

static bool is_text(struct pd_bytes start)
{
	for (size_t i = 0; i < start.size; i++) {
		uint8_t c = start.data[i];
		if (c < ' ' && c != '\t' && c != '\n' && c != '\r')
			return false;
	}
	return true;
}

static const char *appearance(struct pd_bytes start)
{
	enum {
		TAR_MAGIC_AT = 257
	};
	if (start.size == 0)
		return "an empty file; check that the recording succeeded";
	for (size_t i = 0; i < PD_COUNT(lookalikes); i++) {
		if (pd_starts_with(start, lookalikes[i].magic))
			return lookalikes[i].advice;
	}
	if (start.size > TAR_MAGIC_AT + 5 && memcmp(start.data + TAR_MAGIC_AT, "ustar", 5) == 0)
		return "a tar archive; unpack it with tar";
	if (is_text(start))
		return "text, such as perf script prints; give the file that perf record wrote";
	if (pd_all_zero(start))
		return "zeros, with no header; check that the recording or the copy finished";
	return "other binary data (no PERFILE2 at its start); give the file that perf record wrote";
}

bool pd_refuse_foreign(struct pd_bytes start, struct pd_error *err)
{
	return pd_fail(err, PD_MALFORMED, PD_NO_OFFSET, "not a perf.data capture: it looks like %s",
		       appearance(start));
}
