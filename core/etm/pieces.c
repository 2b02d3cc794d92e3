#include "etm/pieces.h"

#include "base/search.h"
#include "etm/decoder_pool.h"
#include "etm/piece_store.h"
#include "format/analysis.h"

enum {
	PIECE_LINES = 12 << 10,
	PIECE_BYTES = 1 << 20, /* Of the stretch, most of which may belong to other CPUs. */
	CHUNK_NAME_BYTES = 4 << 20,
	MAX_WARM_UP_PIECES = 32,
};

struct planned_piece {
	uint64_t first_chunk; /* Until the pass is over, how many chunks it has. */
	uint32_t run;
	uint32_t piece; /* In `pieces`. */
};

struct plan {
	struct pd_capture *capture;
	const struct pd_etm_cpu *cpu;
	enum pd_etm_depth depth;
	struct pd_etm_pieces *pieces;
	size_t long_name; /* For a pass that sees no code, and so must expect it in every line. */
	pthread_mutex_t mutex; /* For the rest, during the pass. */
	PD_VECTOR(struct planned_piece) entries;
	uint64_t chunks;
	struct pd_etm_damages damages;
};

/** The pass over one run. */
struct run_planner {
	struct plan *plan;
	struct pd_etm_decoder *decoder;
	uint32_t run;
	struct pd_etm_damages damages;
};

static void add_damage(struct pd_etm_damage *sum, struct pd_etm_damage more)
{
	more.count += sum->count;
	if (more.first_run && (!sum->first_run || more.first_offset < sum->first_offset))
		*sum = more;
	sum->count = more.count;
}

static void count_damage(void *context, const struct pd_etm_packet *packet)
{
	struct run_planner *planner = context;
	if (packet->gap != PD_GAP_BAD_PACKET && packet->gap != PD_GAP_OVERFLOW)
		return;
	struct pd_etm_damages *damages = &planner->damages;
	add_damage(packet->gap == PD_GAP_OVERFLOW ? &damages->overflows : &damages->bad_packets,
		   (struct pd_etm_damage){ 1, packet->offset, planner->decoder->input.run });
}

/** About as many lines as any view has had so far. */
static uint64_t lines_of(const struct pd_etm_decoder *decoder)
{
	return decoder->flow.total + decoder->atoms + pd_etm_input_offset(&decoder->input) / 2;
}

/** Ends a piece where the decoder is. */
static bool add_piece(struct run_planner *planner, struct pd_etm_piece *piece, uint64_t lines,
		      struct pd_error *err)
{
	struct plan *plan = planner->plan;
	size_t long_name = PD_MAX(plan->long_name, planner->decoder->code.longest_met);
	piece->stop = planner->decoder->input.taken;
	piece->chunk_lines = CHUNK_NAME_BYTES / PD_MAX(long_name, 1) + 1;
	struct planned_piece entry = { lines / piece->chunk_lines + 1, planner->run };
	if (!pd_etm_store_piece(plan->pieces, piece, &entry.piece, err))
		return false;
	pthread_mutex_lock(&plan->mutex);
	bool ok = pd_push(&plan->entries, entry, err);
	pthread_mutex_unlock(&plan->mutex);
	return ok;
}

static bool plan_piece(struct run_planner *planner, struct pd_error *err)
{
	struct pd_etm_decoder *decoder = planner->decoder;
	struct pd_etm_piece piece = { pd_etm_decoder_mark(decoder) };
	uint64_t before = lines_of(decoder);
	decoder->code.longest_met = 0;
	do {
		pd_etm_decoder_make_room(decoder);
	} while (pd_etm_decoder_advance(decoder) && lines_of(decoder) - before < PIECE_LINES &&
		 decoder->input.taken - piece.start.position.taken < PIECE_BYTES);
	return !pd_failed(err) && add_piece(planner, &piece, lines_of(decoder) - before, err);
}

static bool plan_run(struct pd_step *step)
{
	struct plan *plan = step->context;
	struct pd_etm_decoder *decoder = pd_etm_borrow_decoder(plan->capture, step->job);
	if (!decoder)
		return false;
	if (plan->depth == PD_ETM_STEPS)
		pd_etm_weigh_names(&decoder->code, true);
	struct run_planner planner = { plan, decoder, (uint32_t)step->index };
	decoder->visitor = (struct pd_etm_visitor){ plan->depth, &planner, .tallies = true,
						    .packet = count_damage };
	bool ok = pd_etm_decoder_open(decoder, plan->capture, &plan->cpu->runs.items[step->index],
				      NULL, UINT64_MAX, step->job);
	while (ok && !decoder->input.last)
		ok = plan_piece(&planner, &step->job->error);
	pd_etm_return_decoder(plan->capture, decoder);
	pthread_mutex_lock(&plan->mutex);
	add_damage(&plan->damages.bad_packets, planner.damages.bad_packets);
	add_damage(&plan->damages.overflows, planner.damages.overflows);
	pthread_mutex_unlock(&plan->mutex);
	return ok;
}

static int compare_entries(const void *left, const void *right)
{
	const struct planned_piece *a = left;
	const struct planned_piece *b = right;
	return PD_ORDER(a->run, b->run) ?: PD_ORDER(a->piece, b->piece);
}

static void number_chunks(struct plan *plan)
{
	pd_sort(&plan->entries, compare_entries);
	pd_each(entry, &plan->entries) {
		uint64_t count = entry->first_chunk;
		entry->first_chunk = plan->chunks;
		plan->chunks += count;
	}
}

/** The size of the longest file name, if that is long; otherwise 0. */
static size_t long_file_name(const struct pd_tasks *tasks)
{
	size_t longest = 0;
	pd_each(file, &tasks->files)
		longest = PD_MAX(longest, file->name.size);
	return longest > PD_ETM_LONG_NAMES ? longest : 0;
}

static void destroy_plan(void *result)
{
	struct plan *plan = result;
	free(plan->entries.items);
	free(plan);
}

/** The argument is twice the CPU's index, and 1 more for the replay. */
static void *build_plan(struct pd_capture *capture, uint64_t argument, struct pd_job *job)
{
	const struct pd_etm_trace *trace = pd_etm_trace_of(capture, job);
	/* Getting these first keeps workers from waiting for each other. */
	const struct pd_tasks *tasks = trace ? pd_tasks_of(capture, job) : NULL;
	struct pd_etm_pieces *pieces =
		tasks && pd_binaries_of(capture, job) ? pd_etm_pieces_of(capture, job) : NULL;
	struct plan *plan = pieces ? pd_allocate(1, sizeof(*plan), &job->error) : NULL;
	if (!plan)
		return NULL;
	bool replayed = argument % 2;
	*plan = (struct plan){ .capture = capture,
			       .cpu = &trace->cpus[argument / 2],
			       .depth = replayed ? PD_ETM_STEPS : PD_ETM_PACKETS,
			       .pieces = pieces,
			       .long_name = replayed ? 0 : long_file_name(tasks),
			       .mutex = PTHREAD_MUTEX_INITIALIZER };
	if (!pd_parallel(&capture->pool, plan->cpu->runs.count, plan_run, plan, job)) {
		destroy_plan(plan);
		return NULL;
	}
	number_chunks(plan);
	return plan;
}

static const struct plan *plan_of(struct pd_capture *capture, size_t cpu, bool replayed,
				  struct pd_job *job)
{
	static const struct pd_analysis analysis = { build_plan, destroy_plan };
	return pd_analyse(capture, &analysis, 2 * cpu + replayed, job);
}

/**
 * OpenCSD's state cannot be saved, so it starts early enough to have found it again. That takes
 * the run's start or two landmarks, as the address that belongs to the latest may be still to come.
 */
static struct pd_etm_mark warm_up_from(const struct plan *plan, const struct planned_piece *entry,
				       const struct pd_etm_mark *start, struct pd_error *err)
{
	struct pd_etm_mark best = *start;
	struct pd_etm_mark early = *start;
	for (size_t back = 1; early.position.taken && start->landmarks - early.landmarks < 2;
	     back++) {
		if (back > MAX_WARM_UP_PIECES)
			return best;
		early = pd_etm_load_piece(plan->pieces, (entry - back)->piece, err).start;
		if (best.landmarks != early.landmarks)
			best = early;
	}
	return early;
}

static bool decode(struct pd_etm_decoder *decoder, const struct plan *plan, uint64_t chunk,
		   struct pd_job *job)
{
	const struct planned_piece *entry = pd_last_at_most(&plan->entries, first_chunk, chunk);
	struct pd_etm_piece piece = pd_etm_load_piece(plan->pieces, entry->piece, &job->error);
	struct pd_etm_mark mark = piece.start;
	pd_etm_weigh_names(&decoder->code, false);
	if (decoder->visitor.depth != plan->depth)
		mark = warm_up_from(plan, entry, &piece.start, &job->error);
	if (pd_failed(&job->error) ||
	    !pd_etm_decoder_open(decoder, plan->capture, &plan->cpu->runs.items[entry->run], &mark,
				 piece.stop, job))
		return false;
	decoder->unwanted = (chunk - entry->first_chunk) * piece.chunk_lines;
	if (chunk + 1 < plan->chunks &&
	    pd_last_at_most(&plan->entries, first_chunk, chunk + 1) == entry)
		decoder->wanted = piece.chunk_lines;
	do {
		pd_etm_decoder_make_room(decoder);
		decoder->muted = decoder->input.taken < piece.start.position.taken;
	} while (decoder->wanted && pd_etm_decoder_advance(decoder));
	return !pd_failed(&job->error);
}

bool pd_etm_decode_chunk(struct pd_etm_decoder *decoder, struct pd_capture *capture, size_t cpu,
			 uint64_t chunk, bool *past_end, struct pd_job *job)
{
	const struct pd_etm_trace *trace = pd_etm_trace_of(capture, job);
	bool replayed = trace && pd_etm_is_replayed(trace->cpus[cpu].unit, decoder->visitor.depth);
	const struct plan *plan = trace ? plan_of(capture, cpu, replayed, job) : NULL;
	if (!plan)
		return false;
	*past_end = chunk >= plan->chunks;
	return *past_end || decode(decoder, plan, chunk, job);
}

const struct pd_etm_damages *pd_etm_damages_of(struct pd_capture *capture, size_t cpu,
					       struct pd_job *job)
{
	const struct plan *plan = plan_of(capture, cpu, false, job);
	return plan ? &plan->damages : NULL;
}
