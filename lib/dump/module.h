/* Function, file and line for an address of device code, from the modules in a dump. */
#ifndef DUMP_MODULE_H
#define DUMP_MODULE_H

#include "dump/core_file.h"
#include "symbols/names.h"

enum { DEVICE_NAME_SIZE = 2048 };

struct device_code {
    uint64_t function_start; /* of the innermost function that was not inlined */
    uint64_t function_size;
    uint64_t kernel_start; /* of the kernel whose code this is part of, or 0 */
    char kernel[DEVICE_NAME_SIZE];
};

/* Calls `visit`, unless it is NULL, for each function at `pc`, innermost first.
 * False if no module holds `pc`. */
bool locate_device_code(struct core_file *core, uint64_t pc, struct device_code *code,
                        frame_visitor *visit, void *data);

#endif
