/* A failed call that is reported some time after it was made. */
#ifndef PROTOCOL_PAST_FAILURE_H
#define PROTOCOL_PAST_FAILURE_H

#include "protocol/failed_call.h"

enum failure_verdict {
    FAILURE_WAS_LAST,   /* before the process ended badly */
    FAILURE_UNREAD,     /* its status was dropped, and the last error never read */
    FAILURE_MAYBE_SEEN, /* so was this one's, but the program may have tested what it got */
    FAILURE_UNTRACED    /* what became of its status is not known */
};

struct past_failure {
    struct failed_call call;
    char
        runtime_function[FUNCTION_NAME_SIZE]; /* that made it; "" if none did, or that is unknown */
    enum failure_verdict verdict;
    bool is_injected;
    uint64_t count; /* of the failures at its site */
    uint64_t moment;
    uint64_t object_changes; /* in the record, up to then */
    long long time_us;
};

#endif
