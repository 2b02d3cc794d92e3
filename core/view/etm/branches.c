/* `branches` and `ranges`. A block's line hardly ever changes, so the block keeps its text. */
#include "view/etm/files.h"

enum view {
	BRANCHES,
	RANGES
};

enum {
	MAX_HEAD = 112, /* All that comes before the place. */
	STRIDE = 128,	/* Most lines are copied as one piece of this size. */
};

struct pd_etm_line {
	/* What the text was made for. */
	uint64_t address;
	int32_t tid;
	uint32_t size;
	char *text; /* It ends where the room for it does, so the place never moves. */
	uint32_t place_size;
	uint32_t taken_at; /* In a range's text: its digit is filled in for each line. */
	char room[];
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
	    place.symbol && !place.symbol->is_made_up)
		pd_put_text(sink, "symbol", place.symbol->name);
}

/** A line that has only its place and its newline so far. */
static struct pd_etm_line *add_line(struct pd_etm_writer *writer, const struct pd_etm_block *block,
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
	size_t size = sizeof(struct pd_etm_line) + MAX_HEAD + PD_MAX(out.size, STRIDE);
	struct pd_etm_line *line = NULL;
	if (!pd_failed(&writer->job->error))
		line = pd_arena_allocate(&code->arena, size, &writer->job->error);
	if (line) {
		memcpy(line->room + MAX_HEAD, out.data, out.size);
		line->place_size = (uint32_t)out.size;
		code->line_bytes += size;
	}
	pd_out_deinit(&out);
	return line;
}

PD_INLINE void put_address(struct pd_out *out, const char *key, uint64_t address)
{
	pd_out_string(out, key);
	pd_out_hex(out, address);
}

/** Makes the block's line fit the step. NULL on failure. */
static struct pd_etm_line *update_line(struct pd_etm_writer *writer, const struct pd_etm_step *step,
				       enum view view)
{
	static const char *const kinds[] = { " kind=jump", " kind=call", " kind=return" };
	struct pd_etm_block *block = step->block;
	struct pd_etm_line *line = block->lines[view] ?: add_line(writer, block, view);
	block->lines[view] = line;
	if (!line)
		return NULL;
	char room[MAX_HEAD + 2 * PD_OUT_SLACK];
	struct pd_out head = { room, .capacity = sizeof(room) };
	if (view == BRANCHES) {
		put_address(&head, "from=0x", block->last);
		put_address(&head, " to=0x",
			    block->indirect ? step->address : pd_etm_address(block->target));
		pd_out_string(&head, kinds[block->kind - PD_INSTRUCTION_JUMP]);
	} else {
		put_address(&head, "start=0x", pd_etm_address(block->pc));
		put_address(&head, " end=0x", block->last);
		pd_out_string(&head, " instructions=");
		pd_out_uint(&head, block->instructions);
		pd_out_string(&head, " taken=0");
		line->taken_at = (uint32_t)head.size - 1;
	}
	pd_out_string(&head, " tid=");
	pd_out_int(&head, step->tid);
	line->address = step->address;
	line->tid = step->tid;
	line->size = (uint32_t)head.size + line->place_size;
	line->text = memcpy(line->room + MAX_HEAD - head.size, room, head.size);
	return line;
}

PD_INLINE bool is_taken(const struct pd_etm_step *step)
{
	return step->taken & (step->block->kind >= PD_INSTRUCTION_JUMP);
}

PD_INLINE void write_line(struct pd_etm_writer *writer, struct pd_out *out,
			  const struct pd_etm_step *step, enum view view)
{
	const struct pd_etm_line *line = step->block->lines[view];
	if (!line || line->address != step->address || line->tid != step->tid)
		line = update_line(writer, step, view);
	if (!line)
		return;
	size_t size = line->size;
	char *at = pd_out_room(out, size + STRIDE);
	out->size += size;
	if (at && size <= STRIDE)
		memcpy(at, line->text, STRIDE);
	else if (at)
		memcpy(at, line->text, size);
	if (at && view == RANGES)
		at[line->taken_at] = (char)('0' + is_taken(step));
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

static void write_branches(void *context, const struct pd_etm_step *steps, size_t count)
{
	struct pd_etm_writer *writer = context;
	struct pd_out *out = writer->sink.out;
	/* Which were taken is hard to predict, so the others are dropped without a jump. */
	uint16_t kept[PD_ETM_STEP_BATCH + PD_ETM_STEP_ROOM] = { 0 };
	size_t lines = 0;
	for (size_t i = 0; i < count; i++) {
		kept[lines] = (uint16_t)i;
		lines += (steps[i].type != PD_STEP_RANGE) | steps[i].jumped;
	}
	for (size_t i = 0; i < lines; i++) {
		const struct pd_etm_step *step = &steps[kept[i]];
		if (step->type <= PD_STEP_INDIRECT)
			write_line(writer, out, step, BRANCHES);
		else if (step->type == PD_STEP_EXCEPTION)
			write_exception(writer, step);
		else
			write_gap(writer, step);
	}
}

static void write_ranges(void *context, const struct pd_etm_step *steps, size_t count)
{
	struct pd_etm_writer *writer = context;
	struct pd_out *out = writer->sink.out;
	for (const struct pd_etm_step *step = steps; step < steps + count; step++) {
		if (step->type == PD_STEP_RANGE)
			write_line(writer, out, step, RANGES);
		else if (step->type == PD_STEP_GAP)
			write_gap(writer, step);
	}
}

bool pd_render_etm_branches(struct pd_chunk *chunk)
{
	return pd_write_etm_chunk(chunk,
				  (struct pd_etm_visitor){ PD_ETM_STEPS, .steps = write_branches });
}

bool pd_render_etm_ranges(struct pd_chunk *chunk)
{
	return pd_write_etm_chunk(chunk,
				  (struct pd_etm_visitor){ PD_ETM_STEPS, .steps = write_ranges });
}
