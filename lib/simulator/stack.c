#include "simulator/stack.h"

enum { ALL_BYTES = 0xf };

static uint32_t word_index(uint32_t address)
{
    return (STACK_TOP - 1 - address) / 4;
}

static uint32_t value_mask(uint32_t size)
{
    return UINT32_MAX >> (32 - 8 * size);
}

static unsigned byte_mask(uint32_t address, uint32_t size)
{
    return ((1U << size) - 1) << address % 4;
}

struct cell read_stack(const struct thread *thread, uint32_t address, uint32_t size)
{
    if (word_index(address) >= thread->stack_used)
        return unknown_cell(nearby_flags(thread));
    const struct stack_word *const word = &thread->stack[word_index(address)];
    struct cell cell = word->cell;
    if (size == 4)
        return is_known(cell)
                   ? cell
                   : (struct cell){cell.bits, (uint8_t)(cell.flags | nearby_flags(thread)),
                                   cell.role, cell.taint};
    const uint32_t bits = cell.bits >> 8 * (address % 4) & value_mask(size);
    if (byte_mask(address, size) & ~(unsigned)word->known_bytes)
        return tainted_cell(cell, bits, cell.role, cell.flags | nearby_flags(thread));
    return make_cell(bits, cell.flags & ~(unsigned)(UNKNOWN | POLLED));
}

static void write_part(struct stack_word *word, uint32_t address, uint32_t size, struct cell cell)
{
    const uint32_t shift = 8 * (address % 4);
    const uint32_t mask = value_mask(size) << shift;
    const unsigned flags = (word->cell.flags | cell.flags) & ~(unsigned)UNKNOWN;
    const unsigned others = word->known_bytes & ~byte_mask(address, size);
    word->known_bytes = (uint8_t)(is_known(cell) ? others | byte_mask(address, size) : others);
    if (cell.taint && !others)
        word->cell = tainted_cell(cell, cell.bits << shift & mask, cell.role, flags);
    else
        word->cell = make_cell((word->cell.bits & ~mask) | (cell.bits << shift & mask),
                               word->known_bytes == ALL_BYTES ? flags : flags | UNKNOWN);
}

void write_stack(struct thread *thread, uint32_t address, uint32_t size, struct cell cell)
{
    const uint32_t index = word_index(address);
    if (index >= STACK_WORDS)
        return;
    while (thread->stack_used <= index)
        thread->stack[thread->stack_used++] = (struct stack_word){unknown_cell(0), 0};
    if (size == 4)
        thread->stack[index] = (struct stack_word){cell, is_known(cell) ? ALL_BYTES : 0};
    else
        write_part(&thread->stack[index], address, size, cell);
}

void forget_stack_range(struct thread *thread, uint32_t start, uint32_t size)
{
    if (size > 4 * STACK_WORDS) {
        forget_stack(thread);
        return;
    }
    for (uint32_t offset = 0; offset < start % 4 + size; offset += 4) {
        const uint32_t index = word_index(start + offset);
        if (index < thread->stack_used)
            thread->stack[index] = (struct stack_word){unknown_cell(0), 0};
    }
}

void forget_stack(struct thread *thread)
{
    thread->stack_used = 0;
}
