/* Ops that depend on the thread's place in its launch, or on the other lanes of its warp. */
#include "simulator/constants.h"
#include "simulator/execute.h"

void execute_special(struct thread *thread, const struct op *op)
{
    enum { ZERO = 0xff };
    const unsigned number = op_field(op, 72, 8);
    write_result(thread, op, 0, read_special_register(thread, number));
    write_result(thread, op, 1, number == ZERO ? make_cell(0, 0) : unknown_cell(0));
}

/* A lane knows only its own vote, which sometimes settles the outcome. */
void execute_vote(struct thread *thread, const struct op *op)
{
    enum { ALL, ANY };
    const unsigned mode = op_field(op, 72, 2);
    const struct cell vote = read_predicate(thread, op->tests[0]);
    const bool is_fixed = is_always(op->tests[0]) || is_never(op->tests[0]);
    struct cell ballot = unknown_cell(vote.flags);
    if (is_always(op->tests[0]))
        ballot.role = ROLE_ACTIVE_LANES;
    write_result(thread, op, 0, ballot);
    const bool is_settled = mode <= ANY && (is_fixed || vote.bits == mode);
    write_predicate(thread, op->sets[0], is_settled ? vote : unknown_cell(vote.flags));
}

/* Any lane may be elected, so correct code does the same whichever it is. */
void execute_elect(struct thread *thread, const struct op *op)
{
    forget_results(thread, op, 0);
    if (!thread->lane && is_always(op->tests[0]) && !op_flag(op, 91))
        write_predicate(thread, op->sets[0], make_cell(1, BY_LANE));
}

int32_t shuffle_source(const struct thread *thread, const struct op *op, bool *is_in_range)
{
    enum { INDEX, UP, DOWN, BUTTERFLY };
    const struct cell b = read_operand(thread, &op->operands[1], 0);
    const struct cell c = read_operand(thread, &op->operands[2], 0);
    if (!is_known(b) || !is_known(c))
        return -1;
    const uint32_t lane = thread->lane;
    const uint32_t step = b.bits % WARP_SIZE;
    const uint32_t segment = (c.bits >> 8U) % WARP_SIZE;
    const int32_t bound = (int32_t)((lane & segment) | (c.bits % WARP_SIZE & ~segment));
    const uint32_t sources[4] = {[INDEX] = (lane & segment) | (step & ~segment),
                                 [UP] = lane - step,
                                 [DOWN] = lane + step,
                                 [BUTTERFLY] = lane ^ step};
    const unsigned mode = op_field(op, 58, 2);
    const int32_t source = (int32_t)sources[mode];
    *is_in_range = mode == UP ? source >= bound : source <= bound;
    return *is_in_range ? source : (int32_t)lane;
}
