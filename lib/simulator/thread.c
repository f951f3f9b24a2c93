#include "simulator/thread.h"

uint32_t thread_number(const struct shape *shape, const struct position *position)
{
    const uint32_t *const at = position->thread;
    return at[0] + shape->block[0] * (at[1] + shape->block[1] * at[2]);
}

void set_thread_number(const struct shape *shape, struct position *position, uint32_t number)
{
    for (unsigned axis = 0; axis < 3; axis++) {
        position->thread[axis] = number % shape->block[axis];
        number /= shape->block[axis];
    }
}

void start_thread(struct thread *thread, struct simulation *simulation,
                  const struct position *position, uint64_t allowance)
{
    thread->simulation = simulation;
    thread->position = *position;
    thread->lane = thread_number(&simulation->launch->shape, position) % WARP_SIZE;
    thread->is_lender = thread == &simulation->lender;
    thread->next = thread->depth = thread->shuffles = thread->passed = 0;
    thread->steps = thread->last_access = thread->rounds = 0;
    thread->allowance = allowance;
    thread->extension = allowance / 2;
    thread->counts_branches = thread->has_polled = thread->has_stored_polled = false;
    thread->has_written_anywhere = thread->is_cut = thread->has_skipped_rounds = false;
    thread->written_count = thread->taint_count = thread->stack_used = 0;
    for (size_t i = 0; i < sizeof thread->cells / sizeof *thread->cells; i++)
        thread->cells[i] = unknown_cell(0);
    thread->cells[PREDICATES + TRUE_PREDICATE] = make_cell(1, 0);
    thread->cells[UNIFORM_PREDICATES + TRUE_PREDICATE] = make_cell(1, 0);
}

void forget_results(struct thread *thread, const struct op *op, unsigned flags)
{
    for (unsigned i = 0; i < 2; i++)
        for (unsigned j = 0; j < op->results[i].count; j++)
            thread->cells[op->results[i].first + j] = unknown_cell(flags);
    for (unsigned left = op->written_predicates; left; left &= left - 1)
        thread->cells[PREDICATES + __builtin_ctz(left)] = unknown_cell(flags);
}

void write_comparison(struct thread *thread, const struct op *op, struct cell outcome,
                      unsigned joint)
{
    enum { AND, OR, XOR };
    const struct cell other = read_predicate(thread, op->tests[0]);
    for (unsigned i = 0; i < 2; i++) {
        struct cell cell = unknown_cell(outcome.flags | other.flags);
        if (joint == AND)
            cell = both(outcome, other);
        else if (joint == OR)
            cell = either(outcome, other);
        else if (joint == XOR)
            cell = make_cell(outcome.bits ^ other.bits, outcome.flags | other.flags);
        write_predicate(thread, op->sets[i], cell);
        outcome = negation(outcome);
    }
}
