/* What the guard does for a framework's arrays. Any thread may call these, with the GIL or without,
 * but not with the cache's lock. */
#ifndef FRAMEWORKS_ARRAY_GUARD_H
#define FRAMEWORKS_ARRAY_GUARD_H

#include "protocol/shortage.h"

#include <stdbool.h>

struct array_request {
    enum framework framework;
    uint64_t block; /* that the cache has just allocated, on this thread */
    uint64_t size;  /* as it was asked for */
    int device;
    void *stream;
};

struct moved_array {
    uint64_t block; /* 0 if it is no moved array */
    uint64_t size;
};

struct array_guard {
    /* Returns the start of a guarded buffer to use in place of the block, or 0. */
    uint64_t (*move)(const struct array_request *request);
    void (*leave_in_cache)(uint64_t size); /* counts an array that must not be moved */

    /* The rest take a buffer's start. */
    struct moved_array (*find)(uint64_t start);
    void (*release)(uint64_t start); /* once the record has heard of the free, on this thread */
    void (*note_other_stream)(uint64_t start);
    bool (*share)(uint64_t start, void *handle); /* writes a CUipcMemHandle */
};

/* NULL without the guard. It is set before any cache is followed. */
extern const struct array_guard *array_guard;

/* True while a cache allocates the block of an array that is to be moved. */
extern _Thread_local bool is_allocating_movable_array;

#endif
