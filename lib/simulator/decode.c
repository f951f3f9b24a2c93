/* Turns an instruction's bits into an op. One with a modifier that is not modelled is opaque. */
#include "simulator/decoder.h"

#include <string.h>

static uint8_t predicate_at(const struct op *op, unsigned first, bool is_uniform)
{
    return (uint8_t)(op_field(op, first, 3) | (is_uniform ? UNIFORM_PREDICATE : 0) |
                     (op_flag(op, first + 3) ? NEGATED : 0));
}

static bool is_uniform_op(const struct decoder *decoder)
{
    return decoder->row.layout & IS_UNIFORM;
}

static bool has_number(const struct decoder *decoder)
{
    return decoder->form == FORM_B_IS_NUMBER || decoder->form == FORM_C_IS_NUMBER;
}

/* The operand at bit 32, which is the one that need not be a register. */
static struct operand varied_operand(const struct decoder *decoder)
{
    const struct op *const op = decoder->op;
    const uint32_t number = op_field(op, 32, 32);
    if (has_number(decoder))
        return (struct operand){.value = number, .high = number >> 31U ? UINT32_MAX : 0};
    struct operand operand =
        register_operand(decoder, 32, is_uniform_op(decoder) || decoder->form != FORM_REGISTERS);
    if (decoder->form == FORM_B_IS_CONSTANT || decoder->form == FORM_C_IS_CONSTANT)
        operand = (struct operand){.source = op_flag(op, 91) ? FROM_UNKNOWN : FROM_CONSTANT,
                                   .value = op_field(op, 38, 16),
                                   .high = op_field(op, 54, 5)};
    operand.is_negated = op_flag(op, 63);
    operand.is_absolute = op_flag(op, 62);
    operand.halves = (uint8_t)op_field(op, 60, 2);
    return operand;
}

/* Every operand gets the modifiers of its position. An op that has other uses for those bits does
 * not look at them. */
static void decode_operands(const struct decoder *decoder)
{
    struct op *const op = decoder->op;
    const unsigned layout = decoder->row.layout;
    const bool has_halves = decoder->row.format == FORMAT_HALF;
    const bool is_swapped = swaps_operands(decoder->form) && !(layout & B_STAYS);
    struct operand first = register_operand(decoder, 24, is_uniform_op(decoder));
    first.is_negated = op_flag(op, 72);
    first.is_absolute = op_flag(op, 73);
    first.halves = (uint8_t)op_field(op, 74, 2);
    struct operand last = register_operand(decoder, 64, is_uniform_op(decoder));
    last.is_negated = op_flag(op, has_halves ? 84 : 75);
    last.is_absolute = op_flag(op, has_halves ? 83 : 74);
    last.halves = (uint8_t)op_field(op, 81, 2);
    const struct operand varied = varied_operand(decoder);
    if (layout & USES_A)
        op->operands[0] = first;
    if (layout & USES_B)
        op->operands[1] = is_swapped ? last : varied;
    if (layout & USES_C)
        op->operands[2] = is_swapped ? varied : last;
}

static void decode_predicates(const struct decoder *decoder)
{
    struct op *const op = decoder->op;
    const unsigned layout = decoder->row.layout;
    const bool is_uniform = is_uniform_op(decoder);
    const bool sets_uniform = is_uniform || (layout & UNIFORM_RESULT && op->kind == OP_VOTE);
    op->guard = predicate_at(op, 12, is_uniform);
    op->tests[0] = layout & TESTS_ONE ? predicate_at(op, 87, is_uniform) : TRUE_PREDICATE;
    op->tests[1] = layout & TESTS_TWO ? predicate_at(op, 77, is_uniform) : TRUE_PREDICATE;
    op->tests[2] = TRUE_PREDICATE;
    unsigned written = layout & SETS_ANY ? 0xffU << (sets_uniform ? UNIFORM_PREDICATE : 0) : 0;
    for (unsigned i = 0; i < 2; i++) {
        op->sets[i] = TRUE_PREDICATE;
        if (layout & (unsigned)SETS_ONE << i)
            op->sets[i] = predicate_at(op, 81 + 3 * i, sets_uniform) & PREDICATE_NUMBER;
        written |= 1U << op->sets[i];
    }
    op->written_predicates = written & 0x7f7fU;
}

static unsigned count_results(const struct decoder *decoder, unsigned first)
{
    switch (decoder->row.width) {
    case WRITES_UP_TO_TWO:
        return 2 - first % 2;
    case WRITES_UP_TO_FOUR:
        return first % 4 ? 2 - first % 2 : 4;
    case WRITES_TWO_GROUPS:
        return 4;
    case WRITES_MATRIX:
        return 128;
    default:
        return decoder->row.width;
    }
}

static void decode_results(const struct decoder *decoder)
{
    const bool is_uniform = decoder->row.layout & (IS_UNIFORM | UNIFORM_RESULT);
    for (unsigned i = 0; i < (decoder->row.width == WRITES_TWO_GROUPS ? 2U : 1U); i++) {
        const struct operand result = register_operand(decoder, i ? 64 : 16, is_uniform);
        if (result.source == FROM_PLACE)
            decoder->op->results[i] = (struct span){(uint16_t)result.value,
                                                    (uint16_t)count_results(decoder, result.value)};
    }
}

static bool is_zero(const struct operand *operand)
{
    return operand->source == FROM_NUMBER && !operand->value;
}

static void decode_move(const struct decoder *decoder)
{
    struct op *const op = decoder->op;
    if (decoder->number == R2UR || decoder->number == R2UR_OLD) {
        op->operands[1] = op->operands[0];
        if (op->written_predicates)
            op->kind = OP_OPAQUE; /* the lanes may differ */
    } else if (decoder->form == FORM_C_IS_NUMBER) {
        op->operands[1] =
            (struct operand){.value = op_field(op, 24, 32), .high = op_field(op, 56, 32)};
        op->kind = decoder->sm >= 100 ? OP_MOVE : OP_UNKNOWN;
        set_result_count(op, 2);
    } else {
        set_result_count(op, 1 + op_field(op, 80, 1));
        if ((decoder->number == MOV && op_field(op, 72, 4) != 15) ||
            (op_flag(op, 80) && has_number(decoder)))
            op->kind = OP_OPAQUE;
    }
}

static void decode_select(const struct decoder *decoder)
{
    struct op *const op = decoder->op;
    if (decoder->number == FSEL || decoder->number == UFSEL) {
        if (op->operands[1].is_negated || op->operands[1].is_absolute)
            op->kind = OP_OPAQUE;
    } else if (swaps_operands(decoder->form) ||
               (decoder->number == USEL && decoder->form == FORM_B_IS_UNIFORM)) {
        set_result_count(op, 2);
        if (decoder->form == FORM_C_IS_NUMBER)
            op->operands[1].high = op_flag(op, 64) ? UINT32_MAX : 0;
        else if (decoder->form == FORM_C_IS_CONSTANT)
            op->operands[1] = register_operand(decoder, 32, is_uniform_op(decoder));
    }
}

static void decode_add(const struct decoder *decoder)
{
    struct op *const op = decoder->op;
    const bool has_carry = decoder->row.layout & TESTS_ONE && op_flag(op, 74);
    if (!has_carry)
        op->tests[0] = TRUE_PREDICATE | NEGATED;
    if (!has_carry || !(decoder->row.layout & TESTS_TWO))
        op->tests[1] = TRUE_PREDICATE | NEGATED;
    if (decoder->number == IADD && op_flag(op, 73)) {
        op->kind = OP_ADD_64;
        set_result_count(op, 2);
    }
}

static void decode_multiply(const struct decoder *decoder)
{
    struct op *const op = decoder->op;
    const struct operand *const addend = &op->operands[2];
    const bool has_wide_number =
        op->kind != OP_MULTIPLY && decoder->form == FORM_C_IS_NUMBER && addend->high;
    if (!op_flag(op, 74))
        op->tests[0] = TRUE_PREDICATE | NEGATED;
    if (op->operands[1].is_negated || has_wide_number) {
        op->kind = OP_OPAQUE;
    } else if (op->kind == OP_MULTIPLY && is_zero(&op->operands[0]) && !addend->is_negated &&
               is_zero(&op->operands[1]) && !op_flag(op, 74) && !op->written_predicates) {
        op->kind = OP_MOVE;
        op->operands[1] = *addend;
    }
}

/* Leaves whether it is signed in the first operand's `is_negated`, as VIMNMX has it. */
static void decode_extreme(const struct decoder *decoder)
{
    struct op *const op = decoder->op;
    if (decoder->number == IMNMX || decoder->number == UIMNMX) {
        op->operands[0].is_negated = op_flag(op, 73);
        set_result_count(op, 1 + op_field(op, 74, 1));
    }
    if (op->written_predicates || op->operands[2].is_negated ||
        (decoder->row.layout & TESTS_TWO && !is_never(op->tests[1])))
        op->kind = OP_OPAQUE;
}

static void decode_float(const struct decoder *decoder)
{
    struct op *const op = decoder->op;
    if (!(decoder->row.layout & USES_B)) { /* DADD has its second operand in third place */
        op->operands[1] = op->operands[2];
        op->operands[2] = (struct operand){0};
    }
    if (op->format == FORMAT_HALF && op_flag(op, decoder->number == HSETP2 ? 65 : 85))
        op->format = FORMAT_BFLOAT;
    if (op->format == FORMAT_FLOAT && op->kind == OP_FLOAT_MULTIPLY && !op_field(op, 84, 3))
        op->kind = OP_OPAQUE;
    for (unsigned i = 1; i < 3 && op->format == FORMAT_DOUBLE; i++)
        if (op->operands[i].source == FROM_NUMBER) {
            op->operands[i].high = op->operands[i].value;
            op->operands[i].value = 0;
        }
}

static void decode_conversion(const struct decoder *decoder)
{
    struct op *const op = decoder->op;
    const bool is_from_integer = op->kind == OP_INTEGER_TO_FLOAT;
    const unsigned from = op_field(op, 84, 3);
    op->format = (uint8_t)(is_from_integer ? FORMAT_NONE : from);
    set_result_count(op, op_field(op, 75, 2) == 3 ? 2 : 1);
    const bool is_format = is_from_integer || (from != FORMAT_NONE && from <= FORMAT_BFLOAT);
    if (op->operands[1].halves || !is_format || (from == FORMAT_DOUBLE && has_number(decoder)))
        op->kind = OP_OPAQUE;
}

static void decode_shuffle(const struct decoder *decoder)
{
    struct op *const op = decoder->op;
    op->operands[1] = op_flag(op, 11) ? (struct operand){.value = op_field(op, 53, 5)}
                                      : register_operand(decoder, 32, false);
    op->operands[2] = op_flag(op, 10) ? (struct operand){.value = op_field(op, 40, 13)}
                                      : register_operand(decoder, 64, false);
}

/* BRA.DIV and BRA.CONV choose between two versions of the same code. The version for a warp that
 * has converged is the one that is followed. */
static void decode_branch_condition(const struct decoder *decoder)
{
    enum { PLAIN, UNIFORM, IF_DIVERGED, IF_CONVERGED };
    struct op *const op = decoder->op;
    const unsigned mode = op_field(op, 32, 2);
    const bool has_uniform_predicate = decoder->form == FORM_C_IS_NUMBER && op_flag(op, 91);
    const bool is_plain =
        decoder->form == FORM_B_IS_NUMBER && (mode >= IF_DIVERGED || !op_flag(op, 91));
    const bool follows_any_lane = op_flag(op, 84);
    if (has_uniform_predicate)
        op->tests[1] = predicate_at(op, 24, true);
    if (follows_any_lane && is_conditional(op))
        op->operands[0].source = FROM_UNKNOWN;
    if (mode >= IF_DIVERGED)
        op->effects = MEETS_THREADS;
    if (mode == IF_DIVERGED)
        op->kind = OP_NOTHING;
    if (op_flag(op, 83) || (!is_plain && !has_uniform_predicate))
        op->kind = OP_UNKNOWN;
}

static void decode_flow(const struct decoder *decoder, uint32_t index)
{
    enum { BPT_TRAP = 3 };
    struct op *const op = decoder->op;
    const int64_t target = index + branch_distance(op->bits, decoder->sm);
    op->flow.target = target >= 0 && target < UINT32_MAX ? (uint32_t)target : UINT32_MAX;
    if (op->kind == OP_BRANCH)
        decode_branch_condition(decoder);
    else if (op_flag(op, 91) &&
             (decoder->number == BRXU || op->kind == OP_RETURN || decoder->form == FORM_REGISTERS))
        op->operands[0] = register_operand(decoder, 24, true);
    else if (op->kind == OP_CALL_OUT && decoder->form == FORM_REGISTERS)
        op->operands[0] = register_operand(decoder, 24, false);
    else if ((op->kind == OP_CALL && decoder->form != FORM_B_IS_NUMBER) ||
             (op->kind == OP_TRAP && op_field(op, 84, 3) != BPT_TRAP))
        op->kind = OP_UNKNOWN;
}

static void decode_opaque(const struct decoder *decoder)
{
    enum { DMMA = 0x03f, LDS = 0x184, HGMMA = 0x1f0, SYSTEM_WIDE = 3 };
    struct op *const op = decoder->op;
    if (decoder->number == MEMBAR && op_field(op, 76, 3) == SYSTEM_WIDE)
        op->effects |= SIGNALS;
    else if (decoder->number == LDG_256 || decoder->number == STG_256)
        decode_wide_access(decoder);
    else if (decoder->number == LDS && op_field(op, 73, 3) < 6)
        set_result_count(op, op_field(op, 73, 3) == 5 ? 2 : 1);
    else if (decoder->number == HGMMA) /* 64 rows of 8 columns take 4 registers, or 2 of halves */
        set_result_count(op, (op_field(op, 53, 5) + 1) * (op_flag(op, 75) ? 4 : 2));
    else if (decoder->number == DMMA && op->results[0].count)
        op->results[1] =
            (struct span){(uint16_t)(op->results[0].first + 4), op_field(op, 76, 2) ? 4 : 0};
}

static void decode_compare(const struct decoder *decoder)
{
    struct op *const op = decoder->op;
    if (op_flag(op, 72))
        op->tests[1] = predicate_at(op, 68, is_uniform_op(decoder));
}

static void decode_predicate_logic(const struct decoder *decoder)
{
    struct op *const op = decoder->op;
    op->tests[2] = predicate_at(op, 68, is_uniform_op(decoder) || op_flag(op, 67));
}

static void decode_shift_add(const struct decoder *decoder)
{
    struct op *const op = decoder->op;
    if (!op_flag(op, 74))
        op->tests[0] = TRUE_PREDICATE | NEGATED;
    if (!op_flag(op, 80) || op_flag(op, 73))
        op->operands[2] = (struct operand){0};
    /* Bit 75 belongs to the shift here. */
    if (swaps_operands(decoder->form))
        op->operands[1].is_negated = false;
    /* It is not known whether this negates before or after it shifts. */
    if (op_flag(op, 80) && !op_flag(op, 74) && op->operands[0].is_negated)
        op->kind = OP_OPAQUE;
}

static void decode_special(const struct decoder *decoder)
{
    set_result_count(decoder->op, 1 + op_field(decoder->op, 80, 1));
}

static void decode_unpack_predicates(const struct decoder *decoder)
{
    struct op *const op = decoder->op;
    if (has_number(decoder))
        op->written_predicates &= (uint16_t)((op->operands[1].value & 0x7fU) * 0x101U);
}

static void (*const details[OP_KINDS])(const struct decoder *) = {
    [OP_OPAQUE] = decode_opaque,
    [OP_MOVE] = decode_move,
    [OP_SELECT] = decode_select,
    [OP_ADD] = decode_add,
    [OP_ADD_64] = decode_add,
    [OP_MULTIPLY] = decode_multiply,
    [OP_MULTIPLY_WIDE] = decode_multiply,
    [OP_MULTIPLY_HIGH] = decode_multiply,
    [OP_SHIFT_ADD] = decode_shift_add,
    [OP_EXTREME] = decode_extreme,
    [OP_ADD_EXTREME] = decode_extreme,
    [OP_COMPARE] = decode_compare,
    [OP_PREDICATE_LOGIC] = decode_predicate_logic,
    [OP_UNPACK_PREDICATES] = decode_unpack_predicates,
    [OP_FLOAT_ADD] = decode_float,
    [OP_FLOAT_MULTIPLY] = decode_float,
    [OP_FLOAT_FMA] = decode_float,
    [OP_FLOAT_COMPARE] = decode_float,
    [OP_FLOAT_TO_FLOAT] = decode_conversion,
    [OP_FLOAT_TO_INTEGER] = decode_conversion,
    [OP_INTEGER_TO_FLOAT] = decode_conversion,
    [OP_FLOAT_ROUND] = decode_conversion,
    [OP_SPECIAL] = decode_special,
    [OP_SHUFFLE] = decode_shuffle,
    [OP_LOAD_CONSTANT] = decode_constant_load,
    [OP_LOAD] = decode_memory_access,
    [OP_STORE] = decode_memory_access,
    [OP_ATOMIC] = decode_memory_access,
    [OP_TENSOR_COPY] = decode_bulk_copy,
    [OP_BULK_COPY] = decode_bulk_copy,
};

static bool has_other_modifiers(const struct decoder *decoder)
{
    /* Bit 91 marks a uniform operand, and bit 101 only changes how a descriptor is printed. */
    const uint32_t always_allowed = 1U << (91 - 72) | 1U << (101 - 72);
    const bool is_wide_number = decoder->row.kind == OP_MOVE && decoder->form == FORM_C_IS_NUMBER;
    const uint32_t allowed = always_allowed | (is_wide_number ? 0xffffU : decoder->row.modifiers);
    return decoder->row.kind != OP_OPAQUE && op_field(decoder->op, 72, 32) & ~allowed;
}

void forget_operands(struct op *op)
{
    if (op->kind == OP_LOAD || op->kind == OP_STORE || op->kind == OP_ATOMIC)
        op->operands[BASE].source = FROM_UNKNOWN;
    else if (op->kind >= OP_BRANCH)
        make_unknown(op);
    else if (op->kind != OP_UNKNOWN)
        op->kind = OP_OPAQUE;
}

static void simplify(struct op *op)
{
    for (unsigned i = 0; i < 2; i++) {
        struct span *const span = &op->results[i];
        const unsigned room = UNIFORM_REGISTERS - span->first % UNIFORM_REGISTERS;
        span->count = span->count < room ? span->count : (uint16_t)room;
    }
    const bool moves_to_itself = op->kind == OP_MOVE && op->operands[1].source == FROM_PLACE &&
                                 op->operands[1].value == op->results[0].first;
    if (op->kind == OP_UNKNOWN)
        make_unknown(op);
    else if (moves_to_itself || is_never(op->guard))
        *op = (struct op){.bits = op->bits, .guard = TRUE_PREDICATE, .kind = OP_NOTHING};
}

struct op decode_op(const unsigned char bytes[INSTRUCTION_SIZE], uint32_t index, unsigned sm)
{
    struct op op = {0};
    memcpy(&op.bits, bytes, INSTRUCTION_SIZE);
    const unsigned number = op_field(&op, 0, 9);
    const struct decoder decoder = {&op, look_up_opcode(number, sm), number, op_field(&op, 9, 3),
                                    sm};
    op.kind = decoder.row.kind;
    op.effects = decoder.row.effects;
    op.format = decoder.row.format;
    decode_operands(&decoder);
    decode_predicates(&decoder);
    decode_results(&decoder);
    if (op.kind >= OP_BRANCH)
        decode_flow(&decoder, index);
    else if (details[op.kind])
        details[op.kind](&decoder);
    if (has_other_modifiers(&decoder))
        forget_operands(&op);
    simplify(&op);
    return op;
}
