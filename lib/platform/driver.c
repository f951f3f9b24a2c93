#include "platform/driver.h"

#include "platform/lock.h"
#include "platform/text.h"

#include <dlfcn.h>
#include <link.h>
#include <stdatomic.h>

/* Stands in for functions of every signature, which the C calling conventions of Linux allow. */
static int missing(void)
{
    return CU_NEEDS_NEWER_DRIVER;
}

static const struct driver *_Atomic found;

static const struct driver *open_driver(int mode)
{
    void *const library = dlopen("libcuda.so.1", RTLD_LAZY | mode);
    if (!library)
        return NULL;

    struct driver table = {.has_log = dlsym(library, "cuLogsDumpToMemory") != NULL};
#define RESOLVE(member, symbol, ...)                                            \
    table.member = __extension__(int (*)(__VA_ARGS__)) dlsym(library, #symbol); \
    table.member = table.member ? table.member : (int (*)(__VA_ARGS__))(void (*)(void))missing;
    DRIVER_FUNCTIONS(RESOLVE)
#undef RESOLVE
    /* Drivers before CUDA 12.8 have only the first version, which is far slower. */
    if (!dlsym(library, "cuEventElapsedTime_v2"))
        table.event_elapsed = table.older_event_elapsed;

    static struct driver shared;
    library_lock();
    if (!atomic_load(&found)) {
        shared = table;
        atomic_store(&found, &shared);
    }
    library_unlock();
    return &shared;
}

static int is_driver(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)size;
    (void)unused;
    return starts_with(file_name_of(module->dlpi_name), "libcuda.so");
}

const struct driver *driver_if_loaded(void)
{
    const struct driver *const known = atomic_load_explicit(&found, memory_order_acquire);
    if (known)
        return known;
    /* dlopen alone would search the disk for it each time, holding locks that a fork inherits. */
    library_lock();
    const bool loaded = dl_iterate_phdr(is_driver, NULL) != 0;
    library_unlock();
    return loaded ? open_driver(RTLD_NOLOAD) : NULL;
}

const struct driver *driver_load(char *error, size_t error_size)
{
    const struct driver *driver = atomic_load(&found);
    if (!driver)
        driver = open_driver(0);
    if (!driver && error) {
        const char *const reason = dlerror();
        format_into(error, error_size, "%s", reason ? reason : "no reason given");
    }
    return driver;
}

bool driver_has_started(void)
{
    const struct driver *const driver = driver_if_loaded();
    cu_context context;
    return driver && driver->context_current(&context) == 0;
}

int driver_device_sm(const struct driver *driver, int device)
{
    int major = 0;
    int minor = 0;
    if (driver->device_attribute(&major, CU_ATTRIBUTE_SM_MAJOR, device) != 0 ||
        driver->device_attribute(&minor, CU_ATTRIBUTE_SM_MINOR, device) != 0)
        return -1;
    return major * 10 + minor;
}

bool memory_without_context(const struct driver *driver, int device, size_t *free_bytes,
                            size_t *total_bytes)
{
    struct nvml_memory {
        unsigned long long total, free, used;
    } memory = {0, 0, 0};
    char bus_id[32];
    if (driver->device_bus_id(bus_id, sizeof bus_id, device) != 0)
        return false;
    void *const nvml = dlopen("libnvidia-ml.so.1", RTLD_LAZY);
    if (!nvml)
        return false;
    int (*const start)(void) = __extension__(int (*)(void)) dlsym(nvml, "nvmlInit_v2");
    int (*const stop)(void) = __extension__(int (*)(void)) dlsym(nvml, "nvmlShutdown");
    int (*const find)(const char *, void **) = __extension__(int (*)(const char *, void **))
        dlsym(nvml, "nvmlDeviceGetHandleByPciBusId_v2");
    int (*const read)(void *, struct nvml_memory *) =
        __extension__(int (*)(void *, struct nvml_memory *)) dlsym(nvml, "nvmlDeviceGetMemoryInfo");
    if (!start || !stop || !find || !read || start() != 0)
        return false;
    void *handle = NULL;
    const bool known = find(bus_id, &handle) == 0 && read(handle, &memory) == 0;
    stop();
    *free_bytes = memory.free;
    *total_bytes = memory.total;
    return known;
}
