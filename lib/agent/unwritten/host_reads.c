#include "agent/unwritten/host_reads.h"

#include "agent/accesses/budget.h"
#include "agent/accesses/buffers.h"
#include "agent/accesses/gpu_traits.h"
#include "agent/accesses/lock.h"
#include "agent/host_watch/first_read.h"
#include "agent/host_watch/frees.h"
#include "agent/host_watch/span.h"
#include "agent/unwritten/verdict.h"
#include "util/hash.h"

#include <pthread.h>
#include <string.h>

enum { WORD_SIZE = sizeof(uint32_t), FIRST_WAITS = 4 };

static struct doubted_use {
    uint64_t number;
    struct unwritten_use use;
} doubted[MAX_AWAITED_READS];

static void hear_read(uint64_t number, uint32_t site)
{
    lock_accesses();
    struct doubted_use read = doubted[number % MAX_AWAITED_READS];
    unlock_accesses();
    read.use.host_site = site;
    read.use.is_proved = true;
    if (read.number == number)
        judge_unwritten_use(&read.use);
}

/* A framework pads its arrays, and may convert all of one before it takes a slice. */
static bool is_proved_by_read(const struct unwritten_use *use)
{
    return !use->is_proved &&
           (use->is_grid_short || (use->has_result && !is_frameworks_array(&use->buffer)));
}

static bool is_worth_awaiting(const struct unwritten_use *use)
{
    const uint64_t place = hash_number(use->reader.work.site, use->download.work.site);
    return is_proved_by_read(use) && is_due(count_chance(CHECK_HOST_READ, place), FIRST_WAITS) &&
           can_protect_host_pages();
}

static void await_read(const struct unwritten_use *use, struct awaited_read read)
{
    static uint64_t last_number;
    lock_accesses();
    read.number = ++last_number;
    doubted[read.number % MAX_AWAITED_READS] = (struct doubted_use){read.number, *use};
    unlock_accesses();
    read.hear = hear_read;
    await_first_read(&read);
}

/* A signal's frame could land on such a page once its function has returned. */
static bool may_be_on_stack(uint64_t address)
{
    pthread_attr_t attributes;
    void *start = NULL;
    size_t size = 0;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0)
        return true;
    pthread_attr_getstack(&attributes, &start, &size);
    pthread_attr_destroy(&attributes);
    return address - (uintptr_t)start < size;
}

/* The first and last pages of pageable memory may also hold what a system call or a mutex needs. */
static struct span watchable_part(struct span bytes)
{
    lock_accesses();
    const struct tracked_buffer *const buffer = tracked_buffer_at(bytes.start);
    const bool is_cudas = buffer && buffer->memory != REGISTERED_BUFFER;
    unlock_accesses();
    if (is_cudas)
        return bytes;
    if (!are_frees_heard() || may_be_on_stack(bytes.start))
        return (struct span){0, 0};
    return (struct span){next_page_start(bytes.start), page_start(bytes.end)};
}

static uint32_t word_at(uint64_t address)
{
    uint32_t word;
    memcpy(&word, as_pointer(address), sizeof word);
    return word;
}

static bool is_like(const struct awaited_read *read, uint64_t address)
{
    return word_at(address) == read->words[address / WORD_SIZE % 2];
}

/* The words around it that are the same. A double's other half counts if the two come again. */
static struct span find_run(struct awaited_read *read, struct span bytes, uint64_t address)
{
    const uint64_t pair = address / sizeof(double) * sizeof(double);
    const bool is_double =
        pair >= bytes.start && pair + 2 * sizeof(double) <= bytes.end && address != pair &&
        memcmp(as_pointer(pair), as_pointer(pair + sizeof(double)), sizeof(double)) == 0;
    read->words[0] = word_at(is_double ? pair : address);
    read->words[1] = word_at(address);
    struct span run = {address, address + WORD_SIZE};
    while (run.start > bytes.start && is_like(read, run.start - WORD_SIZE))
        run.start -= WORD_SIZE;
    while (run.end < bytes.end && is_like(read, run.end))
        run.end += WORD_SIZE;
    return run;
}

void await_read_of_download(const struct unwritten_use *use, const struct rows *rows,
                            uint64_t address)
{
    if (rows->height != 1 || rows->address % WORD_SIZE || !is_worth_awaiting(use))
        return;
    const struct span bytes = span_of(rows->address, rows->width / WORD_SIZE * WORD_SIZE);
    struct awaited_read read = {0};
    const struct span run = common_span(find_run(&read, bytes, address), watchable_part(bytes));
    read.start = run.start;
    read.size = run.end - run.start;
    if (!is_empty_span(run))
        await_read(use, read);
}

void await_read_of_managed(const struct unwritten_use *use, uint64_t address, uint32_t value)
{
    if (is_worth_awaiting(use))
        await_read(use, (struct awaited_read){.start = address,
                                              .size = WORD_SIZE,
                                              .words = {value, value},
                                              .is_managed = true});
}
