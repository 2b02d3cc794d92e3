/*
 * To print /proc/kallsyms takes the kernel nearly as long as a whole profile of 100 MB takes us. So
 * a spare core looks for the kernel's symbols while the others do what needs none.
 */
#include "format/analysis.h"
#include "symbols/kallsyms.h"

static bool is_closing(void *context)
{
	return pd_pool_is_stopping(context);
}

/** Its failure is dropped: whoever needs the symbols tries again. */
static struct pd_job spare_job(struct pd_capture *capture)
{
	return (struct pd_job){ .cancelled = is_closing, .context = &capture->pool };
}

/* The search proper needs the index. Until then, a guess tells if /proc/kallsyms will be read. */

/** perf lists the build IDs of the binaries that samples have hit. */
static bool lists_id(struct pd_capture *capture, const struct pd_build_id *id, struct pd_job *job)
{
	pd_buffer buffer = { 0 };
	struct pd_cursor table = pd_feature_load(
		capture, pd_feature_at_open(capture, PD_FEATURE_BUILD_ID), &buffer, &job->error);
	bool listed = id->size && table.left && memmem(table.next, table.left, id->bytes, id->size);
	free(buffer.items);
	return listed;
}

static bool is_cached(struct pd_capture *capture, const struct pd_build_id *id, struct pd_job *job)
{
	struct pd_places places = { 0 };
	char path[PATH_MAX] = "";
	if (pd_places_init(&places, &capture->options, &job->error))
		pd_locate_cached_kallsyms(&places, id, path);
	bool cached = pd_path_exists(&places.opener, path);
	pd_places_deinit(&places);
	return cached;
}

static void read_running_if_likely(void *context)
{
	struct pd_capture *capture = context;
	struct pd_job job = spare_job(capture);
	struct pd_build_id id = pd_running_kernel_id(&job);
	if (!capture->options.kallsyms && !capture->options.vmlinux &&
	    lists_id(capture, &id, &job) && !is_cached(capture, &id, &job))
		pd_kallsyms_of(capture, PD_KALLSYMS_RUNNING, &job);
}

static void *start_guess(struct pd_capture *capture, uint64_t argument, struct pd_job *job)
{
	struct pd_task *task = pd_allocate(1, sizeof(*task), &job->error);
	if (!task)
		return NULL;
	*task = (struct pd_task){ read_running_if_likely, capture };
	pd_task_start(&capture->pool, task);
	return task;
}

static void find_kernel(void *context)
{
	struct pd_binaries *binaries = context;
	struct pd_job job = spare_job(binaries->capture);
	pd_binary_of(binaries, binaries->host_kernel.region->file, &job);
}

bool pd_prefetch_kernel(struct pd_capture *capture, struct pd_job *job)
{
	static const struct pd_analysis guess = { start_guess, free };
	if (capture->pool.width == 1)
		return true;
	struct pd_binaries *binaries =
		pd_analyse(capture, &guess, 0, job) ? pd_binaries_of(capture, job) : NULL;
	if (!binaries)
		return false;
	if (binaries->host_kernel.region && !binaries->kernel_is_prefetched &&
	    capture->index.totals.modes & PD_BIT(PD_MODE_KERNEL) &&
	    !atomic_exchange(&binaries->kernel_is_prefetched, true)) {
		binaries->kernel_search = (struct pd_task){ find_kernel, binaries };
		pd_task_start(&capture->pool, &binaries->kernel_search);
	}
	return true;
}

bool pd_kernel_is_pending(const struct pd_binaries *binaries)
{
	return binaries->kernel_is_prefetched &&
	       !pd_binary_if_known(binaries, binaries->host_kernel.region->file);
}
