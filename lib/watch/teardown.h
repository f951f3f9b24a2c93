/* Destroying a context while the driver is still noticing a fault (see watch.c) deadlocks the
 * driver. So the calls that destroy one are replaced by hooks that first do what exit does.
 *
 * The runtime is usually linked statically, and gets each driver function from cuGetProcAddress,
 * which it gets from dlsym. So dlsym is the only place to step in for it. */
#ifndef WATCH_TEARDOWN_H
#define WATCH_TEARDOWN_H

#include "cuda/driver.h"

#undef cuDevicePrimaryCtxReset

/* X(function, the type of its argument, the context that it destroys or NULL) */
#define TEARDOWN_FUNCTIONS(X)                \
    X(cuDevicePrimaryCtxReset, int, NULL)    \
    X(cuDevicePrimaryCtxReset_v2, int, NULL) \
    X(cuCtxDestroy_v2, CUcontext, argument)

#define DECLARE_HOOK(name, type, context) int hooked_##name(type argument);
TEARDOWN_FUNCTIONS(DECLARE_HOOK)

/* Reach it only by tail calls, which the Makefile ensures: RTLD_NEXT depends on who calls. */
void *hooked_dlsym(void *handle, const char *name);

/* For a library that was not preloaded: points the modules loaded so far at the hooks. */
void hook_teardown(void);

#endif
