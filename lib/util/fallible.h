/* The functions that can be made to fail, under the runtime's names and the driver's. */
#ifndef UTIL_FALLIBLE_H
#define UTIL_FALLIBLE_H

#include <stdbool.h>

enum call_kind {
    CALL_ALLOCATION,
    CALL_STREAM,
    CALL_EVENT,
    CALL_GRAPH,
    CALL_LAUNCH,
    CALL_COPY, /* or a memset */
    CALL_WAIT,
    CALL_KIND_COUNT
};

struct fallible {
    enum call_kind kind;
    const char *name;     /* the runtime's */
    const char *synonyms; /* this and the next are extended patterns of the shell */
    const char *driver;
};

/* These take a name in any letter case, with no suffix such as _v2, and may return NULL. Where
 * several of the runtime's functions call one of the driver's, the second gives the usual one. */
const struct fallible *find_runtime_function(const char *name);
const struct fallible *find_caller_of(const char *driver_function);

bool may_call(const struct fallible *function, const char *driver_function);

/* The status of the driver with which such a call fails in practice. */
int fitting_status(enum call_kind kind);

static inline bool makes_object(enum call_kind kind)
{
    return kind != CALL_LAUNCH && kind != CALL_COPY && kind != CALL_WAIT;
}

#endif
