/* Reports every driver call that fails, checked or not, from the driver's log callback. The
 * callback runs inside the driver on the failing thread, so nothing here may call CUDA. */
#include "watch/trace.h"

#include "check/failure.h"
#include "os/clock.h"
#include "os/modules.h"
#include "os/output.h"
#include "sink/log.h"
#include "watch/blame.h"

/* The stack from the first frame outside the driver. */
static void capture_callers(struct stack *stack, const void *driver_frame)
{
    const void *const hooked_caller = active_watcher() ? active_watcher()->caller() : NULL;
    stack_capture(stack, hooked_caller ? hooked_caller : driver_frame);
    size_t skipped = 0;
    while (skipped < stack->depth &&
           starts_with(file_name_of(place_address(stack->addresses[skipped]).path), "libcuda.so"))
        skipped++;
    stack->depth -= skipped;
    memmove(stack->addresses, stack->addresses + skipped, stack->depth * sizeof(void *));
}

/* Calls that ask a question, and answer "no" with a failure. */
static bool is_an_answer(const struct failed_call *call)
{
    static const struct {
        const char *function;
        CUresult status;
    } answers[] = {
        {"cuCtxGetDevice", CUDA_ERROR_INVALID_CONTEXT},
        {"cuCtxGetDevice", CUDA_ERROR_NOT_INITIALIZED},
        {"cuCtxGetCurrent", CUDA_ERROR_NOT_INITIALIZED},
        {"cuPointerGetAttribute", CUDA_ERROR_INVALID_VALUE},
    };
    for (size_t i = 0; i < COUNT_OF(answers); i++)
        if (call->code == (int)answers[i].status &&
            strcmp(call->function, answers[i].function) == 0)
            return true;
    return cucheck_classify(CUCHECK_LIB_DRIVER, call->code) == CUCHECK_CLASS_NOT_A_FAILURE;
}

static bool is_own_call(void)
{
    return is_reporting() || (active_watcher() && active_watcher()->is_calling());
}

static void on_log_line(void *data, CUlogLevel level, char *message, size_t length)
{
    (void)data;
    (void)length;
    static _Thread_local struct log_reader reader;
    struct failed_call call;
    if (level != CU_LOG_LEVEL_ERROR || is_own_call() ||
        !log_reader_add(&reader, message, (long)monotonic_ms(), &call) || is_an_answer(&call))
        return;
    const cucheck_library library = call.function[0] ? CUCHECK_LIB_DRIVER : CUCHECK_LIB_CUDA;

    struct stack stack;
    capture_callers(&stack, __builtin_return_address(0));
    const cucheck_site site = {.size = sizeof site, .call = call.function};
    /* Not a user's sink, which may call CUDA. */
    const cucheck_sink log = default_log_sink();
    report_failure(
        &(struct failure){.site = &site,
                          .library = library,
                          .code = call.code,
                          .sink = &log,
                          .seen = {.source = SOURCE_TRACE, .call = &call, .stack = &stack}});
}

void start_tracing(void)
{
    char error[256];
    const struct driver *const driver = driver_load(error, sizeof error);
    const int status = driver ? (int)driver->log_listen(on_log_line, NULL, NULL) : 0;
    if (!driver)
        print_warning("cannot trace: the driver does not load (%s)", error);
    else if (status != 0)
        print_warning("cannot trace: the driver has no log to listen to (%s)",
                      cucheck_driver_string(status));
}
