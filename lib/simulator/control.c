#include "simulator/control.h"

#include "simulator/accesses.h"
#include "simulator/flow.h"
#include "simulator/region.h"
#include "simulator/stack.h"

#include <string.h>

enum {
    IDLE_STEPS = 1000, /* the least for a loop that leaves global memory alone */
    ROUNDS_BEFORE_SKIPPING = 3
};

static bool give_up(struct thread *thread)
{
    thread->is_cut = true;
    return false;
}

static bool leave_function(struct thread *thread)
{
    if (!thread->depth)
        return give_up(thread);
    thread->next = thread->returns[--thread->depth];
    return true;
}

static bool may_wait_for_flag(const struct thread *thread, const struct region *region)
{
    /* With a fence in it, a loop can wait on a plain read. */
    if (region->effects & FENCES && region->effects & TOUCHES_GLOBAL)
        return true;
    if (region->effects & READS_STRONGLY ||
        (region->effects & READS_NEARBY && thread->has_stored_polled))
        return true;
    for (unsigned word = 0; thread->passed & READS_STRONGLY && word < PLACE_WORDS; word++)
        for (uint64_t left = region->reads[word]; left; left &= left - 1)
            if (thread->cells[64 * word + (unsigned)__builtin_ctzll(left)].flags & POLLED)
                return true;
    return false;
}

static void forget_writes(struct thread *thread, const struct region *region)
{
    const struct cell stack = thread->cells[STACK_REGISTER];
    if (region->writes_anywhere_locally || (region->effects & WRITES_LOCAL && !is_known(stack)))
        forget_stack(thread);
    else if (region->effects & WRITES_LOCAL)
        forget_stack_range(thread, stack.bits + (uint32_t)region->stack_start,
                           (uint32_t)(region->stack_end - region->stack_start));
    for (unsigned word = 0; word < PLACE_WORDS; word++)
        for (uint64_t left = region->writes[word]; left; left &= left - 1) {
            struct cell *const cell = &thread->cells[64 * word + (unsigned)__builtin_ctzll(left)];
            *cell = unknown_cell(cell->flags & POLLED);
        }
}

static bool skip_region(struct thread *thread, const struct region *region)
{
    if (!region || region->effects & STOPS)
        return give_up(thread);
    thread->has_polled |= may_wait_for_flag(thread, region);
    thread->passed |= region->effects;
    note_unknown_accesses(thread, region->effects);
    forget_writes(thread, region);
    thread->next = region->rejoin;
    return region->rejoin != NO_OP || leave_function(thread);
}

/* Whether the branch has run a few times since the thread began to count. */
static bool is_repeated(struct thread *thread, uint32_t at)
{
    if (!thread->counts_branches)
        memset(thread->branches, 0, sizeof thread->branches);
    thread->counts_branches = true;
    const size_t slot = at * 0x9e3779b1U / (UINT32_MAX / BRANCH_COUNTERS + 1);
    if (thread->branches[slot].op != at)
        thread->branches[slot].count = 0;
    thread->branches[slot].op = at;
    return ++thread->branches[slot].count > ROUNDS_BEFORE_SKIPPING;
}

/* The loop that this branch ends, if the thread should spend no more on it. */
static const struct region *find_long_loop(struct thread *thread, uint32_t at)
{
    const bool is_late = thread->steps > thread->allowance;
    const bool is_idle = thread->steps - thread->last_access > IDLE_STEPS + thread->extension / 16;
    if ((!is_late && !is_idle) || !is_repeated(thread, at))
        return NULL;
    const struct region *const region = region_after(thread->simulation->code, at);
    if (!region || !region->is_loop || (!is_late && region->effects & (TOUCHES_GLOBAL | STOPS)))
        return NULL;
    if (is_late) {
        thread->allowance = thread->steps + thread->extension;
        thread->extension /= 2;
    }
    thread->has_skipped_rounds |= (region->effects & TOUCHES_GLOBAL) != 0;
    return region;
}

/* The one successor that does not lead to a trap, or NO_OP. */
static uint32_t only_way_on(const struct kernel_code *code, uint32_t at)
{
    const struct successors successors = successors_of(code, at);
    const enum op_kind kind = code->ops[at].kind;
    uint32_t way = NO_OP;
    if (kind != OP_BRANCH && kind != OP_BRANCH_INDIRECT && kind != OP_TRAP)
        return NO_OP;
    for (uint32_t i = 0; i < successor_count(&successors); i++) {
        const uint32_t next = successor_at(&successors, i);
        if (code->is_doomed[next])
            continue;
        if (way != NO_OP && way != next)
            return NO_OP;
        way = next;
    }
    return way;
}

static bool pass_unknown_branch(struct thread *thread, uint32_t at, unsigned flags)
{
    const struct kernel_code *const code = thread->simulation->code;
    thread->has_polled |= (flags & POLLED) != 0;
    if (code->is_doomed[at])
        return false;
    thread->next = only_way_on(code, at);

    return thread->next != NO_OP || skip_region(thread, region_after(code, at));
}

static bool branch_indirectly(struct thread *thread, const struct op *op, uint32_t at)
{
    const struct kernel_code *const code = thread->simulation->code;
    const struct cell offset = read_operand(thread, &op->operands[0], 0);
    if (!is_known(offset))
        return pass_unknown_branch(thread, at, offset.flags);
    thread->next =
        (uint32_t)(at + branch_distance(op->bits, code->sm)) + offset.bits / INSTRUCTION_SIZE;
    for (uint32_t i = 0; i < op->flow.target_count; i++)
        if (code->targets[op->flow.target + i] == thread->next)
            return true;
    return give_up(thread);
}

/* Only in the kernel's own section, which starts at op 0, is a known address compared. */
static bool returns_elsewhere(const struct thread *thread, const struct op *op)
{
    const struct cell address = read_operand(thread, &op->operands[0], 0);
    return thread->depth && is_known(address) && op->flow.target == 0 && !op_flag(op, 85) &&
           address.bits != thread->returns[thread->depth - 1] * INSTRUCTION_SIZE;
}

static bool take(struct thread *thread, const struct op *op, uint32_t at)
{
    switch (op->kind) {
    case OP_BRANCH:
        thread->rounds += op->flow.target <= at;
        thread->next = op->flow.target;
        return true;
    case OP_BRANCH_INDIRECT:
        return branch_indirectly(thread, op, at);
    case OP_CALL:
        if (thread->depth == MAX_CALL_DEPTH)
            return give_up(thread);
        thread->returns[thread->depth++] = at + 1;
        thread->rounds++;
        thread->next = op->flow.target;
        return true;
    case OP_RETURN:
        return returns_elsewhere(thread, op) ? give_up(thread) : leave_function(thread);
    default:
        return false;
    }
}

bool follow_flow(struct thread *thread, const struct op *op)
{
    const uint32_t at = thread->next++;
    if (op->kind == OP_BRANCH)
        thread->passed |= op->effects;
    if (!is_conditional(op))
        return take(thread, op, at);
    const struct cell condition =
        both(read_predicate(thread, op->guard),
             both(read_predicate(thread, op->tests[0]), read_predicate(thread, op->tests[1])));
    if (!is_known(condition) || (op->kind == OP_BRANCH && op->operands[0].source == FROM_UNKNOWN))
        return pass_unknown_branch(thread, at, condition.flags);
    const struct region *const loop = find_long_loop(thread, at);
    if (loop)
        return skip_region(thread, loop);
    return !condition.bits || take(thread, op, at);
}
