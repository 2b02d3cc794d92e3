/*
 * Has the processor fetch what a bunch of samples will look up, so that the waits overlap. These
 * only guess: they change nothing, and a wrong guess costs only time.
 */
#pragma once

#include "stacks/stack.h"

/** What is known of their threads and mappings. */
void pd_expect_threads(const struct pd_stack *stack, struct pd_bunch bunch);

/** That, and their innermost frames, which are the rarest; with `lines`, their lines too. */
void pd_expect_frames(const struct pd_stack *stack, struct pd_bunch bunch, bool lines);
