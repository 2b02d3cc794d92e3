#include "symbols/kallsyms.h"

#include <stdio.h>

#include "format/analysis.h"
#include "format/container/reader.h"
#include "symbols/listings.h"
#include "symbols/whole_file.h"

static bool cut(struct pd_kallsyms *kallsyms, struct pd_source source, struct pd_job *job)
{
	return pd_cut_kallsyms(&kallsyms->slices, source, &kallsyms->table, &kallsyms->modules,
			       job);
}

static bool cut_text(struct pd_kallsyms *kallsyms, struct pd_job *job)
{
	struct pd_source source = { -1, kallsyms->text.items, kallsyms->text.count };
	return source.size == 0 || cut(kallsyms, source, job);
}

static bool read_and_cut(struct pd_kallsyms *kallsyms, int fd, struct pd_job *job)
{
	return pd_read_and_close(fd, PD_MAX_LISTING_SIZE, &kallsyms->text, job) &&
	       cut_text(kallsyms, job);
}

static bool read_running(struct pd_kallsyms *kallsyms, struct pd_job *job)
{
	snprintf(kallsyms->path, sizeof(kallsyms->path), "/proc/kallsyms");
	return read_and_cut(kallsyms, pd_open_kernel_file(kallsyms->path, &job->error), job);
}

static bool copy_record(void *context, const struct pd_record *record, struct pd_error *err)
{
	pd_buffer *text = context;
	if (record->type != PD_RECORD_KERNEL_SYMBOL || text->count)
		return true;
	struct pd_error damage = { 0 };
	struct pd_cursor body = pd_record_body(record, &damage);
	struct pd_bytes stored = pd_read_string(&body, "kallsyms");
	return pd_append(text, stored.data, stored.size, err);
}

static bool read_record(struct pd_capture *capture, struct pd_kallsyms *kallsyms,
			struct pd_job *job)
{
	snprintf(kallsyms->path, sizeof(kallsyms->path), PD_FOUND_IN_CAPTURE);
	return pd_for_each_record(capture, pd_type_bit(PD_RECORD_KERNEL_SYMBOL), copy_record,
				  &kallsyms->text, job) &&
	       cut_text(kallsyms, job);
}

void pd_locate_cached_kallsyms(const struct pd_places *places, const struct pd_build_id *id,
			       char path[PATH_MAX])
{
	if (id->size && places->cache[0])
		snprintf(path, PATH_MAX, "%s/" PD_KERNEL_NAME "/%s/kallsyms", places->cache,
			 pd_build_id_text(id, id->size).digits);
}

/** Sets `path`, and leaves it empty where there is nothing to read. */
static void locate_copy(const struct pd_binaries *binaries, enum pd_kallsyms_origin origin,
			char path[PATH_MAX])
{
	const char *given = binaries->capture->options.kallsyms;
	struct pd_build_id id = pd_host_kernel_id(binaries);
	if (origin == PD_KALLSYMS_GIVEN && given)
		snprintf(path, PATH_MAX, "%s", given);
	else if (origin == PD_KALLSYMS_KCORE_DIR && binaries->kcore_dir[0])
		snprintf(path, PATH_MAX, "%s/kallsyms", binaries->kcore_dir);
	else if (origin == PD_KALLSYMS_CACHE)
		pd_locate_cached_kallsyms(binaries->places, &id, path);
}

static bool read_copy(struct pd_capture *capture, enum pd_kallsyms_origin origin,
		      struct pd_kallsyms *kallsyms, struct pd_job *job)
{
	const struct pd_binaries *binaries = pd_binaries_of(capture, job);
	if (!binaries)
		return false;
	locate_copy(binaries, origin, kallsyms->path);
	if (strcmp(kallsyms->path, "/proc/kallsyms") == 0)
		return read_running(kallsyms, job);
	struct stat status = { 0 };
	int fd = pd_open_regular(&binaries->places->opener, kallsyms->path, &status, &job->error);
	kallsyms->identity = pd_identity_of(&status);
	/* Nobody rewrites a file in the cache, so it can stay where it is. */
	if (origin == PD_KALLSYMS_CACHE && fd >= 0 && status.st_size <= PD_MAX_LISTING_SIZE)
		return cut(kallsyms,
			   (struct pd_source){ .fd = fd, .size = (uint64_t)status.st_size }, job);
	return read_and_cut(kallsyms, fd, job);
}

static void destroy(void *result)
{
	struct pd_kallsyms *kallsyms = result;
	pd_table_deinit(&kallsyms->table);
	pd_slices_deinit(&kallsyms->slices);
	free(kallsyms->text.items);
	pd_names_deinit(&kallsyms->modules);
	free(kallsyms);
}

static bool read_origin(struct pd_capture *capture, enum pd_kallsyms_origin origin,
			struct pd_kallsyms *kallsyms, struct pd_job *job)
{
	if (origin == PD_KALLSYMS_RUNNING)
		return read_running(kallsyms, job);
	if (origin == PD_KALLSYMS_RECORD)
		return read_record(capture, kallsyms, job);
	return read_copy(capture, origin, kallsyms, job);
}

static void *build(struct pd_capture *capture, uint64_t origin, struct pd_job *job)
{
	struct pd_kallsyms *kallsyms = pd_allocate(1, sizeof(*kallsyms), &job->error);
	if (!kallsyms || read_origin(capture, (enum pd_kallsyms_origin)origin, kallsyms, job))
		return kallsyms;
	destroy(kallsyms);
	return NULL;
}

struct pd_kallsyms *pd_kallsyms_of(struct pd_capture *capture, enum pd_kallsyms_origin origin,
				   struct pd_job *job)
{
	static const struct pd_analysis running = { build, destroy, .is_shared = true };
	static const struct pd_analysis copy = { build, destroy };
	return pd_analyse(capture, origin == PD_KALLSYMS_RUNNING ? &running : &copy, origin, job);
}
