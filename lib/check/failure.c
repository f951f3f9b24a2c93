#include "check/failure.h"

#include "diagnose/gather/record.h"
#include "os/clock.h"
#include "os/settings.h"
#include "sink/delivery.h"
#include "sink/log.h"
#include "util/hash.h"

#include <errno.h>

static _Thread_local unsigned depth;

bool is_reporting(void)
{
    return depth > 0 || is_in_sink();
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

/* The program may yet handle a traced failure, so it is nobody's last or first one. */
static bool is_traced(const struct failure *failure)
{
    return failure->seen.source == SOURCE_TRACE;
}

/* The program's threads are held for these at any point, with any of its locks. A dump that has no
 * notice is one that the program itself asked to have read. */
static bool is_from_agent(const struct observation *seen)
{
    return seen->source == SOURCE_CRASH || seen->source == SOURCE_DAMAGE ||
           seen->source == SOURCE_SHORTAGE || seen->source == SOURCE_INJECTION ||
           seen->source == SOURCE_LEAK || seen->source == SOURCE_PAST_FAILURE ||
           seen->source == SOURCE_NO_START || seen->source == SOURCE_ACCESS ||
           ((seen->source == SOURCE_DUMP || seen->source == SOURCE_LOST_DUMP ||
             seen->source == SOURCE_HANG) &&
            seen->dump->notice);
}

static void add_stack_and_history(cucheck_report *report, const struct failure *failure)
{
    const bool is_a_call =
        failure->seen.source == SOURCE_CHECK || failure->seen.source == SOURCE_OWN_CALL;
    const struct saved_stack traced = is_traced(failure) && own_record()
                                          ? site_in(own_record(), failure->seen.call->site)
                                          : (struct saved_stack){0};
    if (settings()->backtrace && frames_of(&traced)->has_script)
        report->trail.saved = traced;
    else if (settings()->backtrace && failure->seen.stack)
        report->trail.unnamed = *failure->seen.stack;
    else if (settings()->backtrace && is_a_call)
        stack_capture(&report->trail.unnamed, failure->caller);
    if (is_a_call)
        link_to_history(report);
}

static void begin(struct roomy_report *roomy, const struct failure *failure)
{
    cucheck_report *const report = &roomy->report;
    report_begin(report, &roomy->room, failure->library, failure->code, site_of(failure));
    if (failure->message)
        report_set_text(report, CUCHECK_TEXT_MESSAGE, failure->message);
    if (failure->legacy_line)
        report->legacy_line = report_keep(report, failure->legacy_line);
    report->has_deadline = is_from_agent(&failure->seen);
    report->may_fold = !(failure->flags & CUCHECK_FLAG_FATAL) &&
                       (*report->texts[CUCHECK_TEXT_FILE] || is_traced(failure));
}

static void deliver(struct delivery *delivery, const cucheck_report *report)
{
    const cucheck_log *const log = log_of_sink(delivery->sink);
    if (log && !log_wraps_sink(log))
        log_write(log, report);
    else
        delivery_write(delivery, report);
}

/* Apart, so that only this path pays for a second report on the stack. */
__attribute__((noinline)) static void deliver_count(struct delivery *delivery, struct repeat repeat)
{
    cucheck_report count;
    if (!take_count(repeat, &count))
        return;
    delivery_announce(delivery);
    deliver(delivery, &count);
}

static void build_and_deliver(struct roomy_report *roomy, const struct failure *failure)
{
    const bool is_nested = is_reporting();
    __attribute__((cleanup(leave), unused)) const unsigned outer_depth = depth++;
    __attribute__((cleanup(delivery_end))) struct delivery delivery;
    delivery_begin(&delivery, failure->sink, is_nested);
    begin(roomy, failure);

    cucheck_report *const report = &roomy->report;
    __attribute__((cleanup(diagnosis_end))) struct diagnosis diagnosis;
    const uint64_t facts =
        diagnosis_begin(&diagnosis, &failure->seen, site_of(failure), failure->flags, report);
    report->fingerprint = hash_string(facts, report->texts[CUCHECK_TEXT_MESSAGE]);
    cucheck_log *const log = log_of_sink(delivery.sink);
    const struct repeat repeat = log ? log_fold(log, report) : (struct repeat){.count = 1};
    /* An exception carries the diagnosis, however often it has been logged. */
    if (repeat.count == 1 || (failure->flags & CUCHECK_FLAG_THROW_)) {
        delivery_announce(&delivery);
        report->numbers[CUCHECK_NUMBER_TIME_US] = wall_clock_us();
        diagnosis.facts.is_kernel_reported = *reported_kernel() != '\0';
        diagnosis_finish(&diagnosis, report);
        add_stack_and_history(report, failure);
    }
    if (repeat.count == 1) {
        log_for_run(report); /* first, since a sink may end the process */
        deliver(&delivery, report);
    } else if (repeat.due) {
        deliver_count(&delivery, repeat);
    }
}

static void see_through(struct roomy_report *roomy, const struct failure *failure, bool lasts)
{
    build_and_deliver(roomy, failure);
    if (!failure->seen.dump)
        note_report_in_record();
    if (!is_traced(failure))
        set_last_report(lasts ? &roomy->report : NULL);
    if (failure->flags & CUCHECK_FLAG_FATAL)
        run_fatal_handler(&roomy->report, failure->exit_status);
}

/* Apart, so that only this path pays for a report on the stack. */
__attribute__((noinline)) static void see_through_on_stack(const struct failure *failure)
{
    struct roomy_report roomy;
    see_through(&roomy, failure, false);
}

static void restore_errno(const int *saved)
{
    errno = *saved;
}

void report_failure(const struct failure *failure)
{
    __attribute__((cleanup(restore_errno), unused)) const int saved_errno = errno;
    struct roomy_report *const roomy = is_traced(failure) ? NULL : thread_report(is_reporting());
    if (roomy)
        see_through(roomy, failure, true);
    else
        see_through_on_stack(failure);
}
