#include "watch/teardown.h"

#include "intercept/imports.h"
#include "util/text.h"
#include "watch/watch.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdint.h>

typedef void *lookup_function(void *handle, const char *name);

static lookup_function *real_dlsym(void)
{
    /* dlsym's version since glibc 2.34, and before that on x86-64 and on Arm. */
    static const char *const versions[] = {"GLIBC_2.34", "GLIBC_2.2.5", "GLIBC_2.17"};
    static void *_Atomic found;
    for (size_t i = 0; i < COUNT_OF(versions) && !found; i++)
        found = dlvsym(RTLD_NEXT, "dlsym", versions[i]);
    return __extension__(lookup_function *) atomic_load(&found);
}

static void *driver_function(const char *name)
{
    static void *_Atomic driver;
    if (!driver)
        driver = dlopen("libcuda.so.1", RTLD_LAZY);
    return real_dlsym()(driver, name);
}

#define DEFINE_HOOK(name, type, context)                                        \
    int hooked_##name(type argument)                                            \
    {                                                                           \
        await_late_fault(context);                                              \
        return (__extension__(int (*)(type)) driver_function(#name))(argument); \
    }
TEARDOWN_FUNCTIONS(DEFINE_HOOK)

typedef int get_function(const char *name, void **function, int version, uint64_t flags,
                         void *result);

static int get_hooked_function(const char *name, void **function, int version, uint64_t flags,
                               void *result)
{
    const int status = (__extension__(get_function *) driver_function("cuGetProcAddress_v2"))(
        name, function, version, flags, result);
    if (status != 0)
        return status;
    if (starts_with(name, "cuGetProcAddress") &&
        *function == driver_function("cuGetProcAddress_v2"))
        *function = __extension__(void *) get_hooked_function;
#define SUBSTITUTE(hook, type, context)                                  \
    if (starts_with(#hook, name) && *function == driver_function(#hook)) \
        *function = __extension__(void *) hooked_##hook;
    TEARDOWN_FUNCTIONS(SUBSTITUTE)
    return 0;
}

/* Not strcmp: sanitizers replace it, and call dlsym before their replacement works. */
static bool is_entry_point(const char *name)
{
    const char *wanted = "cuGetProcAddress_v2";
    while (*wanted && *wanted == *name)
        wanted++, name++;
    return *wanted == *name;
}

void *hooked_dlsym(void *handle, const char *name)
{
    if (is_entry_point(name) && handle != RTLD_NEXT && real_dlsym()(handle, name))
        return __extension__(void *) get_hooked_function;

    return real_dlsym()(handle, name);
}

void hook_teardown(void)
{
#define REDIRECT(name, type, context) redirect_imports(#name, __extension__(void *) hooked_##name);
    TEARDOWN_FUNCTIONS(REDIRECT)
    if (real_dlsym())
        redirect_imports("dlsym", __extension__(void *) hooked_dlsym);
}
