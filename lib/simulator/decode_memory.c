/* Decodes the address, the size and the memory order of loads, stores and atomics. */
#include "simulator/decoder.h"

static const uint8_t plain_sizes[8] = {1, 1, 2, 2, 4, 8, 16, 0};
static const struct operand unknown_operand = {.source = FROM_UNKNOWN};

static void set_size(struct op *op, unsigned size)
{
    op->memory.size = (uint8_t)size;
    set_result_count(op, (size + 3) / 4);
    if (!size)
        op->kind = OP_UNKNOWN;
}

void decode_constant_load(const struct decoder *decoder)
{
    struct op *const op = decoder->op;
    const unsigned number = decoder->number;
    const bool is_usual = number == LDCU ? decoder->form == FORM_C_IS_CONSTANT
                                         : decoder->form == FORM_B_IS_CONSTANT &&
                                               op_flag(op, 91) == (number == ULDC_INDEXED);
    set_size(op, plain_sizes[op_field(op, 73, 3)]);
    if (!is_usual) {
        /* The other forms of LDCU write up to eight registers. */
        op->kind = number == LDCU || !op->memory.size ? OP_UNKNOWN : OP_OPAQUE;
        return;
    }
    if (number != ULDC)
        op->operands[BASE] = register_operand(decoder, 24, number != LDC);
    op->operands[DATA].high = op_field(op, 54, 5);
    if (number == LDCU)
        op->memory.offset = (int32_t)signed_bits_at(op->bits, 37, 17);
    else if (op->operands[BASE].source == FROM_PLACE)
        op->memory.offset = (int32_t)signed_bits_at(op->bits, 38, 16);
    else
        op->memory.offset = (int32_t)op_field(op, 38, 16);
}

static bool is_reduction(unsigned number)
{
    return number == RED || number == RED_FLOAT;
}

static bool is_float_atomic(unsigned number)
{
    return number == ATOM_FLOAT || number == ATOMG_FLOAT || number == RED_FLOAT;
}

static unsigned access_size(const struct decoder *decoder)
{
    static const uint8_t old_atomics[16] = {4, 4, 8, 4, 4, 8, 8};
    static const uint8_t integer_atomics[8] = {4, 4, 8, 8, 16};
    static const uint8_t float_atomics[16] = {4, 8, 16, 4, 8, 16, 0, 0, 0, 4, 8, 16, 4, 8, 16, 8};
    static const uint8_t copies[4] = {4, 8, 16};
    const struct op *const op = decoder->op;
    if (decoder->number == LDGSTS && decoder->sm >= 100)
        return copies[op_field(op, 74, 2)];
    if (op->kind == OP_LOAD && decoder->sm < 80 && op_field(op, 73, 3) == 7)
        return 16; /* with a hint that the lanes read the same bytes */
    if (op->kind != OP_ATOMIC)
        return plain_sizes[op_field(op, 73, 3)];
    if (decoder->sm < 90)
        return old_atomics[op_field(op, 73, decoder->sm < 80 ? 3 : 4)];
    return is_float_atomic(decoder->number) ? float_atomics[op_field(op, 73, 4)]
                                            : integer_atomics[op_field(op, 73, 3)];
}

/* The uniform register is either a part of the address, or a hint for the caches. */
static bool has_descriptor(const struct decoder *decoder)
{
    const struct op *const op = decoder->op;
    if (decoder->sm < 80)
        return false;
    if (op->kind != OP_ATOMIC)
        return op_flag(op, 76);
    if (decoder->sm < 100)
        return op_flag(op, 71);
    if (is_reduction(decoder->number))
        return op_flag(op, 81);
    return op_flag(op, is_float_atomic(decoder->number) ? 90 : 76);
}

static void decode_far_address(const struct decoder *decoder)
{
    struct op *const op = decoder->op;
    const unsigned number = decoder->number;
    const bool returns_old_value = op->kind == OP_ATOMIC && !is_reduction(number);
    op->memory.has_wide_base = true;
    if (!op_flag(op, 72))
        op->operands[BASE] = unknown_operand; /* a 32-bit address */
    if (!op_flag(op, 91)) {
        if (number == LD || number == ST)
            op->memory.offset = (int32_t)op_field(op, 32, 32);
        if (number == ST)
            op->operands[DATA] = register_operand(decoder, 64, false);
        return;
    }
    unsigned wide_bit = 90;
    if (returns_old_value)
        wide_bit = decoder->sm < 100 ? 70 : 63;
    if (wide_bit == 63)
        op->memory.offset = (int32_t)signed_bits_at(op->bits, 40, 23);
    op->memory.has_wide_base = op_flag(op, wide_bit);
    if (!has_descriptor(decoder))
        op->operands[UNIFORM_BASE] = register_operand(decoder, op->kind == OP_LOAD ? 32 : 64, true);
    else if (!op->memory.has_wide_base)
        op->operands[BASE] = unknown_operand;
}

static void decode_order(const struct decoder *decoder, bool reads, bool writes)
{
    enum { WEAK = 0, NONCOHERENT = 4, BLOCK_WIDE = 5, GPU_WIDE = 7, OTHER = 15 };
    static const uint8_t before_sm_80[16] = {
        NONCOHERENT, NONCOHERENT, NONCOHERENT, NONCOHERENT, WEAK,  WEAK,  WEAK,  WEAK,
        BLOCK_WIDE,  BLOCK_WIDE,  GPU_WIDE,    OTHER,       OTHER, OTHER, OTHER, OTHER};
    struct op *const op = decoder->op;
    const unsigned field = op_field(op, 77, 4);
    const unsigned order = decoder->sm < 80 ? before_sm_80[field] : field;
    const bool is_atomic = op->kind == OP_ATOMIC;
    const bool is_strong = is_atomic || (order != WEAK && (writes || order != NONCOHERENT));
    if (op->kind != OP_OPAQUE) {
        op->memory.is_noncoherent = !is_strong && order == NONCOHERENT;
        op->memory.is_strong = is_strong;
    }
    if (is_strong && reads)
        op->effects |= READS_STRONGLY;
    if (is_strong && writes && order != BLOCK_WIDE && !(is_atomic && order == GPU_WIDE))
        op->effects |= SIGNALS;
}

/* LDGSTS copies from global to shared memory. */
static void decode_copy_address(const struct decoder *decoder)
{
    struct op *const op = decoder->op;
    op->memory.offset = (int32_t)signed_bits_at(op->bits, 32, 12);
    op->memory.has_wide_base = true;
    const bool is_wide = op_flag(op, 76) || (decoder->sm < 100 && op_flag(op, 70));
    if (!op_flag(op, 91) || !is_wide)
        op->operands[BASE] = unknown_operand;
    else if (!op_flag(op, 76) &&
             decoder->form == FORM_C_IS_UNIFORM) /* or else it is for shared memory */
        op->operands[UNIFORM_BASE] = register_operand(decoder, 64, true);
}

static enum memory_space space_of(unsigned number)
{
    if (number == LDL || number == STL)
        return IN_LOCAL;
    const bool is_generic = number == LD || number == ST || number == ATOM || number == ATOM_CAS ||
                            number == ATOM_FLOAT;
    return is_generic ? IN_ANY : IN_GLOBAL;
}

void decode_memory_access(const struct decoder *decoder)
{
    enum { ADD = 0, EXCHANGE = 8 };
    struct op *const op = decoder->op;
    const unsigned number = decoder->number;
    const enum op_kind kind = op->kind;
    op->memory.space = (uint8_t)space_of(number);
    op->memory.offset = (int32_t)signed_bits_at(op->bits, 40, 24);
    op->memory.ignores_old_value =
        (number == ATOM || number == ATOMG) && op_field(op, 87, 4) == EXCHANGE;
    op->memory.adds_integer = (number == ATOM || number == ATOMG || number == RED) &&
                              op_field(op, 87, number == RED ? 3 : 4) == ADD;
    op->operands[BASE] = register_operand(decoder, 24, false);
    if (kind == OP_STORE || op->memory.adds_integer)
        op->operands[DATA] = register_operand(decoder, 32, false);
    if (number == LDG || number == LD)
        op->tests[0] = (uint8_t)((op_field(op, 64, 3) ^ 7U) | (op_flag(op, 67) ? NEGATED : 0));
    if (number == LDGSTS)
        decode_copy_address(decoder);
    else if (op->memory.space != IN_LOCAL)
        decode_far_address(decoder);
    else if (op_flag(op, 91))
        op->operands[UNIFORM_BASE] = register_operand(decoder, kind == OP_LOAD ? 32 : 64, true);
    if (op->memory.space != IN_LOCAL)
        decode_order(decoder, kind == OP_LOAD || op->results[0].count, kind != OP_LOAD);
    set_size(op, access_size(decoder));
}

void decode_bulk_copy(const struct decoder *decoder)
{
    enum { FROM_GLOBAL = 1, TO_GLOBAL = 2 };
    struct op *const op = decoder->op;
    const unsigned direction = op_field(op, 73, 2);
    op->operands[0] = register_operand(decoder, 24, true);
    op->operands[1] = register_operand(decoder, 32, true);
    op->memory.is_strong = decoder->number == UTMAREDG;
    if (op->kind == OP_TENSOR_COPY)
        return;
    op->operands[2] = register_operand(decoder, 64, true);
    if (direction == FROM_GLOBAL)
        op->effects &= (uint16_t)~WRITES_GLOBAL;
    else if (direction != TO_GLOBAL)
        op->kind = OP_OPAQUE;
}

/* Only the memory order of a 256-bit access is decoded. */
void decode_wide_access(const struct decoder *decoder)
{
    decode_order(decoder, decoder->number == LDG_256, decoder->number == STG_256);
}
