/* A kernel's machine code, ready to be simulated. */
#ifndef SIMULATOR_CODE_H
#define SIMULATOR_CODE_H

#include <stdbool.h>
#include <stddef.h>

struct kernel_code;

/* It copies what it needs of the cubin. NULL if that lacks the kernel, or is for a GPU whose
 * instructions are not known. Threads may share the result. */
struct kernel_code *read_kernel_code(const void *cubin, size_t size, const char *symbol);
void free_kernel_code(struct kernel_code *code);

/* The __device__ variables whose addresses it takes, by their symbols. NULL past the last. */
enum { MAX_VARIABLES = 16 };
const char *variable_of_code(const struct kernel_code *code, size_t index);
bool is_variable_managed(const struct kernel_code *code, size_t index);

/* What any of its threads may do, with any arguments. */
struct code_traits {
    bool may_poll;   /* loop on a volatile or atomic read of global memory */
    bool may_signal; /* make a volatile write, a system-wide atomic or a system-wide fence */
    bool starts_next_kernel; /* early, as cudaTriggerProgrammaticLaunchCompletion does */
};
struct code_traits traits_of_code(const struct kernel_code *code);

#endif
