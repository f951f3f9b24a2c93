/* Loads, stores and atomics. */
#include "simulator/accesses.h"
#include "simulator/execute.h"
#include "simulator/stack.h"

enum { MAX_WORDS = 4 };

enum target { TO_GLOBAL, TO_LOCAL, TO_SHARED, TO_PARAMETERS, TO_ANYWHERE };

struct address {
    uint64_t value;
    enum target target;
    bool is_known;
    unsigned flags;
    uint16_t taint;
};

static enum target target_of(struct cell high)
{
    if (!is_known(high))
        return TO_ANYWHERE;
    if (!(high.flags & INVENTED))
        return TO_GLOBAL;
    if (high.bits == LOCAL_WINDOW)
        return TO_LOCAL;
    if (high.bits == PARAMETER_WINDOW)
        return TO_PARAMETERS;
    return high.bits == SHARED_WINDOW ? TO_SHARED : TO_ANYWHERE;
}

static struct address find_address(const struct thread *thread, const struct op *op)
{
    const struct cell low = read_operand(thread, &op->operands[BASE], 0);
    const struct cell uniform_low = read_operand(thread, &op->operands[UNIFORM_BASE], 0);
    struct cell high = make_cell(0, 0);
    struct cell uniform_high = high;
    if (op->memory.has_wide_base)
        high = read_operand(thread, &op->operands[BASE], 1);
    if (op->memory.space != IN_LOCAL)
        uniform_high = read_operand(thread, &op->operands[UNIFORM_BASE], 1);
    struct address address = {
        .value = join_words(low, high) + join_words(uniform_low, uniform_high) +
                 (uint64_t)(int64_t)op->memory.offset,
        .target = op->memory.space == IN_LOCAL ? TO_LOCAL : TO_GLOBAL,
        .flags = low.flags | high.flags | uniform_low.flags | uniform_high.flags,
        .taint = low.taint ? low.taint : uniform_low.taint};
    if (op->memory.space == IN_ANY)
        address.target =
            target_of(make_cell(high.bits + uniform_high.bits, high.flags | uniform_high.flags));
    /* A misaligned access faults. */
    address.is_known = !(address.flags & UNKNOWN) && !(address.value & (op->memory.size - 1U)) &&
                       (address.target == TO_GLOBAL) == !(address.flags & INVENTED);
    return address;
}

static uint32_t word_count(const struct op *op)
{
    return (op->memory.size + 3U) / 4;
}

static uint32_t word_size(const struct op *op)
{
    return op->memory.size < 4 ? op->memory.size : 4;
}

static uint32_t word_mask(const struct op *op)
{
    return low_bytes(word_size(op));
}

static void write_loaded(struct thread *thread, const struct op *op, unsigned word,
                         struct cell cell)
{
    const uint32_t mask = word_mask(op);
    if (is_known(cell) && op->memory.size < 4 && op_flag(op, 73) && cell.bits > mask / 2)
        cell.bits |= ~mask;
    write_result(thread, op, word, cell);
}

void execute_load_constant(struct thread *thread, const struct op *op)
{
    const struct cell index = read_operand(thread, &op->operands[BASE], 0);
    if (!is_known(index)) {
        forget_results(thread, op, index.flags);
        return;
    }
    for (uint32_t word = 0; word < word_count(op); word++) {
        struct cell cell =
            read_constant(thread->simulation, op->operands[DATA].high,
                          index.bits + (uint32_t)op->memory.offset + 4 * word, word_size(op));
        cell.flags |= index.flags & BY_LANE;
        write_loaded(thread, op, word, cell);
    }
}

static struct access describe(const struct thread *thread, const struct op *op,
                              enum access_kind kind, uint64_t address)
{
    struct access access = describe_access(thread, op, kind, address, op->memory.size);
    access.is_strong = op->memory.is_strong;
    access.may_follow_write &= !op->memory.is_noncoherent;
    return access;
}

static void note_unknown_address(struct thread *thread, const struct op *op,
                                 const struct address *address)
{
    struct access *const wild_index = &thread->simulation->wild_index;
    note_unknown_accesses(thread, op->effects);
    if (address->taint && address->target == TO_GLOBAL && !wild_index->size && !thread->is_lender)
        *wild_index = thread->taints[address->taint - 1];
}

/* Each word gets a taint of its own, since the bytes beside it may have been written. */
static struct cell load_doubtful_word(struct thread *thread, const struct op *op,
                                      const struct access *whole, uint32_t word)
{
    struct access part = *whole;
    uint32_t bits = 0;
    part.address += 4ULL * word;
    part.size = word_size(op);
    part.is_unwritten = true;
    const enum memory_content content = word_count(op) == 1
                                            ? MEMORY_UNWRITTEN
                                            : view_memory(thread, part.address, &bits, part.size);
    if (content == MEMORY_KNOWN)
        return make_cell(bits, 0);
    if (content == MEMORY_UNKNOWN || thread->taint_count == MAX_TAINTS)
        return unknown_cell(0);
    thread->taints[thread->taint_count++] = part;
    return (struct cell){word_mask(op), UNKNOWN, ROLE_COPY, (uint16_t)thread->taint_count};
}

static void load_global(struct thread *thread, const struct op *op, const struct address *address)
{
    uint32_t words[MAX_WORDS] = {0};
    struct access access = describe(thread, op, ACCESS_READ, address->value);
    const enum memory_content content = view_memory(thread, access.address, words, access.size);
    access.is_unwritten = content == MEMORY_UNWRITTEN;
    report_access(thread, &access);
    if (content == MEMORY_UNKNOWN || access.is_strong || access.may_follow_write ||
        access.may_follow_poll) {
        forget_results(thread, op, access.is_strong ? POLLED : 0);
        return;
    }
    for (uint32_t word = 0; word < op->results[0].count; word++) {
        struct cell cell = content == MEMORY_KNOWN ? make_cell(words[word], 0)
                                                   : load_doubtful_word(thread, op, &access, word);
        cell.flags |= (uint8_t)address->flags;
        write_loaded(thread, op, word, cell);
    }
    write_predicate(thread, op->sets[0], unknown_cell(0));
}

static void load_nearby(struct thread *thread, const struct op *op, const struct address *address)
{
    for (uint32_t word = 0; word < word_count(op); word++) {
        const uint32_t at = (uint32_t)address->value + 4 * word;
        write_loaded(thread, op, word,
                     address->target == TO_LOCAL
                         ? read_stack(thread, at, word_size(op))
                         : read_constant(thread->simulation, 0, at, word_size(op)));
    }
}

static bool may_be_global(const struct address *address)
{
    return address->target == TO_GLOBAL || address->target == TO_ANYWHERE;
}

/* The results of a load or an atomic that is not followed. */
static void forget_loaded(struct thread *thread, const struct op *op, const struct address *address)
{
    unsigned flags = address->flags | (address->target == TO_GLOBAL ? 0 : nearby_flags(thread));
    if (may_be_global(address) && op->effects & READS_STRONGLY) {
        thread->passed |= READS_STRONGLY;
        flags |= POLLED;
    }
    forget_results(thread, op, flags);
}

void execute_load(struct thread *thread, const struct op *op)
{
    const struct address address = find_address(thread, op);
    const struct cell second_guard = read_predicate(thread, op->tests[0]);
    if (is_false(second_guard)) {
        forget_results(thread, op, 0);
    } else if (!is_known(second_guard)) {
        doubt_access(thread, op, second_guard);
    } else if (address.is_known && address.target == TO_GLOBAL) {
        load_global(thread, op, &address);
        thread->passed |= op->effects & READS_STRONGLY;
    } else if (address.is_known &&
               (address.target == TO_LOCAL || address.target == TO_PARAMETERS)) {
        load_nearby(thread, op, &address);
    } else {
        if (may_be_global(&address))
            note_unknown_address(thread, op, &address);
        forget_loaded(thread, op, &address);
    }
}

/* What a stored word has to do with unwritten bytes. */
enum origin { IS_CLEAN, IS_COPIED, IS_COMPUTED };

static enum origin origin_of(const struct op *op, struct cell cell)
{
    const uint32_t mask = word_mask(op);
    if (!cell.taint || !(cell.bits & mask) || cell.role == ROLE_REARRANGED)
        return IS_CLEAN;
    return cell.role == ROLE_COPY && (cell.bits & mask) == mask ? IS_COPIED : IS_COMPUTED;
}

static bool is_exact(struct cell cell)
{
    return !(cell.flags & (UNKNOWN | INVENTED));
}

/* A vector whose words differ in origin is reported in parts. */
static void store_global(struct thread *thread, const struct op *op, uint64_t address,
                         const struct cell *cells)
{
    for (uint32_t first = 0, end = 1; first < word_count(op); first = end++) {
        const enum origin origin = origin_of(op, cells[first]);
        while (end < word_count(op) && origin_of(op, cells[end]) == origin)
            end++;
        struct access access = describe(thread, op, ACCESS_WRITE, address + 4ULL * first);
        const struct cell high = end > first + 1 ? cells[first + 1] : make_cell(0, 0);
        access.size = (end - first) * word_size(op);
        access.has_value = is_exact(cells[first]) && is_exact(high);
        if (access.has_value)
            access.value = join_words(cells[first], high);
        if (origin != IS_CLEAN)
            access.computed_from = thread->taints[cells[first].taint - 1].address;
        access.is_copy = origin == IS_COPIED;
        report_access(thread, &access);
    }
    note_write(thread, address, op->memory.size);
}

/* For a write that may or may not happen, or whose address is unknown. */
static void doubt_write(struct thread *thread, const struct op *op, const struct address *address)
{
    if (address->target == TO_GLOBAL && address->is_known) {
        note_write(thread, address->value, op->memory.size);
        thread->is_cut = true;
    } else if (may_be_global(address)) {
        note_unknown_accesses(thread, op->effects);
    }
    if (address->target == TO_LOCAL && address->is_known)
        forget_stack_range(thread, (uint32_t)address->value, op->memory.size);
    else if (address->target == TO_LOCAL || address->target == TO_ANYWHERE)
        forget_stack(thread);
}

void execute_store(struct thread *thread, const struct op *op)
{
    const struct address address = find_address(thread, op);
    struct cell cells[MAX_WORDS] = {0};
    for (uint32_t word = 0; word < word_count(op); word++) {
        cells[word] =
            part_of_cell(read_operand(thread, &op->operands[DATA], word), 0, word_size(op));
        thread->has_stored_polled |= cells[word].flags & POLLED && address.target != TO_GLOBAL;
    }
    if (address.is_known && address.target == TO_GLOBAL) {
        store_global(thread, op, address.value, cells);
    } else if (address.is_known && address.target == TO_LOCAL) {
        for (uint32_t word = 0; word < word_count(op); word++)
            write_stack(thread, (uint32_t)address.value + 4 * word, word_size(op), cells[word]);
    } else {
        if (may_be_global(&address))
            note_unknown_address(thread, op, &address);
        doubt_write(thread, op, &address);
    }
}

void execute_atomic(struct thread *thread, const struct op *op)
{
    const struct address address = find_address(thread, op);
    if (address.is_known && address.target == TO_GLOBAL) {
        uint32_t words[MAX_WORDS];
        struct access access = describe(thread, op, ACCESS_ATOMIC, address.value);
        access.is_unwritten =
            !op->memory.ignores_old_value &&
            view_memory(thread, access.address, words, access.size) == MEMORY_UNWRITTEN;
        const struct cell term = read_operand(thread, &op->operands[DATA], 0);
        access.is_sum = op->memory.adds_integer;
        if (access.is_sum && origin_of(op, term) != IS_CLEAN)
            access.computed_from = thread->taints[term.taint - 1].address;
        report_access(thread, &access);
        note_write(thread, access.address, access.size);
    } else if (may_be_global(&address)) {
        note_unknown_address(thread, op, &address);
    }
    forget_loaded(thread, op, &address);
    /* A generic atomic tells whether it could be done, as it always can in global memory. */
    if (op->memory.space == IN_ANY && address.target == TO_GLOBAL)
        write_predicate(thread, op->sets[0], make_cell(1, 0));
}

void doubt_access(struct thread *thread, const struct op *op, struct cell guard)
{
    struct address address = find_address(thread, op);
    /* Whichever lane leads the warp makes this same atomic. */
    if (op->kind == OP_ATOMIC && guard.role == ROLE_IS_LEADER && !(address.flags & BY_LANE)) {
        execute_atomic(thread, op);
        return;
    }
    if (op->kind != OP_LOAD)
        doubt_write(thread, op, &address);
    thread->is_cut |= may_be_global(&address);
    if (op->kind == OP_STORE)
        thread->has_stored_polled |=
            (read_operand(thread, &op->operands[DATA], 0).flags | guard.flags) & POLLED &&
            address.target != TO_GLOBAL;
    address.flags |= guard.flags;
    forget_loaded(thread, op, &address);
}

void execute_test_space(struct thread *thread, const struct op *op)
{
    static const enum target tested[4] = {TO_GLOBAL, TO_LOCAL, TO_SHARED, TO_ANYWHERE};
    const enum target wanted = tested[op_field(op, 73, 2)];
    const enum target target = target_of(read_operand(thread, &op->operands[0], 1));
    forget_results(thread, op, 0);
    if (op_field(op, 72, 1) && !op_flag(op, 91) && target < TO_PARAMETERS && wanted != TO_ANYWHERE)
        write_predicate(thread, op->sets[0], make_cell(target == wanted, 0));
}
