#include "run_injection.h"

#include "command.h"
#include "job/processes.h"
#include "util/watch_options.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>

static bool read_request(struct injection_run *run, const char *option)
{
    char problem[FAIL_PROBLEM_SIZE];
    run->text = option ? option : is_unset(getenv(FAIL_VARIABLE)) ? NULL : getenv(FAIL_VARIABLE);
    if (!run->text)
        return true;
    if (!parse_fail_request(run->text, STATUS_LOOKUP, &run->request, problem)) {
        complain("--fail \"%.100s\" is wrong: %s", run->text, problem);
        return false;
    }
    if (option)
        setenv(FAIL_VARIABLE, option, 1);
    setenv(RUN_FAIL_VARIABLE, "1", 1);
    return true;
}

bool injection_prepare(struct injection_run *run, const char *option)
{
    const char *const path = getenv(RUN_SWEEP_VARIABLE);
    run->sweep_file = path ? open(path, O_WRONLY | O_APPEND | O_CLOEXEC) : -1;
    if (path && run->sweep_file < 0) {
        complain("cannot write to the sweep's file %s: %s", path, strerror(errno));
        return false;
    }
    return read_request(run, option);
}

void injection_keep_record(struct injection_run *run, int file)
{
    struct process mapper = {0};
    struct kept_record **end = &run->records;
    while (*end)
        end = &(*end)->next;
    if (!run->text && run->sweep_file < 0)
        return;
    map_record(&mapper, file);
    if (mapper.record && (*end = calloc(1, sizeof **end)))
        (*end)->record = mapper.record;
    else
        drop_record(&mapper);
}

bool injection_has_matched(const struct injection_run *run)
{
    uint64_t matches = 0;
    if (!run->text)
        return true;
    for (const struct kept_record *each = run->records; each; each = each->next) {
        const struct injection *const injection = &each->record->injection;
        if (injection->status)
            return true;
        matches = injection->matches > matches ? injection->matches : matches;
    }
    char reason[FAIL_PROBLEM_SIZE];
    struct text text = text_in(reason, sizeof reason);
    if (run->records)
        explain_unmatched_request(&run->request, matches, &text);
    else
        text_add(&text, "no process of the program was seen to call CUDA");
    complain("--fail \"%.100s\" made no call fail: %s", run->text, reason);
    return false;
}
