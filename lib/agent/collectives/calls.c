#include "agent/collectives/calls.h"

#include "agent/collectives/groups.h"
#include "agent/collectives/joining.h"
#include "agent/collectives/operands.h"
#include "agent/collectives/operations.h"
#include "agent/record/recorder.h"
#include "agent/registry/shared_record.h"
#include "frameworks/nccl.h"
#include "os/clock.h"
#include "util/text.h"

#include <errno.h>

/* NCCL acts on a thread's calls when the outermost ncclGroupEnd comes, or at once with none. */
static _Thread_local struct calling_thread {
    bool is_in_nccl;
    unsigned depth;
    uint64_t touched[MAX_GROUPS / 64]; /* a bit for each group that those calls are about */
} calling_thread;

struct nccl_call {
    struct group *group; /* or NULL */
    struct collective *collective;
    uint64_t count; /* of the group's operations before the call */
};

static void touch(struct record *record, struct group *group)
{
    const size_t place = (size_t)(group - record->groups.each);
    calling_thread.touched[place / 64] |= UINT64_C(1) << place % 64;
}

static bool is_failure(int status)
{
    return status != NCCL_SUCCESS && status != NCCL_IN_PROGRESS;
}

static void note_error(struct record *record, struct group *group, int status)
{
    if (group->error)
        return;
    group->error_us = wall_clock_us();
    group->error = status;
    abandon_collectives(record, group);
}

/* A group whose making was not seen, as by ncclCommGrow, has no id. */
static struct group *group_of(struct record *record, const uintptr_t *handle)
{
    struct group *group = find_group(record, *handle);
    if (!group && *handle &&
        (group = add_group(record, (struct new_group){.rank = -1, .result = handle})))
        learn_handle(record, group);
    return group;
}

__attribute__((hot)) static void
before_operation(struct record *record, const struct driver_call *call, struct nccl_call *state)
{
    const struct nccl_function *const function = call->hooked->nccl;
    const uintptr_t *argument = &call->arguments[function->count_at];
    struct collective wanted = {.kind = (uint8_t)function->kind, .count = *argument++};
    wanted.type = (uint8_t)*argument++;
    const unsigned reduction = function->has_reduction ? (unsigned)*argument++ : NO_REDUCTION;
    wanted.reduction = (uint8_t)(reduction < NO_REDUCTION ? reduction : NO_REDUCTION);
    wanted.peer = function->has_peer ? (int)*argument++ : NO_PEER;
    wanted.stream = argument[1];
    wanted.order = ++record->groups.operations;
    wanted.site = site_of_call(record, call);
    note_operands(call, &wanted);
    state->group = group_of(record, argument);
    if (!state->group)
        return;
    state->collective = add_collective(state->group, &wanted);
    touch(record, state->group);
}

static bool ends_kernels(const struct driver_call *call)
{
    const enum nccl_action action = call->hooked->nccl->action;
    return action == NCCL_ABORT || action == NCCL_REVOKE ||
           (action == NCCL_SHRINK && call->arguments[5] & NCCL_SHRINK_BY_ABORT);
}

static bool is_joining(enum nccl_action action)
{
    return action == NCCL_JOIN || action == NCCL_JOIN_BY_IDS || action == NCCL_MAKE_ALL ||
           action == NCCL_SPLIT || action == NCCL_SHRINK;
}

static void before_other(struct record *record, const struct driver_call *call,
                         struct nccl_call *state)
{
    const enum nccl_action action = call->hooked->nccl->action;
    if (is_joining(action))
        note_joining(record, call, touch);
    state->group = find_group(record, call->arguments[0]);
    if (!state->group)
        return;
    state->count = state->group->count;
    if (ends_kernels(call))
        abandon_collectives(record, state->group);
    /* Before NCCL can give the handle to another thread's communicator. */
    if (action == NCCL_DESTROY || action == NCCL_ABORT)
        end_group(record, state->group, action == NCCL_ABORT ? GROUP_ABORTED : GROUP_DESTROYED);
}

/* NCCL has acted on the calls that were about this group. */
__attribute__((hot)) static void settle(struct record *record, struct group *group,
                                        const struct driver_call *call)
{
    const int status = (int)call->status;
    const bool is_trial = call->hooked->nccl->action == NCCL_END_TRIAL;
    const enum collective_stage stage = is_trial                     ? COLLECTIVE_REFUSED
                                        : status == NCCL_SUCCESS     ? COLLECTIVE_QUEUED
                                        : status == NCCL_IN_PROGRESS ? COLLECTIVE_IN_PROGRESS
                                                                     : COLLECTIVE_UNTIED;
    advance_collectives(record, group, group->count, COLLECTIVE_CALLED, stage);
    if (is_failure(status)) {
        note_error(record, group, status);
    } else if (group->phase == GROUP_JOINING) {
        learn_handle(record, group);
        if (status == NCCL_SUCCESS)
            open_group(record, group, call->next);
    }
}

__attribute__((hot)) static void settle_all(struct record *record, const struct driver_call *call)
{
    for (size_t word = 0; word < COUNT_OF(calling_thread.touched); word++) {
        uint64_t bits = calling_thread.touched[word];
        calling_thread.touched[word] = 0;
        for (; bits; bits &= bits - 1)
            settle(record, &record->groups.each[word * 64 + (size_t)__builtin_ctzll(bits)], call);
    }
}

static void after_asking(struct record *record, const struct driver_call *call,
                         const struct nccl_call *state)
{
    const int *const answer = as_pointer(call->arguments[1]);
    if (call->status != CUDA_SUCCESS || !state->group)
        return;
    if (is_failure(*answer)) {
        note_error(record, state->group, *answer);
    } else if (*answer == NCCL_SUCCESS) {
        advance_collectives(record, state->group, state->count, COLLECTIVE_IN_PROGRESS,
                            COLLECTIVE_QUEUED);
        open_group(record, state->group, call->next);
    }
}

__attribute__((hot)) static void after(struct record *record, const struct driver_call *call,
                                       const struct nccl_call *state)
{
    const enum nccl_action action = call->hooked->nccl->action;
    if (action == NCCL_ASK_FOR_ERROR) {
        after_asking(record, call, state);
        return;
    }
    if (action == NCCL_BEGIN_CALLS)
        calling_thread.depth++;
    else if (calling_thread.depth && (action == NCCL_END_CALLS || action == NCCL_END_TRIAL))
        calling_thread.depth--;
    if (state->collective && (int)call->status == NCCL_INVALID_ARGUMENT)
        refuse_collective(state->group, state->collective);
    if (calling_thread.depth == 0) {
        drop_pending_operands();
        settle_all(record, call);
    }
}

static bool may_wait_for_ranks(enum nccl_action action)
{
    return action != NCCL_BEGIN_CALLS && action != NCCL_ASK_FOR_ERROR && action != NCCL_ABORT;
}

static CUresult call_nccl(const struct driver_call *call)
{
    return call->hooked->nccl->action == NCCL_JOIN ? call_with_unique_id(call) : call_driver(call);
}

__attribute__((hot)) CUresult make_nccl_call(struct driver_call *call)
{
    const enum nccl_action action = call->hooked->nccl->action;
    int saved_errno = errno;
    /* Behind another interposer, one call may pass through two hooks. */
    if (calling_thread.is_in_nccl || !(record_in_use() || open_record()))
        return call_nccl(call);

    struct record *const record = record_in_use();
    struct nccl_call state = {0};
    calling_thread.is_in_nccl = true;
    if (action == NCCL_OPERATE)
        before_operation(record, call, &state);
    else if (action != NCCL_BEGIN_CALLS && action != NCCL_END_CALLS && action != NCCL_END_TRIAL)
        before_other(record, call, &state);
    struct wait *const wait =
        may_wait_for_ranks(action) ? begin_wait_for_ranks(record, call) : NULL;
    errno = saved_errno;
    call->status = call_nccl(call);
    saved_errno = errno;
    if (wait)
        end_wait(wait);
    after(record, call, &state);
    calling_thread.is_in_nccl = false;
    errno = saved_errno;
    return call->status;
}
