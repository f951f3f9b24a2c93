/* Reports every driver call that fails, checked or not, from the driver's log callback. The
 * callback runs inside the driver on the failing thread, so nothing here may call CUDA. */
#include "diagnose/diagnose.h"

#include "diagnose/driver_log.h"
#include "platform/driver.h"
#include "platform/output.h"
#include "platform/process.h"
#include "platform/settings.h"
#include "report/failure.h"
#include "sink/log.h"

#include <stdint.h>

struct traced_call {
    struct logged_failure failure;
    struct stack stack;
};

static bool is_module(const void *address, const char *prefix)
{
    return starts_with(file_name_of(module_of(address)), prefix);
}

/* The stack from the first frame outside the driver. */
static void capture_callers(struct stack *stack, const void *driver_frame)
{
    stack_capture(stack, driver_frame);
    size_t skipped = 0;
    while (skipped < stack->depth && is_module(stack->addresses[skipped], "libcuda.so"))
        skipped++;
    stack->depth -= skipped;
    memmove(stack->addresses, stack->addresses + skipped, stack->depth * sizeof(void *));
}

static bool is_vendor_library(const char *module)
{
    static const char *const prefixes[] = {"libcublas",   "libcufft", "libcurand", "libcusolver",
                                           "libcusparse", "libcudnn", "libnccl",   "libnpp"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (starts_with(file_name_of(module), prefixes[i]))
            return true;
    return false;
}

static void describe(cucheck_report *report, void *data)
{
    const struct traced_call *const call = data;
    report->origin = ORIGIN_TRACE;
    if (call->failure.reason[0])
        report_add_cause(report, "CUDA's own reason: %s", call->failure.reason);
    if (call->failure.already_poisoned)
        report_add_cause(report, "the context had faulted before this call");
    if (settings()->backtrace)
        report->unnamed = call->stack;

    /* The shared runtime only passes calls on. */
    size_t frame = 0;
    while (frame < call->stack.depth && is_module(call->stack.addresses[frame], "libcudart."))
        frame++;
    const char *const caller =
        frame < call->stack.depth ? module_of(call->stack.addresses[frame]) : "";
    report_set_text(report, CUCHECK_TEXT_CALLER, caller);
    if (is_vendor_library(caller))
        report_add_hint(report,
                        "%s made this call, not your code: if the library's function returned "
                        "success, it handled the failure and nothing is wrong",
                        file_name_of(caller));
    else
        report_add_hint(report, "%s", cucheck_hint(report->library, report->code));
}

static void on_log_line(void *data, int level, char *message, size_t length)
{
    (void)data;
    (void)length;
    static _Thread_local struct log_reader reader;
    const int error_level = 0;
    struct traced_call call;
    if (level != error_level || is_reporting() ||
        !log_reader_add(&reader, message, (long)monotonic_ms(), &call.failure))
        return;
    const cucheck_library library =
        call.failure.function[0] ? CUCHECK_LIB_DRIVER : CUCHECK_LIB_CUDA;
    if (cucheck_classify(library, call.failure.code) == CUCHECK_CLASS_NOT_A_FAILURE)
        return;

    capture_callers(&call.stack, __builtin_return_address(0));
    unsigned long place = 1;
    for (size_t i = 0; i < call.stack.depth; i++)
        place = place * 31 + (uintptr_t)call.stack.addresses[i];
    const cucheck_site site = {.size = sizeof site, .call = call.failure.function};
    /* Not a user's sink, which may call CUDA. */
    const cucheck_sink log = default_log_sink();
    report_failure(&(struct failure){.site = &site,
                                     .library = library,
                                     .code = call.failure.code,
                                     .sink = &log,
                                     .describe = describe,
                                     .describe_data = &call,
                                     .traced = true,
                                     .place = place | 1U});
}

void start_tracing(void)
{
    char error[256];
    const struct driver *const driver = driver_load(error, sizeof error);
    const int status = driver ? driver->log_listen(on_log_line, NULL, NULL) : 0;
    if (!driver)
        print_warning("cannot trace: the driver does not load (%s)", error);
    else if (status != 0)
        print_warning("cannot trace: the driver has no log to listen to (%s)",
                      cucheck_driver_string(status));
}
