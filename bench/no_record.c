/* Linked into a copy of the watcher with --wrap, so that the hooks and the probe can be timed
 * without the record. */
#include "intercept/intercept.h"

#define DEFINE_NOTHING(name)                                                   \
    void skip_##name(const struct driver_call *call) __asm__("__wrap_" #name); \
    __attribute__((hot)) void skip_##name(const struct driver_call *call)      \
    {                                                                          \
        (void)call;                                                            \
    }

DEFINE_NOTHING(recorder_before)
DEFINE_NOTHING(recorder_after)
DEFINE_NOTHING(recorder_confirm)
DEFINE_NOTHING(recorder_after_and_confirm)
