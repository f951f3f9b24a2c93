/* Function, file and line for the addresses of a stack. */
#ifndef SYMBOLS_NAMES_H
#define SYMBOLS_NAMES_H

#include "protocol/frame_owner.h"
#include "protocol/saved_stack.h"
#include "symbols/stack.h"

#include <cucheck/report.h>

/* The frame's strings last for the call. Returns false to stop. */
typedef bool frame_visitor(const cucheck_frame *frame, void *data);

/* Visits each frame, inlined ones too, innermost first. Returns false if it was stopped. */
bool stack_visit(const struct stack *stack, frame_visitor *visit, void *data);

/* The same for a saved one. */
bool saved_stack_visit(const struct saved_stack *stack, frame_visitor *visit, void *data);

#endif
