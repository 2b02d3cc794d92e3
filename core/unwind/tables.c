#include "unwind/tables.h"

#include "base/gate.h"
#include "format/analysis.h"
#include "symbols/reopen.h"
#include "unwind/cfi.h"
#include "unwind/frame_pointer.h"
#include "unwind/no_table.h"
#include "unwind/sigreturn.h"
#include "unwind/stack_start.h"

struct binary_tables {
	struct pd_gate gate; /* For all the rest. */
	bool is_loaded;
	bool debug_file_is_loaded;
	struct pd_cfi binary;
	struct pd_cfi mini_debug_info;
	struct pd_cfi debug_file;
	struct pd_exidx exidx;
	struct pd_landmarks landmarks;
	PD_MAP(const struct pd_rule *) by_site;
	struct pd_names rules; /* Few differ, so one copy of each stays in the processor's cache. */
};

static void *create(struct pd_capture *capture, uint64_t binary, struct pd_job *job)
{
	struct binary_tables *tables = pd_allocate(1, sizeof(*tables), &job->error);
	if (tables)
		pd_gate_init(&tables->gate);
	return tables;
}

static void destroy(void *result)
{
	struct binary_tables *tables = result;
	pd_cfi_deinit(&tables->binary);
	pd_cfi_deinit(&tables->mini_debug_info);
	pd_cfi_deinit(&tables->debug_file);
	pd_map_deinit(&tables->by_site);
	pd_names_deinit(&tables->rules);
	free(tables);
}

/** One rule being made. */
struct lookup {
	struct pd_binaries *binaries;
	const struct pd_binary *binary;
	struct binary_tables *tables;
	const struct pd_code_site *site;
	struct pd_job *job;
};

static bool load(const struct lookup *lookup)
{
	struct binary_tables *tables = lookup->tables;
	struct pd_elf *file = &tables->binary.file;
	struct pd_error *err = &lookup->job->error;
	if (tables->is_loaded)
		return true;
	if (pd_reopen_binary(lookup->binaries, lookup->binary, file, lookup->job)) {
		/* Android keeps the .debug_frame of its Arm libraries there. */
		if (file->header.e_machine == EM_ARM &&
		    pd_elf_open_mini_debug_info(&tables->mini_debug_info.file, file, err))
			pd_cfi_load(&tables->mini_debug_info, err);
		pd_exidx_load(&tables->exidx, file);
		pd_landmarks_load(&tables->landmarks, file);
		pd_cfi_load(&tables->binary, err);
	}
	tables->is_loaded = !pd_failed(err);
	if (!tables->is_loaded) {
		tables->exidx = (struct pd_exidx){ 0 };
		pd_cfi_deinit(&tables->mini_debug_info);
		pd_cfi_deinit(&tables->binary);
	}
	return tables->is_loaded;
}

static bool load_debug_file(const struct lookup *lookup)
{
	struct binary_tables *tables = lookup->tables;
	char path[PATH_MAX];
	if (tables->debug_file_is_loaded)
		return true;
	if (pd_open_debug_file(lookup->binaries, lookup->binary, &tables->debug_file.file, path,
			       lookup->job))
		pd_cfi_load(&tables->debug_file, &lookup->job->error);
	if (!tables->debug_file.debug_frame)
		pd_cfi_deinit(&tables->debug_file);
	tables->debug_file_is_loaded =
		tables->debug_file.debug_frame || !pd_failed(&lookup->job->error);
	return tables->debug_file_is_loaded;
}

/** Check the job if it returns false. */
static bool find_in_tables(const struct lookup *lookup, const struct pd_code *code,
			   struct pd_rule *rule)
{
	struct binary_tables *tables = lookup->tables;
	const struct pd_arch *arch = lookup->site->arch;
	uint64_t address = code->place.elf_address;
	return pd_cfi_rule(&tables->binary, arch, address, rule) ||
	       pd_cfi_rule(&tables->mini_debug_info, arch, address, rule) ||
	       (load_debug_file(lookup) && pd_cfi_rule(&tables->debug_file, arch, address, rule)) ||
	       (arch->machine == EM_ARM && !lookup->site->is_exact &&
		pd_exidx_rule(&tables->exidx, arch, (uint32_t)address, rule));
}

static bool make_rule(const struct lookup *lookup, struct pd_rule *rule)
{
	const struct pd_code_site *site = lookup->site;
	const struct pd_elf *file = &lookup->tables->binary.file;
	struct pd_code code = { lookup->binaries, site, &lookup->tables->landmarks,
				&lookup->tables->exidx, lookup->job };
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
	struct binary_tables *tables = lookup->tables;
	struct pd_error *err = &lookup->job->error;
	/* All of a JIT's code has one rule. */
	uint64_t offset = is_jit ? 0 : site->address - site->region->start + site->region->pgoff;
	uint64_t key = offset << 3 | site->arch->number << 1 | site->is_exact;
	const struct pd_rule **known = pd_map_add(&tables->by_site, key, err);
	if (!known || *known)
		return known ? *known : NULL;
	struct pd_rule rule;
	if (is_jit)
		pd_rule_by_frame_pointer(site->arch, &rule);
	else if (!make_rule(lookup, &rule))
		return NULL;
	size_t number = pd_names_add(&tables->rules, pd_rule_bytes(&rule), err);
	if (number != PD_NO_NAME)
		*known = (const struct pd_rule *)tables->rules.list.items[number].data;
	return *known;
}

const struct pd_rule *pd_rule_at(const struct pd_rule_source *source,
				 const struct pd_code_site *site, struct pd_job *job)
{
	static const struct pd_analysis analysis = { create, destroy, .is_shared = true };
	const struct pd_mapped_file *file = &source->tasks->files.items[site->region->file];
	struct lookup lookup = { source->binaries, .site = site, .job = job };
	lookup.binary = pd_binary_of(source->binaries, site->region->file, job);
	if (lookup.binary)
		lookup.tables =
			pd_analyse(source->capture, &analysis, (uintptr_t)lookup.binary, job);
	if (!lookup.tables || !pd_gate_enter(&lookup.tables->gate, job))
		return NULL;
	bool is_jit = file->kind == PD_MAPPED_ANONYMOUS ||
		      (pd_starts_with(file->name, "/memfd:") && !lookup.binary->has_code);
	const struct pd_rule *rule = find_or_make(&lookup, is_jit);
	pd_gate_leave(&lookup.tables->gate);
	return rule;
}
