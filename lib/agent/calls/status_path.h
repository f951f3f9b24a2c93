/* The two ways by which a failed call's status can reach the program: as the value that the call
 * returns, and as the runtime's last error. */
#ifndef AGENT_CALLS_STATUS_PATH_H
#define AGENT_CALLS_STATUS_PATH_H

#include "agent/calls/call_counter.h"
#include "agent/calls/status_use.h"
#include "protocol/record.h"

struct status_path {
    enum status_use use;               /* never STATUS_RETURNED */
    char function[FUNCTION_NAME_SIZE]; /* the runtime's; "" if the driver was called directly */
    uintptr_t runtime_start;           /* of the module that has that function */
    uintptr_t runtime_end;
    const call_counter *readers[2]; /* cudaGetLastError and cudaPeekAtLastError; or NULL */
};

/* For a call that is failing now, since reads of the last error are counted from then on. */
struct status_path find_status_path(const struct record *record, uint32_t site);

/* For a forked child, whose record has other sites. */
void forget_status_paths(void);

static inline uint64_t count_reads(const struct status_path *path)
{
    return path->readers[0] ? *path->readers[0] + *path->readers[1] : 0;
}

#endif
