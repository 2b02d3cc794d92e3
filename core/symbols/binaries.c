/* Which mapped files are one binary, and that each binary is looked for once. */
#include <stdio.h>

#include "base/out.h"
#include "format/analysis.h"
#include "symbols/debug/debuginfod.h"
#include "symbols/finding.h"

const char *pd_binary_status_name(enum pd_binary_status status)
{
	static const char *const names[] = {
		[PD_BINARY_OK] = "ok",
		[PD_BINARY_MISSING] = "missing",
		[PD_BINARY_MISMATCH] = "mismatch",
		[PD_BINARY_UNVERIFIED] = "unverified",
		[PD_BINARY_NO_SYMBOLS] = "no-symbols",
		[PD_BINARY_STALE] = "stale",
	};
	return names[status];
}

bool pd_finding_report(struct pd_finding *finding, enum pd_binary_status status, const char *path,
		       const struct pd_build_id *id, struct pd_error *err)
{
	char *copy = strdup(path);
	if (!copy)
		return pd_fail_memory(err);
	free(finding->found_at);
	finding->found_at = copy;
	finding->found_id = id ? *id : (struct pd_build_id){ 0 };
	finding->binary.status = status;
	finding->binary.found_at = pd_bytes_of(copy);
	finding->binary.found_id = pd_build_id_bytes(&finding->found_id);
	return true;
}

static enum pd_binary_status status_of(const struct pd_finding *finding,
				       const struct pd_build_id *found_id)
{
	const struct pd_build_id *id = &finding->recorded_id;
	if (!finding->image)
		return id->size && !pd_build_id_equal(id, found_id) ? PD_BINARY_MISMATCH
								    : PD_BINARY_STALE;
	if (!finding->image->table.entries.count)
		return PD_BINARY_NO_SYMBOLS;
	return id->size && !finding->id_is_borrowed ? PD_BINARY_OK : PD_BINARY_UNVERIFIED;
}

bool pd_finding_adopt(struct pd_binaries *binaries, struct pd_finding *finding,
		      struct pd_search *search, const char *name)
{
	struct pd_error *err = &search->job->error;
	pd_fetch_binary(binaries->places->debuginfod, search);
	if (search->file.elf && !pd_failed(err))
		finding->image = pd_image_of(&binaries->store->images, search, name);
	pd_search_deinit(search);
	if (pd_failed(err))
		return false;
	return !search->path[0] || pd_finding_report(finding, status_of(finding, &search->found_id),
						     search->path, &search->found_id, err);
}

/** Undoes a search, also one that failed halfway. */
static void forget(struct pd_finding *finding)
{
	if (finding->own_listing)
		pd_table_deinit(finding->own_listing);
	if (finding->jit)
		pd_jit_code_deinit(finding->jit);
	free(finding->jit);
	free(finding->own_listing);
	free(finding->found_at);
	finding->own_listing = NULL;
	finding->jit = NULL;
	finding->found_at = NULL;
	finding->listing = NULL;
	finding->slices = NULL;
	finding->image = NULL;
	finding->kcore = NULL;
	finding->binary = (struct pd_binary){ PD_BINARY_MISSING, finding->binary.name,
					      pd_build_id_bytes(&finding->recorded_id) };
}

static bool find(struct pd_binaries *binaries, struct pd_finding *finding, struct pd_job *job)
{
	static typeof(pd_find_file) *const finders[] = {
		[PD_ROLE_FILE] = pd_find_file,	     [PD_ROLE_VDSO] = pd_find_vdso,
		[PD_ROLE_JIT] = pd_find_jit,	     [PD_ROLE_KERNEL] = pd_find_kernel,
		[PD_ROLE_MODULE] = pd_find_module,   [PD_ROLE_KSYMBOL] = pd_find_ksymbol,
		[PD_ROLE_JITDUMP] = pd_find_jitdump,
	};
	struct pd_bytes name =
		finding->role == PD_ROLE_KERNEL ? pd_bytes_of(PD_KERNEL_NAME) : finding->file->name;
	forget(finding);
	if (!pd_is_guest(finding->file->mode) &&
	    !pd_embedded_find(binaries->capture, name, &finding->embedded, job))
		return false;
	if (!finders[finding->role](binaries, finding, job))
		return false;
	const struct pd_image *image = finding->kcore ? finding->kcore : finding->image;
	if (image && image->has_code) {
		finding->binary.has_code = true;
		finding->binary.machine = image->header.e_machine;
		finding->binary.is_64_bit = image->header.e_ident[EI_CLASS] == ELFCLASS64;
		finding->binary.big_endian = image->header.e_ident[EI_DATA] == ELFDATA2MSB;
	}
	if (pd_has_names(&finding->binary) || !finding->embedded ||
	    !finding->embedded->table.entries.count)
		return true;
	return pd_finding_report(finding, PD_BINARY_OK, PD_FOUND_IN_CAPTURE, NULL, &job->error);
}

static enum pd_role role_of(const struct pd_mapped_file *file)
{
	switch (file->kind) {
	case PD_MAPPED_ANONYMOUS:
		return PD_ROLE_JIT;
	case PD_MAPPED_JITDUMP:
		return PD_ROLE_JITDUMP;
	case PD_MAPPED_KERNEL:
		return PD_ROLE_KERNEL;
	case PD_MAPPED_MODULE:
		return PD_ROLE_MODULE;
	case PD_MAPPED_KSYMBOL:
		return PD_ROLE_KSYMBOL;
	default:
		break;
	}
	if (pd_starts_with(file->name, "/tmp/perf-") && pd_ends_with(file->name, ".map"))
		return PD_ROLE_JIT;
	return pd_bytes_equal(file->name, pd_bytes_of("[vdso]")) ? PD_ROLE_VDSO : PD_ROLE_FILE;
}

/** Two files with the same key are one binary. The name to print comes last. */
static bool write_key(struct pd_out *key, const struct pd_finding *finding, size_t *name_at)
{
	const struct pd_mapped_file *file = finding->file;
	pd_out_char(key, (char)finding->role);
	pd_out_char(key, pd_is_guest(file->mode) ? 'g' : 'h');
	pd_out_write(key, finding->recorded_id.bytes, sizeof(finding->recorded_id.bytes));
	if (finding->role == PD_ROLE_KERNEL || finding->role == PD_ROLE_MODULE)
		pd_out_write(key, file->name.data, file->name.size + 1);
	/* Without an ID of its own, each is checked against what was found. */
	if (file->inode && (!finding->recorded_id.size || finding->id_is_borrowed))
		pd_out_printf(key, "%" PRIx64 ".%" PRIx64 ":", file->inode, file->generation);
	*name_at = key->size;
	const char *name = (const char *)file->name.data;
	struct pd_module_name module = pd_module_name_of(name);
	if (file->kind == PD_MAPPED_ANONYMOUS)
		pd_out_printf(key, "/tmp/perf-%" PRId32 ".map", file->pid);
	else if (finding->listed_name && finding->listed_name[0] == '/')
		pd_out_string(key, finding->listed_name);
	else if (finding->role == PD_ROLE_KERNEL)
		pd_out_write(key, name, PD_MIN(strcspn(name, "]") + 1, file->name.size));
	else
		pd_out_string(key, finding->role == PD_ROLE_MODULE && module.text[0] ? module.text
										     : name);
	return !key->failed;
}

static struct pd_finding *find_or_add(struct pd_binaries *binaries, const struct pd_finding *draft,
				      struct pd_bytes key, size_t name_at, struct pd_error *err)
{
	size_t number = pd_names_find(&binaries->keys, key);
	if (number != PD_NO_NAME)
		return binaries->findings.items[number];
	struct pd_finding *finding = pd_allocate(1, sizeof(*finding), err);
	if (!finding || !pd_reserve(&binaries->findings, binaries->findings.count + 1, err) ||
	    pd_names_add(&binaries->keys, key, err) == PD_NO_NAME) {
		free(finding);
		return NULL;
	}
	key = binaries->keys.list.items[binaries->findings.count];
	*finding = *draft;
	pd_gate_init(&finding->gate);
	finding->key = key;
	finding->binary.name = (struct pd_bytes){ key.data + name_at, key.size - name_at };
	binaries->findings.items[binaries->findings.count++] = finding;
	return finding;
}

static struct pd_finding *finding_for(struct pd_binaries *binaries,
				      const struct pd_mapped_file *file, struct pd_job *job)
{
	struct pd_error *err = &job->error;
	struct pd_finding draft = { .role = role_of(file), .file = file };
	const struct pd_listed_id *entry = pd_recorded_entry(&binaries->ids, file);
	draft.recorded_id = pd_build_id_from(file->build_id);
	if (entry && !draft.recorded_id.size)
		draft.recorded_id = pd_build_id_from(entry->id);
	if (entry && entry->in_table)
		draft.listed_name = (const char *)entry->name.data;
	if (!pd_check_id_owner(binaries, &draft, job))
		return NULL;
	struct pd_out key = { 0 };
	struct pd_finding *finding = NULL;
	size_t name_at;
	if (write_key(&key, &draft, &name_at)) {
		struct pd_bytes bytes = { (const uint8_t *)key.data, key.size };
		pthread_mutex_lock(&binaries->mutex);
		finding = find_or_add(binaries, &draft, bytes, name_at, err);
		pthread_mutex_unlock(&binaries->mutex);
	} else {
		pd_fail_memory(err);
	}
	pd_out_deinit(&key);
	return finding;
}

struct pd_finding *pd_finding_of(struct pd_binaries *binaries, const struct pd_mapped_file *file,
				 struct pd_job *job)
{
	struct pd_finding *finding = finding_for(binaries, file, job);
	if (!finding || !pd_gate_enter(&finding->gate, job))
		return NULL;
	if (!finding->interned && pd_keep_going(job) && find(binaries, finding, job)) {
		finding->binary.image = finding->image;
		finding->binary.mapped_name = finding->file->name;
		finding->interned = pd_intern_binary(binaries->store, finding->key,
						     &finding->binary, &job->error);
	}
	bool done = finding->interned;
	pd_gate_leave(&finding->gate);
	return done ? finding : NULL;
}

struct pd_finding *pd_finding_at(struct pd_binaries *binaries, uint32_t file, struct pd_job *job)
{
	struct pd_finding *finding = binaries->by_file[file];
	if (!finding &&
	    (finding = pd_finding_of(binaries, &binaries->tasks->files.items[file], job)))
		binaries->by_file[file] = finding;
	return finding;
}

const struct pd_binary *pd_binary_if_known(const struct pd_binaries *binaries, uint32_t file)
{
	const struct pd_finding *finding = binaries->by_file[file];
	return finding ? finding->interned : NULL;
}

const struct pd_binary *pd_binary_of(struct pd_binaries *binaries, uint32_t file,
				     struct pd_job *job)
{
	const struct pd_finding *finding = pd_finding_at(binaries, file, job);
	return finding ? finding->interned : NULL;
}

static void destroy(void *result)
{
	struct pd_binaries *binaries = result;
	pd_each(finding, &binaries->findings) {
		forget(*finding);
		free(*finding);
	}
	free(binaries->findings.items);
	free(binaries->by_file);
	free(binaries->jit_sources);
	pd_evidence_deinit(&binaries->evidence);
	pd_names_deinit(&binaries->keys);
	pd_recorded_ids_deinit(&binaries->ids);
	pthread_mutex_destroy(&binaries->mutex);
	free(binaries);
}

static void note_host_kernel(struct pd_binaries *binaries)
{
	const struct pd_capture *capture = binaries->capture;
	if (capture->path && capture->parts.items[0].name[0])
		snprintf(binaries->kcore_dir, sizeof(binaries->kcore_dir), "%s/kcore_dir",
			 capture->path);
	pd_each(region, &binaries->tasks->kernel.regions) {
		const struct pd_mapped_file *file = &binaries->tasks->files.items[region->file];
		if (file->kind == PD_MAPPED_KERNEL) {
			binaries->host_kernel.file = file;
			binaries->host_kernel.region = region;
			return;
		}
	}
}

static void *build(struct pd_capture *capture, uint64_t argument, struct pd_job *job)
{
	const struct pd_tasks *tasks = pd_tasks_of(capture, job);
	struct pd_symbol_store *store = tasks ? pd_symbol_store_of(capture, job) : NULL;
	struct pd_binaries *binaries =
		store ? pd_allocate(1, sizeof(*binaries), &job->error) : NULL;
	if (!binaries)
		return NULL;
	binaries->capture = capture;
	binaries->tasks = tasks;
	binaries->store = store;
	binaries->places = &store->places;
	note_host_kernel(binaries);
	pthread_mutex_init(&binaries->mutex, NULL);
	binaries->by_file =
		pd_allocate(tasks->files.count + 1, sizeof(*binaries->by_file), &job->error);
	binaries->jit_sources = pd_allocate(tasks->processes.count + 1,
					    sizeof(*binaries->jit_sources), &job->error);
	if (binaries->by_file && binaries->jit_sources &&
	    pd_evidence_init(&binaries->evidence, capture, tasks, job) &&
	    pd_recorded_ids_init(&binaries->ids, capture, job))
		return binaries;
	destroy(binaries);
	return NULL;
}

struct pd_binaries *pd_binaries_of(struct pd_capture *capture, struct pd_job *job)
{
	static const struct pd_analysis analysis = { build, destroy };
	return pd_analyse(capture, &analysis, 0, job);
}
