#include "view/profile/timed.h"

#include "model/order.h"

bool pd_for_each_timed_stack(struct pd_chunk *chunk,
			     bool (*put)(void *context, struct pd_stack *stack), void *context)
{
	struct pd_job *job = chunk->job;
	struct pd_selection samples = { .samples_only = true, .event = PD_ANY_EVENT };
	struct pd_batch batch = { 0 };
	struct pd_stack *stack = NULL;
	const struct pd_order *order = pd_expect_kernel(chunk->capture, job) ? pd_order_of(chunk->capture, job) : NULL;
	if (order && pd_batch_load(&batch, order, chunk->number, samples, job))
		stack = pd_borrow_stack(chunk->capture, job);
	chunk->past_end = batch.past_end;
	for (size_t i = 0; stack && i < batch.records.count; i++) {
		if (pd_failed(&job->error) || chunk->out->size > PD_MAX_LIMITED_CHUNK)
			break;
		if (pd_read_stack(stack, &batch.records.items[i], job) &&
		    pd_find_frames(stack, job))
			put(context, stack);
	}
	pd_return_stack(stack);
	pd_batch_deinit(&batch);
	return !pd_failed(&job->error);
}
