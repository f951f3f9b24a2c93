/* IEEE arithmetic with integers alone. The host's own would depend on the modes that the watched
 * program has set, and could raise its exceptions. */
#ifndef SIMULATOR_SOFT_FLOAT_H
#define SIMULATOR_SOFT_FLOAT_H

#include "simulator/op.h"

/* As instructions number them. */
enum rounding { ROUND_NEAREST, ROUND_DOWN, ROUND_UP, ROUND_TO_ZERO };

/* A finite one is mantissa * 2^exponent. */
struct real {
    uint128 mantissa;
    int32_t exponent;
    bool is_negative;
    bool is_infinite;
    bool is_nan;
};

/* How one compares to another. A comparison's field is a mask of these. */
enum relation { IS_LESS = 1, IS_EQUAL = 2, IS_GREATER = 4, IS_UNORDERED = 8 };

unsigned format_bits(enum format format);
bool is_subnormal(uint64_t bits, enum format format);
struct real unpack_real(uint64_t bits, enum format format);
uint64_t pack_real(struct real real, enum format format, enum rounding rounding); /* not a NaN */
struct real real_from_integer(uint64_t magnitude, bool is_negative);

/* Its exponent is then 0 or more. */
struct real round_to_integer(struct real real, enum rounding rounding);

/* A product of unpacked numbers is exact. The other results round as the exact ones would. */
struct real multiply_reals(struct real one, struct real other);
struct real add_reals(struct real one, struct real other, enum rounding rounding);
struct real reciprocal_of(struct real real);
enum relation compare_reals(struct real one, struct real other);

#endif
