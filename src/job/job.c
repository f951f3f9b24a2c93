/* What is done as the job's processes stall, hang and end. */
#include "job/job.h"

#include "command.h"
#include "job/events.h"
#include "job/stalls.h"
#include "protocol/progress.h"
#include "summary/summary.h"
#include "util/clock.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    TICK_MS = 250,
    LOGGED_STALL_MS = 4000,
    MS_BETWEEN_LOGGED_STALLS = 7000, /* all ranks may share one file server */
    SAMPLING_MS = 1000, /* after which no more is begun, since a signal waits meanwhile */
    SAMPLING_AT_HANG_MS = 10000,
    REST_FOR_EACH_MS = 10 /* so precautions take under a tenth of a core */
};

static void set_ticks(const struct job *job, long ms)
{
    const struct timespec interval = {0, ms * 1000000};
    timerfd_settime(job->ticks, 0, &(struct itimerspec){interval, interval}, NULL);
}

bool job_prepare(struct job *job, int other_events)
{
    struct epoll_event input = {.events = EPOLLIN};
    job->events = epoll_create1(EPOLL_CLOEXEC);
    job->ticks = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
    if (epoll_ctl(job->events, EPOLL_CTL_ADD, job->ticks, &input) != 0 ||
        epoll_ctl(job->events, EPOLL_CTL_ADD, other_events, &input) != 0) {
        complain("cannot follow the program's processes: %s", strerror(errno));
        return false;
    }
    job->tick_ms = monotonic_ms();
    set_ticks(job, TICK_MS);
    if (job->log.folder)
        setenv(RUN_LOG_VARIABLE, "1", 1);
    else
        unsetenv(RUN_LOG_VARIABLE); /* an outer run's */
    return true;
}

static bool is_request_to_end(int status)
{
    return status != UNKNOWN_STATUS && WIFSIGNALED(status) &&
           (WTERMSIG(status) == SIGINT || WTERMSIG(status) == SIGTERM);
}

/* An earlier stack would be taken for the place of the crash. */
static bool is_bad_instruction(int status)
{
    const int signal = status != UNKNOWN_STATUS && WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    return signal == SIGSEGV || signal == SIGBUS || signal == SIGILL || signal == SIGFPE;
}

/* A launcher may kill a rank that has failed by itself and is slow to go. */
static int final_status(const struct process *process)
{
    const int seen = process->wait_status;
    if (!process->record || !process->record->last.exit_us)
        return seen;
    const int given = W_EXITCODE(process->record->last.exit_status & 0xff, 0);
    return seen == UNKNOWN_STATUS || (WIFSIGNALED(seen) && given != 0) ? given : seen;
}

static bool has_only_helped(const struct job *job, const struct process *process)
{
    if (process->wait_status != 0 || process->report_count ||
        (process->record && count_groups(&process->record->groups)))
        return false;
    EACH_PROCESS (each, &job->processes)
        if (each->started_us < process->started_us && !each->has_ended &&
            is_same_place(&each->place, &process->place))
            return true;
    return false;
}

static void note_end(struct job *job, struct process *process)
{
    job_take_rank_from_nccl(job, process);
    process->gone_us = process->gone_us ? process->gone_us : wall_clock_us();
    process->wait_status = final_status(process);
    const bool was_ended = process->asked_to_end || is_request_to_end(process->wait_status);
    long long waited_ms = 0;
    /* A program may end a helper that is idle. */
    const bool was_needed = process->asked_to_end || process->pid == job->program ||
                            longest_wait(process->record, &waited_ms);
    const bool is_unexplained = was_ended && was_needed && process->samples && !process->is_shown &&
                                process->idle_ms >= STUCK_MS;
    if ((!was_ended && process->wait_status == 0) || is_bad_instruction(process->wait_status)) {
        free_samples(process->samples);
        process->samples = NULL;
    }
    if (!process->is_launcher && (job->log.folder || is_rank(process) || is_unexplained)) {
        log_add(&job->log, process, state_events(process, "ended", 0));
        log_add(&job->log, process, end_event(process));
    }
    log_end_of_stall(&job->log, process);
    job->is_account_due |= is_unexplained && job_count_ranks(job) < 2;
    process->was_helper = has_only_helped(job, process);
    process->has_ended = true;
    if (process->descriptor >= 0)
        close(process->descriptor);
    process->descriptor = -1;
    drop_record(process);
}

/* Its parent may take its status at any moment, so that is read as soon as it shows. */
static void look_for_end(struct process *process)
{
    const struct process_status status = read_process_status(process->pid);
    if (process->wait_status == UNKNOWN_STATUS)
        process->wait_status = status.wait_status;
    if (process->wait_status == UNKNOWN_STATUS && status.is_gone)
        process->wait_status = reaped_status(process->descriptor);
    if (status.is_gone && !process->gone_us)
        process->gone_us = wall_clock_us();
}

static void take_precaution(struct job *job, struct process *process)
{
    const double start_ms = monotonic_ms();
    const clock_t start = clock();
    sample_process(&job->processes, process, true, start_ms + SAMPLING_MS);
    if (job->log.folder && process->samples && process->idle_ms >= LOGGED_STALL_MS &&
        process->idle_ms >= process->log_due_ms) {
        log_stall(&job->log, process, state_events(process, "stalled", 0));
        process->log_due_ms = process->idle_ms + MS_BETWEEN_LOGGED_STALLS;
    }
    const double rested_ms =
        job->rest_until_ms > start_ms - TICK_MS ? job->rest_until_ms : start_ms - TICK_MS;
    job->rest_until_ms = rested_ms + (monotonic_ms() - start_ms) +
                         REST_FOR_EACH_MS * 1000.0 * (double)(clock() - start) / CLOCKS_PER_SEC;
}

/* The one that has gone longest without. */
static struct process *next_to_sample(const struct job *job)
{
    struct process *next = NULL;
    EACH_PROCESS (each, &job->processes)
        if (is_sample_due(&job->processes, each) &&
            (!next || each->sample_due_ms < next->sample_due_ms))
            next = each;
    return next;
}

/* A longer gap is time for which the job was stopped, or this command busy. */
static void follow_all(struct job *job)
{
    const double now_ms = monotonic_ms();
    const double elapsed_ms = now_ms - job->tick_ms < 4 * TICK_MS ? now_ms - job->tick_ms : TICK_MS;
    job->tick_ms = now_ms;
    EACH_PROCESS (each, &job->processes) {
        if (each->has_ended)
            continue;
        look_for_end(each);
        job_take_rank_from_nccl(job, each);
        if (follow_progress(each, elapsed_ms))
            log_end_of_stall(&job->log, each);
        if (each->idle_ms == 0 && now_ms > each->asked_ms + LONGEST_ENDING_S * 1000)
            each->asked_to_end = 0;
    }
}

static void note_ends(struct job *job, const int *status)
{
    EACH_PROCESS (each, &job->processes) {
        const bool is_program = each->pid == job->program;
        if (is_program && status)
            each->wait_status = *status;
        if (!each->has_ended && each->link < 0 && (is_program ? status != NULL : each->gone_us > 0))
            note_end(job, each);
    }
}

/* So that a long run of short processes takes little memory. */
static void forget_ended(struct job *job)
{
    for (struct process *each = job->processes.first, *next; each; each = next) {
        next = each->next;
        if (each->has_ended && (!is_rank(each) || each->was_helper))
            remove_process(&job->processes, each);
    }
}

bool job_is_dumping(const struct job *job)
{
    EACH_PROCESS (each, &job->processes)
        if (each->link >= 0)
            return true;
    return false;
}

static void show_stall(struct job *job)
{
    if (job->is_account_due)
        job_print_account(job, true);
    job->is_account_due = false;
    forget_ended(job);
}

void job_look(struct job *job)
{
    struct epoll_event ready[64];
    uint64_t ticks = 0;
    const int count = epoll_wait(job->events, ready, COUNT_OF(ready), 0);
    for (int i = 0; i < count; i++)
        if (ready[i].data.ptr)
            look_for_end(ready[i].data.ptr);
    if (read(job->ticks, &ticks, sizeof ticks) > 0)
        follow_all(job);
}

void job_update(struct job *job, const int *status)
{
    note_ends(job, status);
    if (!job_is_dumping(job))
        show_stall(job);
    if (status)
        set_ticks(job, 0);
    for (struct process *next;
         !status && monotonic_ms() >= job->rest_until_ms && (next = next_to_sample(job));)
        take_precaution(job, next);
}

static bool is_member(const struct process *process)
{
    return !process->has_ended && !process->is_launcher;
}

/* Those that have gone longest without come first. */
static void sample_members(struct job *job, double limit_ms,
                           bool (*is_wanted)(const struct process *))
{
    const double start_ms = monotonic_ms();
    while (monotonic_ms() < start_ms + limit_ms) {
        struct process *next = NULL;
        EACH_PROCESS (each, &job->processes)
            if (is_wanted(each) && each->sampled_ms < (next ? next->sampled_ms : start_ms))
                next = each;
        if (!next)
            return;
        sample_process(&job->processes, next, false, start_ms + limit_ms);
    }
}

static bool is_unshown(const struct process *process)
{
    return is_member(process) && !process->is_shown;
}

static bool is_unsampled(const struct process *process)
{
    return is_member(process) && !process->samples;
}

static bool is_idle_and_unsampled(const struct process *process)
{
    return is_unsampled(process) && process->idle_ms >= STUCK_MS;
}

static void take_state(struct job *job, struct process *process, const char *reason, int signal)
{
    log_add(&job->log, process, state_events(process, reason, signal));
    process->is_shown = true;
}

void job_note_hang(struct job *job, struct process *process)
{
    follow_all(job);
    process->has_hung = true;
    if (process->is_shown)
        take_state(job, process, "hang", 0);
    sample_members(job, SAMPLING_AT_HANG_MS, is_unshown);
    EACH_PROCESS (each, &job->processes) {
        if (is_unshown(each)) {
            take_state(job, each, "hang", 0);
            job->is_account_due = true;
        }
    }
}

void job_note_signal(struct job *job, int signal, bool has_reached_all)
{
    bool is_any_stuck = false;
    job->asked_to_end = signal;
    job->rest_until_ms = monotonic_ms() + SAMPLING_MS; /* by when the signal has been passed on */
    if (!has_reached_all)
        follow_all(job);
    EACH_PROCESS (each, &job->processes) {
        is_any_stuck |= is_member(each) && is_stuck(&job->processes, each);
        each->asked_to_end = signal;
        each->asked_ms = monotonic_ms();
    }
    if (is_any_stuck)
        sample_members(job, SAMPLING_MS, has_reached_all ? is_unsampled : is_member);
    else if (job->log.folder)
        sample_members(job, SAMPLING_MS, is_idle_and_unsampled);
    EACH_PROCESS (each, &job->processes) {
        if (is_member(each) && (is_any_stuck || job->log.folder)) {
            take_state(job, each, "signal", signal);
            each->is_shown = is_any_stuck;
        }
    }
    job->is_account_due |= is_any_stuck;
}

void job_finish(struct job *job, int status)
{
    note_ends(job, &status);
    EACH_PROCESS (each, &job->processes) {
        if (is_unshown(each) && (job->log.folder || is_rank(each)))
            take_state(job, each, "stalled", 0);
        if (status == 0 && !job->asked_to_end && is_rank(each) && each->wait_status != 0)
            log_add(&job->log, each, dismissal_event(each));
        log_end_of_stall(&job->log, each);
    }
    show_stall(job);
    if (job_count_ranks(job) > 1)
        job_print_account(job, !job->has_shown_threads);
    while (job->processes.first)
        remove_process(&job->processes, job->processes.first);
}
