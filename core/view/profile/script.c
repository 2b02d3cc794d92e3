/* `script.txt`: the default output of `perf script`, column for column. */
#include "stacks/functions.h"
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
	if (!frame->symbol || frame->label->size == frame->symbol->name.size)
		pd_out_label(line, frame->label);
	else
		pd_out_escaped(line, pd_clip_name(frame->symbol->name), "");
	if (frame->symbol) {
		pd_out_string(line, "+0x");
		pd_out_hex(line, place.symbol_offset);
	}
	pd_out_string(line, " (");
	pd_out_escaped(line, pd_binary_name(frame->binary), "");
	pd_out_string(line, ")\n");
	return pd_keep_line(&stack->cache, frame, line, &script->job->error);
}

static bool put_chain(struct script *script, struct pd_stack *stack)
{
	struct pd_frame *const *frames = stack->frames.items;
	size_t count = stack->frames.count;
	size_t size = 0;
	for (size_t i = 0; i < count; i++) {
		if (!frames[i]->line && !make_line(script, stack, frames[i]))
			return false;
		size += frames[i]->line_size;
	}
	pd_out_char(script->out, '\n');
	char *at = pd_out_room(script->out, size);
	for (size_t i = 0; at && i < count; i++)
		at = pd_copy_padded(at, frames[i]->line, frames[i]->line_size);
	script->out->size += size;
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

static void put_who_and_when(struct pd_out *out, const struct pd_stack *stack, bool has_chain)
{
	const struct pd_sample *sample = &stack->sample;
	if (!has_chain)
		pd_pad(out, stack->raw_comm.size ?: stack->comm->size, COMM_WIDTH);
	pd_out_comm(out, stack);
	pd_out_char(out, ' ');
	int64_t tid = stack->tid;
	pd_pad(out, pd_decimal_length((uint64_t)(tid < 0 ? -tid : tid)) + (tid < 0), TID_WIDTH);
	pd_out_int(out, tid);
	pd_out_char(out, ' ');
	if (sample->has & PD_SAMPLE_CPU) {
		pd_out_char(out, '[');
		pd_out_digits(out, sample->who.cpu,
			      PD_MAX(pd_decimal_length(sample->who.cpu), CPU_DIGITS));
		pd_out_string(out, "] ");
	}
	if (sample->has & PD_SAMPLE_TIME) {
		uint64_t microseconds = sample->who.time / 1000;
		pd_out_padded_uint(out, microseconds / 1000000, SECONDS_WIDTH);
		pd_out_char(out, '.');
		pd_out_digits(out, microseconds % 1000000, 6);
		pd_out_string(out, ": ");
	}
}

static bool put_share(struct script *script, struct pd_stack *stack, const struct pd_share *share)
{
	struct pd_out *out = script->out;
	const struct pd_sample *sample = &stack->sample;
	bool has_chain = sample->who.event->attr.sample_type & PD_SAMPLE_CALLCHAIN ||
			 stack->frames.count > 1;
	bool is_tracepoint = share->event->attr.type == PD_TYPE_TRACEPOINT;
	put_who_and_when(out, stack, has_chain);
	if (!is_tracepoint) {
		pd_out_padded_uint(out, share->weight, PERIOD_WIDTH);
		pd_out_char(out, ' ');
	}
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
	if (!pd_index_finish(capture, chunk->job))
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
