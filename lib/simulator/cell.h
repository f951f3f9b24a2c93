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
    ROLE_IS_LEADER,

    ROLE_PARTLY_KNOWN = 16 /* plus a mask of the bytes that are known */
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

static inline uint32_t known_bits(struct cell cell)
{
    if (is_known(cell))
        return UINT32_MAX;
    const uint32_t bytes = cell.role & ROLE_PARTLY_KNOWN ? cell.role & 15U : 0;
    return (bytes * 0x204081U & 0x01010101U) * 0xffU;
}

/* Only whole bytes stay known. */
static inline struct cell partial_cell(uint32_t bits, uint32_t known, unsigned flags)
{
    if (known == UINT32_MAX)
        return make_cell(bits, flags & ~(unsigned)(UNKNOWN | POLLED));
    struct cell cell = make_cell(bits, flags | UNKNOWN);
    for (unsigned i = 0; i < 4; i++)
        if ((known >> 8 * i & 0xffU) == 0xff)
            cell.role |= (uint8_t)(ROLE_PARTLY_KNOWN | 1U << i);
    return cell;
}

/* For a word whose bytes are mixed with others, which should not count as made up too. */
static inline struct cell without_invention(struct cell cell)
{
    return cell.flags & INVENTED ? unknown_cell(cell.flags & POLLED) : cell;
}

static inline uint32_t low_bytes(uint32_t count)
{
    return UINT32_MAX >> (32 - 8 * count);
}

/* Some of its bytes, in the low bits of a cell. If they are unknown, so are the others. */
static inline struct cell part_of_cell(struct cell cell, uint32_t offset, uint32_t size)
{
    const uint32_t mask = low_bytes(size);
    const uint32_t bits = cell.bits >> 8 * offset & mask;
    if (size == 4)
        return cell;
    if ((known_bits(cell) >> 8 * offset & mask) == mask)
        return partial_cell(bits, UINT32_MAX, cell.flags);
    return tainted_cell(cell, bits, cell.role, cell.flags);
}

/* What holds for both. `flags` are those of whatever chooses between them. */
static inline struct cell one_of(struct cell one, struct cell other, unsigned flags)
{
    if (is_known(one) && is_known(other) && one.bits == other.bits)
        return make_cell(one.bits, one.flags | other.flags);
    const enum role role = one.role == other.role ? one.role : ROLE_REARRANGED;
    return tainted_cell(one, one.taint == other.taint ? one.bits & other.bits : 0, role,
                        one.flags | other.flags | flags);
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
