/* Proof that two pieces of work touch one byte, and that one of them writes it. The caller holds
 * the lock. */
#ifndef AGENT_ORDER_OVERLAP_H
#define AGENT_ORDER_OVERLAP_H

#include "agent/accesses/work.h"

/* The same bytes, as each of two pieces of work addresses them. */
struct shared_bytes {
    struct work *works[2]; /* the earlier first */
    uint64_t starts[2];
    uint64_t size;
};

enum overlap { NO_OVERLAP, OVERLAP_UNKNOWN, OVERLAP_BY_DESIGN, OVERLAP_PROVED };

/* For a proof, it fills in the parties, and the offset into the shared bytes. */
enum overlap find_overlap(const struct shared_bytes *shared, struct race *race);

/* Does the work write that byte, or else read it if the host writes it? */
bool conflicts_with_host(struct work *work, uint64_t address, bool host_writes,
                         struct party *party);

#endif
