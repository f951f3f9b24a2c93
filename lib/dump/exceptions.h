/* What the GPU's exceptions mean. */
#ifndef DUMP_EXCEPTIONS_H
#define DUMP_EXCEPTIONS_H

#include <stdint.h>

struct exception {
    uint32_t number;
    int status;       /* what the runtime returns for it */
    const char *what; /* follows "a thread " */
    const char *advice;
};

/* Never NULL. */
const struct exception *exception_of(uint32_t number);

#endif
