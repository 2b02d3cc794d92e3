/* The names and attr fields that may stay, and what stands for the others. */
#include <md5.h>
#include <stdio.h>

#include "format/records/encode.h"
#include "format/records/event_name.h"
#include "rewrite/edits/kernel_names.h"
#include "rewrite/export/addresses.h"
#include "rewrite/export/redaction.h"

#define ALIAS(...)                                                                                 \
	({                                                                                         \
		struct pd_alias alias_;                                                            \
		snprintf(alias_.text, sizeof(alias_.text), __VA_ARGS__);                           \
		alias_;                                                                            \
	})

enum {
	MD5_PREFIX_DIGITS = 16,
	MOST_MODIFIERS = 6,
};

/** The name if it is one of a list that ends with NULL; otherwise NULL. */
static const char *find_in(const char *const *list, struct pd_bytes name)
{
	while (*list && !pd_bytes_equal(name, pd_bytes_of(*list)))
		list++;
	return *list;
}

static struct pd_alias alias_for(const struct pd_redaction *redaction, const char *kind,
				 size_t index, struct pd_bytes name)
{
	if (!redaction->by_md5)
		return ALIAS("%s-%zu", kind, index + 1);
	char digits[MD5_DIGEST_STRING_LENGTH];
	return ALIAS("%.*s", MD5_PREFIX_DIGITS, MD5Data(name.data, name.size, digits));
}

static const char *fixed_name_of(const struct pd_mapped_file *file)
{
	static const char *const names[] = {
		"[vdso]",    "[vsyscall]", "[vectors]", "[sigpage]",
		"[uprobes]", "[heap]",	   "[stack]",	NULL,
	};
	return find_in(names, file->name) ?: file->kind == PD_MAPPED_ANONYMOUS ? "//anon" : NULL;
}

bool pd_has_private_name(const struct pd_mapped_file *file)
{
	return file->kind != PD_MAPPED_KERNEL && !fixed_name_of(file);
}

struct pd_alias pd_alias_of_mapping(const struct pd_redaction *redaction,
				    const struct pd_move *move)
{
	const struct pd_mapped_file *file = &redaction->tasks->files.items[move->region->file];
	if (file->kind == PD_MAPPED_KERNEL) {
		const char *symbol = pd_ends_with(file->name, "_stext") ? "_stext" : "_text";
		return ALIAS("[%skernel.kallsyms]%s", pd_is_guest(file->mode) ? "guest." : "",
			     move->pgoff ? symbol : "");
	}
	if (!pd_has_private_name(file))
		return ALIAS("%s", fixed_name_of(file));
	if (file->kind == PD_MAPPED_KSYMBOL)
		return alias_for(redaction, "ksymbol", move->region->file, file->name);
	/* The number is the name's line in `filenames`, so it is the same under every filter. */
	size_t line = pd_names_find(&redaction->inventory->mapped, file->name);
	if (file->kind == PD_MAPPED_MODULE)
		return ALIAS("[%s]", alias_for(redaction, "module", line, file->name).text);
	return alias_for(redaction, pd_is_kernel_mode(file->mode) ? "kernel" : "/redacted/file",
			 line, file->name);
}

struct pd_alias pd_alias_of_thread(const struct pd_redaction *redaction, struct pd_bytes name)
{
	if (name.size == 0 || pd_bytes_equal(name, pd_bytes_of("swapper")))
		return ALIAS("%s", name.size ? "swapper" : "");
	return alias_for(redaction, "thread", pd_names_find(&redaction->tasks->comms, name), name);
}

/** Such as cycles:ppp, if it is what the attr counts or a standard name. */
static bool is_standard_name(const struct pd_event *event, const char *guess)
{
	static const char *const names[] = {
		"cpu-cycles",
		"branch-instructions",
		"faults",
		"cs",
		"migrations",
		"offcpu-time",
		"sched:sched_switch",
		"sched:sched_wakeup",
		"sched:sched_waking",
		"raw_syscalls:sys_enter",
		"raw_syscalls:sys_exit",
		NULL,
	};
	const char *name = (const char *)event->name.data;
	const char *colon = strrchr(name, ':');
	size_t letters = colon ? strlen(colon + 1) : 0;
	bool has_modifiers =
		letters && letters <= MOST_MODIFIERS && strspn(colon + 1, "ukhpPGHSDIW") == letters;
	struct pd_bytes base = { event->name.data,
				 event->name.size - has_modifiers * (letters + 1) };
	return find_in(names, base) ||
	       pd_bytes_equal(base,
			      (struct pd_bytes){ (const uint8_t *)guess, strcspn(guess, ":") });
}

struct pd_alias pd_alias_of_event(const struct pd_redaction *redaction,
				  const struct pd_event *event)
{
	char guess[PD_GUESSED_NAME_SIZE];
	pd_guess_event_name(&event->attr, guess);
	if (is_standard_name(event, guess))
		return ALIAS("%s", (const char *)event->name.data);
	uint32_t type = event->attr.type;
	if (type == PD_TYPE_HARDWARE || type == PD_TYPE_SOFTWARE || type == PD_TYPE_HW_CACHE)
		return ALIAS("%s", guess);
	return alias_for(redaction, "event", event->index, event->name);
}

const char *pd_public_arch(const struct pd_capture *capture)
{
	static const char *const names[] = {
		"x86_64", "x86",    "i386",    "i686",	  "aarch64", "arm64",	    "arm",
		"armv6l", "armv7l", "armv8l",  "ppc",	  "ppc64",   "ppc64le",	    "s390x",
		"mips",	  "mips64", "riscv32", "riscv64", "sparc64", "loongarch64", NULL,
	};
	return find_in(names, pd_bytes_of(capture->arch));
}

struct pd_attr pd_redact_attr(const struct pd_attr *attr)
{
	uint64_t fields = (PD_SAMPLE_HEAD & ~PD_SAMPLE_ADDR) | PD_SAMPLE_READ |
			  PD_SAMPLE_CALLCHAIN | PD_SAMPLE_BRANCH_STACK;
	/* An unknown field could lie where these are taken to be. */
	if (attr->sample_type <= PD_SAMPLE_KNOWN &&
	    attr->branch_sample_type < 2 * PD_BRANCH_COUNTERS)
		fields |= PD_SAMPLE_WEIGHT | PD_SAMPLE_WEIGHT_STRUCT | PD_SAMPLE_DATA_SRC;
	const uint64_t flags = 2 * PD_ATTR_WRITE_BACKWARD - 1;
	/* perf refuses a tracepoint without its format, which goes with the raw data. */
	bool is_tracepoint = attr->type == PD_TYPE_TRACEPOINT;
	return (struct pd_attr){
		.type = is_tracepoint ? PD_TYPE_RAW : attr->type,
		.config = is_tracepoint || attr->type >= PD_TYPE_BREAKPOINT ? 0 : attr->config,
		.sample_period = attr->sample_period,
		.sample_type = attr->sample_type & fields,
		.read_format = attr->read_format & PD_READ_KNOWN,
		.flags = attr->flags & flags,
		.precise_ip = attr->precise_ip,
		.branch_sample_type = attr->branch_sample_type & (PD_BRANCH_COUNTERS - 1),
		.clockid = attr->clockid,
		.sample_max_stack = PD_NO_DEPTH_LIMIT,
	};
}
