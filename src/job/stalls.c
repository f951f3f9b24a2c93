#include "job/stalls.h"

#include "protocol/progress.h"
#include "util/clock.h"
#include "util/hash.h"

#include <stdlib.h>

enum {
    FIRST_SAMPLE_MS = 700,
    LONE_STUCK_MS = 5000, /* outside CUDA, with no other rank to hold up */
    WITH_WORKERS_MS = 2000,
    SHORT_PAUSE_MS = 2000,
    MOST_WORKERS = 64
};

static uint64_t measure_progress(const struct record *record)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < MAX_QUEUES; i++)
        sum += record->queues[i].queued + record->queues[i].reached;
    return hash_number(sum, moment_now(record) + record->serials + record->groups.operations);
}

bool follow_progress(struct process *process, double elapsed_ms)
{
    const uint64_t progress = process->record ? measure_progress(process->record) : 0;
    const bool was_sampled = process->samples != NULL;
    if (progress == process->progress) {
        process->idle_ms += elapsed_ms;
        return false;
    }
    free_samples(process->samples);
    process->samples = NULL;
    process->progress = progress;
    process->idle_ms = process->sample_due_ms = process->log_due_ms = 0;
    process->is_shown = false;
    return was_sampled;
}

const struct wait *longest_wait(const struct record *record, long long *ms)
{
    const long long now = rough_monotonic_ms();
    const struct wait *longest = NULL;
    *ms = 0;
    for (size_t i = 0; record && i < MAX_WAITS; i++) {
        const long long since = waiting_since(&record->waits[i], now);
        if (since > 0 && now - since > *ms) {
            longest = &record->waits[i];
            *ms = now - since;
        }
    }
    return longest;
}

/* Such as a batch script, whose rank is really its child. */
static bool only_starts_another(const struct processes *all, const struct process *process)
{
    if (process->record || !is_rank(process))
        return process->is_launcher;
    EACH_PROCESS (other, all)
        if (other->record && is_same_place(&other->place, &process->place))
            return true;
    return false;
}

bool is_stuck(const struct processes *all, const struct process *process)
{
    long long waited_ms = 0;
    longest_wait(process->record, &waited_ms);
    return (waited_ms >= STUCK_MS || (is_rank(process) && process->idle_ms >= STUCK_MS)) &&
           !only_starts_another(all, process);
}

/* Its stacks would replace those of the stall that made it give up. It may yet hang there. */
static bool is_on_its_way_out(const struct process *process)
{
    const long long exit_us = process->record ? process->record->last.exit_us : 0;
    return exit_us > wall_clock_us() - LONE_STUCK_MS * 1000LL;
}

/* A wait that is a little short of the mark may be past it when a signal ends the process. */
bool is_sample_due(const struct processes *all, const struct process *process)
{
    long long waited_ms = 0;
    if (process->gone_us || is_on_its_way_out(process) || process->link >= 0 ||
        process->idle_ms < FIRST_SAMPLE_MS || process->idle_ms < process->sample_due_ms ||
        only_starts_another(all, process))
        return false;
    return is_rank(process) || (process->record && (process->idle_ms >= LONE_STUCK_MS ||
                                                    longest_wait(process->record, &waited_ms)));
}

/* A shell, time(1) or the like only waits for its one child. */
static int behind_wrappers(int pid)
{
    int children[2];
    char command[COMMAND_SIZE];
    char childs_command[COMMAND_SIZE];
    while (read_process_status(pid).threads == 1 && read_children(pid, children, 2) == 1) {
        read_command(pid, command);
        read_command(children[0], childs_command);
        if (strcmp(command, childs_command) == 0)
            break;
        pid = children[0];
    }
    return pid;
}

static struct sampled_process *sample_one(int pid, bool is_precaution)
{
    struct sampled_process *const sample = calloc(1, sizeof *sample);
    if (!sample)
        return NULL;
    sample->pid = pid;
    read_command(pid, sample->command);
    sample->threads = sample_threads(pid, is_precaution);
    if (sample->threads)
        return sample;
    free(sample);
    return NULL;
}

/* Its descendants, but for those that are followed in their own right. */
static void sample_workers(const struct processes *all, struct sampled_process *last,
                           bool is_precaution, double deadline_ms)
{
    int workers[MOST_WORKERS];
    size_t count = read_children(last->pid, workers, MOST_WORKERS);
    for (size_t i = 0; i < count && monotonic_ms() < deadline_ms; i++) {
        if (find_process(all, workers[i]) || read_process_status(workers[i]).is_gone)
            continue;
        count += read_children(workers[i], workers + count, MOST_WORKERS - count);
        last->next = sample_one(workers[i], is_precaution);
        last = last->next ? last->next : last;
    }
}

/* A notebook may be idle for days. */
static double ms_to_next_sample(const struct process *process)
{
    const double least_ms = process->idle_ms / 10;
    if (process->idle_ms < SHORT_PAUSE_MS)
        return process->idle_ms;
    return least_ms > SHORT_PAUSE_MS ? least_ms : SHORT_PAUSE_MS;
}

void sample_process(const struct processes *all, struct process *process, bool is_precaution,
                    double deadline_ms)
{
    process->sampled_ms = monotonic_ms();
    process->sample_due_ms = process->idle_ms + ms_to_next_sample(process) + 1;
    if (only_starts_another(all, process))
        return;
    const int pid = process->record ? process->pid : behind_wrappers(process->pid);
    if (pid != process->pid && find_process(all, pid))
        return;
    struct sampled_process *const samples = sample_one(pid, is_precaution);
    if (samples && (!is_precaution || process->idle_ms >= WITH_WORKERS_MS))
        sample_workers(all, samples, is_precaution, deadline_ms);
    if (!samples || (process->samples && read_process_status(pid).is_ending && !is_precaution) ||
        read_process_status(pid).wait_status != UNKNOWN_STATUS) {
        free_samples(samples);
        return;
    }
    free_samples(process->samples);
    process->samples = samples;
}
