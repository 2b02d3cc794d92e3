/*
 * The kernel takes some 50 ms to print /proc/kallsyms, as long as a whole profile of 100 MB. So a
 * spare core looks for the kernel's symbols while the others do what needs none.
 */
#include "symbols/finding.h"

static bool is_closing(void *context)
{
	return pd_pool_is_stopping(context);
}

/** A failure is dropped: whoever needs the symbols tries again. */
static void find_kernel(void *context)
{
	struct pd_binaries *binaries = context;
	struct pd_job job = { .cancelled = is_closing, .context = &binaries->capture->pool };
	pd_binary_of(binaries, binaries->host_kernel.region->file, &job);
}

static bool may_have_kernel_samples(const struct pd_events *events)
{
	for (size_t i = 0; i < events->count; i++) {
		const struct pd_event *event = events->list[i];
		if (event->samples && !(event->attr.flags & PD_ATTR_EXCLUDE_KERNEL))
			return true;
	}
	return false;
}

bool pd_expect_kernel(struct pd_capture *capture, struct pd_job *job)
{
	struct pd_binaries *binaries = pd_binaries_of(capture, job);
	if (!binaries)
		return false;
	if (capture->pool.width > 1 && binaries->host_kernel.region &&
	    !binaries->kernel_is_expected && may_have_kernel_samples(&capture->events) &&
	    !atomic_exchange(&binaries->kernel_is_expected, true)) {
		binaries->kernel_search = (struct pd_task){ find_kernel, binaries };
		pd_task_start(&capture->pool, &binaries->kernel_search);
	}
	return true;
}

bool pd_kernel_is_pending(const struct pd_binaries *binaries)
{
	return binaries->kernel_is_expected &&
	       !pd_binary_if_known(binaries, binaries->host_kernel.region->file);
}
