/* The machine code of each kernel that is launched. */
#ifndef AGENT_CODE_KERNELS_H
#define AGENT_CODE_KERNELS_H

#include "agent/code/variables.h"

struct known_kernel {
    const struct kernel_code *code;           /* it lasts for ever; NULL if it cannot be read */
    const struct kernel_variables *variables; /* or NULL */
    bool is_gate;                             /* it may wait for a flag that other work sets */
    bool may_signal;
    bool is_own;            /* not a well-known library's */
    bool has_shared_memory; /* of a fixed size */
};

/* `kernel` is the record's. */
struct known_kernel learn_code(CUfunction handle, uint32_t kernel);

#endif
