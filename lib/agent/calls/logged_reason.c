#include "agent/calls/logged_reason.h"

#include "diagnose/gather/log_source.h"
#include "util/text.h"

#include <stdlib.h>

void add_logged_reason(struct failed_call *call)
{
    const long most_age_ms = 100;
    /* The log has no reason for a lack of memory, and a forked child may find it locked. */
    const bool may_have_one =
        call->code != CUDA_ERROR_OUT_OF_MEMORY && call->code != CUDA_ERROR_NOT_INITIALIZED;
    const struct driver *const driver = may_have_one ? driver_if_loaded() : NULL;
    struct driver_log *const log = driver ? malloc(sizeof *log) : NULL;
    if (!log)
        return;
    peek_at_own_log(driver, log);
    /* The record's own questions about a kernel may have failed since. */
    for (size_t i = 0; i < log->count; i++) {
        const struct failed_call *const logged = &log->failures[i];
        if (logged->code == call->code && logged->age_ms <= most_age_ms &&
            strcmp(logged->function, call->function) == 0)
            FORMAT(call->reason, "%s", logged->reason);
    }
    free(log);
}
