/* `samples.tsv`: a row for each sample, with the same columns in every capture. */
#include "base/number.h"
#include "stacks/functions.h"
#include "view/profile/timed.h"
#include "view/profile/views.h"

struct sheet {
	struct pd_out *out;
	struct pd_job *job;
	/* The last row's binary, escaped: the next row's is most often the same. */
	const struct pd_binary *binary;
	struct pd_out binary_name;
};

/** A column that is empty unless the sample has the field. */
PD_INLINE void put_number(struct pd_out *out, bool present, uint64_t value)
{
	if (present)
		pd_out_uint(out, value);
	pd_out_char(out, '\t');
}

PD_INLINE void put_id(struct pd_out *out, bool present, int32_t id)
{
	if (present)
		pd_out_int(out, id);
	pd_out_char(out, '\t');
}

static bool put_place(struct sheet *sheet, struct pd_stack *stack)
{
	struct pd_out *out = sheet->out;
	if (!(stack->sample.has & PD_SAMPLE_IP)) {
		pd_out_string(out, "\t\t\t");
		return true;
	}
	const struct pd_frame *frame = pd_find_ip_frame(stack, sheet->job);
	if (!frame)
		return false;
	if (frame->callee->binary != sheet->binary || sheet->binary_name.size == 0) {
		sheet->binary = frame->callee->binary;
		sheet->binary_name.size = 0;
		pd_out_escaped(&sheet->binary_name, pd_binary_name(frame->callee->binary), "");
		if (sheet->binary_name.failed)
			return pd_fail_memory(&sheet->job->error);
	}
	/* With 0x or without its zeros, DuckDB takes it for a number, and fails on a kernel
	 * address. */
	char digits[16];
	pd_format_hex16(digits, stack->sample.ip);
	pd_out_write(out, digits, sizeof(digits));
	pd_out_char(out, '\t');
	pd_out_write(out, sheet->binary_name.data, sheet->binary_name.size);
	pd_out_char(out, '\t');
	pd_out_label(out, frame->callee->label);
	pd_out_char(out, '\t');
	return true;
}

static void put_stack(struct pd_out *out, const struct pd_stack *stack)
{
	for (size_t i = stack->frames.count; i-- > 0;) {
		pd_out_label(out, stack->frames.items[i]->callee->label);
		if (i > 0)
			pd_out_char(out, ';');
	}
	pd_out_char(out, '\n');
}

static bool put_rows(void *context, struct pd_stack *stack)
{
	struct sheet *sheet = context;
	struct pd_out *out = sheet->out;
	const struct pd_sample *sample = &stack->sample;
	pd_drop_runtime_frames(stack);
	pd_each(share, &stack->shares) {
		put_number(out, sample->has & PD_SAMPLE_TIME, sample->who.time);
		put_number(out, sample->has & PD_SAMPLE_CPU, sample->who.cpu);
		put_id(out, sample->has & PD_SAMPLE_TID, stack->pid);
		put_id(out, sample->has & PD_SAMPLE_TID, stack->tid);
		pd_out_comm(out, stack);
		pd_out_char(out, '\t');
		pd_out_event_name(out, share->event);
		pd_out_char(out, '\t');
		put_number(out, true, share->weight);
		if (!put_place(sheet, stack))
			return false;
		put_stack(out, stack);
	}
	return true;
}

bool pd_render_samples_tsv(struct pd_chunk *chunk)
{
	struct sheet sheet = { chunk->out, chunk->job };
	if (chunk->number == 0)
		pd_out_string(
			chunk->out,
			"time\tcpu\tpid\ttid\tcomm\tevent\tperiod\tip\tbinary\tsymbol\tstack\n");
	bool ok = pd_for_each_timed_stack(chunk, put_rows, &sheet);
	pd_out_deinit(&sheet.binary_name);
	return ok;
}
