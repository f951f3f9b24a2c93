/* Saved stacks, named and written as the backtraces of docs/job-logs.md. */
#ifndef BACKTRACE_H
#define BACKTRACE_H

#include "json_values.h"
#include "protocol/frame_owner.h"
#include "protocol/saved_stack.h"

#include <cucheck/report.h>

/* The frames of a recorded call, without the runtime's and our hooks'. NULL with no memory. */
json_t *backtrace_of(const struct saved_stack *stack);

/* The two steps of backtrace_of, for callers that also read the frames. */
enum { MAX_NAMED_FRAMES = 2048 };

struct named_stack {
    size_t count;
    struct named_frame {
        cucheck_frame at;
        enum frame_owner owner;
        char *strings;
    } frames[MAX_NAMED_FRAMES]; /* innermost first, inlined ones too */
};

void add_named_frames(struct named_stack *named, const struct saved_stack *stack, bool trims);
void clear_named_stack(struct named_stack *named);

/* A deep stack keeps the user's frames, and the ends of each run of libraries' frames. The frame
 * `telling` is kept in any case; it may be NULL. */
json_t *backtrace_of_named(const struct named_stack *stack, const struct named_frame *telling);

#endif
