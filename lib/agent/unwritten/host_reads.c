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
    bool is_presumed_read;
    struct unwritten_use use;
} doubted[MAX_AWAITED_READS];
static atomic_bool has_presumed;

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
    return use->is_grid_short || (use->has_result && !is_array(use->buffer.kind));
}

static bool is_worth_awaiting(const struct unwritten_use *use, bool is_presumed_read)
{
    const uint64_t place = hash_number(use->reader.work.site, use->download.work.site);
    return !use->is_proved && can_protect_host_pages() &&
           (is_presumed_read ||
            (is_proved_by_read(use) && is_due(count_chance(CHECK_HOST_READ, place), FIRST_WAITS)));
}

static void report_if_presumed(struct doubted_use *place, bool spares_unread)
{
    lock_accesses();
    struct doubted_use ended = *place;
    place->is_presumed_read = false;
    unlock_accesses();
    ended.use.is_proved = true;
    if (ended.is_presumed_read && !(spares_unread && is_still_unread(ended.number)))
        judge_unwritten_use(&ended.use);
}

static bool await_read(const struct unwritten_use *use, struct awaited_read read,
                       bool is_presumed_read)
{
    static _Atomic uint64_t last_number;
    read.number = ++last_number;
    read.hear = hear_read;
    struct doubted_use *const place = &doubted[read.number % MAX_AWAITED_READS];
    report_if_presumed(place, false);
    const bool is_awaited = await_first_read(&read);
    lock_accesses();
    *place = (struct doubted_use){read.number, is_awaited && is_presumed_read, *use};
    unlock_accesses();
    has_presumed |= is_presumed_read;
    return is_awaited;
}

void stop_awaiting_downloads(bool is_launch)
{
    if (has_presumed && atomic_exchange(&has_presumed, false))
        for (size_t i = 0; i < MAX_AWAITED_READS; i++)
            report_if_presumed(&doubted[i], is_launch);
    stop_awaiting_unmanaged_reads();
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

bool await_read_of_download(const struct unwritten_use *use, const struct rows *rows,
                            uint64_t address, bool is_presumed_read)
{
    if (rows->height != 1 || rows->address % WORD_SIZE || !is_worth_awaiting(use, is_presumed_read))
        return false;
    const struct span bytes = span_of(rows->address, rows->width / WORD_SIZE * WORD_SIZE);
    struct awaited_read read = {0};
    const struct span run = common_span(find_run(&read, bytes, address), watchable_part(bytes));
    read.start = run.start;
    read.size = run.end - run.start;
    return !is_empty_span(run) && await_read(use, read, is_presumed_read);
}

void await_read_of_managed(const struct unwritten_use *use, uint64_t address, uint32_t value)
{
    const struct awaited_read read = {
        .start = address, .size = WORD_SIZE, .words = {value, value}, .is_managed = true};
    if (is_worth_awaiting(use, false))
        await_read(use, read, false);
}
