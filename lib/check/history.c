/* Later failures point back at the first, which is usually the one to fix. */
#include "check/failure.h"

#include "os/lock.h"

struct landmark {
    long long pid; /* a forked child has a history of its own */
    char text[512];
    struct stack stack;
};

DEFINE_LOCK(history)
static struct landmark first_failure, first_fault;

/* Returns false if `report` is the first of its kind, or the same failure again. */
static bool follows(struct landmark *landmark, const cucheck_report *report)
{
    char text[sizeof landmark->text];
    const char *const name = cucheck_name(report->library, report->code);
    if (*report->texts[CUCHECK_TEXT_FILE])
        FORMAT(text, "%s (%d) at %s:%lld", name, report->code, report->texts[CUCHECK_TEXT_FILE],
               report->numbers[CUCHECK_NUMBER_LINE]);
    else
        FORMAT(text, "%s (%d) from %s", name, report->code, report->texts[CUCHECK_TEXT_CALL]);
    if (landmark->pid != report->numbers[CUCHECK_NUMBER_PID]) {
        landmark->pid = report->numbers[CUCHECK_NUMBER_PID];
        memcpy(landmark->text, text, sizeof text);
        landmark->stack = report->trail.unnamed;
    }
    return strcmp(landmark->text, text) != 0;
}

static const char *(*_Atomic kernel_history)(void);

void set_kernel_history(const char *(*summary)(void))
{
    kernel_history = summary;
}

const char *reported_kernel(void)
{
    const char *(*const summary)(void) = kernel_history;
    return summary ? summary() : "";
}

void link_to_history(cucheck_report *report)
{
    char line[sizeof first_failure.text + 64] = "";
    lock_history();
    const bool follows_failure = follows(&first_failure, report);
    if (report->numbers[CUCHECK_NUMBER_CONTEXT_FAULT] > 0 && follows(&first_fault, report)) {
        FORMAT(line, "a fault on the GPU first surfaced as %s", first_fault.text);
        if (first_fault.stack.depth)
            report_add_note(report, "surfaced", "", &first_fault.stack);
    } else if (follows_failure) {
        FORMAT(line, "this process's first failure was %s", first_failure.text);
    }
    unlock_history();
    if (report->numbers[CUCHECK_NUMBER_CONTEXT_FAULT] > 0 && *reported_kernel())
        FORMAT(line, "the fault was reported as %s", reported_kernel());
    report_set_text(report, CUCHECK_TEXT_EARLIER, line);
}
