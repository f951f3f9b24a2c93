/* Integer arithmetic and comparisons. */
#include "simulator/execute.h"
#include "simulator/soft_float.h"

void execute_move(struct thread *thread, const struct op *op)
{
    for (unsigned word = 0; word < op->results[0].count; word++)
        write_result(thread, op, word, read_operand(thread, &op->operands[1], word));
}

void execute_select(struct thread *thread, const struct op *op)
{
    const struct cell choice = read_predicate(thread, op->tests[0]);
    for (unsigned word = 0; word < op->results[0].count; word++) {
        const struct cell a = read_operand(thread, &op->operands[0], word);
        const struct cell b = read_operand(thread, &op->operands[1], word);
        struct cell cell = choice.bits ? a : b;
        if (is_known(choice))
            cell.flags |= choice.flags;
        else
            cell = one_of(a, b, choice.flags);
        write_result(thread, op, word, cell);
    }
}

/* Arithmetic also serves to pack fields, so bits that were only rearranged stay so. */
static enum role role_after_arithmetic(struct cell source)
{
    return source.role == ROLE_REARRANGED ? ROLE_REARRANGED : ROLE_NONE;
}

/* A term depends on the same bits as before. Two with one taint might cancel. */
static struct cell unknown_sum(const struct cell terms[3], bool subtracts, unsigned flags)
{
    for (unsigned i = 0; i < 3; i++) {
        const bool is_repeated = terms[i].taint == terms[(i + 1) % 3].taint ||
                                 terms[i].taint == terms[(i + 2) % 3].taint;
        if (terms[i].taint && !(is_repeated && subtracts))
            return tainted_cell(terms[i], terms[i].bits, role_after_arithmetic(terms[i]), flags);
    }
    return unknown_cell(flags);
}

/* In the upper part of a long sum, the 1 that negation adds comes with the carry. */
static uint64_t term_of(uint32_t bits, bool is_negated, bool is_upper_part)
{
    return is_negated ? (uint64_t)~bits + !is_upper_part : bits;
}

/* The compiler scales a divisor's reciprocal by adding one of these to its bits. */
static bool scales_reciprocal(const struct op *op, const struct cell terms[3])
{
    return terms[0].role == ROLE_RECIPROCAL && !op->operands[0].is_negated &&
           op->operands[1].source == FROM_NUMBER && is_false(terms[2]) &&
           (terms[1].bits == 0x0ffffffe || terms[1].bits == 0x1ffffffe);
}

/* Only the sum of two carries matters, so a lone one says nothing when there are two. */
static void write_carries(struct thread *thread, const struct op *op, uint64_t carries,
                          unsigned flags)
{
    if (!op->written_predicates)
        return;
    if (is_always(op->sets[0]) || carries > (is_always(op->sets[1]) ? 1U : 2U))
        flags |= UNKNOWN;
    write_predicate(thread, op->sets[0], make_cell(carries > 0, flags));
    write_predicate(thread, op->sets[1], make_cell(carries > 1, flags));
}

void execute_add(struct thread *thread, const struct op *op)
{
    const struct cell carry = read_predicate(thread, op->tests[0]);
    const struct cell other_carry = read_predicate(thread, op->tests[1]);
    const bool is_upper_part = op_flag(op, 74);
    struct cell terms[3];
    uint64_t sum = (uint64_t)carry.bits + other_carry.bits;
    unsigned flags = carry.flags | other_carry.flags;
    bool subtracts = false;
    for (unsigned i = 0; i < 3; i++) {
        terms[i] = read_operand(thread, &op->operands[i], 0);
        sum += term_of(terms[i].bits, op->operands[i].is_negated, is_upper_part);
        flags |= terms[i].flags;
        subtracts |= op->operands[i].is_negated;
    }
    struct cell result = make_cell((uint32_t)sum, flags);
    if (flags & UNKNOWN && scales_reciprocal(op, terms))
        result.role = ROLE_SCALED_RECIPROCAL;
    else if (flags & UNKNOWN)
        result = unknown_sum(terms, subtracts, flags);
    write_result(thread, op, 0, result);
    write_carries(thread, op, sum >> 32U, flags);
}

void execute_add_64(struct thread *thread, const struct op *op)
{
    const struct cell carry = read_predicate(thread, op->tests[0]);
    const struct cell other_carry = read_predicate(thread, op->tests[1]);
    struct cell words[2][3];
    uint128 sum = carry.bits + other_carry.bits;
    unsigned flags[2] = {carry.flags | other_carry.flags, 0};
    bool subtracts = false;
    for (unsigned i = 0; i < 3; i++) {
        for (unsigned word = 0; word < 2; word++) {
            words[word][i] = read_operand(thread, &op->operands[i], word);
            flags[word] |= words[word][i].flags;
        }
        const uint64_t term = join_words(words[0][i], words[1][i]);
        sum += op->operands[i].is_negated ? (uint128)~term + !op_flag(op, 74) : term;
        subtracts |= op->operands[i].is_negated;
    }
    flags[1] |= flags[0];
    write_carries(thread, op, (uint64_t)(sum >> 64U), flags[1]);
    for (unsigned word = 0; word < 2; word++)
        write_result(thread, op, word,
                     flags[word] & UNKNOWN ? unknown_sum(words[word], subtracts, flags[word])
                                           : make_cell((uint32_t)(sum >> 32 * word), flags[word]));
}

/* The low word. It is known if both factors are, or if one is zero. */
static struct cell low_product(struct cell a, struct cell b)
{
    const unsigned flags = a.flags | b.flags;
    if (!(flags & UNKNOWN))
        return make_cell(a.bits * b.bits, flags);
    if (is_false(a) || is_false(b))
        return make_cell(0, is_false(a) ? a.flags : b.flags);
    if (a.taint && b.taint)
        return tainted_cell(a, a.bits & b.bits, role_after_arithmetic(a), flags);
    if (!is_known(a) && !is_known(b))
        return unknown_cell(flags);
    const struct cell factor = is_known(a) ? a : b;
    const struct cell other = is_known(a) ? b : a;
    if (factor.bits == 1)
        return other;
    return tainted_cell(other, other.bits << __builtin_ctz(factor.bits),
                        role_after_arithmetic(other), flags);
}

void execute_multiply(struct thread *thread, const struct op *op)
{
    const struct cell carry = read_predicate(thread, op->tests[0]);
    const struct cell terms[3] = {low_product(read_operand(thread, &op->operands[0], 0),
                                              read_operand(thread, &op->operands[1], 0)),
                                  read_operand(thread, &op->operands[2], 0)};
    const bool subtracts = op->operands[2].is_negated;
    const unsigned flags = terms[0].flags | terms[1].flags | carry.flags;
    const uint64_t sum =
        terms[0].bits + term_of(terms[1].bits, subtracts, op_flag(op, 74)) + carry.bits;
    struct cell result = make_cell((uint32_t)sum, flags);
    if (flags & UNKNOWN && is_false(terms[1]) && is_false(carry) && !subtracts &&
        op->operands[1].source == FROM_NUMBER && op->operands[1].value == 1)
        result = terms[0];
    else if (flags & UNKNOWN)
        result = unknown_sum(terms, true, flags);
    write_result(thread, op, 0, result);
    write_predicate(thread, op->sets[0], unknown_cell(flags));
}

/* IMAD.HI makes the same sum, and keeps only its upper word. */
void execute_multiply_wide(struct thread *thread, const struct op *op)
{
    const struct cell a = read_operand(thread, &op->operands[0], 0);
    const struct cell b = read_operand(thread, &op->operands[1], 0);
    const struct cell carry = read_predicate(thread, op->tests[0]);
    const struct cell low[3] = {low_product(a, b), read_operand(thread, &op->operands[2], 0)};
    const struct cell high = read_operand(thread, &op->operands[2], 1);
    const unsigned low_flags = low[0].flags | low[1].flags | carry.flags;
    const unsigned flags = low_flags | high.flags;
    const uint64_t product = op_flag(op, 73)
                                 ? (uint64_t)((int64_t)(int32_t)a.bits * (int32_t)b.bits)
                                 : (uint64_t)a.bits * b.bits;
    const uint64_t addend = join_words(low[1], high);
    const uint128 sum = (uint128)product + carry.bits +
                        (op->operands[2].is_negated ? (uint128)~addend + !op_flag(op, 74) : addend);
    const struct cell upper = make_cell((uint32_t)(sum >> 32U), flags);
    if (op->kind == OP_MULTIPLY_HIGH) {
        write_result(thread, op, 0, upper);
    } else {
        write_result(thread, op, 0,
                     low_flags & UNKNOWN ? unknown_sum(low, true, low_flags)
                                         : make_cell((uint32_t)sum, low_flags));
        write_result(thread, op, 1, upper);
    }
    write_predicate(thread, op->sets[0], make_cell(sum >> 64U != 0, flags));
}

/* The word of the shifted operand that LEA adds. */
static struct cell shifted_word(const struct thread *thread, const struct op *op)
{
    const struct cell low = read_operand(thread, &op->operands[0], 0);
    const unsigned shift = op_field(op, 75, 5);
    if (!op_flag(op, 80))
        return is_known(low)
                   ? make_cell(low.bits << shift, low.flags)
                   : tainted_cell(low, low.bits << shift, role_after_arithmetic(low), low.flags);
    const struct cell high = op_flag(op, 73)
                                 ? make_cell(low.bits >> 31U ? UINT32_MAX : 0, low.flags)
                                 : read_operand(thread, &op->operands[2], 0);
    return make_cell((uint32_t)(join_words(low, high) << shift >> 32U), low.flags | high.flags);
}

void execute_shift_add(struct thread *thread, const struct op *op)
{
    const struct cell carry = read_predicate(thread, op->tests[0]);
    const struct cell terms[3] = {shifted_word(thread, op),
                                  read_operand(thread, &op->operands[1], 0)};
    const bool is_upper_part = op_flag(op, 74);
    const uint64_t sum = term_of(terms[0].bits, op->operands[0].is_negated, is_upper_part) +
                         term_of(terms[1].bits, op->operands[1].is_negated, is_upper_part) +
                         carry.bits;
    const unsigned flags = terms[0].flags | terms[1].flags | carry.flags;
    write_result(thread, op, 0,
                 flags & UNKNOWN ? unknown_sum(terms, true, flags)
                                 : make_cell((uint32_t)sum, flags));
    write_predicate(thread, op->sets[0], make_cell(sum >> 32U != 0, flags));
}

void execute_absolute(struct thread *thread, const struct op *op)
{
    const struct cell b = read_operand(thread, &op->operands[1], 0);
    write_result(thread, op, 0, make_cell(b.bits >> 31U ? -b.bits : b.bits, b.flags));
}

/* An operand as a number that compares rightly without a sign. */
struct ordinal {
    uint64_t value;
    unsigned flags;
};

static uint64_t sign_bit(bool is_wide, bool is_signed)
{
    return (uint64_t)is_signed << (is_wide ? 63U : 31U);
}

static struct ordinal read_ordinal(const struct thread *thread, const struct operand *operand,
                                   bool is_wide, bool is_signed)
{
    const struct cell low = read_operand(thread, operand, 0);
    const struct cell high = is_wide ? read_operand(thread, operand, 1) : make_cell(0, 0);
    return (struct ordinal){join_words(low, high) ^ sign_bit(is_wide, is_signed),
                            low.flags | high.flags};
}

static struct ordinal extreme_of(struct ordinal one, struct ordinal other, struct cell wants_least)
{
    return (struct ordinal){(one.value < other.value) == wants_least.bits ? one.value : other.value,
                            one.flags | other.flags | wants_least.flags};
}

void execute_extreme(struct thread *thread, const struct op *op)
{
    const bool is_wide = op->results[0].count == 2;
    const bool is_signed = op->operands[0].is_negated;
    const struct cell wants_least = read_predicate(thread, op->tests[0]);
    struct ordinal best = read_ordinal(thread, &op->operands[0], is_wide, is_signed);
    if (op->kind == OP_ADD_EXTREME) {
        const struct cell b = read_operand(thread, &op->operands[1], 0);
        best.value = (uint32_t)(best.value + term_of(b.bits, op->operands[1].is_negated, false));
        best.flags |= b.flags;
    } else {
        best = extreme_of(best, read_ordinal(thread, &op->operands[1], is_wide, is_signed),
                          wants_least);
    }
    if (op->kind != OP_EXTREME)
        best =
            extreme_of(best, read_ordinal(thread, &op->operands[2], false, is_signed), wants_least);
    write_wide_result(thread, op, best.value ^ sign_bit(is_wide, is_signed), best.flags);
}

static bool tests_equality(const struct op *op)
{
    return op_field(op, 74, 5) == IS_EQUAL << 2U && is_always(op->tests[0]) && !op_flag(op, 72);
}

static bool tests_for_leader(const struct thread *thread, const struct op *op)
{
    const unsigned a = read_operand(thread, &op->operands[0], 0).role;
    const unsigned b = read_operand(thread, &op->operands[1], 0).role;
    return tests_equality(op) && (1U << a | 1U << b) == (1U << ROLE_LANE | 1U << ROLE_LEADING_LANE);
}

/* For sm_75, the compiler combines a whole warp's atomics, and lets each lane of any other make its
 * own. The two come to the same. */
static bool tests_for_whole_warp(const struct thread *thread, const struct op *op)
{
    enum { MOST_OPS_BETWEEN = 4 };
    const struct kernel_code *const code = thread->simulation->code;
    const struct cell lanes = read_operand(thread, &op->operands[1], 0);
    if (!tests_equality(op) || !is_known(lanes) || lanes.bits != UINT32_MAX ||
        read_operand(thread, &op->operands[0], 0).role != ROLE_ACTIVE_LANES)
        return false;
    const struct op *next = op + 1;
    while (next + 1 < code->ops + code->count && next - op <= MOST_OPS_BETWEEN &&
           next->kind < OP_LOAD && !next->written_predicates)
        next++;
    return next < code->ops + code->count && next->kind == OP_ATOMIC &&
           next->guard == (op->sets[0] | NEGATED);
}

void execute_compare(struct thread *thread, const struct op *op)
{
    const bool is_wide = op_flag(op, 80);
    const struct ordinal a = read_ordinal(thread, &op->operands[0], is_wide, op_flag(op, 73));
    const struct ordinal b = read_ordinal(thread, &op->operands[1], is_wide, op_flag(op, 73));
    const unsigned relation = a.value < b.value ? IS_LESS : IS_GREATER;
    const unsigned wanted = op_field(op, 76, 3);
    struct cell outcome =
        make_cell((wanted & (a.value == b.value ? IS_EQUAL : relation)) != 0, a.flags | b.flags);
    if (op_flag(op, 72)) { /* the lower words decide if these are equal */
        const struct cell lower = read_predicate(thread, op->tests[1]);
        if (a.value == b.value || !is_known(outcome))
            outcome = make_cell(lower.bits, outcome.flags | lower.flags);
    }
    write_comparison(thread, op, outcome, op_field(op, 74, 2));
    if (!is_known(outcome) && tests_for_leader(thread, op))
        write_predicate(thread, op->sets[0], (struct cell){0, outcome.flags, ROLE_IS_LEADER, 0});
    else if (!is_known(outcome) && tests_for_whole_warp(thread, op))
        write_predicate(thread, op->sets[0], make_cell(0, 0));
}
