/* Which processes belong to the job, and as which ranks. */
#include "job/job.h"

#include "job/events.h"
#include "util/text.h"

#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/resource.h>

static const char *own_variable(const char *name)
{
    return getenv(name);
}

/* Under `srun torchrun`, Slurm gives torchrun itself a rank, which counts hosts. */
static void find_launchers_of(struct job *job, const struct process *rank)
{
    EACH_PROCESS (each, &job->processes) {
        const bool has_worked = each->record && moment_now(each->record) > 0;
        if (each->has_ended || each->is_launcher || has_worked || each->report_count ||
            is_same_place(&each->place, &rank->place) || !is_descendant(rank->pid, each->pid))
            continue;
        log_withdraw(&job->log, each);
        each->is_launcher = true;
    }
}

static void set_place(struct job *job, struct process *process, const struct place_in_job *place)
{
    if (json_array_size(process->lines) == 1)
        log_withdraw(&job->log, process); /* that start was of a wrapper, before its exec */
    process->place = *place;
    process->place.job[sizeof process->place.job - 1] = '\0';
    process->is_launcher = false;
    if (json_array_size(process->lines) == 0)
        log_add(&job->log, process, start_event(process));
    if (is_rank(process))
        find_launchers_of(job, process);
}

static struct process *add_member(struct job *job, int pid)
{
    struct process *const process = add_process(&job->processes, pid);
    if (!process)
        return NULL;
    read_command(pid, process->command);
    epoll_ctl(job->events, EPOLL_CTL_ADD, process->descriptor,
              &(struct epoll_event){.events = EPOLLIN | EPOLLONESHOT, .data.ptr = process});
    return process;
}

/* Each process takes one. The program has started, and so keeps its own limit. */
static void allow_most_descriptors(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

void job_add_program(struct job *job, int pid, char *const argv[])
{
    struct place_in_job place = place_in_job(own_variable);
    struct process *const process = add_member(job, pid);
    job->program = pid;
    allow_most_descriptors();
    if (!process)
        return;
    struct text command = text_in(process->command, sizeof process->command);
    for (size_t i = 0; argv[i]; i++)
        text_printf(&command, i ? " %s" : "%s", argv[i]);
    if (!is_one_of_ranks(own_variable))
        place.ranks = 1; /* as in a batch script, which Slurm calls rank 0 */
    set_place(job, process, &place);
}

/* Whatever a rank starts has its variables, and becomes an orphan if it outlives the rank. */
static bool was_started_by_rank(const struct job *job, const struct fault_notice *notice)
{
    bool is_place_known = false;
    EACH_PROCESS (each, &job->processes) {
        if (!is_same_place(&each->place, &notice->place))
            continue;
        if (!each->has_ended && !read_process_status(each->pid).is_gone)
            return true;
        is_place_known = true;
    }
    return is_place_known && !is_descendant(notice->pid, job->program);
}

struct process *job_meet(struct job *job, const struct fault_notice *notice)
{
    struct process *process = find_process(&job->processes, notice->pid);
    const bool is_new = !process;
    if (is_new && notice->kind == NOTICE_RANK && was_started_by_rank(job, notice))
        return NULL;
    if (is_new && !(process = add_member(job, notice->pid)))
        return NULL;
    const bool is_new_program = notice->kind == NOTICE_RANK || notice->kind == NOTICE_RECORD;
    if (!is_new && is_new_program && !read_process_status(process->pid).is_ending)
        read_command(process->pid, process->command);
    if (is_new || (is_new_program && notice->place.rank >= 0 &&
                   !is_same_place(&process->place, &notice->place)))
        set_place(job, process, &notice->place);
    return process;
}

/* NULL too if the process has several of its ranks. */
static const struct group *largest_group(const struct groups *groups)
{
    const struct group *largest = NULL;
    bool is_shared = false;
    for (const struct group *each = groups->each; each < groups->each + count_groups(groups);
         each++) {
        if (each->size > (largest ? largest->size : 1) && each->rank >= 0) {
            largest = each;
            is_shared = false;
        } else if (largest && each->id == largest->id) {
            is_shared = true;
        }
    }
    return is_shared ? NULL : largest;
}

void job_take_rank_from_nccl(struct job *job, struct process *process)
{
    const struct group *const group = process->record && !is_rank(process) && !process->is_launcher
                                          ? largest_group(&process->record->groups)
                                          : NULL;
    struct place_in_job place = process->place;
    if (!group)
        return;
    place.rank = group->rank;
    place.ranks = group->size;
    EACH_PROCESS (each, &job->processes)
        if (!each->has_ended && is_rank(each) && each->place.rank == place.rank)
            return;
    set_place(job, process, &place);
}

static struct process *sender_of(struct job *job, const json_t *report)
{
    const json_t *const rank = json_object_get(report, "rank");
    struct fault_notice notice = {.kind = NOTICE_OVER,
                                  .pid = (int)json_integer_value(json_object_get(report, "pid")),
                                  .place.rank = rank ? (int)json_integer_value(rank) : -1};
    EACH_PROCESS (each, &job->processes)
        if (rank && !each->has_ended && each->place.rank == notice.place.rank)
            notice.place = each->place;
    return notice.pid > 0 ? job_meet(job, &notice) : NULL;
}

void job_add_report(struct job *job, int pid, const char *text, size_t length)
{
    json_t *const report = json_loadb(text, length, 0, NULL);
    if (report && pid > 0)
        json_object_set_new(report, "pid", json_integer(pid));
    struct process *const process = report ? sender_of(job, report) : NULL;
    if (!process) {
        json_decref(report);
        return;
    }
    process->report_count++;
    log_add(&job->log, process, report);
}
