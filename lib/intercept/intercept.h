/* Stepping in between a program and the driver. It needs only libc.
 *
 * A program gets a driver function by importing it, from dlsym, or from cuGetProcAddress. Each way,
 * it is given a hook that is bound to the very pointer it would have got. So every version of a
 * function works, and so does any other interposer. A function has one hook, which another tool can
 * patch, and which dladdr describes as that function. */
#ifndef INTERCEPT_INTERCEPT_H
#define INTERCEPT_INTERCEPT_H

#include "intercept/call.h"
#include "intercept/imports.h"

struct intercept_client {
    uint64_t (*choose_listeners)(const struct driver_function *function); /* once for each hook */
    CUresult (*make_call)(struct driver_call *call); /* whose event is not decoded yet */
    CUresult (*make_nccl_call)(struct driver_call *call);
    void (*takes_signal)(int signal);  /* the program is about to set or read its action */
    void (*imports)(const char *path); /* Python is about to start that extension module */
    void (*attaches_profiler)(void);

    /* Replacements for what the driver, and its library that writes dumps, ask of libc. */
    import_chooser *choose_for_driver;
    import_chooser *choose_for_debugger;
};

/* Starts intercepting. Call it once, before there are other threads. */
void intercept_start(const struct intercept_client *given);

/* Has more of libc replaced: in every module, and in those that may hand the program's buffers to
 * the kernel. The first must replace sigaction and signal, and do the work of `takes_signal`. Call
 * it before intercept_start. */
void intercept_libc(import_chooser *for_all, import_chooser *for_buffers);

/* Keeps what cuBLAS, cuBLASLt and cuSPARSE print, for take_vendor_message, from now on and also in
 * libraries that are loaded later. It works with or without intercept_start. */
void intercept_vendor_output(void);

/* Hooks the modules that were loaded since the last time. Each dlsym does this too. */
void intercept_new_modules(void);

/* What a replacement for the driver's dlopen is to call: libc's, or another patcher's. */
void *drivers_next_dlopen(void);

#endif
