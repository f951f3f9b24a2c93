/* Logic, shifts and other work on bits and predicates. */
#include "simulator/execute.h"

static uint32_t apply_table(unsigned table, const uint32_t inputs[3])
{
    uint32_t result = 0;
    for (unsigned row = 0; row < 8; row++)
        if (table >> row & 1U)
            result |= (row & 4U ? inputs[0] : ~inputs[0]) & (row & 2U ? inputs[1] : ~inputs[1]) &
                      (row & 1U ? inputs[2] : ~inputs[2]);
    return result;
}

/* The results for each choice of all zeros or all ones in the unknown bits of the inputs. */
static void try_all_inputs(unsigned table, const struct cell cells[3], uint32_t results[8])
{
    for (unsigned choice = 0; choice < 8; choice++) {
        uint32_t inputs[3];
        for (unsigned i = 0; i < 3; i++) {
            const uint32_t known = known_bits(cells[i]);
            inputs[i] = choice >> i & 1U ? cells[i].bits | ~known : cells[i].bits & known;
        }
        results[choice] = apply_table(table, inputs);
    }
}

static enum role role_after_moving_bits(struct cell source)
{
    return source.role == ROLE_NONE ? ROLE_NONE : ROLE_REARRANGED;
}

static struct cell taint_after_logic(const struct cell cells[3], const uint32_t results[8],
                                     unsigned flags)
{
    for (unsigned i = 0; i < 3; i++) {
        const uint16_t taint = cells[i].taint;
        if (!taint || taint == cells[(i + 1) % 3].taint || taint == cells[(i + 2) % 3].taint)
            continue;
        uint32_t following = cells[i].bits;
        for (unsigned choice = 0; choice < 8; choice++)
            following &= results[choice] ^ results[choice ^ 1U << i];
        const bool inverts = following & results[0];
        if (following)
            return tainted_cell(cells[i], following,
                                inverts ? ROLE_NONE : role_after_moving_bits(cells[i]), flags);
    }
    return unknown_cell(flags);
}

/* `mask` has the bits of the result that count. */
static struct cell apply_to_cells(unsigned table, const struct cell cells[3], uint32_t mask)
{
    const unsigned flags = cells[0].flags | cells[1].flags | cells[2].flags;
    if (!(flags & UNKNOWN))
        return make_cell(
            apply_table(table, (uint32_t[]){cells[0].bits, cells[1].bits, cells[2].bits}) & mask,
            flags);
    uint32_t results[8];
    try_all_inputs(table, cells, results);
    uint32_t varying = 0;
    for (unsigned choice = 1; choice < 8; choice++)
        varying |= (results[choice] ^ results[0]) & mask;
    const struct cell tainted = taint_after_logic(cells, results, flags);
    return tainted.taint ? tainted : partial_cell(results[0] & mask, ~varying, flags);
}

void execute_logic(struct thread *thread, const struct op *op)
{
    const struct cell cells[3] = {read_operand(thread, &op->operands[0], 0),
                                  read_operand(thread, &op->operands[1], 0),
                                  read_operand(thread, &op->operands[2], 0)};
    const struct cell result = apply_to_cells(op_field(op, 72, 8), cells, UINT32_MAX);
    write_result(thread, op, 0, result);
    if (!op->written_predicates)
        return;
    const struct cell is_set = make_cell(result.bits != 0, result.flags);
    const struct cell other = read_predicate(thread, op->tests[0]);
    write_predicate(thread, op->sets[0],
                    op_flag(op, 80) ? both(is_set, other) : either(is_set, other));
}

void execute_predicate_logic(struct thread *thread, const struct op *op)
{
    const struct cell cells[3] = {read_predicate(thread, op->tests[0]),
                                  read_predicate(thread, op->tests[1]),
                                  read_predicate(thread, op->tests[2])};
    const unsigned tables[2] = {op_field(op, 64, 3) | op_field(op, 72, 5) << 3U,
                                op_field(op, 16, 8)};
    for (unsigned i = 0; i < 2; i++)
        if (!is_always(op->sets[i]))
            write_predicate(thread, op->sets[i], apply_to_cells(tables[i], cells, 1));
}

static uint32_t funnel_shift(uint32_t low, uint32_t high, uint32_t count, const struct op *op)
{
    const bool is_signed = !op_flag(op, 73);
    const bool goes_right = op_flag(op, 76);
    uint128 wide = (uint64_t)high << 32U | low;
    if (is_signed && high >> 31U)
        wide |= (uint128)UINT64_MAX << 64U;
    wide = goes_right ? wide >> count : wide << count;
    return (uint32_t)(wide >> (op_flag(op, 80) ? 32U : 0U));
}

/* For a result made of bits from two words. `place` moves such bits, as `how` says. */
static struct cell
move_bits(uint32_t (*place)(uint32_t low, uint32_t high, uint32_t how, const struct op *op),
          struct cell low, struct cell high, struct cell how, const struct op *op)
{
    const unsigned flags = low.flags | high.flags | how.flags;
    const uint32_t bits = place(low.bits, high.bits, how.bits, op);
    if (!(flags & UNKNOWN) || !is_known(how))
        return make_cell(bits, flags);
    const uint32_t from_low = low.taint ? place(low.bits, 0, how.bits, op) : 0;
    const uint32_t from_high = high.taint ? place(0, high.bits, how.bits, op) : 0;
    if (from_low)
        return tainted_cell(low, from_low, role_after_moving_bits(low), flags);
    if (from_high)
        return tainted_cell(high, from_high, role_after_moving_bits(high), flags);
    return partial_cell(bits, ~place(~known_bits(low), ~known_bits(high), how.bits, op), flags);
}

void execute_shift(struct thread *thread, const struct op *op)
{
    const struct cell low = read_operand(thread, &op->operands[0], 0);
    const struct cell high = read_operand(thread, &op->operands[2], 0);
    struct cell count = read_operand(thread, &op->operands[1], 0);
    const uint32_t width = op_flag(op, 74) ? 32 : 64;
    const uint32_t clamped = count.bits < width ? count.bits : width;
    count.bits = op_flag(op, 75) ? count.bits % width : clamped;
    struct cell result = move_bits(funnel_shift, low, high, count, op);
    /* Unless it moves whole bytes, a shift of a value that was just read is arithmetic. */
    if (result.taint && count.bits % 8 && (low.role == ROLE_COPY || high.role == ROLE_COPY))
        result.role = ROLE_NONE;
    write_result(thread, op, 0, result);
}

static uint32_t permute(uint32_t low, uint32_t high, uint32_t selector, const struct op *op)
{
    (void)op;
    const uint64_t bytes = (uint64_t)high << 32U | low;
    uint32_t result = 0;
    for (unsigned i = 0; i < 4; i++, selector >>= 4U) {
        const uint32_t byte = bytes >> 8 * (selector & 7U) & 0xffU;
        result |= (selector & 8U ? (byte >> 7U) * 0xffU : byte) << 8 * i;
    }
    return result;
}

void execute_permute(struct thread *thread, const struct op *op)
{
    const struct cell low = without_invention(read_operand(thread, &op->operands[0], 0));
    const struct cell high = without_invention(read_operand(thread, &op->operands[2], 0));
    write_result(thread, op, 0,
                 move_bits(permute, low, high, read_operand(thread, &op->operands[1], 0), op));
}

static uint32_t lowest_bits(uint32_t count)
{
    return count < 32 ? (1U << count) - 1 : UINT32_MAX;
}

void execute_extend(struct thread *thread, const struct op *op)
{
    const struct cell a = read_operand(thread, &op->operands[0], 0);
    const struct cell count = read_operand(thread, &op->operands[1], 0);
    const uint32_t kept = lowest_bits(count.bits);
    const bool is_negative = op_flag(op, 73) && a.bits & (kept ^ kept >> 1U);
    write_result(thread, op, 0,
                 make_cell(is_negative ? a.bits | ~kept : a.bits & kept, a.flags | count.flags));
}

void execute_mask(struct thread *thread, const struct op *op)
{
    const struct cell first = read_operand(thread, &op->operands[0], 0);
    const struct cell count = read_operand(thread, &op->operands[1], 0);
    write_result(thread, op, 0,
                 make_cell(first.bits < 32 ? lowest_bits(count.bits) << first.bits : 0,
                           first.flags | count.flags));
}

static struct cell read_inverted(const struct thread *thread, const struct operand *operand)
{
    const struct cell cell = read_operand(thread, operand, 0);
    return operand->is_negated ? make_cell(~cell.bits, cell.flags) : cell;
}

void execute_find_bit(struct thread *thread, const struct op *op)
{
    const struct cell b = read_inverted(thread, &op->operands[1]);
    const uint32_t bits = op_flag(op, 73) && b.bits >> 31U ? ~b.bits : b.bits;
    struct cell result = make_cell(UINT32_MAX, b.flags);
    if (bits)
        result.bits = (uint32_t)(op_flag(op, 74) ? __builtin_clz(bits) : 31 - __builtin_clz(bits));
    if (b.role == ROLE_ACTIVE_LANES && !op_field(op, 73, 2))
        result.role = ROLE_LEADING_LANE;
    write_result(thread, op, 0, result);
    write_predicate(thread, op->sets[0], unknown_cell(b.flags));
}

void execute_count_bits(struct thread *thread, const struct op *op)
{
    const struct cell b = read_inverted(thread, &op->operands[1]);
    write_result(thread, op, 0, make_cell((uint32_t)__builtin_popcount(b.bits), b.flags));
}

void execute_reverse_bits(struct thread *thread, const struct op *op)
{
    const struct cell b = read_operand(thread, &op->operands[1], 0);
    uint32_t result = 0;
    for (unsigned i = 0; i < 32; i++)
        result |= (b.bits >> i & 1U) << (31 - i);
    write_result(thread, op, 0, make_cell(result, b.flags));
}

/* P2R and R2P work on the predicates that are of the same kind as their guard. */
static unsigned first_predicate(const struct op *op)
{
    return op->guard & UNIFORM_PREDICATE;
}

void execute_pack_predicates(struct thread *thread, const struct op *op)
{
    const struct cell a = read_operand(thread, &op->operands[0], 0);
    const struct cell mask = read_operand(thread, &op->operands[1], 0);
    const unsigned shift = 8 * op_field(op, 76, 2);
    struct cell result = make_cell(a.bits & ~(mask.bits << shift), a.flags | mask.flags);
    if (mask.bits >> TRUE_PREDICATE)
        result.flags |= UNKNOWN;
    for (unsigned i = 0; i < TRUE_PREDICATE; i++)
        if (mask.bits >> i & 1U) {
            const struct cell predicate = read_predicate(thread, first_predicate(op) + i);
            result.bits |= predicate.bits << (shift + i);
            result.flags |= predicate.flags;
        }
    write_result(thread, op, 0, result);
}

void execute_unpack_predicates(struct thread *thread, const struct op *op)
{
    const struct cell a = read_operand(thread, &op->operands[0], 0);
    const struct cell mask = read_operand(thread, &op->operands[1], 0);
    const uint32_t byte = a.bits >> 8 * op_field(op, 76, 2);
    for (unsigned i = 0; i < TRUE_PREDICATE; i++)
        if (!is_known(mask) || mask.bits >> i & 1U)
            write_predicate(thread, first_predicate(op) + i,
                            make_cell(byte >> i & 1U, a.flags | mask.flags));
}
