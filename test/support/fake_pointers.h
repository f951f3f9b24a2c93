/* What the modern fake driver knows about an address, and about its latest copy. */
#ifndef FAKE_POINTERS_H
#define FAKE_POINTERS_H

#include "support/fake_driver.h"

/* A buffer or a mapping. */
struct fake_allocation {
    CUdeviceptr start;
    size_t size;
    CUcontext context; /* NULL for one of cuMemMap */
};

struct fake_allocation *fake_buffer_at(CUdeviceptr address);  /* fake_memory.c */
struct fake_allocation *fake_mapping_at(CUdeviceptr address); /* fake_mappings.c */

/* Either of those, or NULL. */
const struct fake_allocation *fake_allocation_at(CUdeviceptr address);

/* For cuMemFree. False if no buffer of external memory starts there. */
bool fake_free_external(CUdeviceptr start);

/* As the driver checks one end of a copy or a memset. */
CUresult fake_check_range(const char *function, CUdeviceptr start, size_t extent);

/* fake_bytes.c. Whole pages that only the GPU can touch, until they are given to mprotect. */
CUdeviceptr fake_reserve(size_t size);
bool fake_is_pinned(const void *memory); /* by cuMemAllocHost */

/* No bytes move. */
extern struct fake_copy {
    const char *function;
    CUcontext to_context, from_context; /* if it was told them */
    CUstream stream;
} fake_last_copy;

#endif
