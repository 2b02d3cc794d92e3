#include "view/flame/base.h"

#include <sys/stat.h>

#include "base/escape.h"
#include "format/analysis.h"
#include "profile/sample_counts.h"
#include "system/off_cpu.h"

/** Rewords a failure, so that nobody takes it for one of the capture itself. */
static bool blame_base(struct pd_error *err)
{
	struct pd_error reason = *err;
	if (reason.cause == PD_CANCELLED || reason.cause == PD_NO_MEMORY)
		return false;
	*err = (struct pd_error){ 0 };
	return pd_fail(err, PD_NOT_FOUND, PD_NO_OFFSET, "cannot read the base: %s", reason.message);
}

static struct pd_capture *open_base(const char *path, const struct pd_options *options,
				    struct pd_job *job)
{
	struct stat status;
	struct pd_capture *base = NULL;
	/* It is opened again after each save. */
	if (stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode))
		pd_fail(&job->error, PD_UNSUPPORTED, PD_NO_OFFSET, "it is a pipe or a device");
	else
		base = pd_open(path, options, job);
	if (!base)
		blame_base(&job->error);
	return base;
}

bool pd_check_base(const char *path, struct pd_job *job)
{
	pd_close(open_base(path, NULL, job));
	return !pd_failed(&job->error);
}

static void *load_base(struct pd_capture *capture, uint64_t argument, struct pd_job *job)
{
	struct pd_options options = capture->options;
	options.base = NULL;
	options.follow = PD_FOLLOW_OFF;
	struct pd_capture *base = open_base(capture->options.base, &options, job);
	if (!base || pd_index_finish(base, job))
		return base;
	pd_close(base);
	blame_base(&job->error);
	return NULL;
}

static void close_base(void *base)
{
	pd_close(base);
}

struct pd_capture *pd_base_of(struct pd_capture *capture, struct pd_job *job)
{
	static const struct pd_analysis analysis = { load_base, close_base };
	if (capture->options.base)
		return pd_analyse(capture, &analysis, 0, job);
	pd_fail(&job->error, PD_NOT_FOUND, PD_NO_OFFSET,
		"there is nothing to compare with: give -o base=CAPTURE");
	return NULL;
}

/** Versions of perf spell one event `cycles`, `cycles:P` or `cpu-cycles`. */
static bool count_the_same(const struct pd_attr *a, const struct pd_attr *b)
{
	const uint64_t modes = PD_ATTR_EXCLUDE_USER | PD_ATTR_EXCLUDE_KERNEL;
	/* The numbers of other types differ from one machine or boot to the next. */
	bool is_generic = a->type == PD_TYPE_HARDWARE || a->type == PD_TYPE_SOFTWARE ||
			  a->type == PD_TYPE_HW_CACHE;
	return is_generic && a->type == b->type && a->config == b->config &&
	       (a->flags & modes) == (b->flags & modes);
}

static void fail_without_event(const struct pd_capture *base, const pd_counts *events,
			       struct pd_error *err)
{
	struct pd_out names PD_CLEANUP(pd_out_deinit) = { 0 };
	pd_each(count, events) {
		pd_out_string(&names, names.size ? ", " : ", only of ");
		pd_out_escaped(&names, base->events.list[count->key]->name, "");
	}
	pd_out_char(&names, '\0');
	pd_fail(err, PD_NOT_FOUND, PD_NO_OFFSET, "the base has no samples of this event%s",
		names.failed ? "" : names.data);
}

static const struct pd_event *find_event(struct pd_capture *base, const struct pd_event *wanted,
					 struct pd_job *job)
{
	const struct pd_query *all = pd_whole_query(base, job);
	const struct pd_sample_counts *counts PD_AUTO_RELEASE =
		all ? pd_sample_counts_of(all, job) : NULL;
	if (!counts)
		return NULL;
	const struct pd_event *alike = NULL;
	pd_each(count, &counts->events) {
		const struct pd_event *other = base->events.list[count->key];
		if (pd_bytes_equal(other->name, wanted->name))
			return other;
		if (!alike && count_the_same(&other->attr, &wanted->attr))
			alike = other;
	}
	if (!alike)
		fail_without_event(base, &counts->events, &job->error);
	return alike;
}

const struct pd_event *pd_base_event_of(const struct pd_query *query, size_t event,
					struct pd_job *job)
{
	struct pd_capture *base = pd_base_of(query->capture, job);
	if (!base)
		return NULL;
	if (query->source != &pd_off_cpu_source)
		return find_event(base, query->capture->events.list[event], job);
	/* Time off the CPU is the same whichever event told of the switches. */
	const struct pd_event *switches = pd_off_cpu_event(base, job);
	if (!switches)
		pd_fail(&job->error, PD_NOT_FOUND, PD_NO_OFFSET, "the base has no off-CPU time");
	return switches;
}
