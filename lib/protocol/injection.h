/* The record's account of the calls that could be made to fail, and of the one that was. It is
 * written only under --fail, CUCHECK_FAIL and `cucheck sweep`. */
#ifndef PROTOCOL_INJECTION_H
#define PROTOCOL_INJECTION_H

#include "protocol/failed_call.h"
#include "util/fail_request.h"

#include <stdatomic.h>

/* `cucheck run` sets the first when it will itself tell of a request that matched nothing.
 * `cucheck sweep` sets the second, to the file in which that run is to say what it saw. */
#define RUN_FAIL_VARIABLE "CUCHECK_RUN_FAIL_"
#define RUN_SWEEP_VARIABLE "CUCHECK_RUN_SWEEP_"

/* For a request that is malformed, or that matched nothing. */
enum { EXIT_BAD_FAIL_REQUEST = 125 };

enum { MAX_CALL_PLACES = 1 << 15 };

struct call_place {
    uint32_t site;
    char function[FUNCTION_NAME_SIZE]; /* the driver's */
};

struct counted_place {
    struct call_place at;
    uint8_t kind;            /* enum call_kind */
    _Atomic uint8_t has_run; /* and was not only captured into graphs */
    _Atomic uint64_t calls;
};

struct injection {
    char request[FAIL_REQUEST_SIZE];
    _Atomic uint64_t matches;
    _Atomic int status;             /* 0 until a call has been made to fail */
    struct call_place latest;       /* that was */
    _Atomic long long latest_ms;    /* of the monotonic clock, as it returned */
    _Atomic uint8_t has_real_twin;  /* the driver itself has given that status since */
    _Atomic uint64_t later_calls;   /* that make an object, launch or copy */
    _Atomic uint64_t refused_calls; /* after an injected fault */
    _Atomic uint64_t failed_work;   /* that the driver itself refused, at any time */
    _Atomic uint32_t place_count;   /* which may pass the room for them */
    struct counted_place places[MAX_CALL_PLACES];
};

#endif
