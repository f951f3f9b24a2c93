/* What it means for a program when a call fails. */
#ifndef AGENT_CALLS_FAILURE_KIND_H
#define AGENT_CALLS_FAILURE_KIND_H

#include "intercept/call.h"

enum failure_kind {
    FAILURE_HARMLESS, /* an answer, a hint that was not taken, or a step of the runtime's own */
    FAILURE_OF_WORK,  /* only the status shows it */
    FAILURE_TO_MAKE,  /* the program may have seen it in what it got, such as a null pointer */
    FAILURE_TO_LOAD,  /* of code, which the runtime may do without */
    FAILURE_TO_START
};

/* The kind that the call would be of, were it to fail. */
enum failure_kind kind_of_call(const struct driver_call *call);

/* For a call that has failed. */
enum failure_kind kind_of_failure(const struct driver_call *call);

#endif
