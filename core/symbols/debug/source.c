#include "symbols/debug/source.h"

#include "base/cleanup.h"
#include "format/analysis.h"
#include "symbols/debug/debuginfod.h"
#include "symbols/debug/file.h"
#include "symbols/finding.h"
#include "symbols/reopen.h"

/** However many binaries lead to one image, they share one of these. */
struct image_entry {
	const struct pd_image *image;
	struct image_entry *next;
	struct pd_gate gate;
	atomic_bool is_open;
	struct pd_debug_file file;
};

struct pd_debug_info {
	struct pd_binaries *binaries;
	/* A hash table that needs no lock: it never grows, and entries join a list's head. */
	size_t bucket_count; /* 0 with `inlines=off`. */
	struct image_entry *_Atomic buckets[];
};

static void destroy(void *result)
{
	struct pd_debug_info *info = result;
	for (size_t i = 0; i < info->bucket_count; i++) {
		for (struct image_entry *entry = info->buckets[i], *next; entry; entry = next) {
			next = entry->next;
			pd_debug_file_close(&entry->file);
			free(entry);
		}
	}
	free(info);
}

static void *build(struct pd_capture *capture, uint64_t argument, struct pd_job *job)
{
	struct pd_binaries *binaries = pd_binaries_of(capture, job);
	if (!binaries)
		return NULL;
	size_t count = capture->options.without_inlines ? 0 : binaries->tasks->files.count + 1;
	struct pd_debug_info *info =
		pd_allocate(1, sizeof(*info) + count * sizeof(info->buckets[0]), &job->error);
	if (info) {
		info->binaries = binaries;
		info->bucket_count = count;
	}
	return info;
}

struct pd_debug_info *pd_debug_info_of(struct pd_capture *capture, struct pd_job *job)
{
	static const struct pd_analysis analysis = { build, destroy };
	return pd_analyse(capture, &analysis, 0, job);
}

/** Adds one if need be. NULL if the binary has no ELF file to read, or on failure. */
static struct image_entry *entry_for(struct pd_debug_info *info, const struct pd_binary *binary,
				     struct pd_error *err)
{
	const struct pd_image *image = binary ? ((const struct pd_finding *)binary)->image : NULL;
	if (!image || !info->bucket_count)
		return NULL;
	struct image_entry *_Atomic *bucket =
		&info->buckets[pd_mix((uintptr_t)image) % info->bucket_count];
	for (struct image_entry *head = *bucket;;) {
		for (struct image_entry *entry = head; entry; entry = entry->next) {
			if (entry->image == image)
				return entry;
		}
		struct image_entry *added = pd_allocate(1, sizeof(*added), err);
		if (!added)
			return NULL;
		added->image = image;
		added->next = head;
		pd_gate_init(&added->gate);
		if (atomic_compare_exchange_strong(bucket, &head, added))
			return added;
		free(added);
	}
}

/** Opens the binary or its debug file, whichever has DWARF. Otherwise the file stays empty. */
static bool open_file(struct pd_debug_file *file, struct pd_binaries *binaries,
		      const struct pd_binary *binary, struct pd_job *job)
{
	PD_CLEANUP(pd_elf_close) struct pd_elf elf = { 0 };
	char path[PATH_MAX];
	if (pd_reopen_binary(binaries, binary, &elf, job) && pd_elf_has_dwarf(&elf))
		return pd_debug_file_open(file, &binaries->places, &elf,
					  (const char *)binary->found_at.data, job);
	pd_elf_close(&elf);
	if (!pd_failed(&job->error) && pd_open_debug_file(binaries, binary, &elf, path, job) &&
	    pd_elf_has_dwarf(&elf))
		return pd_debug_file_open(file, &binaries->places, &elf, path, job);
	return !pd_failed(&job->error);
}

static struct pd_debug_file *file_of(struct pd_debug_info *info, const struct pd_binary *binary,
				     struct pd_job *job)
{
	struct image_entry *entry = entry_for(info, binary, &job->error);
	if (!entry)
		return NULL;
	if (!entry->is_open && pd_gate_enter(&entry->gate, job)) {
		if (!entry->is_open)
			entry->is_open = open_file(&entry->file, info->binaries, binary, job);
		pd_gate_leave(&entry->gate);
	}
	return entry->is_open ? &entry->file : NULL;
}

static bool add_frame(pd_source_frames *frames, const char *function, const struct pd_lines *lines,
		      struct pd_line at, struct pd_error *err)
{
	const char *file = lines && at.line ? pd_source_file(lines, at.file) : NULL;
	struct pd_source_frame frame = { function, file, file ? at.line : 0 };
	return pd_push(frames, frame, err);
}

static bool find(struct pd_debug_info *info, const struct pd_place *place, bool wants_lines,
		 pd_source_frames *frames, struct pd_job *job)
{
	struct pd_error *err = &job->error;
	frames->count = 0;
	struct pd_debug_file *file = file_of(info, place->binary, job);
	struct pd_unit *unit = file ? pd_unit_at(file, place->elf_address, job) : NULL;
	if (!unit || (wants_lines && !pd_unit_read_lines(file, unit, job)))
		return !pd_failed(err);
	const struct pd_lines *lines = wants_lines ? &unit->lines : NULL;
	struct pd_line at = lines ? pd_line_at(lines, place->elf_address) : (struct pd_line){ 0 };
	const struct pd_scope *scopes = unit->scopes.list.items;
	for (uint32_t i = pd_owner_at(&unit->scopes.ranges, place->elf_address);
	     i != PD_NO_OWNER && scopes[i].caller != PD_NO_OWNER; i = scopes[i].caller) {
		const char *name = scopes[i].name ? pd_scope_name_text(scopes[i].name, err) : NULL;
		if (pd_failed(err) || !add_frame(frames, name, lines, at, err))
			return false;
		at = (struct pd_line){ .file = scopes[i].call_file, .line = scopes[i].call_line };
	}
	return (!frames->count && !at.line) || add_frame(frames, NULL, lines, at, err);
}

bool pd_find_source(struct pd_debug_info *info, const struct pd_place *place,
		    pd_source_frames *frames, struct pd_job *job)
{
	return find(info, place, true, frames, job);
}

bool pd_find_inlined(struct pd_debug_info *info, const struct pd_place *place,
		     pd_source_frames *frames, struct pd_job *job)
{
	return find(info, place, false, frames, job);
}

static bool add_problem_of(struct pd_debug_info *info, const struct pd_binary *binary,
			   pd_debug_problems *problems, struct pd_error *err)
{
	struct pd_debug_problem problem = { binary };
	const struct image_entry *entry = entry_for(info, binary, err);
	if (entry && entry->is_open)
		pd_debug_file_problem(&entry->file, &problem.error);
	return !pd_failed(err) && (!pd_failed(&problem.error) || pd_push(problems, problem, err));
}

bool pd_list_debug_problems(struct pd_debug_info *info, pd_debug_problems *problems,
			    struct pd_error *err)
{
	struct pd_debug_problem fetching = { 0 };
	pd_debuginfod_problem(info->binaries->places.debuginfod, &fetching.error);
	bool ok = !pd_failed(&fetching.error) || pd_push(problems, fetching, err);
	struct pd_map seen = { 0 };
	for (uint32_t i = 0; ok && i < info->binaries->tasks->files.count; i++) {
		const struct pd_binary *binary = pd_binary_if_known(info->binaries, i);
		if (binary && !pd_map_find(&seen, (uintptr_t)binary))
			ok = pd_map_add(&seen, (uintptr_t)binary, err) &&
			     add_problem_of(info, binary, problems, err);
	}
	pd_map_deinit(&seen);
	return ok;
}
