/* The objects of one kind that were made at one site, and never freed. */
#ifndef PROTOCOL_LEAK_H
#define PROTOCOL_LEAK_H

#include <stdbool.h>
#include <stdint.h>

enum leak_kind {
    LEAKED_DEVICE_BUFFER,
    LEAKED_MANAGED_BUFFER,
    LEAKED_PINNED_BUFFER,
    LEAKED_REGISTERED_BUFFER,
    LEAKED_POOL_BUFFER,
    LEAKED_PHYSICAL_MEMORY,
    LEAKED_ARRAY,
    LEAKED_STREAM,
    LEAKED_EVENT,
    LEAKED_GRAPH,
    LEAKED_RUNNABLE_GRAPH,
    LEAK_KIND_COUNT
};

struct leak {
    uint32_t site;
    uint8_t kind;
    bool is_excused; /* its process gave up by calling exit, so it gets no report */
    uint64_t count;
    uint64_t bytes; /* 0 for those that have no known size */
};

#endif
