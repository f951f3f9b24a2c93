/* Another thread may write while the page is open, so each change is an atomic swap. */
#include "agent/host_watch/old_bytes.h"

#include "intercept/event.h"

#include <stdatomic.h>

enum { MAX_SHOWN = 64 };

static struct shown {
    const void *reader;
    struct old_bytes old;
    unsigned char true_bytes[sizeof(struct old_bytes){0}.each];
} shown[MAX_SHOWN];
static size_t shown_count;

static _Atomic unsigned char *byte_at(uint64_t address)
{
    return (_Atomic unsigned char *)as_pointer(address);
}

/* False if any of the bytes did not hold its value in `from`. */
static bool replace_bytes(const struct old_bytes *where, const unsigned char from[],
                          const unsigned char to[])
{
    bool is_as_expected = true;
    for (size_t i = 0; i < where->size; i++) {
        unsigned char expected = from[i];
        is_as_expected &=
            from[i] == to[i]
                ? *byte_at(where->start + i) == expected
                : atomic_compare_exchange_strong(byte_at(where->start + i), &expected, to[i]);
    }
    return is_as_expected;
}

bool show_old_bytes(const struct old_bytes *old, const void *reader)
{
    const struct span bytes = common_span(span_of(old->start, old->size), page_at(old->start));
    struct shown planned = {reader, *old, {0}};
    planned.old.size = bytes.end - bytes.start;
    for (size_t i = 0; i < planned.old.size; i++) {
        planned.true_bytes[i] = *byte_at(old->start + i);
        if (planned.true_bytes[i] != old->each[i] && !old->is_gpu_idle)
            return false;
    }
    if (shown_count == MAX_SHOWN)
        return false;
    shown[shown_count++] = planned;
    replace_bytes(&planned.old, planned.true_bytes, old->each);
    return true;
}

static bool stop_showing(size_t index)
{
    const struct shown ended = shown[index];
    shown[index] = shown[--shown_count];
    return replace_bytes(&ended.old, ended.old.each, ended.true_bytes);
}

bool stop_showing_old_bytes(const void *reader)
{
    for (size_t i = 0; i < shown_count; i++)
        if (shown[i].reader == reader)
            return stop_showing(i);
    return false;
}

void restore_true_bytes_in(struct span pages)
{
    for (size_t i = shown_count; i-- > 0;)
        if (span_holds(pages, shown[i].old.start))
            stop_showing(i);
}
