#include "stacks/tally.h"

#include "base/sort.h"
#include "format/analysis.h"
#include "stacks/prints.h"

enum {
	TABLE_BYTES = 48 << 20, /* These two are shared out among the cores. */
	RUN_BYTES = 16 << 20,
	RESULT_BYTES = 16 << 20,
	READ_SIZE = 32 << 10,
	PAGE_TEXT_SIZE = 256 << 10,
};

struct lane {
	_Alignas(64) struct pd_stack_table table;
	struct pd_ranking ranking;
	struct pd_shelf runs;
	PD_VECTOR(struct pd_extent) extents; /* Of the runs. */
};

struct gathering {
	enum pd_grouping grouping;
	struct pd_label_table *labels;
	size_t table_limit;
	struct lane lanes[PD_MAX_THREADS];
};

static bool shelve_run(struct gathering *gathering, struct lane *lane, struct pd_error *err)
{
	uint64_t start = pd_shelf_size(&lane->runs);
	if (!pd_rank_labels(gathering->labels, &lane->ranking, err) ||
	    !pd_shelve_table(&lane->table, &lane->ranking, &lane->runs, err))
		return false;
	struct pd_extent run = { start, pd_shelf_size(&lane->runs) - start };
	return run.size == 0 || pd_push(&lane->extents, run, err);
}

static bool draft_stack(struct pd_stack_table *table, const struct pd_stack *stack, uint64_t group,
			uint64_t weight, struct pd_error *err)
{
	struct pd_frame *const *frames = stack->frames.items;
	size_t depth = stack->frames.count;
	struct pd_folded *draft = pd_draft_stack(table, depth + 1, err);
	if (!draft)
		return false;
	draft->weight = weight;
	draft->group = group;
	draft->labels[0] = stack->comm->number;
	for (size_t i = 0; i < depth; i++)
		draft->labels[depth - i] = frames[i]->label_number;
	return true;
}

static uint64_t group_of(const struct gathering *gathering, const struct pd_stack *stack,
			 const struct pd_share *share)
{
	return pd_process_group(gathering->grouping == PD_BY_PROCESS ? stack->pid : 0,
				share->event->index);
}

static bool count_stack(struct gathering *gathering, struct lane *lane, struct pd_stack *stack,
			uint64_t alias, struct pd_job *job)
{
	if (!pd_find_frames(stack, job))
		return false;
	pd_drop_runtime_frames(stack);
	pd_each(share, &stack->shares) {
		if (!draft_stack(&lane->table, stack, group_of(gathering, stack, share),
				 share->weight, &job->error) ||
		    !pd_count_draft(&lane->table, alias, &job->error))
			return false;
		if (pd_table_footprint(&lane->table) > gathering->table_limit &&
		    !shelve_run(gathering, lane, &job->error))
			return false;
	}
	return true;
}

/** A stack that has come before is counted by its print, with no look at its frames. */
static bool count_bunch(void *context, size_t lane_number, struct pd_stack *stack,
			struct pd_bunch bunch, struct pd_job *job)
{
	struct gathering *gathering = context;
	struct lane *lane = &gathering->lanes[lane_number];
	struct pd_print prints[PD_BUNCH_SIZE];
	if (!pd_take_prints(stack, bunch, prints, job))
		return false;
	for (size_t i = 0; i < bunch.count; i++)
		pd_expect_alias(&lane->table, prints[i].number);
	for (size_t i = 0; i < bunch.count && !pd_failed(&job->error); i++) {
		if (!pd_count_by_alias(&lane->table, prints[i].number, prints[i].weight) &&
		    pd_read_stack(stack, &bunch.samples[i], job))
			count_stack(gathering, lane, stack, prints[i].number, job);
	}
	return !pd_failed(&job->error);
}

static bool finish_lane(struct pd_step *step)
{
	struct gathering *gathering = step->context;
	struct lane *lane = &gathering->lanes[step->index];
	bool ok = lane->table.turn == 0 || shelve_run(gathering, lane, &step->job->error);
	pd_stack_table_deinit(&lane->table);
	return ok;
}

/* Merging */

struct run {
	const struct pd_shelf *shelf;
	struct pd_extent rest; /* From `stack` on. */
	pd_buffer buffer;
	size_t at; /* Of `stack`, in the buffer. */
	const struct pd_folded *stack;
};

struct merging {
	struct pd_tally *tally;
	PD_VECTOR(struct run) runs;
	struct run **heap; /* Of the runs that have stacks left, the least first. */
	size_t left;
	pd_buffer held; /* The stack that others may still add to. */
	size_t page_text;
};

/** Makes sure that so many bytes of the rest are in the buffer. */
static bool fill(struct run *run, size_t size, struct pd_error *err)
{
	if (run->at + size > run->buffer.count) {
		size_t wanted = PD_MIN(run->rest.size, PD_MAX(size, READ_SIZE));
		run->at = 0;
		if (!pd_shelf_load(run->shelf, (struct pd_extent){ run->rest.offset, wanted },
				   &run->buffer, err))
			return false;
	}
	run->stack = (const struct pd_folded *)(run->buffer.items + run->at);
	return true;
}

static bool load_stack(struct run *run, struct pd_error *err)
{
	return fill(run, pd_folded_size(0), err) &&
	       fill(run, pd_folded_size(run->stack->count), err);
}

static void sift_down(struct merging *merging, size_t at)
{
	struct run **heap = merging->heap;
	const uint32_t *ranks = merging->tally->ranking.ranks;
	for (size_t child; (child = 2 * at + 1) < merging->left; at = child) {
		if (child + 1 < merging->left &&
		    pd_compare_folded(heap[child + 1]->stack, heap[child]->stack, ranks) < 0)
			child++;
		if (pd_compare_folded(heap[at]->stack, heap[child]->stack, ranks) <= 0)
			return;
		struct run *parent = heap[at];
		heap[at] = heap[child];
		heap[child] = parent;
	}
}

static bool start_merge(struct merging *merging, const struct gathering *gathering,
			struct pd_error *err)
{
	for (const struct lane *lane = gathering->lanes; lane < gathering->lanes + PD_MAX_THREADS;
	     lane++) {
		pd_each(extent, &lane->extents) {
			if (!pd_push(&merging->runs, ((struct run){ &lane->runs, *extent }), err))
				return false;
		}
	}
	merging->heap = pd_allocate(merging->runs.count + 1, sizeof(struct run *), err);
	if (!merging->heap)
		return false;
	pd_each(run, &merging->runs) {
		if (!load_stack(run, err))
			return false;
		merging->heap[merging->left++] = run;
	}
	for (size_t at = merging->left / 2; at-- > 0;)
		sift_down(merging, at);
	return true;
}

static bool drop_least(struct merging *merging, struct pd_error *err)
{
	struct run *run = merging->heap[0];
	size_t size = pd_folded_size(run->stack->count);
	run->at += size;
	run->rest.offset += size;
	run->rest.size -= size;
	if (run->rest.size == 0)
		merging->heap[0] = merging->heap[--merging->left];
	else if (!load_stack(run, err))
		return false;
	sift_down(merging, 0);
	return true;
}

static bool add_to_pages(struct merging *merging, const struct pd_folded *stack,
			 struct pd_error *err)
{
	struct pd_tally *tally = merging->tally;
	if (!pd_shelf_add(&tally->stacks, stack, pd_folded_size(stack->count), err))
		return false;
	size_t count = tally->pages.count;
	if (count == 0 || tally->pages.items[count - 1].key != stack->group ||
	    merging->page_text > PAGE_TEXT_SIZE) {
		merging->page_text = 0;
		if (!pd_push(&tally->pages, ((struct pd_map_entry){ stack->group }), err))
			return false;
	}
	tally->pages.items[tally->pages.count - 1].value = pd_shelf_size(&tally->stacks);
	size_t text = stack->count;
	for (size_t i = 0; i < stack->count; i++)
		text += tally->ranking.labels[stack->labels[i]].size;
	merging->page_text += text;
	return true;
}

/** Moves the least stack to the result, with the weight that it has in all runs. */
static bool merge_one(struct merging *merging, struct pd_error *err)
{
	const struct pd_folded *least = merging->heap[0]->stack;
	merging->held.count = 0;
	if (!pd_append(&merging->held, least, pd_folded_size(least->count), err))
		return false;
	struct pd_folded *held = (struct pd_folded *)merging->held.items;
	while (drop_least(merging, err)) {
		if (!merging->left || pd_compare_folded(held, merging->heap[0]->stack,
							merging->tally->ranking.ranks) != 0)
			return add_to_pages(merging, held, err);
		pd_add_weight(&held->weight, merging->heap[0]->stack->weight);
	}
	return false;
}

static bool merge(struct pd_tally *tally, const struct gathering *gathering, struct pd_job *job)
{
	struct merging merging = { tally };
	bool ok = pd_rank_labels(gathering->labels, &tally->ranking, &job->error) &&
		  start_merge(&merging, gathering, &job->error);
	for (size_t done = 1; ok && merging.left; done++)
		ok = merge_one(&merging, &job->error) && (done % 8192 || pd_keep_going(job));
	pd_each(run, &merging.runs)
		free(run->buffer.items);
	free(merging.runs.items);
	free(merging.heap);
	free(merging.held.items);
	return ok;
}

static void destroy(void *result)
{
	struct pd_tally *tally = result;
	pd_ranking_deinit(&tally->ranking);
	pd_shelf_deinit(&tally->stacks);
	free(tally->pages.items);
	free(tally);
}

static void *build(struct pd_capture *capture, uint64_t grouping, struct pd_job *job)
{
	struct pd_tally *tally = pd_allocate(1, sizeof(*tally), &job->error);
	if (!tally)
		return NULL;
	tally->stacks.limit = RESULT_BYTES;
	size_t width = capture->pool.width;
	struct gathering gathering = { (enum pd_grouping)grouping, pd_label_table_of(capture, job),
				       TABLE_BYTES / width };
	for (size_t i = 0; i < width; i++)
		gathering.lanes[i].runs.limit = RUN_BYTES / width;
	bool ok = gathering.labels && pd_prefetch_kernel(capture, job) &&
		  pd_scan_bunches(capture, PD_ALL_EVENTS, count_bunch, &gathering, job) &&
		  pd_parallel(&capture->pool, width, finish_lane, &gathering, job) &&
		  merge(tally, &gathering, job);
	for (struct lane *lane = gathering.lanes; lane < gathering.lanes + width; lane++) {
		pd_stack_table_deinit(&lane->table);
		pd_ranking_deinit(&lane->ranking);
		pd_shelf_deinit(&lane->runs);
		free(lane->extents.items);
	}
	if (ok)
		return tally;
	destroy(tally);
	return NULL;
}

const struct pd_tally *pd_tally_of(struct pd_capture *capture, enum pd_grouping grouping,
				   struct pd_job *job)
{
	static const struct pd_analysis analysis = { build, destroy };
	return pd_analyse(capture, &analysis, grouping, job);
}

bool pd_load_tally_page(const struct pd_tally *tally, uint64_t group, size_t number,
			pd_buffer *page, struct pd_error *err)
{
	const struct pd_map_entry *pages = tally->pages.items;
	size_t at = pd_first_pair_from(pages, tally->pages.count, group) + number;
	page->count = 0;
	if (at >= tally->pages.count || pages[at].key != group)
		return true;
	uint64_t start = at ? pages[at - 1].value : 0;
	return pd_shelf_load(&tally->stacks, (struct pd_extent){ start, pages[at].value - start },
			     page, err);
}
