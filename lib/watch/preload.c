/* What `cucheck run` preloads into every process. It needs only libc, so that it brings no second
 * libz or libgcc_s into a program that ships its own. */
#include "watch/teardown.h"
#include "watch/watch.h"

#include <dlfcn.h>

#define EXPORTED __attribute__((visibility("default")))

#define EXPORT_HOOK(name, type, context)          \
    EXPORTED CUresult name(type argument);        \
    CUresult name(type argument)                  \
    {                                             \
        return (CUresult)hooked_##name(argument); \
    }
TEARDOWN_FUNCTIONS(EXPORT_HOOK)

EXPORTED void *dlsym(void *restrict handle, const char *restrict name)
{
    return hooked_dlsym(handle, name);
}

__attribute__((constructor)) static void start_up(void)
{
    guard_exit();
}
