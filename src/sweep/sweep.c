/* `cucheck sweep`: one healthy run, and then one for each failure. */
#include "command.h"
#include "run_signals.h"
#include "sweep/progress.h"
#include "sweep/table.h"
#include "util/clock.h"
#include "util/watch_options.h"

#include <getopt.h>
#include <signal.h>
#include <stdlib.h>

enum { EXIT_CANNOT_SWEEP = 2, MOST_JOBS = 256, TICK_MS = 20 };

struct sweep {
    struct sweep_table table;
    double limit_s; /* 0 until it is known */
    size_t job_count;
    double began_ms;
    struct trial healthy;
    struct plan plan;
    struct verdict *verdicts; /* one for each target */
    size_t started, finished, printed;
    struct trial trials[MOST_JOBS];
    size_t targets_of_trials[MOST_JOBS];
};

static volatile sig_atomic_t asked_to_end;

static void note_request_to_end(int signal)
{
    asked_to_end = signal;
}

/* The runs have process groups of their own, which a terminal's signals do not reach. */
static void catch_signals(void)
{
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE};
    signal(SIGCHLD, SIG_DFL);
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        if (signal(signals[i], note_request_to_end) == SIG_IGN)
            signal(signals[i], SIG_IGN);
}

static void await_output(const struct sweep *sweep, const struct trial *trials, size_t count)
{
    struct pollfd inputs[MOST_JOBS * STREAM_COUNT];
    for (size_t i = 0; i < count; i++)
        trial_list_inputs(&trials[i], &inputs[i * STREAM_COUNT]);
    show_progress(sweep->finished, sweep->plan.count, (monotonic_ms() - sweep->began_ms) / 1000);
    poll(inputs, count * STREAM_COUNT, TICK_MS);
}

static bool is_fit_to_sweep(const struct trial *healthy)
{
    const char *const said = healthy->output[*healthy->output[ERR].last ? ERR : OUT].last;
    if (healthy->has_timed_out)
        complain("with no failure, the program had not ended after %g s; give a longer --timeout",
                 healthy->limit_s);
    else if (healthy->wait_status != 0 || !healthy->has_end)
        complain("a sweep needs a program that succeeds, but with no failure it %s%s%s",
                 describe_ending(healthy->wait_status).text, *said ? "; its last line was: " : "",
                 said);
    else if (!healthy->calls.count)
        complain("the program made no call of CUDA that can be made to fail");
    else
        return true;
    return false;
}

static bool list_places(struct sweep *sweep)
{
    const double least_limit_s = 10;
    const double times_healthy = 5;
    if (!trial_start(&sweep->healthy, sweep->table.program, NULL, sweep->limit_s))
        return false;
    while (!asked_to_end && !trial_update(&sweep->healthy))
        await_output(sweep, &sweep->healthy, 1);
    hide_progress();
    if (asked_to_end || !is_fit_to_sweep(&sweep->healthy))
        return false;
    /* Runs that share a GPU take turns on it. */
    const double factor = times_healthy + (double)sweep->job_count - 1;
    const long whole_seconds = (long)(least_limit_s + factor * sweep->healthy.seconds);
    if (sweep->limit_s == 0)
        sweep->limit_s = (double)whole_seconds;
    sweep->plan = make_plan(&sweep->healthy.calls);
    sweep->verdicts = sweep->plan.count ? calloc(sweep->plan.count, sizeof *sweep->verdicts) : NULL;
    if (!sweep->verdicts)
        complain("there is no memory for the sweep");
    return sweep->verdicts != NULL;
}

/* False if a run could not be started. */
static bool keep_busy(struct sweep *sweep, size_t job)
{
    struct trial *const trial = &sweep->trials[job];
    size_t *const target = &sweep->targets_of_trials[job];
    if (trial->pid && trial_update(trial)) {
        sweep->verdicts[*target] = judge(&sweep->healthy, trial, &sweep->plan.targets[*target]);
        sweep->finished++;
        trial_clear(trial);
    }
    if (trial->pid || sweep->started == sweep->plan.count)
        return true;
    *target = sweep->started++;
    return trial_start(trial, sweep->table.program, sweep->plan.targets[*target].request,
                       sweep->limit_s);
}

static bool try_each(struct sweep *sweep)
{
    print_heading(&sweep->table, &sweep->plan);
    while (!asked_to_end && sweep->printed < sweep->plan.count) {
        await_output(sweep, sweep->trials, sweep->job_count);
        for (size_t job = 0; job < sweep->job_count; job++)
            if (!keep_busy(sweep, job))
                return false;
        for (; sweep->printed < sweep->plan.count && sweep->verdicts[sweep->printed].is_known;
             sweep->printed++) {
            hide_progress();
            print_row(&sweep->table, &sweep->plan.targets[sweep->printed],
                      &sweep->verdicts[sweep->printed]);
        }
    }
    return !asked_to_end;
}

static int conclude_sweep(const struct sweep *sweep)
{
    print_totals(&sweep->table, &sweep->healthy);
    if (sweep->table.counts[OUTCOME_NOT_REACHED] < sweep->plan.count)
        return count_bad_rows(&sweep->table) ? EXIT_FAILURE : EXIT_SUCCESS;
    complain("no failure was tested, since no later run made the first one's calls");
    return EXIT_CANNOT_SWEEP;
}

static int run_sweep(struct sweep *sweep)
{
    unsetenv(FAIL_VARIABLE);
    catch_signals();
    sweep->began_ms = monotonic_ms();
    const bool is_whole = list_places(sweep) && try_each(sweep);
    hide_progress();
    const int status = is_whole ? conclude_sweep(sweep) : EXIT_CANNOT_SWEEP;
    for (size_t job = 0; job < sweep->job_count; job++)
        trial_clear(&sweep->trials[job]);
    trial_clear(&sweep->healthy);
    free(sweep->plan.targets);
    free(sweep->verdicts);
    return asked_to_end ? end_by_signal(asked_to_end) : status;
}

static bool set_limit(struct sweep *sweep, const char *text)
{
    sweep->limit_s = find_amount(text);
    if (sweep->limit_s <= 0)
        complain("--timeout needs a number of seconds above 0, not \"%s\"", text);
    return sweep->limit_s > 0;
}

static bool set_jobs(struct sweep *sweep, const char *text)
{
    const double amount = find_amount(text);
    const bool is_valid = amount >= 1 && amount <= MOST_JOBS && amount == (int)amount;
    if (is_valid)
        sweep->job_count = (size_t)amount;
    else
        complain("--jobs needs a whole number from 1 to %d, not \"%s\"", MOST_JOBS, text);
    return is_valid;
}

int sweep_main(int argc, char **argv)
{
    static const struct option options[] = {{"jobs", required_argument, NULL, 'j'},
                                            {"timeout", required_argument, NULL, 't'},
                                            {"json", no_argument, NULL, 'J'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    static struct sweep sweep;
    sweep.job_count = 1;
    for (int option; (option = getopt_long(argc, argv, "+hj:", options, NULL)) != -1;) {
        if (option == 'J')
            sweep.table.as_json = true;
        else if (option != 'j' && option != 't')
            return usage(option == 'h');
        else if (!(option == 'j' ? set_jobs : set_limit)(&sweep, optarg))
            return EXIT_USAGE;
    }
    if (optind == argc) {
        complain("sweep needs a program");
        return usage(false);
    }
    sweep.table.program = argv + optind;
    return run_sweep(&sweep);
}
