/* The count of allocations that went unguarded, by their reason. */
#ifndef AGENT_GUARD_UNGUARDED_H
#define AGENT_GUARD_UNGUARDED_H

#include <stddef.h>

enum guarding {
    GUARDED,
    NEEDLESS, /* a cache's own buffer, or host memory of one of NVIDIA's libraries */
    OVER_BUDGET,
    MANAGED,
    WRITE_COMBINED,
    TOO_MUCH_PINNED,
    OWN_MAPPING,
    IN_CAPTURE,
    SPECIAL_POOL,
    LEFT_IN_CACHE,
    REFUSED,
    GUARDING_COUNT
};

void count_allocation(enum guarding guarding, size_t size);
void print_unguarded(void);

/* An allocation of that size has failed. Says once if the guard's own memory may be the reason. */
void warn_of_waste(size_t waste, size_t size);

#endif
