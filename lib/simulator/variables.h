/* Finds the __device__ variables that a kernel takes from its module's table of addresses. */
#ifndef SIMULATOR_VARIABLES_H
#define SIMULATOR_VARIABLES_H

#include "simulator/cubin.h"
#include "simulator/program.h"

/* `table` is the section that is bank 4. */
void list_variables(struct kernel_code *code, const struct cubin *cubin, size_t table);

#endif
