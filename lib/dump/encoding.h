/* What the 128-bit instructions of every GPU from sm_70 on have in common. */
#ifndef DUMP_ENCODING_H
#define DUMP_ENCODING_H

#include <stdbool.h>
#include <stdint.h>

enum { INSTRUCTION_SIZE = 16 };

__extension__ typedef unsigned __int128 uint128;

/* Where its second and third operands are: bits 9 to 11. */
enum form {
    FORM_REGISTERS = 1,
    FORM_C_IS_NUMBER,
    FORM_C_IS_CONSTANT,
    FORM_B_IS_NUMBER,
    FORM_B_IS_CONSTANT,
    FORM_B_IS_UNIFORM,
    FORM_C_IS_UNIFORM
};

/* The third operand is then at bit 32, and the second at bit 64. */
static inline bool swaps_operands(enum form form)
{
    return form == FORM_C_IS_NUMBER || form == FORM_C_IS_CONSTANT || form == FORM_C_IS_UNIFORM;
}

/* Up to 32 bits. */
static inline uint32_t bits_at(uint128 bits, unsigned first, unsigned count)
{
    return (uint32_t)(bits >> first & ((1ULL << count) - 1));
}

static inline int64_t signed_bits_at(uint128 bits, unsigned first, unsigned count)
{
    const uint64_t sign = 1ULL << (count - 1);
    return (int64_t)((((uint64_t)(bits >> first) & (2 * sign - 1)) ^ sign) - sign);
}

/* The highest number of that width is the register that reads as zero. */
static inline unsigned register_number_width(bool is_uniform, unsigned sm)
{
    return is_uniform && sm < 100 ? 6 : 8;
}

/* From a branch or a call to its target, in instructions. */
static inline int64_t branch_distance(uint128 bits, unsigned sm)
{
    const int64_t high = signed_bits_at(bits, 34, 48);
    return 1 + (sm < 90 ? high : high * 256 + bits_at(bits, 16, 8)) / 4;
}

#endif
