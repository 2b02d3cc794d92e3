/* The files that decode no packet: config, trace.bin, dump/frames, and those of aux/. */
#include "base/search.h"
#include "etm/frames.h"
#include "view/etm/files.h"

static void put_features(struct pd_sink *sink, const struct pd_etm_unit *unit)
{
	const char *thread = "record";
	if (unit->thread_in_vmid)
		thread = "vmid";
	else if (unit->registers[PD_TRCCONFIGR] & PD_BIT(6))
		thread = "context_id";
	pd_put_word(sink, "thread_from", thread);
	pd_put_uint(sink, "return_stack", unit->return_stack);
	pd_put_uint(sink, "max_speculation", unit->max_speculation);
}

bool pd_render_etm_config(struct pd_chunk *chunk)
{
	static const char *const protocols[] = { "etmv3", "ptm", "etmv4", "ete" };
	static const char *const old_names[] = { "etmcr", "etmtraceidr", "etmccer", "etmidr" };
	static const char *const names[] = { "trcconfigr",    "trctraceidr", "trcidr0",
					     "trcidr1",	      "trcidr2",     "trcidr8",
					     "trcauthstatus", "trcdevarch" };
	const struct pd_etm_trace *trace = pd_etm_trace_of(chunk->capture, chunk->job);
	if (!trace)
		return false;
	const struct pd_etm_cpu *cpu = &trace->cpus[chunk->argument];
	const struct pd_etm_unit *unit = cpu->unit;
	bool is_old = unit->protocol < PD_ETM_V4;
	struct pd_sink sink;
	pd_sink_init(&sink, chunk->out, PD_LINES);
	pd_put_uint(&sink, "cpu", unit->cpu);
	pd_put_label(&sink, "protocol", unit->protocol, PD_LABELS(protocols));
	pd_put_hex(&sink, "trace_id", unit->trace_id);
	if (unit->sink)
		pd_put_hex(&sink, "sink", unit->sink);
	pd_put_uint(&sink, "header_version", trace->header.version);
	pd_put_uint(&sink, "snapshot", trace->header.snapshot);
	pd_put_uint(&sink, "stretches", cpu->runs.count);
	pd_put_uint(&sink, "bytes", cpu->size);
	pd_put_word(&sink, "decoder",
		    unit->unsupported	  ? "none"
		    : unit->needs_opencsd ? "opencsd"
					  : "replay");
	if (!is_old)
		put_features(&sink, unit);
	for (size_t i = 0; i < unit->register_count; i++)
		pd_put_hex(&sink, (is_old ? old_names : names)[i], unit->registers[i]);
	pd_end_line(&sink);
	return true;
}

/** A chunk is a slice. */
static bool render_slice(struct pd_chunk *chunk,
			 void (*write)(struct pd_out *out, struct pd_etm_slice *slice,
				       struct pd_bytes bytes))
{
	const struct pd_etm_trace *trace = pd_etm_trace_of(chunk->capture, chunk->job);
	struct pd_etm_slice slice;
	pd_buffer bytes = { 0 };
	bool ok = trace && pd_etm_load_slice(trace, &trace->cpus[chunk->argument], chunk->number,
					     &slice, &bytes, &chunk->job->error);
	chunk->past_end = ok && !slice.run;
	if (ok && slice.run)
		write(chunk->out, &slice, (struct pd_bytes){ bytes.items, bytes.count });
	free(bytes.items);
	return ok;
}

static void write_bytes(struct pd_out *out, struct pd_etm_slice *slice, struct pd_bytes bytes)
{
	if (!slice->run->stretch.formatted) {
		pd_out_write(out, bytes.data, bytes.size);
		return;
	}
	uint8_t own[PD_ETM_FILL];
	for (size_t at = 0; at < bytes.size; at += sizeof(own)) {
		struct pd_bytes frames = { bytes.data + at, PD_MIN(sizeof(own), bytes.size - at) };
		pd_out_write(
			out, own,
			pd_frames_extract(frames, &slice->id, slice->run->unit->trace_id, own));
	}
}

bool pd_render_etm_bytes(struct pd_chunk *chunk)
{
	return render_slice(chunk, write_bytes);
}

static void write_frames(struct pd_out *out, struct pd_etm_slice *slice, struct pd_bytes bytes)
{
	const struct pd_etm_run *run = slice->run;
	struct pd_sink sink;
	pd_sink_init(&sink, out, PD_LOGFMT);
	for (size_t at = 0; run->stretch.formatted && at + PD_FRAME_SIZE <= bytes.size;
	     at += PD_FRAME_SIZE) {
		struct pd_bytes frame = { bytes.data + at, PD_FRAME_SIZE };
		uint8_t own[PD_FRAME_SIZE];
		size_t size = pd_frames_extract(frame, &slice->id, run->unit->trace_id, own);
		if (size == 0)
			continue;
		pd_put_hex(&sink, "aux_offset", run->stretch.span.start + slice->start + at);
		pd_put_bytes(&sink, "frame", frame);
		pd_put_hex(&sink, "id", run->unit->trace_id);
		pd_put_bytes(&sink, "data", (struct pd_bytes){ own, size });
		pd_end_line(&sink);
	}
}

bool pd_render_etm_frames(struct pd_chunk *chunk)
{
	return render_slice(chunk, write_frames);
}

bool pd_render_aux_bytes(struct pd_chunk *chunk)
{
	const struct pd_aux *aux = pd_aux_of(chunk->capture, chunk->job);
	if (!aux)
		return false;
	const struct pd_aux_payload *first = &aux->payloads.items[chunk->argument];
	uint64_t slice = first->first_slice + chunk->number;
	const struct pd_aux_payload *payload = pd_last_at_most(&aux->payloads, first_slice, slice);
	uint64_t start = (slice - payload->first_slice) * PD_AUX_SLICE;
	chunk->past_end = payload->span.buffer != first->span.buffer || start > payload->span.size;
	if (chunk->past_end)
		return true;
	size_t size = PD_MIN(PD_AUX_SLICE, payload->span.size - start);
	char *at = pd_out_room(chunk->out, size);
	chunk->out->size += size;
	return !at || pd_source_read(payload->source, payload->offset + start, at, size,
				     &chunk->job->error);
}
