/* One decoded instruction. */
#ifndef SIMULATOR_OP_H
#define SIMULATOR_OP_H

#include "dump/encoding.h"

/* The places that hold a thread's values. Its plain registers come first. */
enum {
    STACK_REGISTER = 1,
    UNIFORM_REGISTERS = 256,
    PREDICATES = 512,
    UNIFORM_PREDICATES = 520,
    PLACES = 528
};

/* A predicate is 0 to 7, or 8 to 15 if it is uniform. The last of each group is always true. */
enum { TRUE_PREDICATE = 7, UNIFORM_PREDICATE = 8, PREDICATE_NUMBER = 15, NEGATED = 16 };

enum op_kind {
    OP_UNKNOWN, /* nothing can be said of what follows */
    OP_OPAQUE,  /* its results are unknown */
    OP_NOTHING,

    OP_MOVE,
    OP_SELECT,
    OP_ADD,
    OP_ADD_64,
    OP_MULTIPLY,
    OP_MULTIPLY_WIDE,
    OP_MULTIPLY_HIGH,
    OP_SHIFT_ADD,
    OP_ABSOLUTE,
    OP_EXTREME,
    OP_EXTREME_OF_3,
    OP_ADD_EXTREME,
    OP_COMPARE,

    OP_LOGIC,
    OP_SHIFT,
    OP_PERMUTE,
    OP_EXTEND,
    OP_MASK,
    OP_FIND_BIT,
    OP_COUNT_BITS,
    OP_REVERSE_BITS,
    OP_PREDICATE_LOGIC,
    OP_PACK_PREDICATES,
    OP_UNPACK_PREDICATES,

    OP_FLOAT_ADD,
    OP_FLOAT_MULTIPLY,
    OP_FLOAT_FMA,
    OP_FLOAT_COMPARE,
    OP_FLOAT_EXTREME,
    OP_FLOAT_FUNCTION,
    OP_FLOAT_TO_FLOAT,
    OP_FLOAT_TO_INTEGER,
    OP_INTEGER_TO_FLOAT,
    OP_FLOAT_ROUND,
    OP_FLOAT_PACK,

    OP_SPECIAL,
    OP_VOTE,
    OP_ELECT,
    OP_SHUFFLE,
    OP_REDUCE,

    OP_LOAD_CONSTANT,
    OP_LOAD,
    OP_STORE,
    OP_ATOMIC,
    OP_TEST_SPACE,
    OP_TENSOR_COPY,
    OP_BULK_COPY,

    /* Those from here on change the flow. */
    OP_BRANCH,
    OP_BRANCH_INDIRECT,
    OP_CALL,
    OP_CALL_OUT, /* to code that is not in the cubin; linking makes it something else */
    OP_RETURN,
    OP_EXIT,
    OP_TRAP,
    OP_KINDS
};

/* What it may do besides writing its results. */
enum effect {
    TOUCHES_GLOBAL = 1 << 0,
    WRITES_GLOBAL = 1 << 1,
    WRITES_LOCAL = 1 << 2,
    READS_NEARBY = 1 << 3, /* local or shared memory */
    READS_STRONGLY = 1 << 4,
    MEETS_THREADS = 1 << 5, /* a barrier, or an exchange within the warp */
    FENCES = 1 << 6,
    SIGNALS = 1 << 7,
    WAITS_FOR_KERNEL = 1 << 8,
    STARTS_KERNEL = 1 << 9,
    RETURNS = 1 << 10,
    STOPS = 1 << 11, /* ends the thread, or what is known of it */
    ANY_EFFECT = (1 << 12) - 1
};

enum source { FROM_NUMBER, FROM_PLACE, FROM_CONSTANT, FROM_UNKNOWN };

struct operand {
    uint32_t value; /* the number, the place, or the offset in the bank */
    uint32_t high;  /* the number's upper word, or the bank */
    uint8_t source;
    bool is_negated;
    bool is_absolute;
    uint8_t halves; /* enum halves */
};

enum halves { HALVES_BOTH, HALVES_OTHER, HALVES_LOW, HALVES_HIGH };
enum format { FORMAT_NONE, FORMAT_HALF, FORMAT_FLOAT, FORMAT_DOUBLE, FORMAT_BFLOAT };
enum memory_space { IN_GLOBAL, IN_ANY, IN_LOCAL };

/* The operands of a load, a store or an atomic. */
enum { BASE, UNIFORM_BASE, DATA };

struct op {
    uint128 bits;
    struct operand operands[3];
    uint8_t kind;
    uint8_t guard;
    uint8_t tests[3]; /* the predicates that it reads */
    uint8_t sets[2];  /* and writes */
    uint8_t format;   /* of its floating-point operands */
    uint16_t effects;

    /* It writes no more than these. */
    uint16_t written_predicates;
    struct span {
        uint16_t first;
        uint16_t count;
    } results[2];

    union {
        struct {
            int32_t offset;
            uint8_t size;
            uint8_t space;
            bool has_wide_base;
            bool is_strong;
            bool is_noncoherent;
            bool ignores_old_value;
            bool adds_integer;
        } memory;
        struct {
            uint32_t target;       /* or where its targets start in the kernel's list */
            uint32_t target_count; /* of an indirect branch */
            bool follows_abi;      /* of a call */
        } flow;
    };
};

/* `index` counts instructions from the start of the code, and `sm` is 90 for sm_90. */
struct op decode_op(const unsigned char bytes[INSTRUCTION_SIZE], uint32_t index, unsigned sm);

/* For an instruction that the loader will change. */
void forget_operands(struct op *op);

static inline void make_unknown(struct op *op)
{
    *op = (struct op){.bits = op->bits, .guard = TRUE_PREDICATE, .effects = ANY_EFFECT};
}

static inline uint32_t op_field(const struct op *op, unsigned first, unsigned count)
{
    return bits_at(op->bits, first, count);
}

static inline bool op_flag(const struct op *op, unsigned bit)
{
    return op_field(op, bit, 1);
}

static inline bool is_always(unsigned predicate)
{
    return (predicate & ~(unsigned)UNIFORM_PREDICATE) == TRUE_PREDICATE;
}

static inline bool is_never(unsigned predicate)
{
    return is_always(predicate ^ NEGATED);
}

/* Of one that changes the flow: may the thread go on to the next instruction instead? */
static inline bool is_conditional(const struct op *op)
{
    return !is_always(op->guard) || !is_always(op->tests[0]) || !is_always(op->tests[1]);
}

#endif
