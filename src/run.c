#include "command.h"
#include "run_faults.h"
#include "run_preload.h"
#include "run_signals.h"
#include "sweep/observer.h"
#include "util/strict_checks.h"

#include <errno.h>
#include <getopt.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EXIT_OWN_FAILURE = 125 }; /* as for env(1) */

static int end_like(int status, bool faulted, bool has_started)
{
    if (WIFSIGNALED(status))
        return end_by_signal(WTERMSIG(status));
    if (WEXITSTATUS(status) != 0 || !faulted)
        return WEXITSTATUS(status);
    const int patience_ms = 2000; /* for a full pipe, on which no signal could end the wait */
    if (poll(&(struct pollfd){STDERR_FILENO, POLLOUT, 0}, 1, patience_ms) > 0)
        complain("exiting with 1: the program exited with 0, but %s",
                 has_started ? "one of its processes has the bug above" : "CUDA could not start");
    return EXIT_FAILURE;
}

struct request_to_end {
    struct faults *faults;
    int signal;
    bool has_reached_all;
};

static void *note_request_to_end(void *data)
{
    const struct request_to_end *const request = data;
    job_note_signal(request->faults->job, request->signal, request->has_reached_all);
    faults_tell_of_waits(request->faults, request->signal);
    return NULL;
}

static bool has_run_to_its_end(int status)
{
    const int cannot_run = 126;
    const int not_found = 127;
    return WIFEXITED(status) && WEXITSTATUS(status) != cannot_run &&
           WEXITSTATUS(status) != not_found;
}

static bool has_run(int status)
{
    return WIFSIGNALED(status) || has_run_to_its_end(status);
}

static int end_by_expectations(const struct expectations *expected, int status, bool has_finding)
{
    if (!has_ended_as_expected(expected, status))
        return EXIT_FAILURE;
    if (has_finding)
        complain("the expected report came, but so did a finding that was not expected");
    return has_finding ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int choose_status(const struct faults *faults, int status, bool fails_on_fault)
{
    if (has_run_to_its_end(status) && !injection_has_matched(&faults->injection))
        return EXIT_BAD_FAIL_REQUEST;
    const bool has_failing_fault = faults->has_hang || (fails_on_fault && faults->has_fault);
    const bool has_finding =
        faults->has_finding || (has_failing_fault && !faults->has_expected_fault);
    if (status == 0 && !has_finding && !faults->expected.count)
        strict_offer_other_runs(&faults->strict);
    if (faults->expected.count && has_run(status) && !faults->job->asked_to_end)
        return end_by_expectations(&faults->expected, status, has_finding);
    return end_like(status, has_finding, !faults->has_no_start);
}

static int run(char **argv, struct faults *faults, bool fails_on_fault)
{
    const int longest_dump_ms = 120000;
    struct job *const job = faults->job;
    struct relay relay;
    if (!relay_start(&relay, argv)) {
        complain("cannot start a process: %s", strerror(errno));
        faults_finish(faults);
        return EXIT_OWN_FAILURE;
    }
    observer_silence_run(&faults->injection);
    job_add_program(job, relay.child, argv);
    while (!relay.has_ended || (job_is_dumping(job) && !relay.is_interrupted)) {
        if (!relay_wait(&relay, job->events, relay.has_ended ? longest_dump_ms : -1))
            break;
        if (relay.asked_to_end && !relay.has_ended) {
            struct request_to_end request = {faults, relay.asked_to_end,
                                             relay_was_not_alone(&relay, relay.asked_to_end)};
            relay_run_before_signal(&relay, note_request_to_end, &request);
        }
        relay.asked_to_end = 0;
        relay_update(&relay);
        job_look(job);
        faults_update(faults, relay.has_ended ? &relay.status : NULL);
        job_update(job, relay.has_ended ? &relay.status : NULL);
    }
    relay_finish(&relay);
    job_look(job);
    faults_update(faults, &relay.status);
    if (has_run(relay.status) && !job->asked_to_end)
        faults_judge_start(faults);
    job_finish(job, relay.status);
    faults_finish(faults);
    observe_end(&faults->injection, relay.status);
    return choose_status(faults, relay.status, fails_on_fault);
}

static bool set_guard(const char *given)
{
    const char *const mode = given ? given : "1";
    if (find_guard_mode(mode) != GUARD_WRONG)
        return setenv(GUARD_VARIABLE, mode, 1) == 0;
    complain("\"%s\" is no kind of guard: use --guard, --guard=exact or --guard=before", mode);
    return false;
}

static bool set_hang(const char *seconds)
{
    if (seconds && find_amount(seconds) >= 0)
        return setenv(HANG_VARIABLE, seconds, 1) == 0;
    complain("--hang needs a number of seconds, not \"%s\"", seconds);
    return false;
}

static bool set_failure(const char **failure, const char *given)
{
    const bool is_first = !*failure;
    if (!is_first)
        complain("--fail makes one call fail, so give it once");
    *failure = given;
    return is_first;
}

/* Under the guard, a fault may be its finding, where a bare program would have gone on. */
static bool is_guarded(const struct faults *faults)
{
    const enum guard_mode mode = find_guard_mode(getenv(GUARD_VARIABLE));
    return guard_mode_under(faults->strict.checks, mode == GUARD_WRONG ? GUARD_OFF : mode) !=
           GUARD_OFF;
}

static bool choose_dumps(struct faults *faults, bool is_asked_for)
{
    if (faults->wants_no_dump && (faults->keep || is_asked_for)) {
        complain("%s dumps, and --no-dump makes none",
                 is_asked_for ? "--dump asks for" : "--keep keeps");
        return false;
    }
    if (is_asked_for || faults->keep || is_guarded(faults))
        setenv(RUN_DUMP_VARIABLE, "1", 1);
    else
        unsetenv(RUN_DUMP_VARIABLE);
    return true;
}

static bool prepare(struct faults *faults, const char *failure, bool dump, bool trace)
{
    if (!strict_prepare_run(&faults->strict) || !injection_prepare(&faults->injection, failure) ||
        !choose_dumps(faults, dump) || !log_prepare(&faults->job->log) || !faults_prepare(faults))
        return false;
    if (!job_prepare(faults->job, faults->events)) {
        faults_finish(faults);
        return false;
    }
    observer_prepare(&faults->injection);
    if (faults->expected.count)
        setenv(RUN_LOG_VARIABLE, "1", 1); /* for copies of the reports that processes make */
    prepare_preloads(trace);
    return true;
}

int run_main(int argc, char **argv)
{
    static const struct option options[] = {
        {"trace", no_argument, NULL, 't'},
        {"survive", no_argument, NULL, 's'},
        {"keep", no_argument, NULL, 'k'},
        {"json", no_argument, NULL, 'j'},
        {"dump", no_argument, NULL, 'd'},
        {"no-dump", no_argument, NULL, 'n'},
        {"guard", optional_argument, NULL, 'g'},
        {"hang", required_argument, NULL, 'w'},
        {"log", required_argument, NULL, 'l'},
        {"fail", required_argument, NULL, 'f'},
        {"leaks", no_argument, NULL, 'L'},
        {"s", no_argument, NULL, 's'}, /* released as short for --survive */
        {"strict", optional_argument, NULL, 'S'},
        {"expect", required_argument, NULL, 'e'},
        {"help", no_argument, NULL, 'h'},
        {0}};
    struct job job = {0};
    struct faults faults = {.job = &job};
    const char *failure = NULL;
    bool trace = false;
    bool dump = false;
    bool survive = find_switch(getenv("CUCHECK_SURVIVE")) == 1;
    for (int option; (option = getopt_long(argc, argv, "+h", options, NULL)) != -1;) {
        bool is_valid = true;
        if (option == 't')
            trace = true;
        else if (option == 's')
            survive = true;
        else if (option == 'k')
            faults.keep = true;
        else if (option == 'd')
            dump = true;
        else if (option == 'n')
            faults.wants_no_dump = true;
        else if (option == 'j')
            setenv("CUCHECK_FORMAT", "json", 1);
        else if (option == 'g')
            is_valid = set_guard(optarg);
        else if (option == 'l')
            job.log.folder = optarg;
        else if (option == 'L')
            setenv(LEAKS_VARIABLE, "1", 1);
        else if (option == 'S')
            is_valid = strict_set_option(optarg);
        else if (option == 'e')
            is_valid = expect_report(&faults.expected, optarg);
        else if (option == 'f')
            is_valid = set_failure(&failure, optarg);
        else if (option == 'w')
            is_valid = set_hang(optarg);
        else
            return usage(option == 'h') ? EXIT_OWN_FAILURE : EXIT_SUCCESS;
        if (!is_valid)
            return EXIT_OWN_FAILURE;
    }
    if (optind == argc) {
        complain("run needs a program");
        usage(false);
        return EXIT_OWN_FAILURE;
    }
    if (!prepare(&faults, failure, dump, trace))
        return EXIT_OWN_FAILURE;
    const bool is_test = faults.strict.checks || faults.expected.count;
    return run(argv + optind, &faults, survive || is_test || is_guarded(&faults));
}
