#include "simulator/flow.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_PASSES = 256, MAX_LOOP_SEARCHES = 256 };

struct successors successors_of(const struct kernel_code *code, uint32_t at)
{
    const struct op *const op = &code->ops[at];
    struct successors successors = {NULL, 0, at + 1};
    if (op->kind == OP_UNKNOWN ||
        (op->kind >= OP_BRANCH && op->kind != OP_CALL && !is_conditional(op)))
        successors.next = NO_OP;
    if (op->kind == OP_BRANCH) {
        successors.targets = &op->flow.target;
        successors.target_count = 1;
    } else if (op->kind == OP_BRANCH_INDIRECT) {
        successors.targets = &code->targets[op->flow.target];
        successors.target_count = op->flow.target_count;
    }
    return successors;
}

static bool must_trap(const struct kernel_code *code, uint32_t at)
{
    const struct op *const op = &code->ops[at];
    if (op->kind == OP_CALL && !is_conditional(op) && code->is_doomed[op->flow.target])
        return true;
    if (op->effects & (STOPS | RETURNS))
        return false;
    const struct successors successors = successors_of(code, at);
    for (uint32_t i = 0; i < successor_count(&successors); i++)
        if (!code->is_doomed[successor_at(&successors, i)])
            return false;
    return true;
}

/* Gives each op the effects of all that may follow it in its function, and each call those of its
 * callee. False if that does not settle. */
static bool spread_effects(struct kernel_code *code, uint16_t *ahead)
{
    for (unsigned pass = 0; pass < MAX_PASSES; pass++) {
        bool has_changed = false;
        for (uint32_t at = code->count; at--;) {
            struct op *const op = &code->ops[at];
            const struct successors successors = successors_of(code, at);
            if (op->kind == OP_CALL)
                op->effects |= ahead[op->flow.target] & (uint16_t)~RETURNS;
            uint16_t effects = op->effects;
            for (uint32_t i = 0; i < successor_count(&successors); i++)
                effects |= ahead[successor_at(&successors, i)];
            has_changed |= effects != ahead[at];
            ahead[at] = effects;
        }
        if (!has_changed)
            return true;
    }
    return false;
}

/* Stopping early only leaves some doomed paths unmarked. */
static void mark_doomed(struct kernel_code *code)
{
    bool has_changed = true;
    for (unsigned pass = 0; has_changed && pass < MAX_PASSES; pass++) {
        has_changed = false;
        for (uint32_t at = code->count; at--;)
            if (!code->is_doomed[at] && must_trap(code, at))
                has_changed = code->is_doomed[at] = true;
    }
}

/* `work` has room for two numbers for each op, and its second half holds no `start + 1`. */
static bool is_in_loop(const struct kernel_code *code, const uint16_t *ahead, uint32_t start,
                       uint32_t *work)
{
    uint32_t *const visits = work + code->count;
    uint32_t pending = 0;
    work[pending++] = start;
    while (pending) {
        const struct successors successors = successors_of(code, work[--pending]);
        for (uint32_t i = 0; i < successor_count(&successors); i++) {
            const uint32_t next = successor_at(&successors, i);
            if (next == start)
                return true;
            if (visits[next] != start + 1 && ahead[next] & READS_STRONGLY) {
                visits[next] = start + 1;
                work[pending++] = next;
            }
        }
    }
    return false;
}

static bool may_poll(const struct kernel_code *code, const uint16_t *ahead)
{
    if (!(ahead[0] & READS_STRONGLY))
        return false;
    uint32_t *const work = calloc(code->count, 2 * sizeof *work);
    bool is_found = !work;
    unsigned searches = 0;
    for (uint32_t at = 0; !is_found && at + 1 < code->count; at++) {
        const struct op *const op = &code->ops[at];
        if (op->kind == OP_UNKNOWN)
            is_found = op->bits != 0; /* as opposed to the end of a section */
        else if (op->effects & READS_STRONGLY)
            is_found = ++searches > MAX_LOOP_SEARCHES || is_in_loop(code, ahead, at, work);
    }
    free(work);
    return is_found;
}

static bool shares_writes(const struct kernel_code *code, const uint16_t *ahead)
{
    const unsigned sharing = MEETS_THREADS | FENCES;
    for (uint32_t at = 0; ahead[0] & sharing && at < code->count; at++) {
        const struct op *const op = &code->ops[at];
        const bool is_section_end = op->kind == OP_UNKNOWN && !op->bits;
        if (op->effects & WRITES_GLOBAL && ahead[at] & (sharing | RETURNS) && !is_section_end)
            return true;
    }
    return false;
}

bool analyse_effects(struct kernel_code *code)
{
    uint16_t *const ahead = calloc(code->count, sizeof *ahead);
    code->is_doomed = calloc(code->count, sizeof *code->is_doomed);
    const bool is_done = ahead && code->is_doomed && spread_effects(code, ahead);
    if (is_done) {
        mark_doomed(code);
        code->traits = (struct code_traits){.may_poll = may_poll(code, ahead),
                                            .may_signal = ahead[0] & SIGNALS,
                                            .starts_next_kernel = ahead[0] & STARTS_KERNEL};
        code->waits_for_kernel = ahead[0] & WAITS_FOR_KERNEL;
        code->shares_writes = shares_writes(code, ahead);
    }
    free(ahead);
    return is_done;
}
