/* Floating-point arithmetic, comparisons and conversions. A result that is a NaN is unknown, as is
 * a subnormal one that the op may flush to zero. */
#include "simulator/execute.h"
#include "simulator/soft_float.h"

/* One number out of an operand. */
struct input {
    struct real real; /* if it is known */
    unsigned flags;
    struct cell source; /* which has a taint if the number depends on one */
};

static bool has_halves(enum format format)
{
    return format == FORMAT_HALF || format == FORMAT_BFLOAT;
}

static bool flushes(const struct op *op)
{
    return op_flag(op, 80);
}

static enum rounding rounding_of(const struct op *op)
{
    return op_field(op, 78, 2);
}

/* `half` says which number of a pair is wanted. */
static struct input read_input(const struct thread *thread, const struct op *op, unsigned index,
                               unsigned half)
{
    const struct operand *const operand = &op->operands[index];
    struct cell low = read_operand(thread, operand, 0);
    const struct cell high =
        op->format == FORMAT_DOUBLE ? read_operand(thread, operand, 1) : make_cell(0, 0);
    if (has_halves(op->format)) {
        half = operand->halves == HALVES_BOTH ? half : operand->halves == HALVES_HIGH;
        low = operand->halves == HALVES_OTHER ? unknown_cell(low.flags)
                                              : part_of_cell(low, 2 * half, 2);
    }
    struct input input = {.flags = low.flags | high.flags, .source = high.taint ? high : low};

    if (input.flags & UNKNOWN)
        return input;
    input.real = unpack_real(join_words(low, high), op->format);
    if (flushes(op) && is_subnormal(join_words(low, high), op->format))
        input.real.mantissa = 0;
    input.real.is_negative =
        (input.real.is_negative && !operand->is_absolute) != operand->is_negated;
    return input;
}

struct output {
    uint64_t bits;
    unsigned flags;
    struct cell source;
};

static struct output round_output(const struct op *op, struct input exact, enum format format,
                                  enum rounding rounding)
{
    struct output output = {0, exact.flags | UNKNOWN, exact.source};
    if (exact.flags & UNKNOWN || exact.real.is_nan)
        return output;
    output.bits = pack_real(exact.real, format, rounding);
    if (!flushes(op) || !is_subnormal(pack_real(exact.real, format, ROUND_TO_ZERO), format))
        output.flags = exact.flags;
    return output;
}

/* `mask` has the bits of each word that it fills. */
static void write_output(struct thread *thread, const struct op *op, struct output output,
                         uint32_t mask)
{
    if (!(output.flags & UNKNOWN)) {
        write_wide_result(thread, op, output.bits, output.flags);
        return;
    }
    for (unsigned word = 0; word < 2; word++)
        write_result(thread, op, word, tainted_cell(output.source, mask, ROLE_NONE, output.flags));
}

static void write_halves(struct thread *thread, const struct op *op, struct output low,
                         struct output high)
{
    const struct cell source = low.source.taint ? low.source : high.source;
    const uint32_t mask =
        (low.source.taint ? 0xffffU : 0) | (high.source.taint == source.taint ? 0xffff0000U : 0);
    const uint32_t known =
        (low.flags & UNKNOWN ? 0 : 0xffffU) | (high.flags & UNKNOWN ? 0 : 0xffff0000U);
    const unsigned flags = low.flags | high.flags;
    write_result(thread, op, 0,
                 source.taint
                     ? tainted_cell(source, mask, ROLE_NONE, flags)
                     : partial_cell((uint32_t)(low.bits | high.bits << 16U), known, flags));
}

/* A taint survives even a product with zero, since the unwritten bytes may be a NaN. */
static struct input calculate(const struct thread *thread, const struct op *op, unsigned half,
                              enum rounding rounding)
{
    struct input result = read_input(thread, op, 0, half);
    for (unsigned i = 1; i < (op->kind == OP_FLOAT_FMA ? 3U : 2U); i++) {
        const struct input next = read_input(thread, op, i, half);
        result.flags |= next.flags;
        if (!result.source.taint)
            result.source = next.source;
        if (result.flags & UNKNOWN)
            continue;
        result.real = i == 1 && op->kind != OP_FLOAT_ADD
                          ? multiply_reals(result.real, next.real)
                          : add_reals(result.real, next.real, rounding);
    }
    return result;
}

void execute_float_arithmetic(struct thread *thread, const struct op *op)
{
    const bool is_pair = has_halves(op->format);
    const enum rounding rounding = is_pair ? ROUND_NEAREST : rounding_of(op);
    struct input first = calculate(thread, op, 0, rounding);
    if (op->kind == OP_FLOAT_MULTIPLY && op->format == FORMAT_FLOAT)
        first.real.exponent +=
            (int32_t)op_field(op, 84, 3) - 4; /* FMUL may scale by a power of two */
    if (!is_pair || op_flag(op, 78))          /* HADD2.F32 turns a half into a float */
        write_output(thread, op,
                     round_output(op, first, is_pair ? FORMAT_FLOAT : op->format, rounding),
                     UINT32_MAX);
    else
        write_halves(thread, op, round_output(op, first, op->format, rounding),
                     round_output(op, calculate(thread, op, 1, rounding), op->format, rounding));
}

static struct cell compare(const struct thread *thread, const struct op *op, unsigned half)
{
    const struct input a = read_input(thread, op, 0, half);
    const struct input b = read_input(thread, op, 1, half);
    const unsigned wanted = op_field(op, 76, 4);
    /* DSETP uses these two for a minimum and a maximum. */
    if ((a.flags | b.flags) & UNKNOWN || wanted == 0 || wanted == 15)
        return unknown_cell(a.flags | b.flags);
    return make_cell((wanted & compare_reals(a.real, b.real)) != 0, a.flags | b.flags);
}

void execute_float_compare(struct thread *thread, const struct op *op)
{
    if (!has_halves(op->format)) {
        write_comparison(thread, op, compare(thread, op, 0), op_field(op, 74, 2));
        return;
    }
    /* HSETP2 sets a predicate for each half, or with H_AND, one for both. */
    const struct cell halves[2] = {compare(thread, op, 0), compare(thread, op, 1)};
    const struct cell other = read_predicate(thread, op->tests[0]);
    const unsigned joint = op_field(op, 69, 2);
    if (joint > 1 || op_flag(op, 64) || (op_flag(op, 71) && !is_always(op->sets[1])))
        forget_results(thread, op, halves[0].flags | halves[1].flags | other.flags);
    else if (op_flag(op, 71))
        write_comparison(thread, op, both(halves[0], halves[1]), joint);
    else
        for (unsigned i = 0; i < 2; i++)
            write_predicate(thread, op->sets[i],
                            joint ? either(halves[i], other) : both(halves[i], other));
}

void execute_float_extreme(struct thread *thread, const struct op *op)
{
    const struct input a = read_input(thread, op, 0, 0);
    const struct input b = read_input(thread, op, 1, 0);
    const struct cell wants_least = read_predicate(thread, op->tests[0]);
    struct input result = {.flags = a.flags | b.flags | wants_least.flags};
    if (!(result.flags & UNKNOWN)) {
        const enum relation relation = compare_reals(a.real, b.real);
        const bool is_less = relation == IS_LESS || (relation == IS_EQUAL && a.real.is_negative);
        result.real = is_less == wants_least.bits ? a.real : b.real;
        result.real.is_nan = relation == IS_UNORDERED;
    } else if (!(a.flags & b.flags & UNKNOWN) && !a.real.is_infinite && !b.real.is_infinite) {
        result.source = a.source.taint ? a.source : b.source;
    }
    write_output(thread, op, round_output(op, result, FORMAT_FLOAT, ROUND_NEAREST), UINT32_MAX);
}

/* MUFU is approximate, so its result is never known. An integer division corrects the error of its
 * reciprocal, and so may go on with any close one. */
void execute_float_function(struct thread *thread, const struct op *op)
{
    enum { RECIPROCAL = 4 };
    const struct operand *const operand = &op->operands[1];
    const struct cell b = read_operand(thread, operand, 0);
    struct cell result = tainted_cell(b, UINT32_MAX, ROLE_NONE, b.flags);
    if (b.role == ROLE_DIVISOR && b.bits && op_field(op, 74, 4) == RECIPROCAL &&
        !operand->is_negated) {
        const struct real reciprocal = reciprocal_of(unpack_real(b.bits, FORMAT_FLOAT));
        result.bits = (uint32_t)pack_real(reciprocal, FORMAT_FLOAT, ROUND_NEAREST);
        result.role = ROLE_RECIPROCAL;
    }
    write_result(thread, op, 0, result);
}

static void write_converted(struct thread *thread, const struct op *op, struct input input)
{
    const enum format format = op_field(op, 75, 3);
    if (format == FORMAT_NONE || format > FORMAT_BFLOAT)
        forget_results(thread, op, input.flags);
    else
        write_output(thread, op, round_output(op, input, format, rounding_of(op)),
                     has_halves(format) ? 0xffffU : UINT32_MAX);
}

void execute_float_to_float(struct thread *thread, const struct op *op)
{
    struct input input = read_input(thread, op, 1, 0);
    if (op->kind == OP_FLOAT_ROUND)
        input.real = round_to_integer(input.real, rounding_of(op));
    write_converted(thread, op, input);
}

void execute_integer_to_float(struct thread *thread, const struct op *op)
{
    const unsigned width = 8U << op_field(op, 84, 2);
    const struct cell low = read_operand(thread, &op->operands[1], 0);
    const struct cell high =
        width == 64 ? read_operand(thread, &op->operands[1], 1) : make_cell(0, 0);
    const uint64_t mask = UINT64_MAX >> (64 - width);
    const uint64_t bits = join_words(low, high) & mask;
    const bool is_negative = op_flag(op, 74) && bits >> (width - 1);
    const struct input input = {real_from_integer(is_negative ? -bits & mask : bits, is_negative),
                                low.flags | high.flags, low.bits & mask ? low : unknown_cell(0)};
    write_converted(thread, op, input);
    if (!(input.flags & UNKNOWN) && rounding_of(op) == ROUND_UP &&
        op_field(op, 75, 3) == FORMAT_FLOAT && op->results[0].count)
        thread->cells[op->results[0].first].role = ROLE_DIVISOR;
}

static uint64_t saturate(struct real whole, unsigned width, bool is_signed)
{
    const uint64_t most = UINT64_MAX >> (64 - width + is_signed);
    const uint64_t most_negative = is_signed ? most + 1 : 0;
    const uint64_t limit = whole.is_negative ? most_negative : most;
    uint64_t magnitude = limit;
    if (!whole.is_infinite && whole.exponent < 64 && whole.mantissa << whole.exponent < limit)
        magnitude = (uint64_t)(whole.mantissa << whole.exponent);
    return whole.is_negative ? -magnitude : magnitude;
}

void execute_float_to_integer(struct thread *thread, const struct op *op)
{
    const unsigned width = 8U << op_field(op, 75, 2);
    const struct cell b = read_operand(thread, &op->operands[1], 0);
    struct input input = read_input(thread, op, 1, 0);
    if (b.role == ROLE_SCALED_RECIPROCAL && op->format == FORMAT_FLOAT && !op_flag(op, 72) &&
        rounding_of(op) == ROUND_TO_ZERO)
        input = (struct input){.real = unpack_real(b.bits, FORMAT_FLOAT),
                               .flags = b.flags & ~(unsigned)UNKNOWN};
    struct output output = {0, input.flags | UNKNOWN, input.source};
    if (!(input.flags & UNKNOWN) && !input.real.is_nan) {
        output.bits =
            saturate(round_to_integer(input.real, rounding_of(op)), width, op_flag(op, 72));
        /* How a short negative result fills the register is not known. */
        if (width >= 32 || !(output.bits >> 63U))
            output.flags = input.flags;
    }
    write_output(thread, op, output, width < 32 ? (1U << width) - 1 : UINT32_MAX);
}

void execute_float_pack(struct thread *thread, const struct op *op)
{
    const enum format format = op_flag(op, 76) ? FORMAT_BFLOAT : FORMAT_HALF;
    write_halves(thread, op, round_output(op, read_input(thread, op, 1, 0), format, ROUND_NEAREST),
                 round_output(op, read_input(thread, op, 0, 0), format, ROUND_NEAREST));
}
