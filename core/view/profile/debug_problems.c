#include "view/profile/debug_problems.h"

#include "format/analysis.h"
#include "profile/scan.h"
#include "view/problems.h"

static bool read_lines_of_stack(void *context, struct pd_observer *observer, struct pd_job *job)
{
	struct pd_site *ip = pd_find_ip_site(observer, job);
	if (!ip || !pd_find_site_line(&observer->cache, ip, job) || !pd_find_sites(observer, job))
		return false;
	pd_each(frame, &observer->callers) {
		struct pd_site *site = pd_site_of(observer, *frame);
		if (!site->has_line && !pd_find_site_line(&observer->cache, site, job))
			return false;
	}
	return true;
}

static void destroy(void *result)
{
	pd_debug_problems *problems = result;
	free(problems->items);
	free(problems);
}

/** Damage shows only where a unit is read, so this reads all that a view could. */
static void *build(struct pd_capture *capture, uint64_t argument, struct pd_job *job)
{
	const struct pd_query *query = pd_whole_query(capture, job);
	struct pd_binaries *binaries = query ? pd_binaries_of(capture, job) : NULL;
	pd_debug_problems *problems =
		binaries ? pd_allocate(1, sizeof(*problems), &job->error) : NULL;
	if (!problems)
		return NULL;
	if (pd_scan(query, true, read_lines_of_stack, NULL, job) &&
	    pd_list_debug_problems(binaries, problems, &job->error))
		return problems;
	destroy(problems);
	return NULL;
}

bool pd_report_debug_info(struct pd_chunk *chunk)
{
	/* The list is kept, so that it stays the same whatever other views read later. */
	static const struct pd_analysis analysis = { build, destroy };
	const struct pd_options *options = &chunk->capture->options;
	if (options->without_inlines && !options->debuginfod)
		return true;
	/* Too many threads or mappings make this fail, which another reporter tells. */
	struct pd_job job = *chunk->job;
	const pd_debug_problems *problems = pd_analyse(chunk->capture, &analysis, 0, &job);
	if (!problems)
		return pd_pass_on_failure(&chunk->job->error, &job.error);
	pd_each(problem, problems) {
		const struct pd_binary *binary = problem->binary;
		pd_report(chunk, binary ? "debug" : "debuginfod",
			  binary ? (const char *)binary->name.data : NULL, 0, &problem->error);
	}
	return true;
}
