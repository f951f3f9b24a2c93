#include "simulator/run.h"

#include "simulator/accesses.h"
#include "simulator/constants.h"
#include "simulator/control.h"
#include "simulator/execute.h"
#include "simulator/stack.h"

#include <stdlib.h>

enum {
    MAX_BLOCK_THREADS = 1024,
    STEPS_TO_START = 8,      /* what it costs to set a thread up */
    STEPS_TO_FINISH = 20000, /* beyond its allowances, for the code outside of loops */
    MAX_STEPS_TO_BORROW = 4000
};

static bool advance(struct thread *thread, uint32_t shuffles);

static unsigned input_flags(const struct thread *thread, const struct op *op)
{
    unsigned flags = op->effects & READS_NEARBY ? nearby_flags(thread) : 0;
    for (unsigned i = 0; i < 3; i++)
        flags |= read_operand(thread, &op->operands[i], 0).flags |
                 read_predicate(thread, op->tests[i]).flags;
    return flags;
}

/* For an op that is not modelled, or that may not run. */
static void execute_unknown(struct thread *thread, const struct op *op, unsigned flags)
{
    if (op->effects & READS_STRONGLY)
        flags |= POLLED;
    if (thread->passed & READS_STRONGLY) {
        flags |= input_flags(thread, op);
        for (unsigned i = 0; !is_always(op->guard) && i < op->results[0].count; i++)
            flags |= thread->cells[op->results[0].first + i].flags;
    }
    thread->passed |= op->effects;
    note_unknown_accesses(thread, op->effects);
    forget_results(thread, op, flags);
}

static void execute_opaque(struct thread *thread, const struct op *op)
{
    execute_unknown(thread, op, 0);
}

/* The other lanes' terms are unknown, but a sum depends on this one's. */
static void execute_reduce(struct thread *thread, const struct op *op)
{
    enum { SUM = 3 };
    const struct cell own = read_operand(thread, &op->operands[0], 0);
    execute_unknown(thread, op, 0);
    if (op_field(op, 78, 3) == SUM && own.taint && own.role != ROLE_REARRANGED)
        write_result(thread, op, 0, tainted_cell(own, own.bits, ROLE_NONE, own.flags));
}

static void execute_nothing(struct thread *thread, const struct op *op)
{
    (void)thread;
    (void)op;
}

/* Runs another lane of the warp up to the same execution of this shuffle. */
static struct cell borrow_operand(struct thread *thread, const struct op *op, uint32_t lane)
{
    struct simulation *const simulation = thread->simulation;
    const struct shape *const shape = &simulation->launch->shape;
    struct thread *const lender = &simulation->lender;
    struct position position = thread->position;
    const uint32_t number = thread_number(shape, &position) - thread->lane + lane;
    if (thread->is_lender || thread->steps > MAX_STEPS_TO_BORROW ||
        number >= threads_in_block(shape) || (simulation->has_lender && lender->lane != lane))
        return unknown_cell(0);
    if (!simulation->has_lender) {
        set_thread_number(shape, &position, number);
        start_thread(lender, simulation, &position, MAX_STEPS_TO_BORROW);
        simulation->has_lender = true;
    }
    if (!advance(lender, thread->shuffles) || &simulation->code->ops[lender->next] != op ||
        lender->rounds != thread->rounds || lender->depth != thread->depth ||
        !is_true(read_predicate(lender, op->guard)))
        return unknown_cell(0);
    const struct cell cell = read_operand(lender, &op->operands[0], 0);
    return make_cell(cell.bits, cell.flags);
}

static void execute_shuffle(struct thread *thread, const struct op *op)
{
    bool is_in_range = false;
    const int32_t lane = shuffle_source(thread, op, &is_in_range);
    const struct cell own = read_operand(thread, &op->operands[0], 0);
    struct cell cell = unknown_cell(own.flags);
    if (lane == (int32_t)thread->lane)
        cell = own;
    else if (lane >= 0 && is_known(own) && op_field(op, 58, 2) == 0)
        cell = borrow_operand(thread, op, (uint32_t)lane);
    cell.flags |= BY_LANE;
    write_result(thread, op, 0, cell);
    write_predicate(thread, op->sets[0], make_cell(is_in_range, lane < 0 ? UNKNOWN : BY_LANE));
}

static executor *const executors[OP_BRANCH] = {
    [OP_OPAQUE] = execute_opaque,
    [OP_NOTHING] = execute_nothing,
    [OP_MOVE] = execute_move,
    [OP_SELECT] = execute_select,
    [OP_ADD] = execute_add,
    [OP_ADD_64] = execute_add_64,
    [OP_MULTIPLY] = execute_multiply,
    [OP_MULTIPLY_WIDE] = execute_multiply_wide,
    [OP_MULTIPLY_HIGH] = execute_multiply_wide,
    [OP_SHIFT_ADD] = execute_shift_add,
    [OP_ABSOLUTE] = execute_absolute,
    [OP_EXTREME] = execute_extreme,
    [OP_EXTREME_OF_3] = execute_extreme,
    [OP_ADD_EXTREME] = execute_extreme,
    [OP_COMPARE] = execute_compare,
    [OP_LOGIC] = execute_logic,
    [OP_SHIFT] = execute_shift,
    [OP_PERMUTE] = execute_permute,
    [OP_EXTEND] = execute_extend,
    [OP_MASK] = execute_mask,
    [OP_FIND_BIT] = execute_find_bit,
    [OP_COUNT_BITS] = execute_count_bits,
    [OP_REVERSE_BITS] = execute_reverse_bits,
    [OP_PREDICATE_LOGIC] = execute_predicate_logic,
    [OP_PACK_PREDICATES] = execute_pack_predicates,
    [OP_UNPACK_PREDICATES] = execute_unpack_predicates,
    [OP_FLOAT_ADD] = execute_float_arithmetic,
    [OP_FLOAT_MULTIPLY] = execute_float_arithmetic,
    [OP_FLOAT_FMA] = execute_float_arithmetic,
    [OP_FLOAT_COMPARE] = execute_float_compare,
    [OP_FLOAT_EXTREME] = execute_float_extreme,
    [OP_FLOAT_FUNCTION] = execute_float_function,
    [OP_FLOAT_TO_FLOAT] = execute_float_to_float,
    [OP_FLOAT_TO_INTEGER] = execute_float_to_integer,
    [OP_INTEGER_TO_FLOAT] = execute_integer_to_float,
    [OP_FLOAT_ROUND] = execute_float_to_float,
    [OP_FLOAT_PACK] = execute_float_pack,
    [OP_SPECIAL] = execute_special,
    [OP_VOTE] = execute_vote,
    [OP_ELECT] = execute_elect,
    [OP_SHUFFLE] = execute_shuffle,
    [OP_REDUCE] = execute_reduce,
    [OP_LOAD_CONSTANT] = execute_load_constant,
    [OP_LOAD] = execute_load,
    [OP_STORE] = execute_store,
    [OP_ATOMIC] = execute_atomic,
    [OP_TEST_SPACE] = execute_test_space,
    [OP_TENSOR_COPY] = execute_tensor_copy,
    [OP_BULK_COPY] = execute_bulk_copy,
};

/* An op with an unknown guard leaves either its result, or the old value. */
static void execute_perhaps(struct thread *thread, const struct op *op, struct cell guard)
{
    struct cell *const result = &thread->cells[op->results[0].first];
    const struct cell old = *result;
    if (op->results[0].count != 1 || op->written_predicates || op->effects) {
        execute_unknown(thread, op, guard.flags);
        return;
    }
    executors[op->kind](thread, op);
    *result = one_of(old, *result, guard.flags);
}

static void execute(struct thread *thread, const struct op *op)
{
    const struct cell guard = read_predicate(thread, op->guard);
    if (is_true(guard))
        executors[op->kind](thread, op);
    else if (is_known(guard))
        return;
    else if (op->kind == OP_LOAD || op->kind == OP_STORE || op->kind == OP_ATOMIC)
        doubt_access(thread, op, guard);
    else
        execute_perhaps(thread, op, guard);
    thread->passed |= op->effects & MEETS_THREADS;
}

/* True if it came to a shuffle with that many before it, and false if it ended. */
static bool advance(struct thread *thread, uint32_t shuffles)
{
    const struct op *const ops = thread->simulation->code->ops;
    const uint64_t limit = thread->steps + 2 * thread->allowance + STEPS_TO_FINISH;
    while (thread->next != NO_OP) {
        const struct op *const op = &ops[thread->next];
        if (op->kind == OP_SHUFFLE && thread->shuffles == shuffles)
            return true;
        if (op->kind == OP_UNKNOWN || ++thread->steps > limit) {
            thread->is_cut = true;
            break;
        }
        if (op->kind < OP_BRANCH) {
            execute(thread, op);
            thread->shuffles += op->kind == OP_SHUFFLE;
            thread->next++;
        } else if (!follow_flow(thread, op)) {
            break;
        }
    }
    thread->next = NO_OP;
    return false;
}

const struct thread *run_thread(struct simulation *simulation, const struct position *position,
                                uint64_t allowance)
{
    struct thread *const thread = &simulation->thread;
    simulation->has_lender = false;
    start_thread(thread, simulation, position, allowance);
    advance(thread, UINT32_MAX);
    const uint64_t spent =
        STEPS_TO_START + thread->steps + (simulation->has_lender ? simulation->lender.steps : 0);
    simulation->steps_left -= spent < simulation->steps_left ? spent : simulation->steps_left;
    return thread;
}

static bool is_possible(const struct shape *shape)
{
    for (unsigned axis = 0; axis < 3; axis++)
        if (!shape->grid[axis] || shape->grid[axis] > (axis ? UINT16_MAX : INT32_MAX) ||
            !shape->block[axis] || shape->block[axis] > MAX_BLOCK_THREADS)
            return false;
    return threads_in_block(shape) <= MAX_BLOCK_THREADS;
}

struct simulation *start_simulation(const struct simulated_launch *launch, uint64_t steps)
{
    /* Its threads are large, and clear what they use. */
    struct simulation *const simulation = malloc(sizeof *simulation);
    if (!simulation)
        return NULL;
    simulation->launch = launch;
    simulation->code = launch->code;
    simulation->steps_left = is_possible(&launch->shape) ? steps : 0;
    simulation->accesses = (struct access_list){0};
    simulation->wild_index = (struct access){0};
    describe_launch(simulation);
    return simulation;
}

void end_simulation(struct simulation *simulation)
{
    if (simulation)
        free(simulation->accesses.each);
    free(simulation);
}
