#include "etm/profile.h"

#include "etm/decoder.h"
#include "format/analysis.h"

enum {
	MAX_LANE_TARGETS = 256 << 10
};

struct builder;

/** One thread's counts. Most are in its decoder's blocks, until it has to forget those. */
struct worker {
	struct builder *builder;
	struct pd_etm_decoder *decoder;
	struct pd_map targets; /* Counts by an indirect branch's block, and its target's place. */
	struct pd_map gaps;    /* Counts by a reason, and the mapped file's number + 1. */
};

struct builder {
	struct pd_capture *capture;
	PD_VECTOR(const struct pd_etm_run *) runs;
	struct worker workers[PD_MAX_THREADS];
	pthread_mutex_t mutex; /* For the rest. */
	struct pd_etm_profile *profile;
	struct pd_map numbers[2]; /* Of the profile's tallies, from 1, by a hash. */
};

static void count_in(struct pd_map *map, uint64_t key, struct pd_error *err)
{
	uint64_t *count = pd_map_find(map, key) ?: pd_map_add(map, key, err);
	if (count)
		++*count;
}

static void count_rare_step(struct worker *worker, const struct pd_etm_step *step)
{
	struct pd_error *err = &worker->decoder->code.job->error;
	const struct pd_region *region = step->block ? step->block->window->region : NULL;
	if (step->type == PD_STEP_GAP)
		count_in(&worker->gaps,
			 (uint64_t)step->detail << 32 | (region ? region->file + 1 : 0), err);
	if (step->type != PD_STEP_INDIRECT || !region)
		return;
	uint64_t place = step->address - region->start;
	if (!step->address || place > region->last - region->start || place > UINT32_MAX)
		place = UINT32_MAX;
	count_in(&worker->targets, (uint64_t)step->block->number << 32 | place, err);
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

static int compare_binaries(const struct pd_binary *a, const struct pd_binary *b)
{
	if (a == b || !a || !b)
		return (a != NULL) - (b != NULL);
	int order = pd_compare_bytes(a->name, b->name)
			    ?: pd_compare_bytes(a->recorded_id, b->recorded_id);
	return order ?: PD_ORDER((uintptr_t)a, (uintptr_t)b);
}

static int compare_tallies(const void *left, const void *right)
{
	const struct pd_etm_tally *a = left;
	const struct pd_etm_tally *b = right;
	int order = compare_binaries(a->binary, b->binary) ?: PD_ORDER(a->is_branch, b->is_branch);
	order = order ?: PD_ORDER(a->from, b->from);
	return order ?: PD_ORDER(a->to, b->to);
}

static bool add_tally(struct builder *builder, enum pd_etm_addressing addressing,
		      struct pd_etm_tally tally, struct pd_error *err)
{
	pd_etm_tallies *tallies = &builder->profile->tallies[addressing];
	uint64_t hash =
		pd_mix(pd_mix((uintptr_t)tally.binary ^ tally.from) ^ tally.to) ^ tally.is_branch;
	for (uint64_t *number; (number = pd_map_add(&builder->numbers[addressing], hash, err));
	     hash++) {
		if (!*number) {
			*number = pd_push(tallies, tally, err) ? tallies->count : 0;
			return *number;
		}
		struct pd_etm_tally *known = &tallies->items[*number - 1];
		if (compare_tallies(known, &tally) == 0) {
			known->count += tally.count;
			return true;
		}
	}
	return false;
}

/** Counts a pair of run-time addresses. The first is the block's; the second may lie anywhere. */
static bool add_pair(struct worker *worker, const struct pd_etm_block *block, bool is_branch,
		     uint64_t from, uint64_t to, uint64_t count, struct pd_job *job)
{
	const struct pd_region *region = block->window->region;
	struct pd_binaries *binaries = worker->decoder->code.binaries;
	struct pd_place start;
	struct pd_place end = { 0 };
	if (!pd_resolve(binaries, region, from, &start, job) ||
	    (to >= region->start && to <= region->last &&
	     !pd_resolve(binaries, region, to, &end, job)))
		return false;
	struct pd_etm_tally offsets = { start.binary, is_branch, start.file_offset,
					is_branch && block->indirect ? 0 : end.file_offset, count };
	struct pd_etm_tally addresses = { start.binary, is_branch, start.elf_address,
					  end.elf_address, count };
	return add_tally(worker->builder, PD_ETM_FILE_OFFSETS, offsets, &job->error) &&
	       add_tally(worker->builder, PD_ETM_ELF_ADDRESSES, addresses, &job->error);
}

static bool add_block(struct worker *worker, struct pd_etm_block *block, struct pd_job *job)
{
	uint64_t taken = block->counts[1];
	uint64_t runs = block->counts[0] + taken;
	memset(block->counts, 0, sizeof(block->counts));
	if (runs &&
	    !add_pair(worker, block, false, pd_etm_address(block->pc), block->last, runs, job))
		return false;
	if (!taken || !block->direct)
		return true;
	return add_pair(worker, block, true, block->last, pd_etm_address(block->target), taken,
			job);
}

/** Moves a worker's counts to the profile. */
static bool harvest(struct worker *worker, struct pd_job *job)
{
	const struct pd_etm_code *code = &worker->decoder->code;
	bool ok = true;
	pthread_mutex_lock(&worker->builder->mutex);
	pd_each(block, &code->blocks)
		ok = ok && add_block(worker, *block, job);
	pd_each(entry, &worker->targets.entries) {
		const struct pd_etm_block *block = code->blocks.items[entry->key >> 32];
		const struct pd_region *region = block->window->region;
		uint32_t place = (uint32_t)entry->key;
		uint64_t to = place == UINT32_MAX ? region->start - 1 : region->start + place;
		ok = ok && add_pair(worker, block, true, block->last, to, entry->value, job);
	}
	pthread_mutex_unlock(&worker->builder->mutex);
	pd_map_deinit(&worker->targets);
	return ok;
}

static bool count_run(struct pd_step *step)
{
	struct builder *builder = step->context;
	struct worker *worker = &builder->workers[step->worker];
	const struct pd_etm_run *run = builder->runs.items[step->index];
	struct pd_error *err = &step->job->error;
	if (run->unit->unsupported) {
		count_in(&worker->gaps, (uint64_t)PD_GAP_UNSUPPORTED << 32, err);
		return !pd_failed(err);
	}
	worker->builder = builder;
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
		    worker->targets.entries.count > MAX_LANE_TARGETS) {
			harvest(worker, step->job);
			pd_etm_decoder_make_room(decoder);
		}
	}
	return !pd_failed(err);
}

static bool add_gaps(struct pd_etm_profile *profile, const struct worker *worker,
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
	return compare_binaries(a->binary, b->binary) ?: PD_ORDER(a->gap, b->gap);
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

/** Both addressings have the same binaries, in the same order. */
static bool group(struct pd_etm_profile *profile, enum pd_etm_addressing addressing,
		  struct pd_error *err)
{
	pd_etm_tallies *tallies = &profile->tallies[addressing];
	pd_sort(tallies, compare_tallies);
	size_t seen = 0;
	for (size_t i = 0; i < tallies->count; i++) {
		const struct pd_etm_tally *tally = &tallies->items[i];
		if (i == 0 || tally->binary != tally[-1].binary) {
			struct pd_etm_profile_binary entry = { tally->binary };
			if (seen == profile->binaries.count &&
			    !pd_push(&profile->binaries, entry, err))
				return false;
			profile->binaries.items[seen++].rows[addressing].first = i;
		}
		profile->binaries.items[seen - 1].rows[addressing].branches += tally->is_branch;
		profile->binaries.items[seen - 1].rows[addressing].ranges += !tally->is_branch;
	}
	return true;
}

static void destroy_profile(void *result)
{
	struct pd_etm_profile *profile = result;
	free(profile->tallies[PD_ETM_FILE_OFFSETS].items);
	free(profile->tallies[PD_ETM_ELF_ADDRESSES].items);
	free(profile->binaries.items);
	free(profile->gaps.items);
	free(profile);
}

static bool list_runs(struct builder *builder, const struct pd_etm_trace *trace,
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
	struct builder builder = { capture, .mutex = PTHREAD_MUTEX_INITIALIZER,
				   .profile = profile };
	bool ok = list_runs(&builder, trace, err) &&
		  pd_parallel(&capture->pool, builder.runs.count, count_run, &builder, job);
	for (struct worker *worker = builder.workers; worker < builder.workers + PD_MAX_THREADS;
	     worker++) {
		ok = ok && (!worker->decoder || harvest(worker, job)) &&
		     add_gaps(profile, worker, binaries, err);
		pd_etm_decoder_destroy(worker->decoder);
		pd_map_deinit(&worker->targets);
		pd_map_deinit(&worker->gaps);
	}
	free(builder.runs.items);
	pd_map_deinit(&builder.numbers[PD_ETM_FILE_OFFSETS]);
	pd_map_deinit(&builder.numbers[PD_ETM_ELF_ADDRESSES]);
	merge_gaps(profile);
	if (ok && group(profile, PD_ETM_FILE_OFFSETS, err) &&
	    group(profile, PD_ETM_ELF_ADDRESSES, err))
		return profile;
	destroy_profile(profile);
	return NULL;
}

const struct pd_etm_profile *pd_etm_profile_of(struct pd_capture *capture, struct pd_job *job)
{
	static const struct pd_analysis analysis = { build_profile, destroy_profile };
	return pd_analyse(capture, &analysis, 0, job);
}
