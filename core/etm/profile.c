#include "etm/profile.h"

#include "etm/decoder.h"
#include "format/analysis.h"

enum {
	MAX_WORKER_TARGETS = 256 << 10
};

/** One thread's counts. Most are in its decoder's blocks, until it has to forget those. */
struct trace_worker {
	struct pd_etm_decoder *decoder;
	struct pd_edge_counter *edges;
	/* Counts by an indirect branch's block, and a place in its region. */
	struct pd_map targets;
	/* Counts by a reason, and the mapped file's number + 1. */
	struct pd_map gaps;
};

struct trace_counter {
	struct pd_capture *capture;
	struct pd_binaries *binaries;
	struct pd_etm_profile *profile;
	PD_VECTOR(const struct pd_etm_run *) runs;
	struct trace_worker workers[PD_MAX_THREADS];
};

static void count_in(struct pd_map *map, uint64_t key, struct pd_error *err)
{
	uint64_t *count = pd_map_find(map, key) ?: pd_map_add(map, key, err);
	if (count)
		++*count;
}

static bool is_within(const struct pd_region *region, uint64_t address)
{
	return address && address >= region->start && address <= region->last;
}

/** Where a block's last instruction went. The thread matters only for another user mapping. */
static struct pd_code_address target_of(struct pd_etm_code *code, const struct pd_etm_block *block,
					int32_t tid, uint64_t address)
{
	const struct pd_region *region = block->window->region;
	if (is_within(region, address))
		return (struct pd_code_address){ region, address };
	struct pd_etm_owner owner = { tid, code->tasks->files.items[region->file].mode };
	return (struct pd_code_address){ address ? pd_etm_region_at(code, owner, address) : NULL,
					 address };
}

static bool count_branch(struct trace_worker *worker, const struct pd_etm_block *block, int32_t tid,
			 uint64_t target, uint64_t count, struct pd_job *job)
{
	struct pd_edge edge = { .kind = PD_EDGE_BRANCH,
				.is_indirect = block->indirect,
				.count = count };
	struct pd_code_address from = { block->window->region, block->last };
	struct pd_code_address to = target_of(&worker->decoder->code, block, tid, target);
	return pd_count_edge(worker->edges, &edge, from, to, NULL, job);
}

static void count_rare_step(struct trace_worker *worker, const struct pd_etm_step *step)
{
	struct pd_job *job = worker->decoder->code.job;
	const struct pd_region *region = step->block ? step->block->window->region : NULL;
	if (step->type == PD_STEP_GAP)
		count_in(&worker->gaps,
			 (uint64_t)step->detail << 32 | (region ? region->file + 1 : 0),
			 &job->error);
	if (step->type != PD_STEP_INDIRECT || !region)
		return;
	uint64_t place = step->address - region->start;
	if (is_within(region, step->address) && place <= UINT32_MAX)
		count_in(&worker->targets, (uint64_t)step->block->number << 32 | place,
			 &job->error);
	else
		count_branch(worker, step->block, step->tid, step->address, 1, job);
}

static void count_steps(void *context, const struct pd_etm_step *steps, size_t count)
{
	for (const struct pd_etm_step *step = steps; step < steps + count; step++) {
		if (step->type == PD_STEP_RANGE)
			step->block->counts[step->taken]++;
		else
			count_rare_step(context, step);
	}
}

static bool count_straight(struct trace_worker *worker, const struct pd_region *region,
			   enum pd_edge_kind kind, uint64_t from, uint64_t to, uint64_t count,
			   struct pd_job *job)
{
	struct pd_edge edge = { .kind = kind, .count = count };
	return !count || !is_within(region, to) ||
	       pd_count_edge(worker->edges, &edge, (struct pd_code_address){ region, from },
			     (struct pd_code_address){ region, to }, NULL, job);
}

static bool count_block(struct trace_worker *worker, struct pd_etm_block *block, struct pd_job *job)
{
	const struct pd_region *region = block->window->region;
	uint64_t first = pd_etm_address(block->pc);
	uint64_t runs = block->counts[0] + block->counts[1];
	/* A barrier's atom says "taken" too. */
	uint64_t taken = block->direct || block->indirect ? block->counts[1] : 0;
	memset(block->counts, 0, sizeof(block->counts));
	if (!count_straight(worker, region, PD_EDGE_RANGE, first, block->last, runs, job) ||
	    !count_straight(worker, region, PD_EDGE_FALL_THROUGH, block->last, first + block->size,
			    runs - taken, job))
		return false;
	/* No thread is known here, but only the kernel has direct branches to other files. */
	return !taken || !block->direct ||
	       count_branch(worker, block, -1, pd_etm_address(block->target), taken, job);
}

/** Moves the counts that depend on a worker's blocks to its edges. */
static bool flush_block_counts(struct trace_worker *worker, struct pd_job *job)
{
	const struct pd_etm_code *code = &worker->decoder->code;
	bool ok = true;
	pd_each(block, &code->blocks)
		ok = ok && count_block(worker, *block, job);
	pd_each(entry, &worker->targets.entries) {
		const struct pd_etm_block *block = code->blocks.items[entry->key >> 32];
		uint64_t target = block->window->region->start + (uint32_t)entry->key;
		ok = ok && count_branch(worker, block, -1, target, entry->value, job);
	}
	pd_map_deinit(&worker->targets);
	return ok;
}

static bool count_run(struct pd_step *step)
{
	struct trace_counter *builder = step->context;
	struct trace_worker *worker = &builder->workers[step->worker];
	const struct pd_etm_run *run = builder->runs.items[step->index];
	struct pd_error *err = &step->job->error;
	if (run->unit->unsupported) {
		count_in(&worker->gaps, (uint64_t)PD_GAP_UNSUPPORTED << 32, err);
		return !pd_failed(err);
	}
	if (!worker->edges)
		worker->edges =
			pd_edge_counter_create(&builder->profile->edges, builder->binaries, err);
	if (!worker->edges)
		return false;
	worker->decoder = worker->decoder ?: pd_allocate(1, sizeof(*worker->decoder), err);
	struct pd_etm_decoder *decoder = worker->decoder;
	if (!decoder)
		return false;
	decoder->visitor = (struct pd_etm_visitor){ PD_ETM_STEPS, worker, .tallies = true,
						    .steps = count_steps };
	if (!pd_etm_decoder_open(decoder, builder->capture, run, NULL, UINT64_MAX, step->job))
		return false;
	while (pd_etm_decoder_advance(decoder)) {
		if (pd_etm_code_is_full(&decoder->code) ||
		    worker->targets.entries.count > MAX_WORKER_TARGETS) {
			flush_block_counts(worker, step->job);
			pd_etm_decoder_make_room(decoder);
		}
	}
	return !pd_failed(err);
}

static bool add_gaps(struct pd_etm_profile *profile, const struct trace_worker *worker,
		     struct pd_binaries *binaries, struct pd_error *err)
{
	pd_each(entry, &worker->gaps.entries) {
		uint32_t file = (uint32_t)entry->key;
		struct pd_etm_profile_gap gap = { file ? pd_binary_if_known(binaries, file - 1)
						       : NULL,
						  (enum pd_etm_gap)(entry->key >> 32),
						  entry->value };
		if (!pd_push(&profile->gaps, gap, err))
			return false;
	}
	return true;
}

static int compare_gaps(const void *left, const void *right)
{
	const struct pd_etm_profile_gap *a = left;
	const struct pd_etm_profile_gap *b = right;
	return pd_compare_binaries(a->binary, b->binary) ?: PD_ORDER(a->gap, b->gap);
}

static void merge_gaps(struct pd_etm_profile *profile)
{
	struct pd_etm_profile_gap *gaps = profile->gaps.items;
	size_t kept = 0;
	pd_sort(&profile->gaps, compare_gaps);
	pd_each(gap, &profile->gaps) {
		if (kept && compare_gaps(gap, &gaps[kept - 1]) == 0)
			gaps[kept - 1].count += gap->count;
		else
			gaps[kept++] = *gap;
	}
	profile->gaps.count = kept;
}

static void destroy_profile(void *result)
{
	struct pd_etm_profile *profile = result;
	pd_edge_profile_deinit(&profile->edges);
	free(profile->gaps.items);
	free(profile);
}

static bool list_runs(struct trace_counter *builder, const struct pd_etm_trace *trace,
		      struct pd_error *err)
{
	for (size_t i = 0; i < trace->header.units.count; i++) {
		pd_each(run, &trace->cpus[i].runs) {
			if (!pd_push(&builder->runs, run, err))
				return false;
		}
	}
	return true;
}

static void *build_profile(struct pd_capture *capture, uint64_t argument, struct pd_job *job)
{
	struct pd_error *err = &job->error;
	const struct pd_etm_trace *trace = pd_etm_trace_of(capture, job);
	struct pd_binaries *binaries = trace ? pd_binaries_of(capture, job) : NULL;
	struct pd_etm_profile *profile = binaries ? pd_allocate(1, sizeof(*profile), err) : NULL;
	if (!profile)
		return NULL;
	pthread_mutex_init(&profile->edges.mutex, NULL);
	struct trace_counter builder = { capture, binaries, profile };
	bool ok = list_runs(&builder, trace, err) &&
		  pd_parallel(&capture->pool, builder.runs.count, count_run, &builder, job);
	for (struct trace_worker *worker = builder.workers;
	     worker < builder.workers + PD_MAX_THREADS; worker++) {
		if (ok && worker->decoder)
			ok = flush_block_counts(worker, job) &&
			     pd_edge_counter_flush(worker->edges, err);
		ok = ok && add_gaps(profile, worker, binaries, err);
		pd_edge_counter_destroy(worker->edges);
		pd_etm_decoder_destroy(worker->decoder);
		pd_map_deinit(&worker->targets);
		pd_map_deinit(&worker->gaps);
	}
	free(builder.runs.items);
	merge_gaps(profile);
	if (ok && pd_edge_profile_finish(&profile->edges, err))
		return profile;
	destroy_profile(profile);
	return NULL;
}

const struct pd_etm_profile *pd_etm_profile_of(struct pd_capture *capture, struct pd_job *job)
{
	static const struct pd_analysis analysis = { build_profile, destroy_profile };
	return pd_analyse(capture, &analysis, 0, job);
}
