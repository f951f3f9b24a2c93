/* The ways in: the check macros, and the library's own functions. */
#include "check/failure.h"

#include "sink/log.h"
#include "status/table.h"

#include <cucheck/jit.h>

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

/* What one of the library's own functions last returned on this thread, having reported it. */
static _Thread_local cucheck_status reported_status;

int cucheck_answer_fails_(cucheck_library library, int code, const char *call)
{
    return is_cuda_status(library) && code == CUDA_ERROR_NOT_READY && call && needs_readiness(call);
}

static bool is_failure(const struct failure *failure)
{
    const unsigned status_is_unseen =
        CUCHECK_FLAG_FATAL | CUCHECK_FLAG_CLEANUP | CUCHECK_FLAG_THROW_;
    return cucheck_classify(failure->library, failure->code) != CUCHECK_CLASS_NOT_A_FAILURE ||
           ((failure->flags & status_is_unseen) && failure->site &&
            cucheck_answer_fails_(failure->library, failure->code, failure->site->call));
}

static void check(const struct failure *failure)
{
    if (!is_failure(failure))
        return;
    if ((failure->flags & CUCHECK_FLAG_CLEANUP) && is_shutdown(failure->library, failure->code))
        return;
    if (failure->library != CUCHECK_LIB_SELF || failure->code != (int)reported_status) {
        reported_status = CUCHECK_OK;
        report_failure(failure);
    } else if (failure->flags & CUCHECK_FLAG_FATAL) {
        run_fatal_handler(cucheck_last_report(), 0);
    }
}

static int discard(const cucheck_report *report, void *data)
{
    (void)report;
    (void)data;
    return 0;
}

void cucheck_report_(const cucheck_site *site, int code, unsigned how, const void *caller)
{
    static const cucheck_sink nowhere = {discard, NULL};
    const unsigned flags = how >> 8U & 0xffU;
    check(&(struct failure){.site = site,
                            .library = (cucheck_library)(how & 0xffU),
                            .code = code,
                            .flags = flags,
                            .caller = caller,
                            .sink = flags & CUCHECK_FLAG_QUIET_ ? &nowhere : NULL});
}

void cucheck_keep_log_(cucheck_library library, int code, void *handle, void (*get_size)(void),
                       void (*get_text)(void))
{
    keep_compiler_log(library, code, "", handle, get_size, get_text);
}

int cucheck_check(const cucheck_site *site, cucheck_library library, int code, unsigned flags,
                  const cucheck_sink *sink, const char *format, ...)
{
    if (code == 0)
        return 0;
    char message[MAX_STRING + 1]; /* one more than a report keeps, so that it sees the cut */
    message[0] = '\0';
    if (format) {
        const int saved_errno = errno;
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(message, sizeof message, format, arguments);
        va_end(arguments);
        errno = saved_errno;
    }
    check(&(struct failure){.site = site,
                            .library = library,
                            .code = code,
                            .flags = flags & (CUCHECK_FLAG_FATAL | CUCHECK_FLAG_CLEANUP),
                            .caller = __builtin_return_address(0),
                            .sink = sink,
                            .message = message});
    return code;
}

cucheck_status already_reported(cucheck_status status)
{
    reported_status = status;
    return status;
}

static cucheck_status report_own(const struct own_call *call, cucheck_library library, int code,
                                 const char *message, const struct failed_call *failed)
{
    report_failure(&(struct failure){.site = call->site,
                                     .library = library,
                                     .code = code,
                                     .caller = call->caller,
                                     .message = message,
                                     .seen = {.source = SOURCE_OWN_CALL, .call = failed}});
    return already_reported(library == CUCHECK_LIB_SELF ? (cucheck_status)code
                                                        : CUCHECK_ERROR_CUDA);
}

cucheck_status fail_own_call(const struct own_call *call, cucheck_status status, const char *format,
                             ...)
{
    char message[MAX_STRING];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    return report_own(call, CUCHECK_LIB_SELF, (int)status, message, NULL);
}

cucheck_status fail_cuda_call(const struct own_call *call, cucheck_library library, int code,
                              const char *step)
{
    char message[128];
    return report_own(call, library, code, FORMAT(message, "this happened while %s", step), NULL);
}

cucheck_status fail_driver_call(const struct own_call *call, const struct failed_call *failed,
                                const char *step)
{
    char message[128];
    return report_own(call, CUCHECK_LIB_DRIVER, failed->code,
                      FORMAT(message, "this happened while %s", step), failed);
}

cucheck_log *cucheck_log_open(const char *target, cucheck_format format)
{
    const struct own_call *const call = OWN_CALL_UNPLACED();
    const char *problem = NULL;
    cucheck_log *const log = log_create(target, format, &problem);
    if (problem)
        fail_own_call(call, CUCHECK_ERROR_MISUSE, "%s", problem);
    else if (!log)
        fail_own_call(call, CUCHECK_ERROR_SYSTEM, "there is no memory for a log");
    return log;
}

cucheck_log *cucheck_log_wrap(cucheck_sink sink)
{
    const struct own_call *const call = OWN_CALL_UNPLACED();
    cucheck_log *const log = sink.write ? log_create_for_sink(sink) : NULL;
    if (!sink.write)
        fail_own_call(call, CUCHECK_ERROR_MISUSE, "the sink's `write` is NULL");
    else if (!log)
        fail_own_call(call, CUCHECK_ERROR_SYSTEM, "there is no memory for a log");
    return log;
}

cucheck_library cucheck_register_library(const char *name, const cucheck_status_row *rows,
                                         size_t count)
{
    char problem[256];
    const cucheck_library library = registry_add(name, rows, count, problem, sizeof problem);
    if (library == CUCHECK_LIB_INVALID)
        fail_own_call(OWN_CALL_UNPLACED(), CUCHECK_ERROR_MISUSE, "%s", problem);
    return library;
}
