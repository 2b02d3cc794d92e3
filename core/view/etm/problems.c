/* What `problems` says of hardware trace. */
#include "view/problems.h"

#include <stdio.h>

#include "etm/pieces.h"
#include "view/etm/etm.h"

static void report_kept(struct pd_chunk *chunk, const struct pd_problems *problems)
{
	pd_each(problem, &problems->kept)
		pd_report(chunk, problem->area, NULL, problem->part, &problem->error);
	if (problems->dropped) {
		struct pd_error more = { 0 };
		pd_fail(&more, PD_MALFORMED, PD_NO_OFFSET,
			"and %" PRIu64 " more problems like these", problems->dropped);
		pd_report(chunk, problems->kept.items->area, NULL, 0, &more);
	}
}

/** Blames the record that tells of a run. */
static void report_run(struct pd_chunk *chunk, const struct pd_etm_run *run,
		       struct pd_error *problem)
{
	char subject[16];
	snprintf(subject, sizeof(subject), "cpu%" PRIu32, run->unit->cpu);
	problem->offset = run->stretch.span.record_offset;
	pd_report(chunk, "etm", subject, run->stretch.span.part, problem);
}

static void report_endings(struct pd_chunk *chunk, const struct pd_etm_cpu *cpu,
			   enum pd_etm_gap gap)
{
	const struct pd_etm_run *first = NULL;
	size_t count = 0;
	uint64_t bytes = 0;
	pd_each(run, &cpu->runs) {
		if (run->stretch.ending != gap)
			continue;
		first = first ?: run;
		count++;
		bytes += run->stretch.lost;
	}
	struct pd_error problem = { 0 };
	if (gap == PD_GAP_TRUNCATED)
		pd_fail(&problem, PD_TRUNCATED, 0, "stretches of trace that are cut short: %zu",
			count);
	else if (bytes)
		pd_fail(&problem, PD_NOT_FOUND, 0,
			"stretches of trace that the capture lacks: %zu, of at least %" PRIu64
			" bytes",
			count, bytes);
	else
		pd_fail(&problem, PD_NOT_FOUND, 0, "stretches of trace that were overwritten: %zu",
			count);
	if (first)
		report_run(chunk, first, &problem);
}

static void report_damage(struct pd_chunk *chunk, struct pd_etm_damage damage, enum pd_cause cause,
			  const char *what)
{
	struct pd_error problem = { 0 };
	pd_fail(&problem, cause, 0, "%s: %" PRIu64 ", the first at 0x%" PRIx64 " in trace.bin",
		what, damage.count, damage.first_offset);
	if (damage.count)
		report_run(chunk, damage.first_run, &problem);
}

static bool report_packets(struct pd_chunk *chunk, size_t cpu)
{
	const struct pd_etm_damages *damages = pd_etm_damages_of(chunk->capture, cpu, chunk->job);
	if (!damages)
		return false;
	report_damage(chunk, damages->bad_packets, PD_MALFORMED, "bad packets");
	report_damage(chunk, damages->overflows, PD_TRUNCATED, "overflows of the trace unit");
	return true;
}

static bool report_cpu(struct pd_chunk *chunk, const struct pd_etm_trace *trace, size_t index)
{
	const struct pd_etm_cpu *cpu = &trace->cpus[index];
	if (cpu->runs.count == 0)
		return true;
	report_endings(chunk, cpu, PD_GAP_LOST);
	report_endings(chunk, cpu, PD_GAP_TRUNCATED);
	if (!cpu->unit->unsupported)
		return report_packets(chunk, index);
	struct pd_error problem = { 0 };
	pd_fail(&problem, PD_UNSUPPORTED, 0, "%s is not decoded; trace.bin has the bytes",
		cpu->unit->unsupported);
	report_run(chunk, cpu->runs.items, &problem);
	return true;
}

bool pd_report_aux(struct pd_chunk *chunk)
{
	struct pd_capture *capture = chunk->capture;
	if (!pd_aux_is_in_sight(capture))
		return true;
	struct pd_error damage = { 0 };
	bool is_etm;
	const struct pd_aux *aux = pd_aux_of(capture, chunk->job);
	if (!aux || !pd_etm_recognise(capture, &is_etm, &damage, chunk->job))
		return false;
	report_kept(chunk, &aux->problems);
	if (pd_failed(&damage))
		pd_report(chunk, "etm", NULL, 0, &damage);
	if (!is_etm)
		return true;
	const struct pd_etm_trace *trace = pd_etm_trace_of(capture, chunk->job);
	if (!trace)
		return false;
	report_kept(chunk, &trace->problems);
	for (size_t i = 0; i < trace->header.units.count; i++) {
		if (!report_cpu(chunk, trace, i))
			return false;
	}
	return true;
}
