/* Of a thread that is not stopped, the kernel tells only the stack pointer and the instruction.
 * Code that is built with frame pointers cannot be unwound from those, so its frame pointer is
 * looked for on the stack. Only x86-64 needs that. */
#ifndef THREADS_FRAME_POINTER_H
#define THREADS_FRAME_POINTER_H

#include "threads/walk.h"

/* The place past the function's variables, which may still hold frames of earlier calls. */
uint64_t least_frame_pointer(struct target *target, uint64_t function,
                             const struct native_frame *frame);

/* The first place from `least` on that has a return address above it; or 0. */
uint64_t next_frame_pointer(struct target *target, const struct snapshot *snapshot, uint64_t least);

#endif
