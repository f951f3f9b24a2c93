/* How the current context's GPU shares memory with the host. */
#ifndef AGENT_ACCESSES_GPU_TRAITS_H
#define AGENT_ACCESSES_GPU_TRAITS_H

#include "cuda/driver.h"

static inline bool gpu_has(CUdevice_attribute attribute)
{
    const struct driver *const driver = driver_if_loaded();
    int device = 0;
    int value = 0;
    if (driver->context_device(&device) == CUDA_SUCCESS)
        driver->device_attribute(&value, attribute, device);
    return value != 0;
}

/* A GPU that shares the host's page tables would be kept out too. */
static inline bool can_protect_host_pages(void)
{
    return !gpu_has(CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES);
}

#endif
