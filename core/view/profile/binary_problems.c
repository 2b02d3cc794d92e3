#include "view/profile/binary_problems.h"

#include "format/analysis.h"
#include "profile/scan.h"
#include "symbols/damage.h"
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
	pd_binary_problems *problems = result;
	free(problems->items);
	free(problems);
}

/** Damage shows only where a file or a unit is read, so this reads all that a view could. */
static void *build(struct pd_capture *capture, uint64_t argument, struct pd_job *job)
{
	const struct pd_query *query = pd_whole_query(capture, job);
	struct pd_binaries *binaries = query ? pd_binaries_of(capture, job) : NULL;
	pd_binary_problems *problems =
		binaries ? pd_allocate(1, sizeof(*problems), &job->error) : NULL;
	if (!problems)
		return NULL;
	if (pd_scan(query, true, read_lines_of_stack, NULL, job) &&
	    pd_list_binary_problems(binaries, problems, job))
		return problems;
	destroy(problems);
	return NULL;
}

bool pd_report_binaries(struct pd_chunk *chunk)
{
	/* The list is kept, so that it stays the same whatever other views read later. */
	static const struct pd_analysis analysis = { build, destroy };
	/* Too many threads or mappings make this fail, which another reporter tells. */
	struct pd_job job = *chunk->job;
	const pd_binary_problems *problems = pd_analyse(chunk->capture, &analysis, 0, &job);
	if (!problems)
		return pd_pass_on_failure(&chunk->job->error, &job.error);
	pd_each(problem, problems)
		pd_report(chunk, problem->area, problem->subject, 0, &problem->error);
	return true;
}
