#include "view/etm/etm.h"

#include <stdio.h>

#include "view/etm/files.h"
#include "view/problems.h"

static const struct pd_etm_cpu *cpu_of(struct pd_listing *listing)
{
	const struct pd_etm_trace *trace = pd_etm_trace_of(listing->capture, listing->job);
	return trace ? &trace->cpus[listing->argument] : NULL;
}

static bool offer_if_decodable(struct pd_listing *listing)
{
	const struct pd_etm_cpu *cpu = cpu_of(listing);
	return cpu && (cpu->unit->unsupported || pd_offer(listing, NULL, listing->argument));
}

static bool has_frames(const struct pd_etm_cpu *cpu)
{
	pd_each(run, &cpu->runs) {
		if (run->stretch.formatted && run->stretch.span.size)
			return true;
	}
	return false;
}

static bool offer_if_formatted(struct pd_listing *listing)
{
	const struct pd_etm_cpu *cpu = cpu_of(listing);
	return cpu && (!has_frames(cpu) || pd_offer(listing, NULL, listing->argument));
}

static bool offer_dump(struct pd_listing *listing)
{
	const struct pd_etm_cpu *cpu = cpu_of(listing);
	return cpu && ((cpu->unit->unsupported && !has_frames(cpu)) ||
		       pd_offer(listing, NULL, listing->argument));
}

static const struct pd_row dump_rows[] = {
	{ "frames", pd_render_etm_frames, .offer = offer_if_formatted, .flags = PD_CHUNKED },
	{ "packets", pd_render_etm_packets, .offer = offer_if_decodable, .flags = PD_CHUNKED },
	{ "elements", pd_render_etm_elements, .offer = offer_if_decodable, .flags = PD_CHUNKED },
	{ 0 },
};

static const struct pd_row cpu_rows[] = {
	{ "config", pd_render_etm_config, .flags = PD_NO_PASS },
	{ "trace.bin", pd_render_etm_bytes, .flags = PD_CHUNKED },
	{ "branches", pd_render_etm_branches, .offer = offer_if_decodable, .flags = PD_CHUNKED },
	{ "ranges", pd_render_etm_ranges, .offer = offer_if_decodable, .flags = PD_CHUNKED },
	{ "branch-lists", pd_render_etm_lists, .offer = offer_if_decodable, .flags = PD_CHUNKED },
	{ "dump", .rows = dump_rows, .offer = offer_dump },
	{ 0 },
};

static bool offer_cpus(struct pd_listing *listing)
{
	const struct pd_etm_trace *trace = pd_etm_trace_of(listing->capture, listing->job);
	for (size_t i = 0; trace && i < trace->header.units.count; i++) {
		const struct pd_etm_cpu *cpu = &trace->cpus[i];
		if (cpu->runs.count && !pd_offerf(listing, i, "cpu%" PRIu32, cpu->unit->cpu))
			return false;
	}
	return trace;
}

static bool offer_profile(struct pd_listing *listing)
{
	const struct pd_etm_trace *trace = pd_etm_trace_of(listing->capture, listing->job);
	for (size_t i = 0; trace && i < trace->header.units.count; i++) {
		if (trace->cpus[i].runs.count && !trace->cpus[i].unit->unsupported)
			return pd_offer(listing, NULL, 0);
	}
	return trace;
}

const struct pd_row pd_etm_rows[] = {
	{ .rows = cpu_rows, .offer = offer_cpus },
	{ "profile", .rows = pd_etm_profile_rows, .offer = offer_profile },
	{ 0 },
};

static bool offer_buffers(struct pd_listing *listing)
{
	const struct pd_aux *aux = pd_aux_of(listing->capture, listing->job);
	for (size_t i = 0; aux && i < aux->payloads.count; i++) {
		uint64_t buffer = aux->payloads.items[i].span.buffer;
		if (i > 0 && aux->payloads.items[i - 1].span.buffer == buffer)
			continue;
		if (!pd_offerf(listing, i, "%s%" PRId32 ".bin",
			       buffer & PD_AUX_PER_THREAD ? "tid" : "cpu", (int32_t)buffer))
			return false;
	}
	return aux;
}

const struct pd_row pd_aux_rows[] = {
	{ .render = pd_render_aux_bytes, .offer = offer_buffers, .flags = PD_CHUNKED },
	{ 0 },
};

static bool has_met(struct pd_capture *capture, uint32_t type)
{
	return pd_index_types_seen(&capture->index) & pd_type_bit(type);
}

/** Recorders write AUXTRACE_INFO before any trace or sample, so opening the capture has met it. */
static bool recognise(struct pd_capture *capture, bool *is_etm, struct pd_error *damage,
		      struct pd_job *job)
{
	*is_etm = false;
	return !has_met(capture, PD_RECORD_AUXTRACE_INFO) ||
	       pd_etm_recognise(capture, is_etm, damage, job);
}

bool pd_offer_etm(struct pd_listing *listing)
{
	struct pd_error damage = { 0 };
	bool is_etm;
	uint64_t types = pd_type_bit(PD_RECORD_AUXTRACE) | pd_type_bit(PD_RECORD_AUX);
	return recognise(listing->capture, &is_etm, &damage, listing->job) &&
	       (!is_etm || pd_offer_with_types(listing, types));
}

bool pd_offer_aux(struct pd_listing *listing)
{
	struct pd_capture *capture = listing->capture;
	struct pd_error damage = { 0 };
	bool is_etm;
	if (!has_met(capture, PD_RECORD_AUXTRACE_INFO) && !has_met(capture, PD_RECORD_AUXTRACE))
		return true;
	return recognise(capture, &is_etm, &damage, listing->job) &&
	       (is_etm || pd_offer_with_types(listing, pd_type_bit(PD_RECORD_AUXTRACE)));
}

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

static bool report_packets(struct pd_chunk *chunk, size_t cpu, enum pd_etm_gap gap)
{
	struct pd_etm_damage damage;
	if (!pd_etm_find_damage(chunk->capture, cpu, gap, &damage, chunk->job))
		return false;
	bool bad = gap == PD_GAP_BAD_PACKET;
	struct pd_error problem = { 0 };
	pd_fail(&problem, bad ? PD_MALFORMED : PD_TRUNCATED, 0,
		"%s: %" PRIu64 ", the first at 0x%" PRIx64 " in trace.bin",
		bad ? "bad packets" : "overflows of the trace unit", damage.count,
		damage.first_offset);
	if (damage.count)
		report_run(chunk, damage.first_run, &problem);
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
		return report_packets(chunk, index, PD_GAP_BAD_PACKET) &&
		       report_packets(chunk, index, PD_GAP_OVERFLOW);
	struct pd_error problem = { 0 };
	pd_fail(&problem, PD_UNSUPPORTED, 0, "%s is not decoded; trace.bin has the bytes",
		cpu->unit->unsupported);
	report_run(chunk, cpu->runs.items, &problem);
	return true;
}

bool pd_report_aux(struct pd_chunk *chunk)
{
	struct pd_capture *capture = chunk->capture;
	if (!has_met(capture, PD_RECORD_AUXTRACE_INFO) && !has_met(capture, PD_RECORD_AUXTRACE))
		return true;
	struct pd_error damage = { 0 };
	bool is_etm;
	const struct pd_aux *aux = pd_aux_of(capture, chunk->job);
	if (!aux || !recognise(capture, &is_etm, &damage, chunk->job))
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
