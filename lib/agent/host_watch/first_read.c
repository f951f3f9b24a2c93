#include "agent/host_watch/first_read.h"

#include "agent/host_watch/accessor.h"
#include "agent/host_watch/lock.h"
#include "agent/host_watch/signals.h"
#include "agent/host_watch/table.h"
#include "agent/host_watch/touches.h"

static const uint64_t awaited_bit = UINT64_C(1) << 63U;

static struct awaited_read awaited[MAX_AWAITED_READS]; /* of size 0 where there is none */
static atomic_size_t awaited_count;

bool is_any_read_awaited(void)
{
    return awaited_count > 0;
}

bool is_awaited_read(uint64_t work)
{
    return work & awaited_bit;
}

static void stop_awaiting(struct awaited_read *read)
{
    if (!read->size)
        return;
    end_work(read->number | awaited_bit);
    read->size = 0;
    awaited_count--;
}

bool await_first_read(const struct awaited_read *read)
{
    const struct awaited_read copy = *read;
    const struct host_watch watch = {.work = copy.number | awaited_bit,
                                     .start = copy.start,
                                     .size = copy.size,
                                     .is_written = true,
                                     .owns_pages = true};
    if (!claim_signals())
        return false;
    SCOPED_WATCH_LOCK;
    struct awaited_read *const place = &awaited[copy.number % MAX_AWAITED_READS];
    stop_awaiting(place);
    if (!add_watch(&watch))
        return false;
    allow_pass(watch.work);
    *place = copy;
    awaited_count++;
    return true;
}

bool is_still_unread(uint64_t number)
{
    SCOPED_WATCH_LOCK;
    const struct awaited_read *const read = &awaited[number % MAX_AWAITED_READS];
    return read->size && is_watched_for(number | awaited_bit, read->start);
}

static void stop_awaiting_in(struct span bytes, bool keeps_managed)
{
    if (!awaited_count || !may_be_watched(bytes))
        return;
    SCOPED_WATCH_LOCK;
    for (struct awaited_read *each = awaited; each < awaited + MAX_AWAITED_READS; each++)
        if (spans_overlap(pages_around(span_of(each->start, each->size)), bytes) &&
            !(keeps_managed && each->is_managed))
            stop_awaiting(each);
}

void stop_awaiting_reads_in(uint64_t start, uint64_t size)
{
    stop_awaiting_in(span_of(start, size), false);
}

void stop_awaiting_unmanaged_reads(void)
{
    stop_awaiting_in(span_of(0, UINT64_MAX), true);
}

/* False if another thread came first, or the GPU has written the word anew. */
static bool take_awaited(const struct host_touch *touch, struct awaited_read *read)
{
    SCOPED_WATCH_LOCK;
    struct awaited_read *const place = &awaited[touch->work % MAX_AWAITED_READS];
    *read = *place;
    if (!read->size || (read->number | awaited_bit) != touch->work)
        return false;
    uint32_t word = 0;
    const uint64_t index = touch->address / sizeof word;
    copy_from_open_pages(&word, span_of(index * sizeof word, sizeof word));
    stop_awaiting(place);
    return word == read->words[index % 2];
}

void judge_awaited_touch(const struct host_touch *touch, uintptr_t instruction)
{
    struct awaited_read read;
    if (!take_awaited(touch, &read) || touch->is_write || is_copying(instruction))
        return;
    SCOPED_CLIENT_CALL;
    read.hear(read.number, save_site(as_pointer(instruction + 1)));
}
