#include "intercept/functions.h"

#include "util/text.h"

#include <fnmatch.h>

static const struct driver_function functions[] = {
    {"cuGetProcAddress", ROLE_LOOK_UP},
    {"cuInit", ROLE_START},
    {"cuCtxCreate", ROLE_CREATE},
    {"cuDevicePrimaryCtxRetain", ROLE_RETAIN},
    {"cuLaunchKernel", ROLE_LAUNCH},
    {"cuLaunchKernelEx", ROLE_LAUNCH},
    {"cuLaunchCooperativeKernel*", ROLE_LAUNCH},
    {"cuLaunchGrid*", ROLE_LAUNCH},
    {"cuLaunch", ROLE_LAUNCH},
    {"cuGraphLaunch", ROLE_LAUNCH},
    {"cuEventRecord*", ROLE_RECORD_EVENT},
    {"cuCtxSynchronize", ROLE_WAIT_CONTEXT},
    {"cuStreamSynchronize", ROLE_WAIT_STREAM},
    {"cuStreamQuery", ROLE_WAIT_STREAM},
    {"cuEventSynchronize", ROLE_WAIT_EVENT},
    {"cuEventQuery", ROLE_WAIT_EVENT},
    {"cuEventElapsedTime", ROLE_WAIT_EVENT},
    {"cuMemcpy*Async", ROLE_ASYNC_COPY},
    {"cuMemcpy*", ROLE_COPY},
    {"cuMemset*", ROLE_ASYNC_COPY},
    {"cuMemFree", ROLE_FREE},
    {"cuMemFreeHost", ROLE_FREE},
    {"cuMemHostUnregister", ROLE_FREE},
    {"cuArrayDestroy", ROLE_FREE},
    {"cuMipmappedArrayDestroy", ROLE_FREE},
    {"cuModuleUnload", ROLE_FREE},
    {"cuLibraryUnload", ROLE_FREE},
    {"cuCtxDestroy", ROLE_DESTROY},
    {"cuDevicePrimaryCtxReset", ROLE_RESET},
    {"cuDevicePrimaryCtxRelease", ROLE_RELEASE},
    /* Where programs most often meet an earlier fault. */
    {"cuMemAlloc*", ROLE_OTHER},
    {"cuMemHostAlloc", ROLE_OTHER},
    {"cuMemFreeAsync", ROLE_OTHER},
    {"cuMemGetInfo", ROLE_OTHER},
    {"cuEventCreate", ROLE_OTHER},
    {"cuEventDestroy", ROLE_OTHER},
    {"cuStreamDestroy", ROLE_OTHER},
    {"cuStreamWaitEvent", ROLE_OTHER},
};

const struct driver_function *find_driver_function(const char *symbol)
{
    if (symbol[0] != 'c' || symbol[1] != 'u' || symbol[2] < 'A' || symbol[2] > 'Z')
        return NULL;
    char name[64];
    const size_t length = strcspn(symbol, "_");
    if (symbol[length] && !starts_with(symbol + length, "_v") &&
        !starts_with(symbol + length, "_pt"))
        return NULL;
    FORMAT(name, "%.*s", (int)length, symbol);
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (fnmatch(functions[i].name, name, 0) == 0)
            return &functions[i];
    return NULL;
}
