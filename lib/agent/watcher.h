/* The agent, as the rest of a process sees it. It keeps the record, keeps a process whose GPU core
 * dumps are armed behaving as a bare one, and sees each fault reported. It needs only libc:
 * `cucheck run` loads it into every process, and must bring no second libz into a program that
 * ships its own. The library has it too, for its settings, but uses the loaded one if there is one.
 */
#ifndef AGENT_WATCHER_H
#define AGENT_WATCHER_H

#include "intercept/compiler_log.h"
#include "intercept/vendor_output.h"
#include "protocol/notice.h"

#include <cucheck/base.h>

/* Reports the fault, and stores a summary if it could name a kernel. */
typedef void fault_reporter(const struct fault_notice *notice, char summary[SUMMARY_SIZE]);

/* A change to this needs a new PROTOCOL_VERSION. */
struct watcher {
    void (*report_with)(fault_reporter *reporter); /* in place of `cucheck run` */
    void (*want_dumps)(bool at_any_price);
    bool (*has_faulted)(void);
    bool (*has_finding)(void); /* of the guard, or of the checks of accesses */
    const char *(*kernel_summary)(void);
    const void *(*caller)(void); /* of this thread's hooked call, or NULL */
    bool (*is_calling)(void);    /* is this thread's driver call the watcher's own? */
    void (*hook_new_modules)(void);
    bool (*defer)(const char *function, void (*then)(void)); /* as defer_to_end_of_call */
    const struct recorder *recorder;
    struct compiler_log *(*take_compiler_log)(bool leaves_copy);
    void (*report_compilers_with)(compiler_reporter *report);
    void (*keep_vendor_output)(void);
    const struct vendor_message *(*take_vendor_message)(void);
};

/* Call it once, before there are other threads. */
const struct watcher *start_watcher(void);

/* What preload.so exports: a pointer to the watcher, or NULL. */
#define WATCHER_SYMBOL CUCHECK_PASTE_(cucheck_watcher_, PROTOCOL_VERSION)

#endif
