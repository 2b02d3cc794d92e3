/* `script.txt`: the default output of `perf script`, column for column. */
#include "stacks/functions.h"
#include "stacks/lines.h"
#include "trace/payload.h"
#include "view/profile/columns.h"
#include "view/profile/timed.h"
#include "view/profile/views.h"

enum {
	COMM_WIDTH = 16,
	TID_WIDTH = 5,
	CPU_DIGITS = 3,
	SECONDS_WIDTH = 5,
	PERIOD_WIDTH = 10,
	ADDRESS_WIDTH = 16,
	WIDEST_EVENT_NAME = 256,
	/* A frame's line starts with a tab and its address. */
	NAME_AT = 1 + ADDRESS_WIDTH,
};

struct script {
	struct pd_out *out;
	struct pd_job *job;
	const struct pd_tracepoints *tracepoints;
	size_t event_width;
	struct pd_out line;
};

PD_INLINE void put_address(struct pd_out *out, uint64_t address)
{
	pd_pad(out, pd_hex_length(address), ADDRESS_WIDTH);
	pd_out_hex(out, address);
}

/** Gives a frame its line of a call chain, which stays with it in the cache. */
static bool make_line(struct script *script, struct pd_stack *stack, struct pd_frame *frame)
{
	struct pd_out *line = &script->line;
	struct pd_place place;
	if (!pd_place_of(&stack->cache, frame, &place, script->job))
		return false;
	line->size = 0;
	pd_out_char(line, '\t');
	put_address(line, place.script_address);
	pd_out_char(line, ' ');
	if (!frame->callee->symbol ||
	    frame->callee->label->size == frame->callee->symbol->name.size)
		pd_out_label(line, frame->callee->label);
	else
		pd_out_escaped(line, pd_clip_name(frame->callee->symbol->name), "");
	if (frame->callee->symbol) {
		pd_out_string(line, "+0x");
		pd_out_hex(line, place.symbol_offset);
	}
	pd_out_string(line, " (");
	pd_out_escaped(line, pd_binary_name(frame->callee->binary), "");
	pd_out_string(line, ")\n");
	return pd_keep_line(&stack->cache, frame, line, &script->job->error);
}

static bool make_missing_lines(struct script *script, struct pd_stack *stack)
{
	stack->line_bytes = 0;
	pd_each(frame, &stack->frames) {
		if (!(*frame)->line && !make_line(script, stack, *frame))
			return false;
		stack->line_bytes += (*frame)->line_size;
		/* The chunk will be refused, so the lines up to here are enough. */
		if (stack->line_bytes > PD_MAX_LIMITED_CHUNK)
			stack->frames.count = (size_t)(frame + 1 - stack->frames.items);
	}
	return true;
}

static bool put_chain(struct script *script, struct pd_stack *stack)
{
	if (stack->line_bytes >= PD_NO_LINE && !make_missing_lines(script, stack))
		return false;
	pd_out_char(script->out, '\n');
	pd_out_lines(script->out, stack);
	pd_out_char(script->out, '\n');
	return true;
}

/** Outside a call chain, perf prints the run-time address. */
static bool put_ip(struct script *script, struct pd_stack *stack)
{
	struct pd_frame *frame = pd_find_ip_frame(stack, script->job);
	if (!frame || (!frame->line && !make_line(script, stack, frame)))
		return false;
	pd_out_char(script->out, ' ');
	put_address(script->out, stack->sample.ip);
	pd_out_padded(script->out, frame->line + NAME_AT, frame->line_size - NAME_AT);
	return true;
}

PD_INLINE void put_tid(struct pd_run *run, int32_t tid)
{
	if (tid >= 0) {
		pd_run_filled(run, (uint32_t)tid, ' ', TID_WIDTH);
		return;
	}
	for (size_t size = 1 + pd_decimal_length(-(uint64_t)tid); size < TID_WIDTH; size++)
		pd_run_string(run, " ");
	pd_run_string(run, "-");
	pd_run_digits(run, -(uint64_t)tid);
}

/** All between the thread's name and the event's. */
PD_INLINE void put_numbers(struct pd_run *run, const struct pd_stack *stack,
			   const struct pd_share *share)
{
	const struct pd_sample *sample = &stack->sample;
	pd_run_string(run, " ");
	put_tid(run, stack->tid);
	pd_run_string(run, " ");
	if (sample->has & PD_SAMPLE_CPU) {
		pd_run_string(run, "[");
		pd_run_filled(run, sample->who.cpu, '0', CPU_DIGITS);
		pd_run_string(run, "] ");
	}
	if (sample->has & PD_SAMPLE_TIME) {
		uint64_t microseconds = sample->who.time / 1000;
		pd_run_filled(run, microseconds / 1000000, ' ', SECONDS_WIDTH);
		pd_run_string(run, ".");
		pd_run_filled(run, microseconds % 1000000, '0', 6);
		pd_run_string(run, ": ");
	}
	if (share->event->attr.type != PD_TYPE_TRACEPOINT) {
		pd_run_filled(run, share->weight, ' ', PERIOD_WIDTH);
		pd_run_string(run, " ");
	}
}

static bool put_share(struct script *script, struct pd_stack *stack, const struct pd_share *share)
{
	struct pd_out *out = script->out;
	const struct pd_sample *sample = &stack->sample;
	bool has_chain = sample->who.event->attr.sample_type & PD_SAMPLE_CALLCHAIN ||
			 stack->frames.count > 1;
	bool is_tracepoint = share->event->attr.type == PD_TYPE_TRACEPOINT;
	if (!has_chain)
		pd_pad(out, stack->raw_comm.size ?: stack->comm->size, COMM_WIDTH);
	pd_out_comm(out, stack);
	struct pd_run run = pd_begin_bare_run(out, 0);
	PD_FOR_THIS_RUN(&run, put_numbers(&run, stack, share));
	out->size += run.size;
	if (share->event->name.size < script->event_width)
		pd_out_repeat(out, ' ', script->event_width - share->event->name.size);
	pd_out_event_name(out, share->event);
	pd_out_string(out, ": ");
	if (is_tracepoint && share->event == sample->who.event)
		pd_out_payload(out, script->tracepoints, sample);
	if (has_chain)
		return put_chain(script, stack);
	if (!is_tracepoint && sample->has & PD_SAMPLE_IP)
		return put_ip(script, stack);
	pd_out_char(out, '\n');
	return true;
}

static bool put_sample(void *context, struct pd_stack *stack)
{
	pd_each(share, &stack->shares) {
		if (!put_share(context, stack, share))
			return false;
	}
	return true;
}

bool pd_render_script(struct pd_chunk *chunk)
{
	struct pd_capture *capture = chunk->capture;
	struct script script = { chunk->out, chunk->job };
	if (!pd_prefetch_kernel(capture, chunk->job) || !pd_index_finish(capture, chunk->job))
		return false;
	for (size_t i = 0; i < capture->events.count; i++) {
		size_t width = PD_MIN(capture->events.list[i]->name.size, WIDEST_EVENT_NAME);
		script.event_width = PD_MAX(script.event_width, width);
	}
	script.tracepoints = pd_tracepoints_of(capture, chunk->job);
	bool ok = script.tracepoints && pd_for_each_timed_stack(chunk, put_sample, &script);
	pd_out_deinit(&script.line);
	return ok;
}
