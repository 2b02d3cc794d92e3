#include "etm/trace.h"

#include "base/search.h"
#include "etm/frames.h"
#include "format/analysis.h"

bool pd_etm_recognise(struct pd_capture *capture, bool *is_etm, struct pd_error *damage,
		      struct pd_job *job)
{
	*is_etm = false;
	/* Recorders write the header before any trace or sample, so opening has met it. */
	if (!(pd_index_types_seen(&capture->index) & pd_type_bit(PD_RECORD_AUXTRACE_INFO)))
		return true;
	const struct pd_aux_info *info = pd_aux_info_of(capture, job);
	/* simpleperf's --decode-etm keeps the AUX records, but branch lists for the trace. */
	if (!info || info->type != PD_AUX_TYPE_ETM ||
	    pd_feature_at_open(capture, PD_FEATURE_ETM_BRANCH_LIST))
		return info != NULL;
	struct pd_etm_header header = { 0 };
	*is_etm = pd_etm_read_header(info, capture->header.big_endian, &header, damage);
	free(header.units.items);
	return pd_pass_on_failure(&job->error, damage);
}

/*
 * Each barrier, and each source between two, makes a stretch that takes memory. No sound capture
 * has one for every few bytes, but a compressed one could ask for millions.
 */
enum {
	FREE_SHARES = 128 << 10,
	BYTES_PER_SHARE = 32,
};

struct trace_scanner {
	struct pd_etm_trace *trace;
	struct pd_map cpus; /* From a CPU's number to its first unit's index + 1. */
	pd_buffer bytes;
	uint64_t shares;
	uint64_t max_shares;
	struct pd_job *job;
};

static struct pd_etm_cpu *cpu_numbered(const struct trace_scanner *scanner, uint32_t number)
{
	const uint64_t *index = pd_map_find(&scanner->cpus, number);
	return index ? &scanner->trace->cpus[*index - 1] : NULL;
}

static bool number_cpus(struct trace_scanner *scanner, const struct pd_aux *aux)
{
	struct pd_etm_trace *trace = scanner->trace;
	for (size_t i = 0; i < trace->header.units.count; i++) {
		trace->cpus[i].unit = &trace->header.units.items[i];
		uint64_t *index =
			pd_map_add(&scanner->cpus, trace->cpus[i].unit->cpu, &scanner->job->error);
		if (!index)
			return false;
		*index = *index ?: i + 1;
	}
	pd_each(id, &aux->hardware_ids) {
		const struct pd_etm_cpu *cpu = cpu_numbered(scanner, id->cpu);
		uint64_t major_version = id->value >> 60;
		if (!cpu || major_version != 0)
			continue;
		struct pd_etm_unit *unit = &trace->header.units.items[cpu - trace->cpus];
		unit->trace_id = id->value % PD_TRACE_IDS;
		unit->sink = (uint32_t)(id->value >> 8);
		unit->has_hardware_id = true;
	}
	return true;
}

/** Of the CPUs that claim an ID, the likeliest to have written to the owner's buffer. */
static struct pd_etm_cpu *cpu_with_id(const struct trace_scanner *scanner, uint8_t id,
				      const struct pd_etm_cpu *owner)
{
	struct pd_etm_cpu *best = NULL;
	int best_rank = -1;
	pd_each(unit, &scanner->trace->header.units) {
		if (unit->trace_id != id)
			continue;
		int rank = 4 * unit->has_hardware_id;
		if (owner)
			rank += 2 * (unit->sink == owner->unit->sink) + (unit == owner->unit);
		if (rank > best_rank) {
			best = cpu_numbered(scanner, unit->cpu);
			best_rank = rank;
		}
	}
	return best && best->unit->trace_id == id ? best : NULL;
}

static bool note_problem(struct trace_scanner *scanner, const struct pd_etm_stretch *stretch)
{
	return pd_absorb(&scanner->trace->problems, "etm", stretch->span.part,
			 &scanner->job->error);
}

static bool add_run(struct trace_scanner *scanner, struct pd_etm_cpu *cpu,
		    const struct pd_etm_stretch *stretch, uint64_t size, size_t slice_ids)
{
	/* A sink that CPUs share puts their trace in the buffer of whichever stops last. */
	bool its_own =
		stretch->span.buffer & PD_AUX_PER_THREAD || stretch->span.buffer == cpu->unit->cpu;
	struct pd_etm_run run = { .unit = cpu->unit,
				  .stretch = *stretch,
				  .tid = its_own ? stretch->span.tid : -1,
				  .offset = cpu->size,
				  .first_slice = cpu->slices,
				  .slice_ids = slice_ids };
	if (size == 0)
		run.stretch.span.size = 0;
	cpu->size += size;
	scanner->trace->size += size;
	cpu->slices += (run.stretch.span.size + PD_ETM_SLICE - 1) / PD_ETM_SLICE;
	return pd_push(&cpu->runs, run, &scanner->job->error);
}

/** For bytes that name no source. As in perf, a thread's buffer goes by the first CPU. */
static bool add_to_owner(struct trace_scanner *scanner, const struct pd_etm_stretch *stretch,
			 uint64_t size)
{
	struct pd_etm_cpu *owner = stretch->cpu < 0 ? scanner->trace->cpus
						    : cpu_numbered(scanner, (uint32_t)stretch->cpu);
	if (owner)
		return add_run(scanner, owner, stretch, size, 0);
	pd_fail(&scanner->job->error, PD_MALFORMED, stretch->span.record_offset,
		"trace of CPU %" PRId32 ", which the ETM header does not describe, is not shown",
		stretch->cpu);
	return note_problem(scanner, stretch);
}

static bool share_out(struct trace_scanner *scanner, const struct pd_etm_stretch *stretch,
		      const uint64_t counts[PD_TRACE_IDS], size_t slice_ids)
{
	const struct pd_etm_cpu *owner = cpu_numbered(scanner, (uint32_t)stretch->cpu);
	bool shown = false;
	uint64_t strays = 0;
	unsigned stray_id = 0;
	for (unsigned id = 1; id <= PD_LAST_TRACE_ID; id++) {
		struct pd_etm_cpu *cpu =
			counts[id] ? cpu_with_id(scanner, (uint8_t)id, owner) : NULL;
		if (cpu && !add_run(scanner, cpu, stretch, counts[id], slice_ids))
			return false;
		shown |= cpu != NULL;
		scanner->shares += counts[id] != 0;
		if (counts[id] && !cpu) {
			strays += counts[id];
			stray_id = stray_id ?: id;
		}
	}
	if (strays)
		pd_fail(&scanner->job->error, PD_MALFORMED, stretch->span.record_offset,
			"%" PRIu64 " bytes of trace have IDs that no CPU has, such as 0x%x", strays,
			stray_id);
	else if (!shown && counts[PD_NO_TRACE_ID])
		pd_fail(&scanner->job->error, PD_MALFORMED, stretch->span.record_offset,
			"%" PRIu64 " bytes of trace have no ID", counts[PD_NO_TRACE_ID]);
	if (!note_problem(scanner, stretch))
		return false;
	return shown || !stretch->ending || add_to_owner(scanner, stretch, 0);
}

/** Shares out a formatted stretch as far as its first barrier, and leaves what follows in *rest. */
static bool scan_frames(struct trace_scanner *scanner, struct pd_etm_stretch *rest)
{
	struct pd_error *err = &scanner->job->error;
	struct pd_etm_stretch stretch = *rest;
	uint64_t counts[PD_TRACE_IDS] = { 0 };
	size_t slice_ids = scanner->trace->slice_ids.count;
	uint8_t id = PD_NO_TRACE_ID;
	bool blank = true;
	bool barrier = false;
	uint64_t done = 0;
	/* Reads start small, so that a buffer full of barriers costs no more than any other. */
	for (size_t size = 256; done < rest->span.size && !barrier;
	     size = PD_MIN(done, PD_ETM_SLICE)) {
		struct pd_extent extent = { rest->offset + done,
					    PD_MIN(size, rest->span.size - done) };
		if (!pd_keep_going(scanner->job) ||
		    (done % PD_ETM_SLICE == 0 && !pd_push(&scanner->trace->slice_ids, id, err)) ||
		    !pd_source_load(rest->source, extent, &scanner->bytes, err))
			return false;
		struct pd_bytes frames = { scanner->bytes.items, scanner->bytes.count };
		size_t whole = pd_frames_count(frames, &id, counts);
		struct pd_bytes left = { frames.data + whole, frames.size - whole };
		blank = blank && pd_all_zero((struct pd_bytes){ frames.data, whole });
		barrier = left.size >= PD_FRAME_SIZE;
		done += barrier ? whole : frames.size;
		if (barrier)
			stretch.ending = PD_GAP_LOST;
		else if (!pd_all_zero(left))
			stretch.ending = PD_GAP_TRUNCATED;
	}
	stretch.span.size = done;
	scanner->shares += barrier;
	done += barrier ? PD_FRAME_SIZE : 0;
	rest->offset += done;
	rest->span.start += done;
	rest->span.size -= done;
	if (blank)
		counts[PD_NO_TRACE_ID] = 0;
	return share_out(scanner, &stretch, counts, slice_ids);
}

static bool scan_stretch(struct trace_scanner *scanner, struct pd_etm_stretch stretch)
{
	if (!stretch.formatted || stretch.span.size == 0)
		return add_to_owner(scanner, &stretch, stretch.span.size);
	while (stretch.span.size && scanner->shares <= scanner->max_shares) {
		if (!scan_frames(scanner, &stretch))
			return false;
	}
	if (scanner->shares > scanner->max_shares)
		pd_fail(&scanner->job->error, PD_UNSUPPORTED, stretch.span.record_offset,
			"the frames hold more than the limit of %" PRIu64
			" stretches; later ones are not shown",
			scanner->max_shares);
	return note_problem(scanner, &stretch);
}

static void destroy_trace(void *result)
{
	struct pd_etm_trace *trace = result;
	for (size_t i = 0; trace->cpus && i < trace->header.units.count; i++)
		free(trace->cpus[i].runs.items);
	free(trace->cpus);
	free(trace->header.units.items);
	free(trace->slice_ids.items);
	free(trace->problems.kept.items);
	free(trace);
}

static void *build_trace(struct pd_capture *capture, uint64_t argument, struct pd_job *job)
{
	struct pd_error *err = &job->error;
	const struct pd_aux_info *info = pd_aux_info_of(capture, job);
	const struct pd_aux *aux = info ? pd_aux_of(capture, job) : NULL;
	struct pd_etm_trace *trace = aux ? pd_allocate(1, sizeof(*trace), err) : NULL;
	if (!trace)
		return NULL;
	if (pd_etm_read_header(info, capture->header.big_endian, &trace->header, err))
		trace->cpus = pd_allocate(trace->header.units.count, sizeof(*trace->cpus), err);
	struct trace_scanner scanner = { trace, .max_shares = FREE_SHARES, .job = job };
	pd_each(part, &capture->parts)
		scanner.max_shares += part->source.size / BYTES_PER_SHARE;
	pd_etm_stretches stretches = { 0 };
	bool ok = trace->cpus && number_cpus(&scanner, aux) &&
		  pd_etm_cut_stretches(aux, &stretches, err);
	pd_each(stretch, &stretches)
		ok = ok &&
		     (scanner.shares > scanner.max_shares || scan_stretch(&scanner, *stretch));
	free(stretches.items);
	free(scanner.bytes.items);
	pd_map_deinit(&scanner.cpus);
	if (ok)
		return trace;
	destroy_trace(trace);
	return NULL;
}

const struct pd_etm_trace *pd_etm_trace_of(struct pd_capture *capture, struct pd_job *job)
{
	static const struct pd_analysis analysis = { build_trace, destroy_trace };
	return pd_analyse(capture, &analysis, 0, job);
}

bool pd_etm_load_slice(const struct pd_etm_trace *trace, const struct pd_etm_cpu *cpu,
		       uint64_t number, struct pd_etm_slice *slice, pd_buffer *bytes,
		       struct pd_error *err)
{
	*slice = (struct pd_etm_slice){ 0 };
	if (number >= cpu->slices)
		return true;
	const struct pd_etm_run *run = pd_last_at_most(&cpu->runs, first_slice, number);
	number -= run->first_slice;
	slice->run = run;
	slice->start = number * PD_ETM_SLICE;
	if (run->stretch.formatted)
		slice->id = trace->slice_ids.items[run->slice_ids + number];
	struct pd_extent extent = { run->stretch.offset + slice->start,
				    PD_MIN(PD_ETM_SLICE, run->stretch.span.size - slice->start) };
	return pd_source_load(run->stretch.source, extent, bytes, err);
}
