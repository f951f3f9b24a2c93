#include "simulator/accesses.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_ACCESSES = 1 << 16 };

static bool has_written(const struct thread *thread, uint64_t address, uint32_t size)
{
    for (uint32_t i = 0; i < thread->written_count; i++)
        if (address < thread->written[i].end && thread->written[i].start < address + size)
            return true;
    return thread->has_written_anywhere;
}

struct access describe_access(const struct thread *thread, const struct op *op,
                              enum access_kind kind, uint64_t address, uint32_t size)
{
    const struct kernel_code *const code = thread->simulation->code;
    const bool has_met = thread->passed & MEETS_THREADS;
    struct access access = {.address = address,
                            .size = size,
                            .instruction = (uint32_t)(op - code->ops) * INSTRUCTION_SIZE,
                            .kind = (uint8_t)kind};
    memcpy(access.block, thread->position.block, sizeof access.block);
    memcpy(access.thread, thread->position.thread, sizeof access.thread);
    access.may_follow_poll = thread->has_polled || (has_met && code->traits.may_poll);
    access.may_follow_wait = code->waits_for_kernel &&
                             thread->passed & (WAITS_FOR_KERNEL | MEETS_THREADS | READS_STRONGLY);
    access.follows_trigger = thread->passed & STARTS_KERNEL;
    access.may_follow_write =
        kind != ACCESS_WRITE &&
        (access.may_follow_poll || thread->passed & (READS_STRONGLY | FENCES) ||
         (has_met && code->shares_writes) || has_written(thread, address, size));
    return access;
}

void report_access(struct thread *thread, const struct access *access)
{
    struct access_list *const list = &thread->simulation->accesses;
    thread->last_access = thread->steps;
    if (thread->is_lender)
        return;
    if (list->count == list->capacity) {
        const size_t capacity = list->capacity ? 4 * list->capacity : 256;
        struct access *const each =
            capacity <= MAX_ACCESSES ? realloc(list->each, capacity * sizeof *each) : NULL;
        if (!each) {
            thread->is_cut = true;
            return;
        }
        *list = (struct access_list){list->count, capacity, each};
    }
    list->each[list->count++] = *access;
}

/* When the list is full, the nearest range grows. */
void note_write(struct thread *thread, uint64_t address, uint64_t size)
{
    const uint64_t end = address + size;
    struct range *nearest = NULL;
    uint64_t least = UINT64_MAX;
    for (struct range *range = thread->written; range < thread->written + thread->written_count;
         range++) {
        const uint64_t above = address > range->end ? address - range->end : 0;
        const uint64_t gap = range->start > end ? range->start - end : above;
        if (gap <= least) {
            least = gap;
            nearest = range;
        }
    }
    if (!nearest || (least && thread->written_count < MAX_WRITTEN_RANGES)) {
        thread->written[thread->written_count++] = (struct range){address, end};
        return;
    }
    nearest->start = address < nearest->start ? address : nearest->start;
    nearest->end = end > nearest->end ? end : nearest->end;
}

void note_unknown_accesses(struct thread *thread, unsigned effects)
{
    thread->is_cut |= (effects & TOUCHES_GLOBAL) != 0;
    thread->has_written_anywhere |= (effects & WRITES_GLOBAL) != 0;
}

enum memory_content view_memory(const struct thread *thread, uint64_t address, void *bytes,
                                size_t size)
{
    const struct memory_view *const view = thread->simulation->launch->memory;
    return view ? view->read(view->context, address, bytes, size) : MEMORY_UNKNOWN;
}
