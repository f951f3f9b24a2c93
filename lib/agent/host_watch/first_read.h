/* Learning whether the program's own code reads some bytes while they keep their value. To copy
 * them, or to hand them to the system, is not to read them. Call these without the lock. */
#ifndef AGENT_HOST_WATCH_FIRST_READ_H
#define AGENT_HOST_WATCH_FIRST_READ_H

#include "agent/host_watch/host_watch.h"

enum { MAX_AWAITED_READS = 8 };

struct awaited_read {
    uint64_t number; /* it ends an earlier one with the same remainder by MAX_AWAITED_READS */
    uint64_t start;  /* the pages around the bytes must hold nothing but data */
    uint64_t size;
    uint32_t words[2]; /* what the even and the odd words hold */
    bool is_managed;
    void (*hear)(uint64_t number, uint32_t site); /* called at most once, as a client is */
};

bool await_first_read(const struct awaited_read *read);

/* False once the bytes have been touched or freed, or can no longer be watched. */
bool is_still_unread(uint64_t number);

/* These cost one load while nothing is awaited. */
void stop_awaiting_reads_in(uint64_t start, uint64_t size);
void stop_awaiting_unmanaged_reads(void);

/* For this folder. Such watches are not the client's. */
bool is_any_read_awaited(void);
bool is_awaited_read(uint64_t work);
void judge_awaited_touch(const struct host_touch *touch, uintptr_t instruction);

#endif
