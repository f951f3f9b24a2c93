#include "cuda/driver.h"

#include "os/lock.h"
#include "os/modules.h"
#include "os/thread.h"
#include "util/text.h"

#include <dlfcn.h>
#include <stdatomic.h>

DEFINE_LOCK(table)
static const struct driver *_Atomic found;

/* Stands in for functions of every signature, which the C calling conventions of Linux allow. */
static CUresult missing(void)
{
    return (CUresult)cudaErrorCallRequiresNewerDriver;
}

static void *resolve(void *library, const char *symbol)
{
    void *const function = dlsym(library, symbol);
    return function ? function : __extension__(void *) missing;
}

static void publish(const struct driver *table)
{
    static struct driver shared;
    lock_table();
    if (!atomic_load(&found)) {
        shared = *table;
        atomic_store(&found, &shared);
    }
    unlock_table();
}

struct opening {
    int mode;
    struct text error;
};

static void open_driver(void *data)
{
    struct opening *const opening = data;
    void *const library = dlopen("libcuda.so.1", RTLD_LAZY | opening->mode);
    if (!library) {
        const char *const reason = dlerror();
        text_add(&opening->error, reason ? reason : "no reason given");
        return;
    }
    struct driver table = {.has_log = dlsym(library, "cuLogsDumpToMemory") != NULL};
#define RESOLVE(member, function, suffix, version) \
    table.member = __extension__(PFN_##function##_v##version) resolve(library, #function #suffix);
    DRIVER_FUNCTIONS(RESOLVE)
#undef RESOLVE
    /* Drivers before CUDA 12.8 have only the first version, which is far slower. */
    if (!dlsym(library, "cuEventElapsedTime_v2"))
        table.event_elapsed = table.older_event_elapsed;
    publish(&table);
}

const struct driver *driver_if_loaded(void)
{
    /* dlopen alone would search the disk for it each time. */
    if (!atomic_load(&found) && find_module("libcuda.so"))
        run_aside(open_driver, &(struct opening){RTLD_NOLOAD, text_in(NULL, 0)});
    return atomic_load(&found);
}

const struct driver *driver_load(char *error, size_t error_size)
{
    if (!atomic_load(&found))
        run_aside(open_driver, &(struct opening){0, text_in(error, error_size)});
    return atomic_load(&found);
}

bool driver_has_started(void)
{
    const struct driver *const driver = driver_if_loaded();
    CUcontext context;
    return driver && driver->context_current(&context) == CUDA_SUCCESS;
}

void driver_forget(void)
{
    atomic_store(&found, NULL);
}

int driver_device_sm(const struct driver *driver, int device)
{
    int major = 0;
    int minor = 0;
    if (driver->device_attribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device) ||
        driver->device_attribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device))
        return -1;
    return major * 10 + minor;
}

struct capture_mode relax_capture_mode(const struct driver *driver)
{
    struct capture_mode outer = {driver, CU_STREAM_CAPTURE_MODE_RELAXED};
    driver->swap_capture_mode(&outer.mode);
    return outer;
}

void restore_capture_mode(struct capture_mode *outer)
{
    outer->driver->swap_capture_mode(&outer->mode);
}
