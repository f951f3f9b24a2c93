#ifndef THREADS_FUNCTION_NAME_H
#define THREADS_FUNCTION_NAME_H

#include "backtrace.h"
#include "util/text.h"

/* Adds a function's name as its caller would write it: with no types, and not by an alias. */
void add_function_name(struct text *text, const struct named_frame *frame);

#endif
