#include "simulator/stack.h"

static uint32_t word_index(uint32_t address)
{
    return (STACK_TOP - 1 - address) / 4;
}

struct cell read_stack(const struct thread *thread, uint32_t address, uint32_t size)
{
    struct cell cell = unknown_cell(0);
    if (word_index(address) < thread->stack_used)
        cell = thread->stack[word_index(address)];
    if (!is_known(cell))
        cell.flags |= (uint8_t)nearby_flags(thread);
    return part_of_cell(cell, address % 4, size);
}

static struct cell with_part(struct cell word, uint32_t offset, uint32_t size, struct cell part)
{
    const uint32_t shift = 8 * offset;
    const uint32_t mask = low_bytes(size) << shift;
    const unsigned flags = word.flags | part.flags;
    if (part.taint)
        return tainted_cell(part, part.bits << shift & mask, part.role, flags);
    return partial_cell((word.bits & ~mask) | (part.bits << shift & mask),
                        (known_bits(word) & ~mask) | (known_bits(part) << shift & mask), flags);
}

void write_stack(struct thread *thread, uint32_t address, uint32_t size, struct cell cell)
{
    const uint32_t index = word_index(address);
    if (index >= STACK_WORDS)
        return;
    while (thread->stack_used <= index)
        thread->stack[thread->stack_used++] = unknown_cell(0);
    thread->stack[index] =
        size == 4 ? cell
                  : with_part(without_invention(thread->stack[index]), address % 4, size, cell);
}

void forget_stack_range(struct thread *thread, uint32_t start, uint32_t size)
{
    if (size > 4 * STACK_WORDS) {
        forget_stack(thread);
        return;
    }
    for (uint32_t offset = 0; offset < start % 4 + size; offset += 4)
        if (word_index(start + offset) < thread->stack_used)
            thread->stack[word_index(start + offset)] = unknown_cell(0);
}

void forget_stack(struct thread *thread)
{
    thread->stack_used = 0;
}
