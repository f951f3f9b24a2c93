/* The state of one simulated thread, and of the launch that it belongs to. */
#ifndef SIMULATOR_THREAD_H
#define SIMULATOR_THREAD_H

#include "simulator/cell.h"
#include "simulator/footprint.h"
#include "simulator/program.h"

enum {
    WARP_SIZE = 32,
    MAX_CALL_DEPTH = 64,
    MAX_TAINTS = 512,
    MAX_WRITTEN_RANGES = 16,
    BRANCH_COUNTERS = 128,
    STACK_WORDS = 4096,
    STACK_TOP = 0xfffd00,
    HEADER_WORDS = 0x380 / 4 /* the most that bank 0 has in front of the parameters */
};

/* The made-up upper words of generic addresses. No real memory is there. */
#define LOCAL_WINDOW 0xfffe0001U
#define SHARED_WINDOW 0xfffe0002U
#define PARAMETER_WINDOW 0xfffe0003U

struct position {
    uint32_t block[3];
    uint32_t thread[3];
};

static inline struct position position_of(const struct access *access)
{
    return (struct position){{access->block[0], access->block[1], access->block[2]},
                             {access->thread[0], access->thread[1], access->thread[2]}};
}

struct access_list {
    size_t count;
    size_t capacity;
    struct access *each;
};

struct thread {
    struct simulation *simulation;
    struct position position;
    uint32_t lane;
    bool is_lender; /* it only runs to give another lane a value */

    uint32_t next; /* op */
    uint32_t depth;
    uint32_t returns[MAX_CALL_DEPTH];
    uint64_t steps;
    uint64_t allowance;   /* after so many steps, it skips the rest of a loop */
    uint64_t extension;   /* which earns it this many more */
    uint64_t last_access; /* the step */
    bool counts_branches;
    struct {
        uint32_t op;
        uint32_t count;
    } branches[BRANCH_COUNTERS];
    uint64_t rounds; /* with `shuffles`, tells the executions of a shuffle apart */
    uint32_t shuffles;

    unsigned passed; /* effects */
    bool has_polled;
    bool has_stored_polled;
    bool has_written_anywhere;
    bool is_cut;
    bool has_skipped_rounds;
    uint32_t written_count;
    struct range {
        uint64_t start;
        uint64_t end;
    } written[MAX_WRITTEN_RANGES];

    uint32_t taint_count;
    struct access taints[MAX_TAINTS];
    struct cell cells[PLACES + 4]; /* a wide operand may run past the last register */
    uint32_t stack_used;           /* in words, from the top; all below are unknown */
    struct cell stack[STACK_WORDS];
};

struct simulation {
    const struct simulated_launch *launch;
    const struct kernel_code *code;
    uint32_t cluster[3]; /* zeros if unknown */
    uint64_t steps_left;
    struct access_list accesses; /* threads add to it */
    struct access wild_index;
    struct cell header[HEADER_WORDS];
    struct thread thread;
    struct thread lender;
    bool has_lender;
    unsigned char scratch[MAX_ACCESS_SIZE];
};

/* Of 1, 2 or 4 bytes, zero-extended. */
struct cell read_constant(const struct simulation *simulation, uint32_t bank, uint32_t offset,
                          uint32_t size);

/* `word` is 1 for the upper half of a wide operand. Its modifiers are not applied. */
static inline struct cell read_operand(const struct thread *thread, const struct operand *operand,
                                       unsigned word)
{
    if (operand->source == FROM_PLACE)
        return thread->cells[operand->value + word];
    if (operand->source == FROM_NUMBER)
        return make_cell(word ? operand->high : operand->value, 0);
    if (operand->source == FROM_CONSTANT)
        return read_constant(thread->simulation, operand->high, operand->value + 4 * word, 4);
    return unknown_cell(0);
}

static inline uint64_t join_words(struct cell low, struct cell high)
{
    return (uint64_t)high.bits << 32U | low.bits;
}

static inline struct cell read_predicate(const struct thread *thread, unsigned predicate)
{
    const struct cell cell = thread->cells[PREDICATES + (predicate & PREDICATE_NUMBER)];
    return predicate & NEGATED ? negation(cell) : cell;
}

static inline void write_predicate(struct thread *thread, unsigned predicate, struct cell cell)
{
    cell.flags &= (uint8_t)~INVENTED;
    if (!is_always(predicate))
        thread->cells[PREDICATES + predicate] = cell;
}

static inline void write_result(struct thread *thread, const struct op *op, unsigned word,
                                struct cell cell)
{
    if (word < op->results[0].count)
        thread->cells[op->results[0].first + word] = cell;
}

static inline void write_wide_result(struct thread *thread, const struct op *op, uint64_t value,
                                     unsigned flags)
{
    write_result(thread, op, 0, make_cell((uint32_t)value, flags));
    write_result(thread, op, 1, make_cell((uint32_t)(value >> 32U), flags));
}

/* Makes all that the op may write unknown. */
void forget_results(struct thread *thread, const struct op *op, unsigned flags);

/* Sets the two predicates of a comparison. `joint` is the op's field for AND, OR or XOR. */
void write_comparison(struct thread *thread, const struct op *op, struct cell outcome,
                      unsigned joint);

void start_thread(struct thread *thread, struct simulation *simulation,
                  const struct position *position, uint64_t allowance);

/* The thread's number in its block. */
uint32_t thread_number(const struct shape *shape, const struct position *position);
void set_thread_number(const struct shape *shape, struct position *position, uint32_t number);

static inline uint32_t threads_in_block(const struct shape *shape)
{
    return shape->block[0] * shape->block[1] * shape->block[2];
}

#endif
