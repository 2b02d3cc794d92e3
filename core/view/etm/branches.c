/* `branches` and `ranges`. A block's line hardly ever changes, so the block keeps its text. */
#include <stdio.h>

#include "view/etm/files.h"

enum view {
	BRANCHES,
	RANGES
};

/** file=, and symbol= if there is one. */
static void put_place(struct pd_etm_writer *writer, struct pd_sink *sink,
		      const struct pd_etm_window *window, uint64_t address)
{
	struct pd_etm_code *code = &writer->decoder->code;
	struct pd_place place;
	if (!window->region)
		return;
	pd_put_text(sink, "file", window->binary->name);
	if (pd_resolve(code->binaries, window->region, address, &place, writer->job) &&
	    place.symbol)
		pd_put_text(sink, "symbol", place.symbol->name);
}

/** Everything after the thread, with the newline. */
static struct pd_bytes make_label(struct pd_etm_writer *writer, struct pd_etm_block *block,
				  enum view view)
{
	struct pd_etm_code *code = &writer->decoder->code;
	struct pd_out out = { 0 };
	struct pd_sink sink;
	pd_sink_init(&sink, &out, PD_LOGFMT);
	sink.follows = true;
	put_place(writer, &sink, block->window,
		  view == RANGES ? pd_etm_address(block->pc) : block->last);
	pd_end_line(&sink);
	if (out.failed)
		pd_fail_memory(&writer->job->error);
	size_t known = code->labels.list.count;
	struct pd_bytes text = { (const uint8_t *)out.data, out.size };
	size_t number = pd_failed(&writer->job->error)
				? PD_NO_NAME
				: pd_names_add(&code->labels, text, &writer->job->error);
	pd_out_deinit(&out);
	if (number == PD_NO_NAME)
		return pd_bytes_of("\n");
	code->label_bytes += number == known ? text.size : 0;
	block->labels[view] = code->labels.list.items[number];
	return block->labels[view];
}

/** " tid=N", which rarely changes from one line to the next. */
struct thread_text {
	int32_t tid;
	size_t size;
	char text[24];
};

static void spell_thread(struct thread_text *thread, int32_t tid)
{
	thread->tid = tid;
	thread->size = (size_t)snprintf(thread->text, sizeof(thread->text), " tid=%" PRId32, tid);
}

PD_INLINE void end_line(struct pd_etm_writer *writer, struct pd_out *out,
			struct thread_text *thread, const struct pd_etm_step *step, enum view view)
{
	struct pd_etm_block *block = step->block;
	if (thread->tid != step->tid)
		spell_thread(thread, step->tid);
	struct pd_bytes label = block->labels[view];
	if (!label.size)
		label = make_label(writer, block, view);
	char *at = pd_out_room(out, thread->size + label.size);
	if (at) {
		memcpy(at, thread->text, sizeof(thread->text));
		memcpy(at + thread->size, label.data, label.size);
	}
	out->size += thread->size + label.size;
}

/** Two addresses; the keys come with their punctuation. */
PD_INLINE void begin_line(struct pd_out *out, const char *first_key, uint64_t first,
			  const char *second_key, uint64_t second)
{
	size_t first_size = pd_hex_length(first);
	size_t second_size = pd_hex_length(second);
	size_t size = strlen(first_key) + first_size + strlen(second_key) + second_size;
	char *at = pd_out_room(out, size);
	if (at) {
		at = mempcpy(at, first_key, strlen(first_key));
		pd_format_hex(at, first, first_size);
		at = mempcpy(at + first_size, second_key, strlen(second_key));
		pd_format_hex(at, second, second_size);
	}
	out->size += size;
}

static void write_gap(struct pd_etm_writer *writer, const struct pd_etm_step *step)
{
	struct pd_sink *sink = &writer->sink;
	if (!step->block) {
		pd_write_etm_gap(writer, step->detail, step->address);
		return;
	}
	pd_put_etm_gap(sink, step->detail);
	pd_put_hex(sink, "addr", pd_etm_address(step->block->pc));
	pd_put_int(sink, "tid", step->tid);
	put_place(writer, sink, step->block->window, pd_etm_address(step->block->pc));
	pd_end_line(sink);
}

static void write_exception(struct pd_etm_writer *writer, const struct pd_etm_step *step)
{
	struct pd_sink *sink = &writer->sink;
	pd_put_hex(sink, "from", pd_etm_address(step->block->pc));
	pd_put_hex(sink, "to", step->address);
	pd_put_word(sink, "kind", "exception");
	pd_put_int(sink, "tid", step->tid);
	pd_put_etm_exception(sink, step->detail);
	put_place(writer, sink, step->block->window, pd_etm_address(step->block->pc));
	pd_end_line(sink);
}

static bool is_taken(const struct pd_etm_step *step)
{
	return step->taken & (step->block->kind >= PD_INSTRUCTION_JUMP);
}

static void write_branches(void *context, const struct pd_etm_step *steps, size_t count)
{
	static const char kinds[][16] = { " kind=jump", " kind=call", " kind=return" };
	struct pd_etm_writer *writer = context;
	struct pd_out *out = writer->sink.out;
	struct thread_text thread;
	spell_thread(&thread, steps->tid);
	/* Whether a branch was taken is hard to predict, so the others are dropped without a jump.
	 */
	const struct pd_etm_step *kept[PD_ETM_STEP_BATCH + PD_MAX_ATOMS];
	size_t lines = 0;
	for (const struct pd_etm_step *step = steps; step < steps + count; step++) {
		kept[lines] = step;
		lines += step->type != PD_STEP_RANGE || (is_taken(step) & !step->block->indirect);
	}
	for (size_t i = 0; i < lines; i++) {
		const struct pd_etm_step *step = kept[i];
		const struct pd_etm_block *block = step->block;
		if (step->type == PD_STEP_GAP) {
			write_gap(writer, step);
		} else if (step->type == PD_STEP_EXCEPTION) {
			write_exception(writer, step);
		} else {
			/* A direct branch's step has no address, and an indirect one's block no
			 * target. */
			uint64_t to = step->address | pd_etm_address(block->target);
			begin_line(out, "from=0x", block->last, " to=0x", to);
			char *at = pd_out_room(out, sizeof(kinds[0]));
			if (at)
				memcpy(at, kinds[block->kind - PD_INSTRUCTION_JUMP],
				       sizeof(kinds[0]));
			out->size +=
				strlen(" kind=jump") + 2 * (block->kind == PD_INSTRUCTION_RETURN);
			end_line(writer, out, &thread, step, BRANCHES);
		}
	}
}

static void write_ranges(void *context, const struct pd_etm_step *steps, size_t count)
{
	struct pd_etm_writer *writer = context;
	struct pd_out *out = writer->sink.out;
	struct thread_text thread;
	spell_thread(&thread, steps->tid);
	for (const struct pd_etm_step *step = steps; step < steps + count; step++) {
		const struct pd_etm_block *block = step->block;
		if (step->type == PD_STEP_GAP)
			write_gap(writer, step);
		if (step->type != PD_STEP_RANGE)
			continue;
		begin_line(out, "start=0x", pd_etm_address(block->pc), " end=0x", block->last);
		pd_out_string(out, " instructions=");
		pd_out_uint(out, block->instructions);
		pd_out_string(out, " taken=");
		pd_out_char(out, (char)('0' + is_taken(step)));
		end_line(writer, out, &thread, step, RANGES);
	}
}

bool pd_render_etm_branches(struct pd_chunk *chunk)
{
	return pd_write_etm_piece(chunk,
				  (struct pd_etm_visitor){ PD_ETM_STEPS, .steps = write_branches });
}

bool pd_render_etm_ranges(struct pd_chunk *chunk)
{
	return pd_write_etm_piece(chunk,
				  (struct pd_etm_visitor){ PD_ETM_STEPS, .steps = write_ranges });
}
