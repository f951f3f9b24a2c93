/* Backtraces, with one copy of those that have the same names and lines. */
#ifndef SUMMARY_STACKS_H
#define SUMMARY_STACKS_H

#include "summary/arena.h"
#include "util/text.h"

#include <jansson.h>

struct frame {
    const char *function; /* these three are never NULL */
    const char *file;
    const char *module;
    int64_t offset;
    int line;
    bool is_inlined;
    bool is_library;
};

struct stack {
    size_t count;
    struct frame frames[];
};

/* Its texts belong to `frame`. */
struct frame read_frame(const json_t *frame);

/* NULL for an empty backtrace. */
const struct stack *keep_stack(struct pool *pool, const json_t *backtrace);

/* The innermost line of the user's, or NULL. `stack` may be NULL. */
const struct frame *own_frame(const struct stack *stack);

/* The same, in JSON. It leaves `found` alone if there is none. */
bool find_own_line(const json_t *backtrace, struct frame *found);

/* Whether a function's or a module's name holds `word`. */
bool stack_mentions(const struct stack *stack, const char *word);

json_t *stack_as_json(const struct stack *stack);

/* "step (train.py:31)" */
void write_frame(struct text *text, const struct frame *frame);

#endif
