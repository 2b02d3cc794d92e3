#include "unwind/tables.h"

#include "base/gate.h"
#include "format/analysis.h"
#include "symbols/reopen.h"
#include "unwind/cfi.h"
#include "unwind/frame_pointer.h"
#include "unwind/no_table.h"
#include "unwind/sigreturn.h"
#include "unwind/stack_start.h"

struct pd_unwind_tables {
	struct pd_capture *capture;
	const struct pd_tasks *tasks;
	struct pd_binaries *binaries;
};

struct binary_tables {
	struct pd_gate gate; /* For all the rest. */
	bool is_loaded;
	bool debug_file_is_loaded;
	struct pd_cfi own;
	struct pd_cfi mini_debug_info;
	struct pd_cfi debug_file;
	struct pd_exidx exidx;
	struct pd_landmarks landmarks;
	PD_MAP(const struct pd_rule *) by_site;
	struct pd_names rules; /* Few differ, so one copy of each stays in the processor's cache. */
};

static void *build(struct pd_capture *capture, uint64_t argument, struct pd_job *job)
{
	const struct pd_tasks *tasks = pd_tasks_of(capture, job);
	struct pd_binaries *binaries = tasks ? pd_binaries_of(capture, job) : NULL;
	struct pd_unwind_tables *tables =
		binaries ? pd_allocate(1, sizeof(*tables), &job->error) : NULL;
	if (tables)
		*tables = (struct pd_unwind_tables){ capture, tasks, binaries };
	return tables;
}

struct pd_unwind_tables *pd_unwind_tables_of(struct pd_capture *capture, struct pd_job *job)
{
	static const struct pd_analysis analysis = { build, free };
	return pd_analyse(capture, &analysis, 0, job);
}

static void *create_for_binary(struct pd_capture *capture, uint64_t binary, struct pd_job *job)
{
	struct binary_tables *own = pd_allocate(1, sizeof(*own), &job->error);
	if (own)
		pd_gate_init(&own->gate);
	return own;
}

static void destroy_for_binary(void *result)
{
	struct binary_tables *own = result;
	pd_cfi_deinit(&own->own);
	pd_cfi_deinit(&own->mini_debug_info);
	pd_cfi_deinit(&own->debug_file);
	pd_map_deinit(&own->by_site);
	pd_names_deinit(&own->rules);
	free(own);
}

/** One rule being made. */
struct lookup {
	struct pd_binaries *binaries;
	const struct pd_binary *binary;
	struct binary_tables *own;
	const struct pd_code_site *site;
	struct pd_job *job;
};

static bool load(const struct lookup *lookup)
{
	struct binary_tables *own = lookup->own;
	struct pd_elf *file = &own->own.file;
	struct pd_error *err = &lookup->job->error;
	if (own->is_loaded)
		return true;
	if (pd_reopen_binary(lookup->binaries, lookup->binary, file, lookup->job)) {
		/* Android keeps the .debug_frame of its Arm libraries there. */
		if (file->header.e_machine == EM_ARM &&
		    pd_elf_open_mini_debug_info(&own->mini_debug_info.file, file, err))
			pd_cfi_load(&own->mini_debug_info, err);
		pd_exidx_load(&own->exidx, file);
		pd_landmarks_load(&own->landmarks, file);
		pd_cfi_load(&own->own, err);
	}
	own->is_loaded = !pd_failed(err);
	if (!own->is_loaded) {
		own->exidx = (struct pd_exidx){ 0 };
		pd_cfi_deinit(&own->mini_debug_info);
		pd_cfi_deinit(&own->own);
	}
	return own->is_loaded;
}

static bool load_debug_file(const struct lookup *lookup)
{
	struct binary_tables *own = lookup->own;
	char path[PATH_MAX];
	if (own->debug_file_is_loaded)
		return true;
	if (pd_open_debug_file(lookup->binaries, lookup->binary, &own->debug_file.file, path,
			       lookup->job))
		pd_cfi_load(&own->debug_file, &lookup->job->error);
	if (!own->debug_file.debug_frame)
		pd_cfi_deinit(&own->debug_file);
	own->debug_file_is_loaded = own->debug_file.debug_frame || !pd_failed(&lookup->job->error);
	return own->debug_file_is_loaded;
}

/** Check the job if it returns false. */
static bool find_in_tables(const struct lookup *lookup, const struct pd_code *code,
			   struct pd_rule *rule)
{
	struct binary_tables *own = lookup->own;
	const struct pd_arch *arch = lookup->site->arch;
	uint64_t address = code->place.elf_address;
	return pd_cfi_rule(&own->own, arch, address, rule) ||
	       pd_cfi_rule(&own->mini_debug_info, arch, address, rule) ||
	       (load_debug_file(lookup) && pd_cfi_rule(&own->debug_file, arch, address, rule)) ||
	       (arch->machine == EM_ARM && !lookup->site->is_exact &&
		pd_exidx_rule(&own->exidx, arch, (uint32_t)address, rule));
}

static bool make_rule(const struct lookup *lookup, struct pd_rule *rule)
{
	const struct pd_code_site *site = lookup->site;
	const struct pd_elf *file = &lookup->own->own.file;
	struct pd_code code = { lookup->binaries, site, &lookup->own->landmarks,
				&lookup->own->exidx, lookup->job };
	if (!load(lookup) ||
	    !pd_resolve(lookup->binaries, site->region, site->address, &code.place, lookup->job))
		return false;
	/* The table that some arm64 kernels have for this skips the interrupted function. */
	bool is_sigreturn = pd_is_vdso(lookup->binary) && pd_rule_for_sigreturn(&code, rule);
	bool is_usable = file->elf && file->header.e_machine == site->arch->machine;
	if (is_sigreturn || pd_rule_at_stack_start(&code, rule))
		return !pd_failed(&lookup->job->error);
	if (is_usable && find_in_tables(lookup, &code, rule))
		pd_prefer_link_register(&code, rule);
	else
		pd_rule_without_table(&code, rule);
	return !pd_failed(&lookup->job->error);
}

static const struct pd_rule *find_or_make(const struct lookup *lookup, bool is_jit)
{
	const struct pd_code_site *site = lookup->site;
	struct binary_tables *own = lookup->own;
	struct pd_error *err = &lookup->job->error;
	/* All of a JIT's code has one rule. */
	uint64_t offset = is_jit ? 0 : site->address - site->region->start + site->region->pgoff;
	uint64_t key = offset << 3 | site->arch->number << 1 | site->is_exact;
	const struct pd_rule **known = pd_map_add(&own->by_site, key, err);
	if (!known || *known)
		return known ? *known : NULL;
	struct pd_rule rule;
	if (is_jit)
		pd_rule_by_frame_pointer(site->arch, &rule);
	else if (!make_rule(lookup, &rule))
		return NULL;
	size_t number = pd_names_add(&own->rules, pd_rule_bytes(&rule), err);
	if (number != PD_NO_NAME)
		*known = (const struct pd_rule *)own->rules.list.items[number].data;
	return *known;
}

const struct pd_rule *pd_rule_at(struct pd_unwind_tables *tables, const struct pd_code_site *site,
				 struct pd_job *job)
{
	static const struct pd_analysis analysis = { create_for_binary, destroy_for_binary,
						     .is_shared = true };
	const struct pd_mapped_file *file = &tables->tasks->files.items[site->region->file];
	struct lookup lookup = { tables->binaries, .site = site, .job = job };
	lookup.binary = pd_binary_of(tables->binaries, site->region->file, job);
	if (lookup.binary)
		lookup.own = pd_analyse(tables->capture, &analysis, (uintptr_t)lookup.binary, job);
	if (!lookup.own || !pd_gate_enter(&lookup.own->gate, job))
		return NULL;
	bool is_jit = file->kind == PD_MAPPED_ANONYMOUS ||
		      (pd_starts_with(file->name, "/memfd:") && !lookup.binary->has_code);
	const struct pd_rule *rule = find_or_make(&lookup, is_jit);
	pd_gate_leave(&lookup.own->gate);
	return rule;
}
