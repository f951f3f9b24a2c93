/* Putting the agent's parts together. */
#include "agent/watcher.h"

#include "agent/accesses/listener.h"
#include "agent/calls/last_failure.h"
#include "agent/calls/strict.h"
#include "agent/collectives/calls.h"
#include "agent/dispatch.h"
#include "agent/fault/arming.h"
#include "agent/fault/crash.h"
#include "agent/fault/driver_imports.h"
#include "agent/fault/host_functions.h"
#include "agent/fault/listener.h"
#include "agent/fault/monitor.h"
#include "agent/fault/sleepers.h"
#include "agent/guard/guard.h"
#include "agent/hang/dump_trigger.h"
#include "agent/hang/hang.h"
#include "agent/hang/marks.h"
#include "agent/inject/inject.h"
#include "agent/leaks/leaks.h"
#include "agent/link/notices.h"
#include "agent/record/recorder.h"
#include "agent/registry/driver_use.h"
#include "agent/registry/shared_record.h"
#include "intercept/intercept.h"

static const char *variable_for_driver(const char *name, const char *value)
{
    return launch_queue_variable(name, dump_trigger_variable(name, dump_variable(name, value)));
}

static void stand_in_for_driver(void)
{
    wake_sleepers(await_fault_of);
    call_stranded_callbacks();
}

static void on_record_made(int descriptor)
{
    share_record(descriptor);
    note_exit_later();
    crash_watch();
    hang_watch();
    follow_caches_at_first_call();
}

/* After a fault, the process has a better reason to fail. */
static void deliver_shortage_unless_faulted(struct shortage_origin origin)
{
    if (!has_faulted())
        deliver_shortage(origin);
}

static void want_dumps_for_library(bool at_any_price)
{
    want_dumps(at_any_price ? WANTS_ANY_DUMPS : WANTS_HARMLESS_DUMPS);
}

static const void *caller(void)
{
    const struct driver_call *const call = intercept_current_call();
    return call ? call->caller : NULL;
}

const struct watcher *start_watcher(void)
{
    static const struct intercept_client client = {.choose_listeners = choose_listeners,
                                                   .make_call = dispatch_call,
                                                   .make_nccl_call = make_nccl_call,
                                                   .takes_signal = crash_yield,
                                                   .imports = follow_caches_at_import,
                                                   .attaches_profiler = note_profiler,
                                                   .choose_for_driver = choose_for_driver,
                                                   .choose_for_debugger = choose_for_debugger};
    static const struct watcher watcher = {.report_with = report_with,
                                           .want_dumps = want_dumps_for_library,
                                           .has_faulted = has_faulted,
                                           .has_finding = has_delivered_finding,
                                           .kernel_summary = fault_summary,
                                           .caller = caller,
                                           .is_calling = intercept_is_listening,
                                           .hook_new_modules = intercept_new_modules,
                                           .defer = defer_to_end_of_call,
                                           .recorder = &recorder,
                                           .take_compiler_log = take_compiler_log,
                                           .keep_vendor_output = intercept_vendor_output,
                                           .take_vendor_message = take_vendor_message,
                                           .report_compilers_with = report_compilers_with};
    prepare_record(on_record_made);
    recorder_prepare();
    prepare_arming();
    prepare_monitor(stand_in_for_driver);
    prepare_fault_listener(guard_finish);
    prepare_driver_imports(variable_for_driver);
    prepare_driver_use(has_faulted);
    guard_prepare(deliver_damage);
    prepare_access_checks();
    hang_prepare();
    inject_prepare();
    leaks_prepare();
    strict_prepare();
    tell_failures_to(keep_last_failure);
    report_shortages_with(deliver_shortage_unless_faulted);
    follow_loaded_caches();
    intercept_start(&client);
    announce_rank();
    return &watcher;
}
