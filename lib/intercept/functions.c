#include "intercept/functions.h"

#include "util/text.h"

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
    {"cuMemcpy*", ROLE_COPY},
    {"cuMemset*", ROLE_COPY},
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

static bool names(const char *pattern, const char *symbol)
{
    while (*pattern && *pattern == *symbol)
        pattern++, symbol++;
    return *pattern == '*' ||
           (!*pattern && (!*symbol || starts_with(symbol, "_v") || starts_with(symbol, "_pt")));
}

const struct driver_function *find_driver_function(const char *symbol)
{
    if (symbol[0] != 'c' || symbol[1] != 'u' || symbol[2] < 'A' || symbol[2] > 'Z')
        return NULL;
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (names(functions[i].name, symbol))
            return &functions[i];
    return NULL;
}
