/* A failed call that no check has seen, and a CUDA that did not start. */
#include "diagnose/rules/rules.h"

#include <inttypes.h>

static void explain_unread(const struct past_failure *failure, cucheck_report *report)
{
    const bool is_runtimes = *failure->runtime_function;
    char times[48] = "";
    if (failure->count > 1)
        FORMAT(times, " %" PRIu64 " times", failure->count);
    report_add_cause(report,
                     "this call failed%s, and the program went on: its code drops the status that "
                     "is returned here%s",
                     times,
                     is_runtimes ? ", and called neither cudaGetLastError nor cudaPeekAtLastError "
                                   "afterwards"
                                 : "");
    if (failure->verdict == FAILURE_MAYBE_SEEN)
        report_add_hint(report, "this does not fail the run, since the program may have tested the "
                                "pointer or the handle that it got");
    else if (starts_with(failure->runtime_function, "cudaLaunchKernel"))
        report_add_hint(report, "the kernel never ran, and a later wait does not return this "
                                "error: test cudaGetLastError() after the launch");
    else
        report_add_hint(report, "test the status%s",
                        is_runtimes ? "; if the failure is harmless, say so by calling "
                                      "cudaGetLastError() after it"
                                    : "");
}

static void explain_last(const struct facts *facts, cucheck_report *report)
{
    const uint64_t launches = moment_now(facts->view.record) - facts->past_failure->moment;
    char since[64] = "";
    if (launches)
        FORMAT(since, ", and %" PRIu64 " launch%s followed it", launches, launches > 1 ? "es" : "");
    report_add_cause(report, "this is the last call that was seen to fail in the process%s", since);
    report_add_hint(report, "it may be why the process ended badly, unless it was handled");
}

bool rule_past_failure(const struct facts *facts, cucheck_report *report)
{
    const struct past_failure *const failure = facts->past_failure;
    if (facts->source == SOURCE_NO_START)
        report_add_cause(report, "%s, which fails a strict run",
                         *facts->call->function ? "CUDA did not start"
                                                : "no call reached CUDA, and it cannot start here");
    if (!failure)
        return false;
    if (failure->verdict == FAILURE_WAS_LAST)
        explain_last(facts, report);
    else if (failure->verdict == FAILURE_UNTRACED)
        report_add_hint(report, "this call failed, and whether the program read its status could "
                                "not be checked: its code is stripped, or could not be followed");
    else
        explain_unread(failure, report);
    return false;
}

/* The later rules take the buffers and handles to be as they were at the call. */
bool rule_outdated_record(const struct facts *facts, cucheck_report *report)
{
    static rule *const timeless[] = {rule_negative_size,       rule_kernel_limits,
                                     rule_ptx_too_new,         rule_no_code_for_device,
                                     rule_advice_for_function, rule_advice_for_status};
    if (!facts->past_failure ||
        facts->past_failure->object_changes == count_object_changes(facts->view.record))
        return false;
    for (size_t i = 0; i < COUNT_OF(timeless); i++)
        if (timeless[i](facts, report))
            break;
    return true;
}
