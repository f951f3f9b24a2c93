/* Saved stacks, named and written as the backtraces of docs/job-logs.md. */
#ifndef BACKTRACE_H
#define BACKTRACE_H

#include "protocol/frame_owner.h"
#include "protocol/saved_stack.h"

#include <cucheck/report.h>
#include <jansson.h>

/* The frames of a recorded call, without the runtime's and our hooks'. NULL with no memory. */
json_t *backtrace_of(const struct saved_stack *stack);

/* Any bytes as a JSON string. Broken UTF-8 becomes U+FFFD, as in a report. */
json_t *json_text(const char *bytes);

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
