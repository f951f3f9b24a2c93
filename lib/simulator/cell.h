/* What is known of one word, or of one predicate. */
#ifndef SIMULATOR_CELL_H
#define SIMULATOR_CELL_H

#include <stdbool.h>
#include <stdint.h>

/* A result has the flags of all its operands. */
enum cell_flag {
    UNKNOWN = 1 << 0,
    INVENTED = 1 << 1, /* it rests on a made-up address of local or shared memory */
    POLLED = 1 << 2,   /* on a strong read */
    BY_LANE = 1 << 3   /* on the thread's number */
};

/* Only a move passes a role on. */
enum role {
    ROLE_NONE,
    ROLE_COPY,       /* unwritten bytes as they were read */
    ROLE_REARRANGED, /* some of their bits, masked or moved, as when a bit field is set */

    /* The steps with which the compiler starts an integer division. */
    ROLE_DIVISOR,
    ROLE_RECIPROCAL,
    ROLE_SCALED_RECIPROCAL,

    /* The steps with which it picks one lane to make the atomics of a whole warp. */
    ROLE_LANE,
    ROLE_ACTIVE_LANES,
    ROLE_LEADING_LANE,
    ROLE_IS_LEADER
};

struct cell {
    uint32_t bits; /* the value; or with a taint, the bits that surely depend on it */
    uint8_t flags;
    uint8_t role;
    uint16_t taint; /* the number of an unwritten read, from 1; only an unknown cell has one */
};

static inline bool is_known(struct cell cell)
{
    return !(cell.flags & UNKNOWN);
}

static inline struct cell make_cell(uint32_t bits, unsigned flags)
{
    return (struct cell){bits, (uint8_t)flags, ROLE_NONE, 0};
}

static inline struct cell unknown_cell(unsigned flags)
{
    return make_cell(0, flags | UNKNOWN);
}

/* An unknown cell, of which those bits depend on the same read as `source`. */
static inline struct cell tainted_cell(struct cell source, uint32_t bits, enum role role,
                                       unsigned flags)
{
    if (!source.taint || !bits)
        return unknown_cell(flags);
    return (struct cell){bits, (uint8_t)(flags | UNKNOWN), (uint8_t)role, source.taint};
}

/* Logic on predicates that may be unknown. */
static inline bool is_true(struct cell cell)
{
    return is_known(cell) && cell.bits;
}

static inline bool is_false(struct cell cell)
{
    return is_known(cell) && !cell.bits;
}

static inline struct cell negation(struct cell cell)
{
    return make_cell(cell.bits ^ 1U, cell.flags);
}

static inline struct cell both(struct cell one, struct cell other)
{
    if (is_false(one) || is_false(other))
        return is_false(one) ? one : other;
    return make_cell(1, one.flags | other.flags);
}

static inline struct cell either(struct cell one, struct cell other)
{
    return negation(both(negation(one), negation(other)));
}

#endif
