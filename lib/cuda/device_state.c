#include "cuda/device_state.h"

#include "os/thread.h"

#include <dlfcn.h>

/* NVML's header is an optional part of the toolkit. CI builds with it and without. */
#if __has_include(<nvml.h>)
#include <nvml.h>
#else
typedef enum { NVML_SUCCESS } nvmlReturn_t;
typedef enum { NVML_GPU_VIRTUALIZATION_MODE_VGPU = 2 } nvmlGpuVirtualizationMode_t;
typedef struct nvmlDevice_st *nvmlDevice_t;
typedef struct {
    unsigned long long total, free, used;
} nvmlMemory_t;
nvmlReturn_t nvmlInit_v2(void);
nvmlReturn_t nvmlShutdown(void);
nvmlReturn_t nvmlDeviceGetHandleByPciBusId_v2(const char *, nvmlDevice_t *);
nvmlReturn_t nvmlDeviceGetMemoryInfo(nvmlDevice_t, nvmlMemory_t *);
nvmlReturn_t nvmlDeviceGetVirtualizationMode(nvmlDevice_t, nvmlGpuVirtualizationMode_t *);
#endif

#define SUCCEEDS(library, function, ...)                                  \
    (dlsym(library, #function) && (__extension__(__typeof__(&(function))) \
                                       dlsym(library, #function))(__VA_ARGS__) == NVML_SUCCESS)

struct question {
    char bus_id[32];
    struct device_state answer;
};

static void ask(void *data)
{
    struct question *const question = data;
    void *const nvml = dlopen("libnvidia-ml.so.1", RTLD_LAZY);
    if (!nvml || !SUCCEEDS(nvml, nvmlInit_v2, ))
        return;
    nvmlDevice_t device = NULL;
    nvmlMemory_t memory = {0, 0, 0};
    nvmlGpuVirtualizationMode_t mode;
    if (SUCCEEDS(nvml, nvmlDeviceGetHandleByPciBusId_v2, question->bus_id, &device)) {
        question->answer.has_memory = SUCCEEDS(nvml, nvmlDeviceGetMemoryInfo, device, &memory);
        question->answer.free_bytes = memory.free;
        question->answer.total_bytes = memory.total;
        question->answer.is_virtual =
            SUCCEEDS(nvml, nvmlDeviceGetVirtualizationMode, device, &mode) &&
            mode == NVML_GPU_VIRTUALIZATION_MODE_VGPU;
    }
    (void)SUCCEEDS(nvml, nvmlShutdown, );
}

struct device_state ask_nvml(const struct driver *driver, int device)
{
    struct question question = {0};
    if (driver->device_bus_id(question.bus_id, sizeof question.bus_id, device) == CUDA_SUCCESS)
        run_aside(ask, &question);
    return question.answer;
}
