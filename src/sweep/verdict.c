#include "sweep/verdict.h"

#include <cucheck.h>

#include <signal.h>
#include <stdarg.h>
#include <sys/wait.h>

struct comparison {
    const struct trial *healthy;
    const struct trial *trial;
    const struct target *target;
    const char *naming_line; /* a new one that names the failure; or NULL */
    const char *complaint;   /* that, or a new line on stderr; or NULL */
    bool has_report;         /* of a check */
    struct verdict *verdict;
};

/* Returns true, for a step that has settled the matter. */
PRINTF_LIKE(3)
static bool conclude(const struct comparison *it, enum sweep_outcome outcome, const char *format,
                     ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(it->verdict->evidence, sizeof it->verdict->evidence, format, arguments);
    va_end(arguments);
    it->verdict->outcome = outcome;
    return true;
}

struct ending_text describe_ending(int wait_status)
{
    struct ending_text ending;
    if (WIFSIGNALED(wait_status))
        FORMAT(ending.text, "died of signal %d (%s)", WTERMSIG(wait_status),
               strsignal(WTERMSIG(wait_status)));
    else
        FORMAT(ending.text, "exited with %d", WEXITSTATUS(wait_status));
    return ending;
}

static const char *new_line_on(const struct comparison *it, int stream, const char *const *words)
{
    return find_new_line(&it->trial->output[stream], &it->healthy->output[stream], words);
}

static const char *new_line_with(const struct comparison *it, const char *const *words)
{
    const char *const line = new_line_on(it, ERR, words);
    return line ? line : new_line_on(it, OUT, words);
}

static bool has_lost_output(const struct comparison *it)
{
    return find_new_line(&it->healthy->output[OUT], &it->trial->output[OUT], NULL) != NULL;
}

/* The phrases are those of cudaGetErrorString, for the statuses that a sweep injects. */
static const char *find_naming_line(const struct comparison *it)
{
    const char *const words[] = {cucheck_name(CUCHECK_LIB_CUDA, it->target->status),
                                 it->target->place->function,
                                 "CUDA_ERROR_",
                                 "_STATUS_",
                                 "CUFFT_",
                                 "CUDA error",
                                 "out of memory",
                                 "invalid argument",
                                 "too many resources",
                                 "illegal memory access",
                                 NULL};
    return new_line_with(it, words);
}

static bool is_unfinished(const struct comparison *it)
{
    const struct trial *const trial = it->trial;
    if (!trial->was_injected && trial->has_timed_out)
        return conclude(it, OUTCOME_NOT_REACHED, "it had not made that call after %g s",
                        trial->limit_s);
    if (!trial->was_injected)
        return conclude(it, OUTCOME_NOT_REACHED, "it did not make that call this time, and %s",
                        describe_ending(trial->wait_status).text);
    return trial->has_timed_out &&
           conclude(it, OUTCOME_HUNG, "it had not ended after %g s", trial->limit_s);
}

/* A shell gives the signal that ended its command as a status above 128. */
static int crash_signal(const struct trial *trial)
{
    if (WIFSIGNALED(trial->wait_status))
        return WTERMSIG(trial->wait_status);
    const int signal = WEXITSTATUS(trial->wait_status) - 128;
    const bool is_crash = signal == SIGSEGV || signal == SIGABRT || signal == SIGBUS ||
                          signal == SIGILL || signal == SIGFPE;
    return is_crash && !trial->has_called_exit ? signal : 0;
}

/* Many a check prints the status and calls abort. */
static bool has_crashed(const struct comparison *it)
{
    static const char *const of_runtimes[] = {
        "terminate called", "terminating", "free()", "malloc()", "double free", "corrupt", NULL};
    const int signal = crash_signal(it->trial);
    const char *const accident = new_line_on(it, ERR, of_runtimes);
    if (!signal || (signal == SIGABRT && !accident && (it->naming_line || it->has_report)))
        return false;
    const char *const line = accident ? accident : signal == SIGABRT ? it->complaint : NULL;
    return conclude(it, OUTCOME_CRASHED, "it %s%s%.300s%s",
                    describe_ending(W_EXITCODE(0, signal)).text, line ? ", after \"" : "",
                    line ? line : "", line ? "\"" : "");
}

static bool has_used_what_failed(const struct comparison *it)
{
    if (it->trial->has_fault && !it->healthy->has_fault)
        return conclude(it, OUTCOME_IGNORED, "it went on, and work on the GPU then faulted");
    return it->trial->failed_work > it->healthy->failed_work &&
           conclude(it, OUTCOME_IGNORED, "it went on, and CUDA then refused other work");
}

/* A place of one run that the other lacks. Of a library's, only launches count: a library may do
 * without the rest, but with no kernel it has done nothing. */
static const struct place *find_extra_place(const struct trial *one, const struct trial *other,
                                            bool of_library)
{
    for (size_t i = 0; i < one->calls.count; i++) {
        const struct place *const place = &one->calls.each[i];
        if ((*place->library != '\0') == of_library &&
            (!of_library || place->kind == CALL_LAUNCH) && count_at(&other->calls, place) == 0)
            return place;
    }
    return NULL;
}

static long long count_calls(const struct trial *trial)
{
    long long count = 0;
    for (size_t i = 0; i < trial->calls.count; i++)
        count += trial->calls.each[i].count;
    return count;
}

/* A loop that runs until its result is right also makes up for a lost launch, but with all of a
 * pass. */
static bool has_retried(const struct comparison *it)
{
    const struct place *const place = it->target->place;
    const long long extra =
        count_at(&it->trial->calls, place) - count_at(&it->healthy->calls, place);
    return !it->target->is_fault && extra > 0 &&
           (makes_object((enum call_kind)place->kind) ||
            count_calls(it->trial) == count_calls(it->healthy) + 1);
}

static bool judge_other_course(const struct comparison *it)
{
    const struct place *added = find_extra_place(it->trial, it->healthy, false);
    const struct place *const skipped = find_extra_place(it->healthy, it->trial, false);
    const struct place *const lost = find_extra_place(it->healthy, it->trial, true);
    added = added ? added : find_extra_place(it->trial, it->healthy, true);
    if (has_retried(it))
        return conclude(it, OUTCOME_RECOVERED, "the call was made again");
    if (added)
        return conclude(it, OUTCOME_RECOVERED, "it took another way, with %s at %s",
                        added->function, position_of(leading_frame(added), false).text);
    if (skipped && (new_line_on(it, OUT, NULL) || !has_lost_output(it)))
        return conclude(it, OUTCOME_RECOVERED, "it took another way, without %s at %s",
                        skipped->function, position_of(leading_frame(skipped), false).text);
    if (skipped)
        return conclude(it, OUTCOME_IGNORED,
                        "it left out work and output, said nothing, and exited with 0");
    if (!lost)
        return false;
    if (new_line_on(it, OUT, NULL) && !has_lost_output(it))
        return false;
    return conclude(it, OUTCOME_IGNORED,
                    "%s then launched nothing at %s; the program said nothing, and exited with 0",
                    lost->library, position_of(leading_frame(lost), false).text);
}

static bool is_pinning(const struct place *place)
{
    return strstr(place->function, "Host") != NULL;
}

static void judge_success(const struct comparison *it)
{
    const struct place *const place = it->target->place;
    const char *const added_line = has_lost_output(it) ? NULL : new_line_on(it, OUT, NULL);
    if (it->complaint)
        conclude(it, OUTCOME_RECOVERED, "it wrote \"%.300s\", and exited with 0", it->complaint);
    else if (it->has_report)
        conclude(it, OUTCOME_RECOVERED, "a check reported it, and the program exited with 0");
    else if (judge_other_course(it))
        return;
    else if (added_line)
        conclude(it, OUTCOME_RECOVERED, "it wrote \"%.300s\", and exited with 0", added_line);
    else if (it->target->is_fault && !it->trial->refused_calls)
        conclude(it, OUTCOME_IGNORED, "it exited with 0, and made no call that could have told it");
    else if (*place->library && makes_object((enum call_kind)place->kind))
        conclude(it, OUTCOME_RECOVERED, "%s made that call, and no work was left out",
                 place->library);
    else if (is_pinning(place) && it->trial->later_calls && !has_lost_output(it))
        conclude(it, OUTCOME_RECOVERED, "its later calls succeeded without that pinned memory");
    else
        conclude(it, OUTCOME_IGNORED, "it went on as if %s, and exited with 0",
                 it->target->is_fault ? "its calls still worked" : "the call had worked");
}

/* A program that checks its results, and not its calls, fails too. */
static void judge_failure(const struct comparison *it)
{
    const struct ending_text ending = describe_ending(it->trial->wait_status);
    const char *const line = it->complaint ? it->complaint : new_line_on(it, OUT, NULL);
    const bool has_gone_on = !it->target->is_fault && it->trial->later_calls &&
                             !find_extra_place(it->healthy, it->trial, false) &&
                             !find_extra_place(it->healthy, it->trial, true) &&
                             !find_extra_place(it->trial, it->healthy, false) &&
                             count_calls(it->trial) >= count_calls(it->healthy) && !has_retried(it);
    if (has_gone_on && line && !it->complaint && !it->has_report)
        conclude(it, OUTCOME_IGNORED,
                 "it went on as if the call had worked, wrote \"%.300s\", and %s", line,
                 ending.text);
    else if (line)
        conclude(it, OUTCOME_REPORTED, "it wrote \"%.300s\", and %s", line, ending.text);
    else
        conclude(it, OUTCOME_REPORTED, "it %s", ending.text);
}

/* What the healthy run leaves too is no fault of this path. */
static void look_for_leaks(const struct comparison *it)
{
    const struct places *const leaks = &it->trial->leaks;
    char list[sizeof it->verdict->evidence];
    struct text text = text_in(list, sizeof list);
    for (size_t i = 0; i < leaks->count; i++) {
        const struct place *const leak = &leaks->each[i];
        if (count_at(leaks, leak) > count_at(&it->healthy->leaks, leak))
            text_printf(&text, "%s%lld made at %s", text.length ? ", " : "", leak->count,
                        position_of(leading_frame(leak), false).text);
    }
    if (text.length)
        conclude(it, OUTCOME_LEAKED, "it %s, and left objects unfreed: %.600s",
                 describe_ending(it->trial->wait_status).text, list);
}

struct verdict judge(const struct trial *healthy, const struct trial *trial,
                     const struct target *target)
{
    struct verdict verdict = {.is_known = true,
                              .wait_status = trial->has_timed_out ? -1 : trial->wait_status,
                              .seconds = trial->seconds};
    struct comparison it = {.healthy = healthy,
                            .trial = trial,
                            .target = target,
                            .has_report = trial->reports > healthy->reports,
                            .verdict = &verdict};
    it.naming_line = find_naming_line(&it);
    it.complaint = it.naming_line ? it.naming_line : new_line_on(&it, ERR, NULL);
    if (is_unfinished(&it) || has_crashed(&it) || has_used_what_failed(&it))
        return verdict;
    if (trial->wait_status == 0)
        judge_success(&it);
    else
        judge_failure(&it);
    if (!is_bad(verdict.outcome))
        look_for_leaks(&it);
    return verdict;
}
