/* Opening and closing a capture: the one place that knows all of its layers. */
#include <fcntl.h>
#include <unistd.h>

#include "api/options.h"
#include "api/twin.h"
#include "format/analysis.h"
#include "format/container/metadata.h"
#include "trace/formats.h"
#include "view/view.h"

enum {
	MAX_PRELUDE_BLOCKS = 64
};

const char *pd_version(void)
{
	return PD_VERSION;
}

static struct pd_capture *create(const struct pd_options *options, struct pd_error *err)
{
	struct pd_capture *capture = pd_allocate(1, sizeof(*capture), err);
	if (!capture)
		return NULL;
	pd_pool_init(&capture->pool);
	pd_index_init(&capture->index);
	pd_events_init(&capture->events, err);
	capture->analyses = pd_analyses_create(err);
	capture->shared_analyses = pd_analyses_create(err);
	capture->tree = pd_failed(err) ? NULL : pd_tree_create(capture, err);
	if (options)
		pd_options_copy(&capture->options, options, err);
	if (!pd_failed(err))
		return capture;
	pd_close(capture);
	return NULL;
}

void pd_close(struct pd_capture *capture)
{
	if (!capture)
		return;
	pd_pool_deinit(&capture->pool);
	pd_tree_destroy(capture->tree);
	pd_analyses_release(capture->analyses);
	pd_analyses_release(capture->shared_analyses);
	pd_index_deinit(&capture->index);
	free(capture->problems.kept.items);
	pd_arena_deinit(&capture->feature_copies);
	pd_events_deinit(&capture->events);
	pd_each(part, &capture->parts)
		pd_source_deinit(&part->source);
	free(capture->parts.items);
	pd_options_deinit(&capture->options);
	free(capture->path);
	free(capture);
}

/** Indexes what a recorder writes before it starts to record: a pipe has its attrs there. */
static bool read_prelude(struct pd_capture *capture, struct pd_job *job)
{
	uint64_t recording = pd_type_bit(PD_RECORD_SAMPLE) | pd_type_bit(PD_RECORD_AUXTRACE);
	for (size_t number = 0; number < MAX_PRELUDE_BLOCKS; number++) {
		struct pd_block block;
		if (!pd_index_block(capture, number, &block, job))
			return false;
		if (block.records == 0 || block.types & recording)
			break;
	}
	return true;
}

/**
 * The attrs and IDs that are known at the opening hold for every record, also for those that the
 * index met before them. It has to count those again. Their problems are on the list already.
 */
static bool read_prelude_again(struct pd_capture *capture, struct pd_job *job)
{
	for (size_t i = 0; i < capture->events.count; i++) {
		struct pd_event *event = capture->events.list[i];
		event->samples = 0;
		event->lost_samples = 0;
		event->throttles = 0;
	}
	pd_index_deinit(&capture->index);
	pd_index_init(&capture->index);
	struct pd_problems known = capture->problems;
	capture->problems = (struct pd_problems){ 0 };
	capture->indexing_again = true;
	bool ok = read_prelude(capture, job);
	capture->indexing_again = false;
	free(capture->problems.kept.items);
	capture->problems = known;
	return ok;
}

static bool read_start(struct pd_capture *capture, struct pd_job *job)
{
	struct pd_error *err = &job->error;
	if (!pd_container_read(capture, err) || !pd_apply_metadata_features(capture, err) ||
	    !read_prelude(capture, job) ||
	    (capture->header.form == PD_FORM_PIPE && !pd_apply_metadata_features(capture, err)) ||
	    !pd_name_tracepoints(capture, err))
		return false;
	pd_events_settle(&capture->events);
	return !capture->events.revised || read_prelude_again(capture, job);
}

/** Reads the capture whose parts have been added, or closes it if anything has failed. */
static struct pd_capture *finish(struct pd_capture *capture, struct pd_job *job)
{
	if (capture && !pd_failed(&job->error) && read_start(capture, job))
		return capture;
	pd_close(capture);
	return NULL;
}

struct pd_capture *pd_open_fd(int fd, const struct pd_options *options, struct pd_job *job)
{
	struct pd_capture *capture = create(options, &job->error);
	if (capture)
		pd_container_add_fd(capture, fd, job);
	return finish(capture, job);
}

struct pd_capture *pd_open(const char *path, const struct pd_options *options, struct pd_job *job)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	if (fd < 0) {
		pd_fail_errno(&job->error, "cannot open");
		return NULL;
	}
	struct pd_capture *capture = pd_open_fd(fd, options, job);
	close(fd);
	if (capture)
		capture->path = realpath(path, NULL);
	return capture;
}

struct pd_capture *pd_open_memory(const void *data, size_t size, const struct pd_options *options,
				  struct pd_job *job)
{
	struct pd_capture *capture = create(options, &job->error);
	struct pd_part part = { .source = { -1, size ? data : "", size } };
	if (capture)
		(void)pd_push(&capture->parts, part, &job->error);
	return finish(capture, job);
}

struct pd_capture *pd_open_twin(const struct pd_capture *capture, const struct pd_options *options,
				struct pd_job *job)
{
	struct pd_capture *twin = create(options, &job->error);
	if (twin)
		pd_container_share(twin, capture, &job->error);
	return finish(twin, job);
}
