#include "report/failure.h"

#include "diagnose/diagnose.h"
#include "platform/settings.h"
#include "sink/delivery.h"
#include "sink/log.h"

#include <errno.h>

static _Thread_local unsigned depth;

bool is_reporting(void)
{
    return depth > 0;
}

/* A cleanup function, because a sink may throw. */
static void leave(const unsigned *outer_depth)
{
    depth = *outer_depth;
}

static const cucheck_site *site_of(const struct failure *failure)
{
    static const cucheck_site nowhere = {.size = sizeof nowhere};
    return failure->site ? failure->site : &nowhere;
}

static void complete(cucheck_report *report, const struct failure *failure)
{
    if (failure->describe) {
        failure->describe(report, failure->describe_data);
        return;
    }
    diagnose(report, site_of(failure), failure->flags);
    if (settings()->backtrace)
        stack_capture(&report->unnamed, failure->caller);
    link_to_history(report);
}

static void build_and_deliver(cucheck_report *report, const struct failure *failure)
{
    __attribute__((cleanup(leave))) const unsigned outer_depth = depth++;
    __attribute__((cleanup(delivery_end))) struct delivery delivery;
    delivery_begin(&delivery, failure->sink, outer_depth > 0);

    report_begin(report, failure->library, failure->code, site_of(failure));
    if (failure->message)
        report_set_text(report, CUCHECK_TEXT_MESSAGE, failure->message);
    if (failure->legacy_line)
        report->legacy_line = report_keep(report, failure->legacy_line);

    /* A fatal failure is always shown in full, and a thrown one always diagnosed. */
    cucheck_log *const log = log_of_sink(delivery.sink);
    const bool folded =
        log && !(failure->flags & CUCHECK_FLAG_FATAL) && log_fold(log, report, failure->place);
    if (folded && !(failure->flags & CUCHECK_FLAG_THROW_)) {
        skip_diagnosis(report, site_of(failure));
        return;
    }
    delivery_announce(&delivery);
    complete(report, failure);
    if (!log)
        delivery_write(&delivery, report);
    else if (!folded)
        log_write(log, report);
}

static void finish(cucheck_report *report, const struct failure *failure, bool keep)
{
    build_and_deliver(report, failure);
    if (!failure->traced)
        set_last_report(keep ? report : NULL);
    if (failure->flags & CUCHECK_FLAG_FATAL)
        run_fatal_handler(report, failure->exit_status);
}

/* Apart, so that only this path pays for a report on the stack. */
__attribute__((noinline)) static void finish_on_stack(const struct failure *failure)
{
    cucheck_report report;
    finish(&report, failure, false);
}

static void restore_errno(const int *saved)
{
    errno = *saved;
}

void report_failure(const struct failure *failure)
{
    __attribute__((cleanup(restore_errno), unused)) const int saved_errno = errno;
    cucheck_report *const report = failure->traced ? NULL : thread_report(is_reporting());
    if (report)
        finish(report, failure, true);
    else
        finish_on_stack(failure);
}
