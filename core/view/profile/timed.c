#include "view/profile/timed.h"

#include "model/order.h"
#include "stacks/expect.h"

static void put_samples(struct pd_chunk *chunk, const struct pd_batch *batch,
			struct pd_stack *stack, pd_stack_writer *put, void *context)
{
	struct pd_job *job = chunk->job;
	for (size_t i = 0; i < batch->records.count; i++) {
		if (pd_failed(&job->error) || chunk->out->size > PD_MAX_LIMITED_CHUNK)
			return;
		const struct pd_record *sample = &batch->records.items[i];
		if (i % PD_BUNCH_SIZE == 0) {
			size_t count = PD_MIN(batch->records.count - i, PD_BUNCH_SIZE);
			pd_expect_frames(stack, (struct pd_bunch){ sample, count },
					 !chunk->out->counting);
		}
		if (pd_read_stack(stack, sample, job) && pd_find_frames(stack, job))
			put(context, stack);
	}
}

bool pd_for_each_timed_stack(struct pd_chunk *chunk, pd_stack_writer *put, void *context)
{
	struct pd_capture *capture = chunk->capture;
	struct pd_job *job = chunk->job;
	struct pd_selection samples = { .samples_only = true, .event = PD_ANY_EVENT };
	struct pd_batch batch = { 0 };
	struct pd_stack *stack = NULL;
	const struct pd_order *order =
		pd_prefetch_kernel(capture, job) ? pd_order_of(capture, job) : NULL;
	if (order && pd_batch_load(&batch, order, chunk->number, samples, job))
		stack = pd_borrow_stack(capture, job);
	chunk->past_end = batch.past_end;
	if (stack)
		put_samples(chunk, &batch, stack, put, context);
	pd_return_stack(stack);
	pd_batch_deinit(&batch);
	return !pd_failed(&job->error);
}
