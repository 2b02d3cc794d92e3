#include "etm/pieces.h"

#include "etm/search.h"
#include "format/analysis.h"

enum {
	PIECE_LINES = 12 << 10,
	PIECE_BYTES = 1 << 20, /* Of the stretch, most of which may belong to other CPUs. */
	MAX_WARM_UP_PIECES = 32,
	SPILL_ABOVE = 16 << 20, /* The marks of a larger trace go to a temporary file. */
};

/** The decoders that are not in use. */
struct stable {
	pthread_mutex_t mutex;
	struct pd_etm_decoder *idle;
};

static void *build_stable(struct pd_capture *capture, uint64_t argument, struct pd_job *job)
{
	struct stable *stable = pd_allocate(1, sizeof(*stable), &job->error);
	if (stable)
		pthread_mutex_init(&stable->mutex, NULL);
	return stable;
}

static void destroy_stable(void *result)
{
	struct stable *stable = result;
	while (stable->idle) {
		struct pd_etm_decoder *decoder = stable->idle;
		stable->idle = decoder->next_idle;
		pd_etm_decoder_destroy(decoder);
	}
	free(stable);
}

static const struct pd_analysis stable_analysis = { build_stable, destroy_stable };

struct pd_etm_decoder *pd_etm_borrow_decoder(struct pd_capture *capture, struct pd_job *job)
{
	struct stable *stable = pd_analyse(capture, &stable_analysis, 0, job);
	if (!stable)
		return NULL;
	pthread_mutex_lock(&stable->mutex);
	struct pd_etm_decoder *decoder = stable->idle;
	if (decoder)
		stable->idle = decoder->next_idle;
	pthread_mutex_unlock(&stable->mutex);
	return decoder ?: pd_allocate(1, sizeof(*decoder), &job->error);
}

void pd_etm_return_decoder(struct pd_capture *capture, struct pd_etm_decoder *decoder)
{
	/* The stable has been built, so this neither waits nor fails. */
	struct pd_job job = { 0 };
	struct stable *stable = pd_analyse(capture, &stable_analysis, 0, &job);
	pthread_mutex_lock(&stable->mutex);
	decoder->next_idle = stable->idle;
	stable->idle = decoder;
	pthread_mutex_unlock(&stable->mutex);
}

/* The gaps that `problems` counts. */
static const enum pd_etm_gap counted_gaps[] = { PD_GAP_BAD_PACKET, PD_GAP_OVERFLOW };

struct run_plan {
	uint64_t first_piece;
	/* Where its pieces start, apart from the first. Once they are spilled, only the count is
	 * left. */
	PD_VECTOR(struct pd_etm_mark) marks;
	uint64_t spilled_at;
	struct pd_etm_damage damage[PD_COUNT(counted_gaps)];
};

struct plan {
	struct pd_capture *capture;
	const struct pd_etm_cpu *cpu;
	enum pd_etm_depth depth;
	PD_VECTOR(struct run_plan) runs;
	uint64_t pieces;
	struct pd_source spill; /* Its descriptor is -1 if it is not in use. */
	pthread_mutex_t spilling;
};

static void count_damage(void *context, const struct pd_etm_packet *packet)
{
	struct run_plan *run = context;
	for (size_t i = 0; packet->gap && i < PD_COUNT(counted_gaps); i++) {
		if (packet->gap == counted_gaps[i] && run->damage[i].count++ == 0)
			run->damage[i].first_offset = packet->offset;
	}
}

/** About as many lines as any view has had so far. */
static uint64_t lines_of(const struct pd_etm_decoder *decoder)
{
	return decoder->flow.total + decoder->atoms + pd_etm_input_offset(&decoder->input) / 2;
}

static bool mark_run(struct pd_etm_decoder *decoder, struct run_plan *run, struct pd_error *err)
{
	uint64_t lines = lines_of(decoder);
	uint64_t taken = 0;
	while (pd_etm_decoder_advance(decoder) && !decoder->input.last) {
		pd_etm_decoder_make_room(decoder);
		if (lines_of(decoder) - lines < PIECE_LINES &&
		    decoder->input.taken - taken < PIECE_BYTES)
			continue;
		lines = lines_of(decoder);
		taken = decoder->input.taken;
		if (!pd_push(&run->marks, pd_etm_decoder_mark(decoder), err))
			return false;
	}
	return !pd_failed(err);
}

static bool spill_marks(struct plan *plan, struct run_plan *run, struct pd_error *err)
{
	if (plan->spill.fd < 0 || run->marks.count == 0)
		return true;
	pthread_mutex_lock(&plan->spilling);
	run->spilled_at = plan->spill.size;
	bool ok = pd_source_append(&plan->spill, run->marks.items,
				   run->marks.count * sizeof(*run->marks.items), err);
	pthread_mutex_unlock(&plan->spilling);
	free(run->marks.items);
	run->marks.items = NULL;
	return ok;
}

static bool plan_run(struct pd_step *step)
{
	struct plan *plan = step->context;
	struct run_plan *run = &plan->runs.items[step->index];
	struct pd_etm_decoder *decoder = pd_etm_borrow_decoder(plan->capture, step->job);
	if (!decoder)
		return false;
	pd_etm_decoder_make_room(decoder);
	decoder->visitor = (struct pd_etm_visitor){ plan->depth, run, .tallies = true,
						    .packet = count_damage };
	bool ok = pd_etm_decoder_open(decoder, plan->capture, &plan->cpu->runs.items[step->index],
				      NULL, UINT64_MAX, step->job) &&
		  mark_run(decoder, run, &step->job->error) &&
		  spill_marks(plan, run, &step->job->error);
	pd_etm_return_decoder(plan->capture, decoder);
	return ok;
}

static void destroy_plan(void *result)
{
	struct plan *plan = result;
	pd_each(run, &plan->runs)
		free(run->marks.items);
	free(plan->runs.items);
	pd_source_deinit(&plan->spill);
	free(plan);
}

/** The argument is twice the CPU's index, and 1 more for the replay. */
static void *build_plan(struct pd_capture *capture, uint64_t argument, struct pd_job *job)
{
	const struct pd_etm_trace *trace = pd_etm_trace_of(capture, job);
	/* Getting these first keeps workers from waiting for each other. */
	bool ready = trace && pd_tasks_of(capture, job) && pd_binaries_of(capture, job);
	struct plan *plan = ready ? pd_allocate(1, sizeof(*plan), &job->error) : NULL;
	if (!plan)
		return NULL;
	*plan = (struct plan){ capture, &trace->cpus[argument / 2],
			       argument % 2 ? PD_ETM_STEPS : PD_ETM_PACKETS, .spill.fd = -1,
			       .spilling = PTHREAD_MUTEX_INITIALIZER };
	if (trace->size > SPILL_ABOVE)
		pd_source_init_temporary(&plan->spill, &job->error);
	plan->runs.items = pd_allocate(plan->cpu->runs.count, sizeof(struct run_plan), &job->error);
	plan->runs.count = plan->runs.items ? plan->cpu->runs.count : 0;
	if (pd_failed(&job->error) ||
	    !pd_parallel(&capture->pool, plan->runs.count, plan_run, plan, job)) {
		destroy_plan(plan);
		return NULL;
	}
	pd_each(run, &plan->runs) {
		run->first_piece = plan->pieces;
		plan->pieces += run->marks.count + 1;
	}
	return plan;
}

static const struct plan *plan_of(struct pd_capture *capture, size_t cpu, bool replayed,
				  struct pd_job *job)
{
	static const struct pd_analysis analysis = { build_plan, destroy_plan };
	return pd_analyse(capture, &analysis, 2 * cpu + replayed, job);
}

/** Where a piece starts. For the first, that is a mark of zeros. */
static struct pd_etm_mark start_of(const struct plan *plan, const struct run_plan *run,
				   size_t piece, struct pd_error *err)
{
	struct pd_etm_mark mark = { 0 };
	if (piece && run->marks.items)
		mark = run->marks.items[piece - 1];
	else if (piece)
		pd_source_read(&plan->spill, run->spilled_at + (piece - 1) * sizeof(mark), &mark,
			       sizeof(mark), err);
	return mark;
}

/**
 * OpenCSD's state cannot be saved, so it starts early enough to have found it again. That takes
 * two landmarks, as the address that belongs to the latest may be still to come.
 */
static size_t warm_up_piece(const struct plan *plan, const struct run_plan *run, size_t piece,
			    struct pd_error *err)
{
	uint32_t landmarks = start_of(plan, run, piece, err).landmarks;
	size_t best = piece;
	for (size_t early = piece; early-- && piece - early <= MAX_WARM_UP_PIECES;) {
		uint32_t passed = landmarks - start_of(plan, run, early, err).landmarks;
		if (passed >= 2)
			return early;
		if (passed == 1 && best == piece)
			best = early;
	}
	return best;
}

bool pd_etm_decode_piece(struct pd_etm_decoder *decoder, struct pd_capture *capture, size_t cpu,
			 uint64_t piece, bool *past_end, struct pd_job *job)
{
	const struct pd_etm_trace *trace = pd_etm_trace_of(capture, job);
	enum pd_etm_depth depth = decoder->visitor.depth;
	bool replayed = trace && pd_etm_is_replayed(trace->cpus[cpu].unit, depth);
	const struct plan *plan = trace ? plan_of(capture, cpu, replayed, job) : NULL;
	*past_end = plan && piece >= plan->pieces;
	if (!plan || *past_end)
		return *past_end;
	const struct run_plan *run = pd_last_at_most(&plan->runs, first_piece, piece);
	piece -= run->first_piece;
	struct pd_error *err = &job->error;
	size_t first =
		replayed || depth == PD_ETM_PACKETS ? piece : warm_up_piece(plan, run, piece, err);
	struct pd_etm_mark mark = start_of(plan, run, first, err);
	uint64_t begin = start_of(plan, run, piece, err).position.taken;
	uint64_t stop = UINT64_MAX;
	if (piece < run->marks.count)
		stop = start_of(plan, run, piece + 1, err).position.taken;
	if (pd_failed(err) ||
	    !pd_etm_decoder_open(decoder, capture, &plan->cpu->runs.items[run - plan->runs.items],
				 first ? &mark : NULL, stop, job))
		return false;
	do {
		pd_etm_decoder_make_room(decoder);
		decoder->muted = decoder->input.taken < begin;
	} while (pd_etm_decoder_advance(decoder));
	return !pd_failed(&job->error);
}

bool pd_etm_find_damage(struct pd_capture *capture, size_t cpu, enum pd_etm_gap gap,
			struct pd_etm_damage *damage, struct pd_job *job)
{
	*damage = (struct pd_etm_damage){ 0 };
	const struct plan *plan = plan_of(capture, cpu, false, job);
	if (!plan)
		return false;
	for (size_t i = 0; i < plan->runs.count; i++) {
		const struct pd_etm_damage *found =
			&plan->runs.items[i].damage[gap != counted_gaps[0]];
		if (found->count && !damage->count) {
			damage->first_offset = found->first_offset;
			damage->first_run = &plan->cpu->runs.items[i];
		}
		damage->count += found->count;
	}
	return true;
}
