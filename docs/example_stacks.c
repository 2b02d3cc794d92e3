/* Prints the stacks that some filters keep: example_stacks perf.data comm=cc1/time=..2s */
#include <inttypes.h>
#include <perfdata.h>
#include <stdio.h>

static void print_stack(const struct pd_stack_item *stack)
{
	printf("%s: thread %" PRId32 " (%s), weight %" PRIu64 "\n", stack->event, stack->tid,
	       stack->comm, stack->weight);
	for (size_t i = 0; i < stack->frame_count; i++) {
		const struct pd_stack_frame *frame = &stack->frames[i];
		printf("\t%s in %s", frame->function, frame->binary ? frame->binary : "no file");
		if (frame->file)
			printf(" at %s:%" PRIu32, frame->file, frame->line);
		puts(frame->is_inlined ? " (inlined)" : "");
	}
}

int main(int argc, char **argv)
{
	if (argc < 2)
		return 2;
	struct pd_job job = { 0 };
	struct pd_capture *capture = pd_open(argv[1], NULL, &job);
	struct pd_stacks *stacks = capture ? pd_stacks_create(capture, argv[2], &job) : NULL;
	const struct pd_stack_item *stack;
	while (stacks && (stack = pd_stacks_next(stacks, &job)))
		print_stack(stack);
	pd_stacks_destroy(stacks);
	pd_close(capture);
	if (job.error.cause != PD_OK)
		fprintf(stderr, "%s: %s\n", argv[1], job.error.message);
	return job.error.cause != PD_OK;
}
