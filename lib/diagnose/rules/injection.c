/* A failure that was injected has no other cause, and needs no advice. */
#include "diagnose/rules/rules.h"

#include "diagnose/phrases/buffers.h"

static void state_fault(const struct facts *facts, const char *request, cucheck_report *report)
{
    const struct injection_facts *const injection = &facts->injection;
    report->numbers[CUCHECK_NUMBER_CONTEXT_FAULT] = injection->status;
    report_add_cause(report,
                     "a fault was injected at %s, as \"%s\" asked: that call was not made, and "
                     "every later one fails with %s",
                     injection->function, request,
                     cucheck_name(CUCHECK_LIB_CUDA, injection->status));
}

bool rule_injected(const struct facts *facts, cucheck_report *report)
{
    const struct injection_facts *const injection = &facts->injection;
    const struct record *const record = facts->view.record;
    if (injection->link == NOT_INJECTED)
        return false;
    char request[FAIL_REQUEST_SIZE];
    FORMAT(request, "%.*s", FAIL_REQUEST_SIZE - 1, record->injection.request);
    const char *const name = cucheck_name(CUCHECK_LIB_CUDA, injection->status);
    if (injection->link == MAYBE_INJECTED)
        report_add_lead(report, "in this call or an earlier one, %s was injected into %s", name,
                        injection->function);
    else if (is_fault(injection->status))
        state_fault(facts, request, report);
    else
        report_add_cause(report,
                         "this failure was injected, as \"%s\" asked: %s returned %s, and the real "
                         "call was not made",
                         request, injection->function, name);
    if (facts->source != SOURCE_INJECTION)
        note_briefly(report, "injected", "", site_in(record, injection->call.site));
    return injection->link == INJECTED;
}
