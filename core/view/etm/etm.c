#include "view/etm/etm.h"

#include "view/etm/files.h"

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

bool pd_offer_etm(struct pd_listing *listing)
{
	struct pd_error damage = { 0 };
	bool is_etm;
	uint64_t types = pd_type_bit(PD_RECORD_AUXTRACE) | pd_type_bit(PD_RECORD_AUX);
	return pd_etm_recognise(listing->capture, &is_etm, &damage, listing->job) &&
	       (!is_etm || pd_offer_with_types(listing, types));
}

bool pd_offer_aux(struct pd_listing *listing)
{
	struct pd_capture *capture = listing->capture;
	struct pd_error damage = { 0 };
	bool is_etm;
	if (!pd_aux_is_in_sight(capture))
		return true;
	return pd_etm_recognise(capture, &is_etm, &damage, listing->job) &&
	       (is_etm || pd_offer_with_types(listing, pd_type_bit(PD_RECORD_AUXTRACE)));
}
