#include "run_strict.h"

#include "command.h"
#include "util/strict_checks.h"

#include <stdlib.h>

bool strict_set_option(const char *list)
{
    char problem[STRICT_PROBLEM_SIZE];
    unsigned checks = 0;
    /* An empty list would turn the checks off, where its writer meant some. */
    if (list && !parse_strict_checks(is_unset(list) ? "," : list, &checks, problem)) {
        complain("--strict=\"%.100s\" is wrong: %s", list, problem);
        return false;
    }
    return setenv(STRICT_VARIABLE, list ? list : "1", 1) == 0;
}

bool strict_prepare_run(struct strict_run *run)
{
    char problem[STRICT_PROBLEM_SIZE];
    const char *const list = getenv(STRICT_VARIABLE);
    unsetenv(RUN_ATTACHED_VARIABLE); /* an outer run's */
    run->first_failure = (struct fault_notice){
        .version = PROTOCOL_VERSION, .kind = NOTICE_NO_START, .place.rank = -1};
    if (parse_strict_checks(list, &run->checks, problem))
        return true;
    complain(STRICT_VARIABLE "=\"%.100s\" is wrong: %s", list, problem);
    return false;
}

void strict_note_no_start(struct strict_run *run, const struct fault_notice *notice)
{
    if (run->unstarted++ == 0)
        run->first_failure = *notice;
}

const struct fault_notice *strict_find_no_start(struct strict_run *run)
{
    const bool is_due = run->checks && !run->has_judged_start && run->callers <= run->unstarted;
    run->has_judged_start = true;
    return is_due ? &run->first_failure : NULL;
}

void strict_offer_other_runs(const struct strict_run *run)
{
    const enum guard_mode mode =
        guard_mode_under(run->checks, find_guard_mode(getenv(GUARD_VARIABLE)));
    const char *const offer = offer_other_guard_modes(mode);
    if ((run->checks & STRICT_GUARD) && run->callers > run->unstarted && offer)
        complain("--strict found nothing; %s", offer);
}
