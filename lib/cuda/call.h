/* A call of the driver that failed, as far as it was observed. */
#ifndef CUDA_CALL_H
#define CUDA_CALL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MAX_ARGUMENTS = 12 };

enum argument_kind { ARGUMENT_POINTER, ARGUMENT_SIZE };

struct failed_call {
    int code;
    bool already_poisoned; /* the context had faulted before this call */
    long age_ms;
    char function[48];     /* without _v2 or _ptsz; "" if the runtime refused the call itself */
    char reason[400];      /* the driver's; may be "" */
    size_t argument_count; /* 0 where they were not seen, as in the driver's log */
    struct argument {
        enum argument_kind kind;
        uint64_t value;
    } arguments[MAX_ARGUMENTS];
};

/* The first argument of that kind, or NULL. */
static inline const struct argument *find_argument(const struct failed_call *call,
                                                   enum argument_kind kind)
{
    for (size_t i = 0; i < call->argument_count; i++)
        if (call->arguments[i].kind == kind)
            return &call->arguments[i];
    return NULL;
}

#endif
