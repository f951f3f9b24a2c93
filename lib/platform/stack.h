/* Host backtraces: addresses at once, names later. */
#ifndef PLATFORM_STACK_H
#define PLATFORM_STACK_H

#include <cucheck/report.h>

#include <stdbool.h>

enum { MAX_STACK_DEPTH = 64 };

struct stack {
    size_t depth;
    void *addresses[MAX_STACK_DEPTH];
};

/* Keeps the frames from the return address `caller` outwards, or all of them for NULL. */
void stack_capture(struct stack *stack, const void *caller);

/* The frame's strings last for the call. Returns false to stop. */
typedef bool frame_visitor(const cucheck_frame *frame, void *data);

/* Visits each frame, inlined ones too, innermost first. */
void stack_visit(const struct stack *stack, frame_visitor *visit, void *data);

/* The path of the module that holds `address`, or "". Lasts while the module is loaded. */
const char *module_of(const void *address);

/* Keeps the module that holds this library loaded after dlclose. */
void pin_own_module(void);

#endif
