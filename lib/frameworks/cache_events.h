/* What a framework's cache tells of its arrays. Any thread may call these, with the cache's lock or
 * the GIL held or not. */
#ifndef FRAMEWORKS_CACHE_EVENTS_H
#define FRAMEWORKS_CACHE_EVENTS_H

#include "protocol/shortage.h"

/* Where the stack of an event starts. */
struct hook_frame {
    const void *base;
    const void *caller;
};
#define HOOK_FRAME ((struct hook_frame){__builtin_frame_address(0), __builtin_return_address(0)})

struct cached_array {
    enum framework framework;
    uint64_t start;
    uint64_t size;       /* as it was asked for; 0 if unknown */
    uint64_t block_size; /* as the cache has rounded it */
};

struct cache_events {
    void (*followed)(enum framework framework);
    void (*allocated)(struct cached_array array, struct hook_frame frame);
    void (*freed)(enum framework framework, uint64_t start, struct hook_frame frame);

    /* After the cache's own retries, as it raises its exception. `size` is 0 if unknown. */
    void (*ran_out)(enum framework framework, uint64_t size, struct hook_frame frame);
};

#endif
