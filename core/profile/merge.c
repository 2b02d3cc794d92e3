/* Merges sorted runs of stacks into a profile, and cuts that into pages. */
#include "profile/stack_store.h"

enum {
	MEMORY_LIMIT = 8 << 20,
	PAGE_TEXT_SIZE = 256 << 10,
	USUAL_NAME_SIZE = 16,
	/* A stack is stored whole once its successors have taken this many times its size. */
	RESTART_RATIO = 8,
	LEAST_RESTART_DISTANCE = 4096,
};

struct input {
	struct pd_stack_cursor cursor;
	const struct pd_stack *stack;
};

struct merge {
	struct pd_profile *profile;
	struct input *inputs;
	struct input **heap; /* Of those that have stacks left, the least first. */
	size_t left;
	struct pd_stack_writer writer;
	pd_buffer held;		     /* The stack that others may still add to. */
	uint32_t shared;	     /* Between that and the one before it. */
	PD_VECTOR(size_t) text_ends; /* The size of its text after each number of frames. */
	size_t page_text;
	uint64_t restart;
};

static int compare_stacks(const struct pd_profile *profile, const struct pd_stack *a,
			  const struct pd_stack *b)
{
	if (!pd_have_same_root(a, b))
		return PD_ORDER(a->group, b->group) ?: PD_ORDER(a->label, b->label) ?:
			       pd_compare_frames(profile->catalog, PD_BY_NAME, a->comm, b->comm);
	uint32_t depth = pd_shared_depth(a, b);
	if (depth == a->depth || depth == b->depth)
		return PD_ORDER(a->depth, b->depth);
	return pd_compare_frames(profile->catalog, profile->breakdown->detail, a->frames[depth],
				 b->frames[depth]);
}

static void sift_down(struct merge *merge, size_t at)
{
	struct input **heap = merge->heap;
	for (size_t child; (child = 2 * at + 1) < merge->left; at = child) {
		if (child + 1 < merge->left &&
		    compare_stacks(merge->profile, heap[child + 1]->stack, heap[child]->stack) < 0)
			child++;
		if (compare_stacks(merge->profile, heap[at]->stack, heap[child]->stack) <= 0)
			return;
		struct input *parent = heap[at];
		heap[at] = heap[child];
		heap[child] = parent;
	}
}

static bool drop_least(struct merge *merge, struct pd_job *job)
{
	struct input *least = merge->heap[0];
	least->stack = pd_next_stack(&least->cursor, job);
	if (!least->stack)
		merge->heap[0] = merge->heap[--merge->left];
	sift_down(merge, 0);
	return !pd_failed(&job->error);
}

/** About how long the held stack is as a line of text. */
static size_t text_size(struct merge *merge, const struct pd_stack *stack)
{
	const struct pd_profile *profile = merge->profile;
	size_t *ends = merge->text_ends.items;
	if (profile->breakdown->detail != PD_BY_NAME)
		return USUAL_NAME_SIZE * (1 + (size_t)stack->depth);
	ends[0] = USUAL_NAME_SIZE + pd_name_at(profile->catalog, stack->comm)->text.size;
	for (size_t i = merge->shared; i < stack->depth; i++)
		ends[i + 1] =
			ends[i] + 1 + pd_name_at(profile->catalog, stack->frames[i])->text.size;
	return ends[stack->depth];
}

static bool write_held(struct merge *merge, struct pd_error *err)
{
	struct pd_profile *profile = merge->profile;
	const struct pd_stack *stack = (const struct pd_stack *)merge->held.items;
	size_t pages = profile->pages.count;
	uint64_t offset = pd_written_size(&merge->writer);
	uint32_t shared = merge->shared;
	bool same_group = pages && profile->pages.items[pages - 1].group == stack->group;
	if (!same_group || merge->page_text > PAGE_TEXT_SIZE) {
		size_t distance = RESTART_RATIO * pd_stack_size(shared) + LEAST_RESTART_DISTANCE;
		if (shared == 0 || offset - merge->restart > distance) {
			merge->restart = offset;
			shared = 0;
		}
		struct pd_profile_page next = { stack->group, merge->restart, offset };
		if (same_group)
			next.so_far = profile->pages.items[pages - 1].so_far;
		if (!pd_push(&profile->pages, next, err))
			return false;
		merge->page_text = 0;
	}
	if (!pd_reserve(&merge->text_ends, (size_t)stack->depth + 1, err) ||
	    !pd_write_stack(&merge->writer, stack, shared, err))
		return false;
	merge->page_text += text_size(merge, stack);
	struct pd_profile_page *page = &profile->pages.items[profile->pages.count - 1];
	page->end = pd_written_size(&merge->writer);
	page->so_far.samples += stack->samples;
	pd_add_weight(&page->so_far.weight, stack->weight);
	return true;
}

/** Adds a stack's sums to the held stack if they are equal; otherwise it becomes the held one. */
static bool hold(struct merge *merge, const struct pd_stack *stack, struct pd_error *err)
{
	struct pd_stack *held = (struct pd_stack *)merge->held.items;
	bool same_root = merge->held.count && pd_have_same_root(held, stack);
	uint32_t shared = same_root ? pd_shared_depth(held, stack) : 0;
	if (same_root && shared == held->depth && shared == stack->depth) {
		held->samples += stack->samples;
		pd_add_weight(&held->weight, stack->weight);
		return true;
	}
	if ((merge->held.count && !write_held(merge, err)) ||
	    !pd_reserve(&merge->held, pd_stack_size(stack->depth), err))
		return false;
	merge->held.count = pd_stack_size(stack->depth);
	// NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): a stack's size is never 0.
	held = memcpy(merge->held.items, stack, sizeof(*stack));
	memcpy(held->frames + shared, stack->frames + shared, 4 * (size_t)(stack->depth - shared));
	merge->shared = shared;
	return true;
}

static bool open_inputs(struct merge *merge, const struct pd_stack_run *runs, size_t count,
			struct pd_job *job)
{
	uint64_t total = 0;
	for (size_t i = 0; i < count; i++) {
		struct input *input = &merge->inputs[i];
		struct pd_extent extent = runs[i].extent;
		input->cursor = (struct pd_stack_cursor){ .source = &runs[i].spool->source,
							  .next = extent.offset,
							  .end = extent.offset + extent.size };
		input->stack = pd_next_stack(&input->cursor, job);
		if (input->stack)
			merge->heap[merge->left++] = input;
		total += extent.size;
	}
	for (size_t at = merge->left / 2; at-- > 0;)
		sift_down(merge, at);
	/* Only the stacks that are stored whole again can make the result larger than its runs. */
	merge->profile->stacks.memory_limit = PD_MIN(total + total / 4, MEMORY_LIMIT);
	return !pd_failed(&job->error);
}

bool pd_merge_runs(struct pd_profile *profile, const struct pd_stack_run *runs, size_t count,
		   struct pd_job *job)
{
	struct pd_error *err = &job->error;
	struct merge merge = { profile, pd_allocate(count + 1, sizeof(struct input), err),
			       pd_allocate(count + 1, sizeof(struct input *), err),
			       .writer.spool = &profile->stacks };
	bool ok = merge.inputs && merge.heap && open_inputs(&merge, runs, count, job);
	while (ok && merge.left)
		ok = hold(&merge, merge.heap[0]->stack, err) && drop_least(&merge, job);
	ok = ok && (!merge.held.count || write_held(&merge, err)) &&
	     pd_flush_stacks(&merge.writer, err);
	for (size_t i = 0; merge.inputs && i < count; i++)
		pd_stack_cursor_deinit(&merge.inputs[i].cursor);
	free(merge.inputs);
	free(merge.heap);
	free(merge.writer.pending.items);
	free(merge.held.items);
	free(merge.text_ends.items);
	return ok;
}
