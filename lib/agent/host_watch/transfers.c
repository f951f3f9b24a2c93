#include "agent/host_watch/transfers.h"

#include "agent/host_watch/first_read.h"
#include "agent/host_watch/lock.h"
#include "agent/host_watch/table.h"
#include "intercept/call.h"

#include <errno.h>

void begin_transfer(struct transfer *transfer)
{
    transfer->self = own_watched_thread();
    transfer->outer_buffer_count = transfer->self ? transfer->self->buffer_count : 0;
    transfer->size = 0;
    transfer->touch_count = 0;
}

static void note_touch(struct transfer *transfer, struct host_touch touch, uint64_t offset)
{
    for (size_t i = 0; i < transfer->touch_count; i++)
        if (transfer->touches[i].touch.work == touch.work)
            return;
    if (transfer->touch_count < MAX_TOUCHED_WATCHES) {
        transfer->touches[transfer->touch_count].touch = touch;
        transfer->touches[transfer->touch_count++].offset = offset;
    }
}

static void note_touches(struct transfer *transfer, struct span bytes, bool is_write)
{
    struct host_watch found[MAX_TOUCHED_WATCHES];
    const size_t count = find_watches(bytes, is_write, found, MAX_TOUCHED_WATCHES);
    for (const struct host_watch *each = found; each < found + count; each++) {
        if (is_awaited_read(each->work))
            continue;
        const uint64_t first = common_span(bytes, span_of(each->start, each->size)).start;
        note_touch(transfer, (struct host_touch){each->work, first, is_write, 0},
                   transfer->size + first - bytes.start);
    }
}

static void free_buffer(struct transfer *transfer, struct span bytes, bool is_write, bool is_data)
{
    if (is_empty_span(bytes))
        return;
    if (transfer->self)
        announce_call_buffer(transfer->self, bytes);
    if (!may_be_watched(bytes))
        return;
    SCOPED_WATCH_LOCK;
    /* After polling that was not seen, the client would judge wrongly. */
    if (is_data && (transfer->touch_count > 0 || !has_lost_flag()))
        note_touches(transfer, bytes, is_write);
    give_up_pages(bytes, is_write);
}

void add_transfer_data(struct transfer *transfer, struct span bytes, bool is_write)
{
    free_buffer(transfer, bytes, is_write, true);
    transfer->size += bytes.end - bytes.start;
}

void add_transfer_detail(struct transfer *transfer, struct span bytes, bool is_write)
{
    free_buffer(transfer, bytes, is_write, false);
}

void end_transfer(struct transfer *transfer, uint64_t moved, const void *caller)
{
    if (transfer->self)
        atomic_store_explicit(&transfer->self->buffer_count, transfer->outer_buffer_count,
                              memory_order_release);
    if (transfer->touch_count == 0 || hooked_thread.call || hooked_thread.is_listening)
        return;
    const int saved_errno = errno;
    for (size_t i = 0; i < transfer->touch_count; i++)
        if (transfer->touches[i].offset < moved)
            judge_transfer(transfer->touches[i].touch, caller);
    assume_polling_of_lost_flags();
    errno = saved_errno;
}
