/* Counting the calls of a function that cannot be hooked, such as one of a static runtime. */
#ifndef AGENT_CALLS_CALL_COUNTER_H
#define AGENT_CALLS_CALL_COUNTER_H

#include <stdatomic.h>
#include <stdint.h>

typedef _Atomic uint64_t call_counter;

/* The counter rises with each later call, on any thread, and the module stays loaded. NULL unless
 * the function begins by calling another, and its code may be changed. */
const call_counter *count_calls_of(void *function);

#endif
