/* A gate holds a stream back while the host queues work, so the GPU then runs it with no gaps.
 * Work that waits for the stream would wait for ever, so a watchdog opens a gate left shut. */
#ifndef TIMING_GATE_H
#define TIMING_GATE_H

#include "timing/place.h"

#include <pthread.h>
#include <stdatomic.h>

/* Zero-initialise it. Its context must be current for all of these calls. */
struct gate {
    const struct place *place;
    _Atomic uint32_t *opened; /* pinned host memory that the GPU watches */
    CUdeviceptr opened_on_gpu;
    _Atomic uint32_t ticket; /* the gate is shut while `opened` is behind this */
    _Atomic double deadline_ms;
    atomic_bool forced;
    atomic_bool finished;
    bool has_watchdog;
    pthread_t watchdog;
};

/* False if this system cannot gate a stream. */
bool gate_build(struct gate *gate, const struct place *place);
bool gate_shut(struct gate *gate, double patience_ms);

/* False if the watchdog had to do it. */
bool gate_open(struct gate *gate);

void gate_remove(struct gate *gate);

#endif
