#include "symbols/damage.h"

#include "symbols/debug/debuginfod.h"
#include "symbols/debug/file.h"
#include "symbols/finding.h"

/** Unless it is none. */
static bool add(pd_binary_problems *problems, const struct pd_binary_problem *problem,
		struct pd_error *err)
{
	return !pd_failed(&problem->error) || pd_push(problems, *problem, err);
}

static bool add_of_jit(const struct pd_binaries *binaries, const struct pd_finding *finding,
		       pd_binary_problems *problems, struct pd_error *err)
{
	struct pd_binary_problem damage = { "symbols",
					    (const char *)finding->interned->found_at.data };
	struct pd_binary_problem clock = damage;
	pd_blame_table(&damage.error, "jitdump", &finding->jit->damage);
	if (finding->jit->times.count && !pd_jitdump_is_timed(binaries, finding->jit))
		pd_fail(&clock.error, PD_UNSUPPORTED, PD_NO_OFFSET,
			"the jitdump has another clock than the samples, so addresses that were "
			"reused have no name; record with -k mono");
	return add(problems, &damage, err) && add(problems, &clock, err);
}

static bool add_of_image(const struct pd_binary *binary, pd_binary_problems *problems,
			 struct pd_error *err)
{
	struct pd_binary_problem names = { "symbols", (const char *)binary->found_at.data,
					   binary->image->damage };
	struct pd_binary_problem lines = { "debug", (const char *)binary->name.data };
	if (binary->image->debug)
		pd_debug_file_problem(binary->image->debug, &lines.error);
	/* The search for DWARF meets the same damaged file. */
	bool is_repeat = strcmp(names.error.message, lines.error.message) == 0;
	return add(problems, &names, err) && (is_repeat || add(problems, &lines, err));
}

bool pd_list_binary_problems(struct pd_binaries *binaries, pd_binary_problems *problems,
			     struct pd_job *job)
{
	struct pd_error *err = &job->error;
	struct pd_binary_problem fetching = { "debuginfod" };
	pd_debuginfod_problem(binaries->places->debuginfod, &fetching.error);
	add(problems, &fetching, err);
	struct pd_map seen = { 0 };
	for (uint32_t i = 0; i < binaries->tasks->files.count && pd_keep_going(job); i++) {
		bool is_wanted = binaries->tasks->files.items[i].kind == PD_MAPPED_JITDUMP ||
				 pd_binary_if_known(binaries, i);
		const struct pd_finding *finding =
			is_wanted ? pd_finding_at(binaries, i, job) : NULL;
		if (!finding || pd_map_find(&seen, (uintptr_t)finding) ||
		    !pd_map_add(&seen, (uintptr_t)finding, err))
			continue;
		if (finding->jit)
			add_of_jit(binaries, finding, problems, err);
		else if (finding->interned->image)
			add_of_image(finding->interned, problems, err);
	}
	pd_map_deinit(&seen);
	return !pd_failed(err);
}
