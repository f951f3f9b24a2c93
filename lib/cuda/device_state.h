/* What NVML knows about a device, which needs no context. */
#ifndef CUDA_DEVICE_STATE_H
#define CUDA_DEVICE_STATE_H

#include "cuda/driver.h"

struct device_state {
    bool has_memory;
    size_t free_bytes;
    size_t total_bytes;
    bool is_virtual;
};

/* All zero where NVML is missing. */
struct device_state ask_nvml(const struct driver *driver, int device);

#endif
