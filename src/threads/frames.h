/* Finding frames of a kind in a named stack. */
#ifndef THREADS_FRAMES_H
#define THREADS_FRAMES_H

#include "backtrace.h"

typedef bool frame_test(const struct named_frame *frame);

/* NULL if no frame passes. */
const struct named_frame *innermost(const struct named_stack *stack, frame_test *test);
const struct named_frame *outermost(const struct named_stack *stack, frame_test *test);

frame_test is_script, is_users, is_not_systems;

/* A function of CUDA, NCCL or MPI that runs only because the program asked for something. */
frame_test is_entry;

/* A Python function's name without its class, which 3.10 does not give. */
const char *last_name(const struct named_frame *frame);

#endif
