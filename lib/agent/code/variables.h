/* Where a kernel's __device__ and __managed__ variables are. */
#ifndef AGENT_CODE_VARIABLES_H
#define AGENT_CODE_VARIABLES_H

#include "cuda/types.h"
#include "simulator/code.h"

struct kernel_variables {
    uint8_t context; /* each has its own */
    unsigned life;
    uint64_t addresses[MAX_VARIABLES];
};

/* In the current context. They become tracked buffers. NULL if the kernel has none. */
struct kernel_variables *find_variables(const struct kernel_code *code, CUfunction handle,
                                        bool is_of_library);

/* NULL unless they are the current context's. */
const uint64_t *current_addresses(const struct kernel_variables *variables);

#endif
