#include "simulator/soft_float.h"

static const struct {
    unsigned fraction;
    unsigned exponent;
} widths[] = {[FORMAT_HALF] = {10, 5},
              [FORMAT_FLOAT] = {23, 8},
              [FORMAT_DOUBLE] = {52, 11},
              [FORMAT_BFLOAT] = {7, 8}};

static const struct real not_a_number = {.is_nan = true};

unsigned format_bits(enum format format)
{
    return 1 + widths[format].exponent + widths[format].fraction;
}

static uint64_t low_bits(unsigned count)
{
    return (1ULL << count) - 1;
}

/* That of the last bit of a subnormal number. */
static int32_t least_exponent(enum format format)
{
    return 2 - (int32_t)(1U << (widths[format].exponent - 1)) - (int32_t)widths[format].fraction;
}

static int32_t length_of(uint128 number)
{
    const uint64_t high = (uint64_t)(number >> 64U);
    if (high)
        return 128 - __builtin_clzll(high);
    return number ? 64 - __builtin_clzll((uint64_t)number) : 0;
}

static bool is_zero(struct real real)
{
    return !real.mantissa && !real.is_infinite;
}

bool is_subnormal(uint64_t bits, enum format format)
{
    const uint64_t magnitude = bits & low_bits(format_bits(format) - 1);
    return magnitude && magnitude <= low_bits(widths[format].fraction);
}

struct real unpack_real(uint64_t bits, enum format format)
{
    const unsigned fraction = widths[format].fraction;
    const uint64_t field = bits >> fraction & low_bits(widths[format].exponent);
    struct real real = {.mantissa = bits & low_bits(fraction),
                        .exponent = least_exponent(format),
                        .is_negative = bits >> (format_bits(format) - 1) & 1U};
    if (field == low_bits(widths[format].exponent)) {
        real.is_nan = real.mantissa;
        real.is_infinite = !real.mantissa;
    } else if (field) {
        real.mantissa |= 1ULL << fraction;
        real.exponent += (int32_t)field - 1;
    }
    return real;
}

struct real real_from_integer(uint64_t magnitude, bool is_negative)
{
    return (struct real){.mantissa = magnitude, .is_negative = is_negative};
}

static bool rounds_outwards(struct real real, enum rounding rounding)
{
    return rounding == (real.is_negative ? ROUND_DOWN : ROUND_UP);
}

/* Its mantissa in units of 2^exponent. No mantissa is longer than 126 bits. */
static uint128 round_at(struct real real, int32_t exponent, enum rounding rounding)
{
    if (exponent <= real.exponent)
        return real.mantissa << (real.exponent - exponent);
    const int32_t shift = exponent - real.exponent < 127 ? exponent - real.exponent : 127;
    const uint128 kept = real.mantissa >> shift;
    const uint128 lost = real.mantissa - (kept << shift);
    const uint128 half = (uint128)1 << (shift - 1);
    if (rounding == ROUND_NEAREST)
        return kept + (lost > half || (lost == half && kept & 1U));
    return kept + (lost && rounds_outwards(real, rounding));
}

uint64_t pack_real(struct real real, enum format format, enum rounding rounding)
{
    const unsigned fraction = widths[format].fraction;
    const uint64_t sign = (uint64_t)real.is_negative << (format_bits(format) - 1);
    const uint64_t infinity = low_bits(widths[format].exponent) << fraction;
    if (real.is_infinite || !real.mantissa)
        return real.is_infinite ? sign | infinity : sign;
    const int32_t least = least_exponent(format);
    const int32_t wanted = real.exponent + length_of(real.mantissa) - 1 - (int32_t)fraction;
    const int32_t exponent = wanted > least ? wanted : least;
    /* The mantissa's leading bit adds the 1 that the exponent's field lacks. */
    const uint128 bits =
        ((uint128)(exponent - least) << fraction) + round_at(real, exponent, rounding);
    if (bits < infinity)
        return sign | (uint64_t)bits;
    const bool overflows = rounding == ROUND_NEAREST || rounds_outwards(real, rounding);
    return sign | (overflows ? infinity : infinity - 1);
}

struct real round_to_integer(struct real real, enum rounding rounding)
{
    if (real.exponent < 0) {
        real.mantissa = round_at(real, 0, rounding);
        real.exponent = 0;
    }
    return real;
}

struct real multiply_reals(struct real one, struct real other)
{
    const bool is_infinite = one.is_infinite || other.is_infinite;
    if (one.is_nan || other.is_nan || (is_infinite && (is_zero(one) || is_zero(other))))
        return not_a_number;
    return (struct real){one.mantissa * other.mantissa, one.exponent + other.exponent,
                         one.is_negative != other.is_negative, is_infinite, false};
}

static struct real widened(struct real real)
{
    const int32_t shift = 125 - length_of(real.mantissa);
    real.mantissa <<= shift;
    real.exponent -= shift;
    return real;
}

static struct real add_finite(struct real one, struct real other, enum rounding rounding)
{
    const bool is_larger = one.exponent != other.exponent ? one.exponent > other.exponent
                                                          : one.mantissa > other.mantissa;
    struct real sum = is_larger ? one : other;
    const struct real smaller = is_larger ? other : one;
    const int32_t distance = sum.exponent - smaller.exponent;
    const int32_t shift = distance < 127 ? distance : 127;
    uint128 addend = smaller.mantissa >> shift;
    addend |= addend << shift != smaller.mantissa; /* what was lost still counts in rounding */
    sum.mantissa =
        one.is_negative == other.is_negative ? sum.mantissa + addend : sum.mantissa - addend;
    if (!sum.mantissa)
        sum.is_negative = rounding == ROUND_DOWN;
    return sum;
}

struct real add_reals(struct real one, struct real other, enum rounding rounding)
{
    const bool differ_in_sign = one.is_negative != other.is_negative;
    if (one.is_nan || other.is_nan || (one.is_infinite && other.is_infinite && differ_in_sign))
        return not_a_number;
    if (is_zero(one) && is_zero(other) && differ_in_sign)
        return (struct real){.is_negative = rounding == ROUND_DOWN};
    if (one.is_infinite || is_zero(other))
        return one;
    if (other.is_infinite || is_zero(one))
        return other;
    return add_finite(widened(one), widened(other), rounding);
}

struct real reciprocal_of(struct real real)
{
    const uint128 scale = (uint128)1 << 124U;
    if (real.is_nan || real.is_infinite || !real.mantissa)
        return not_a_number;
    const uint128 quotient = scale / real.mantissa;
    return (struct real){.mantissa = quotient | (quotient * real.mantissa != scale),
                         .exponent = -124 - real.exponent,
                         .is_negative = real.is_negative};
}

enum relation compare_reals(struct real one, struct real other)
{
    if (one.is_nan || other.is_nan)
        return IS_UNORDERED;
    other.is_negative = !other.is_negative;
    const struct real difference = add_reals(one, other, ROUND_NEAREST);
    if (difference.is_nan || is_zero(difference))
        return IS_EQUAL;
    return difference.is_negative ? IS_LESS : IS_GREATER;
}
