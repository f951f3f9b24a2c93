/* The failures that a sweep tries, from the places of a healthy run. */
#ifndef SWEEP_PLAN_H
#define SWEEP_PLAN_H

#include "sweep/places.h"
#include "util/fail_request.h"

struct target {
    const struct place *place;
    bool is_fault;
    int number; /* of the call there */
    int status;
    char request[FAIL_REQUEST_SIZE]; /* for --fail */
    char where[FAIL_REQUEST_SIZE];   /* the same frames, for a reader */
};

struct plan {
    size_t count;
    struct target *targets; /* NULL with no memory */
};

/* It points into `places`. The caller frees its targets. */
struct plan make_plan(const struct places *places);

#endif
