/* How one rank failed and ended, from its own lines alone. */
#include "summary/analysis.h"

#include <signal.h>

/* A process that is alive this long after a failed call has got over it. */
#define SURVIVAL (30 * SECOND)

/* A shell gives this plus the signal that ended its child. */
enum { SHELL_SIGNAL_BASE = 128 };

static enum ending ending_of(const struct process *process)
{
    const int signal = process->signal ? process->signal : process->exit_status - SHELL_SIGNAL_BASE;
    if (!process->has_ended)
        return NO_END;
    if (signal == SIGTERM || signal == SIGINT || signal == SIGHUP)
        return TERMINATED;
    if (signal == SIGKILL)
        return KILLED;
    if (process->signal)
        return CRASHED;
    return process->exit_status == UNKNOWN ? VANISHED : process->exit_status ? EXITED : EXITED_WELL;
}

/* A wrapper's status counts where the main process's says less, or is only a worker's. */
static const struct process *find_ender(const struct member *member)
{
    const enum ending own = ending_of(member->main);
    const bool is_worker = member->main->worker_of != UNKNOWN;
    const struct process *outer = NULL;
    for (size_t i = 0; i < member->processes.count; i++) {
        const struct process *const process = member->processes.items[i];
        if (process != member->main && process->worker_of == UNKNOWN &&
            (!outer || process->started < outer->started))
            outer = process;
    }
    if (!outer || outer->started > member->main->started || ending_of(outer) == VANISHED)
        return member->main;
    if (!outer->has_ended)
        return is_worker && !member->main->state.group_count ? outer : member->main;
    const bool says_less = own == EXITED_WELL || own == VANISHED || own == NO_END;
    return says_less || (is_worker && ending_of(outer) == EXITED_WELL) ? outer : member->main;
}

static bool has_worked_since(const struct process *process, int64_t time)
{
    const struct state *const state = &process->state;
    return state->reason != NO_STATE && state->idle != UNKNOWN &&
           state->time - state->idle > time + 3 * SECOND / 2;
}

static bool has_outlived(const struct member *member, const struct process *process, int64_t time)
{
    if (member->ending == EXITED_WELL || has_worked_since(process, time))
        return true;
    return process->has_events && process->last_seen > time + SURVIVAL;
}

static bool is_after_signal(const struct process *process, int64_t time)
{
    return process->asked && time >= process->asked;
}

const struct failed_call *last_failed_call(const struct member *member)
{
    const struct state *const state = &member->main->state;
    return state->failed_call && !has_outlived(member, member->main, state->failed_time)
               ? state->failed_call
               : NULL;
}

bool has_hung(const struct member *member)
{
    return member->report && member->report->kind->role == REPORT_HANG;
}

bool has_only_died(const struct member *member)
{
    return !member->report && !member->has_peer_error;
}

/* The earliest of a rank's failures is the one that counts. */
static void offer(struct member *member, const struct process *process,
                  const struct sighting *report, enum role role)
{
    const bool is_surer = member->role == DOUBTFUL && role != DOUBTFUL;
    const bool is_weaker = member->role != DOUBTFUL && role == DOUBTFUL;
    if (member->report && !is_surer && (is_weaker || report->time >= member->time))
        return;
    member->reporter = process;
    member->report = report;
    member->time = report->time;
    member->role = role;
}

static void weigh_error(struct member *member, const struct process *process)
{
    const struct sighting *const error = &process->error;
    const int64_t last = process->last_error.time;
    if (!error->kind || is_after_signal(process, error->time))
        return;
    const bool is_superseded = (process->fault.kind && process->fault.time > last + SECOND) ||
                               (process->hang.kind && process->hang.time > last + SURVIVAL) ||
                               process->peer_error.time > last + SECOND;
    if (error->kind->role == REPORT_TRACE || is_superseded || has_outlived(member, process, last))
        member->handled = error;
    else if (!process->fault.kind)
        offer(member, process, error,
              process->is_error_repeated && member->ending != EXITED ? DOUBTFUL : CAUSE);
}

static void weigh_reports(struct member *member, const struct process *process)
{
    const struct sighting *const hang = &process->hang;
    const struct sighting *const peer_error = &process->peer_error;
    if (process->fault.kind && !is_after_signal(process, process->fault.time))
        offer(member, process, &process->fault, member->ending == EXITED_WELL ? DOUBTFUL : CAUSE);
    if (process->worker_of != UNKNOWN && process != member->main && !hang->kind)
        return;
    if (hang->kind && !(hang->kind->is_interruption && process->has_events))
        offer(member, process, hang, VICTIM);
    weigh_error(member, process);
    if (!peer_error->kind || is_after_signal(process, peer_error->time))
        return;
    if (member->ending == EXITED_WELL || has_worked_since(process, peer_error->time))
        member->handled = peer_error;
    else
        offer(member, process, peer_error, VICTIM);
}

/* NCCL's own error is in the state, even where nothing reported it. */
static void weigh_nccl_error(struct member *member)
{
    const struct process *const main = member->main;
    const int64_t time = main->state.nccl_error_time;
    if (member->report) {
        member->has_peer_error = member->report->kind->role == REPORT_PEER_ERROR;
    } else if (main->state.nccl_error && is_peer_error(main->state.nccl_error) &&
               member->ending != EXITED_WELL && !is_after_signal(main, time) &&
               !(time && has_worked_since(main, time))) {
        member->has_peer_error = true;
        member->role = VICTIM;
        member->time = time ? time : member->time;
    }
}

static void weigh_ending(struct member *member)
{
    const struct process *const main = member->main;
    if (member->was_asked && member->ending != KILLED && member->ending != EXITED_WELL) {
        member->role = STOPPED;
        member->time = main->asked ? main->asked : member->time;
    } else if (member->ending == TERMINATED) {
        member->role = STOPPED;
    } else if (member->ending != NO_END && member->ending != EXITED_WELL) {
        member->role = CAUSE;
    }
}

/* PyTorch's watchdog aborts the group, and then the process. The first ends the stuck kernel, so
 * the rank may queue more work in between. */
static bool was_ended_by_watchdog(const struct member *member)
{
    const struct state *const state = &member->main->state;
    if (member->ender->signal != SIGABRT || !has_only_died(member) || last_failed_call(member))
        return false;
    for (size_t i = 0; i < state->group_count; i++) {
        const struct group_state *const group = state->groups[i].state;
        if (group->phase == ABORTED && group->operation_count &&
            group->operations[group->operation_count - 1].progress != FINISHED)
            return true;
    }
    return false;
}

static void weigh_progress(struct member *member)
{
    const struct state *const state = &member->main->state;
    member->idle = state->reason == NO_STATE ? UNKNOWN : state->idle;
    if (state->reason == AT_HANG)
        member->is_still = has_hung(member) || member->idle >= SECOND;
    else
        member->is_still =
            member->ending != EXITED_WELL &&
            (has_hung(member) || (state->reason == STALLED && state->idle == UNKNOWN) ||
             member->idle >= STANDSTILL || was_ended_by_watchdog(member));
}

void judge_member(struct member *member)
{
    member->ender = find_ender(member);
    member->ending = ending_of(member->ender);
    member->was_asked = member->main->asked || member->main->asked_to_end;
    const struct process *const timed =
        member->main->has_ended && ending_of(member->main) != EXITED_WELL ? member->main
                                                                          : member->ender;
    member->time = timed->has_ended ? timed->ended : timed->last_seen;
    for (size_t i = 0; i < member->processes.count; i++)
        weigh_reports(member, member->processes.items[i]);
    weigh_nccl_error(member);
    if (member->role == BYSTANDER)
        weigh_ending(member);
    weigh_progress(member);
}
