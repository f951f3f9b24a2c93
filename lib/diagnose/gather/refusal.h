/* The numbers of a call that the runtime or cuFFT refused, as the wrappers in the header kept them.
 */
#ifndef DIAGNOSE_GATHER_REFUSAL_H
#define DIAGNOSE_GATHER_REFUSAL_H

#include "cuda/driver.h"

#include <cucheck/refusals.h>
#include <cucheck/status.h>

struct refused_call {
    char function[32]; /* "" if there is none */
    int code;
    enum cucheck_refusal_ kind;
    size_t numbers[3];
    int pitch_alignment; /* these two are the device's, for a texture; 0 if unknown */
    int address_alignment;
};

/* This thread's latest, if it is recent and has that status. It is then forgotten. */
struct refused_call take_refusal(cucheck_library library, int code);

void add_texture_limits(struct refused_call *refusal, const struct driver *driver, int device);

#endif
