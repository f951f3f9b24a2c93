#include "agent/host_watch/touches.h"

#include "agent/host_watch/lock.h"
#include "agent/host_watch/table.h"
#include "agent/record/writing.h"
#include "os/cancel.h"

/* A compiler may peel and unroll a polling loop, so that its first reads are all different. */
enum { MAX_READERS = 4, MAX_KEPT = 64 };

static struct kept_touch {
    struct host_touch touch;
    const struct watched_thread *thread;
    uint64_t life;
    bool is_confirmed;
    size_t reader_count;
    const void *readers[MAX_READERS]; /* the instructions */
} kept[MAX_KEPT];
static atomic_size_t kept_count;

static const struct host_watch_client *client;

/* The client's own touches are then let through, as a listener's are. */
#define SCOPED_CLIENT_CALL \
    SCOPED_LISTENING;      \
    SCOPED_NO_CANCEL

void prepare_touches(const struct host_watch_client *given)
{
    client = given;
}

/* False if another thread came first. */
static bool close_work(uint64_t work)
{
    SCOPED_WATCH_LOCK;
    for (size_t i = kept_count; i-- > 0;)
        if (kept[i].touch.work == work)
            kept[i] = kept[--kept_count];
    return end_work(work);
}

void assume_polling(uint64_t work)
{
    SCOPED_CLIENT_CALL;
    client->note_polling(work); /* first, since other threads may then read the flag unseen */
    close_work(work);
}

static bool take_lost_flag_locked(uint64_t *work)
{
    SCOPED_WATCH_LOCK;
    return take_lost_flag(work);
}

void assume_polling_of_lost_flags(void)
{
    uint64_t work = 0;
    while (has_lost_flag() && take_lost_flag_locked(&work))
        assume_polling(work);
}

static uint32_t save_site(const void *place)
{
    struct record *const record = record_in_use();
    return record ? site_from(record, place) : 0;
}

static bool is_own(const struct kept_touch *touch, const struct watched_thread *self)
{
    return self && touch->thread == self && touch->life == self->life;
}

static bool add_reader(struct kept_touch *touch, const void *place)
{
    for (size_t i = 0; i < touch->reader_count; i++)
        if (touch->readers[i] == place)
            return false;
    if (touch->reader_count == MAX_READERS)
        return false;
    touch->readers[touch->reader_count++] = place;
    return true;
}

static bool is_still_watched(const struct host_touch *touch)
{
    struct host_watch found[MAX_TOUCHED_WATCHES];
    const size_t count = find_watches(span_of(touch->address, 1), false, found, COUNT_OF(found));
    for (size_t i = 0; i < count; i++)
        if (found[i].work == touch->work)
            return true;
    return false;
}

static void drop_unprovable_touches(void)
{
    for (size_t i = kept_count; i-- > 0;)
        if (!kept[i].is_confirmed && !is_still_watched(&kept[i].touch))
            kept[i] = kept[--kept_count];
}

/* False if the read looks like polling, or cannot be followed. */
static bool keep_back(const struct host_touch *touch, const void *place,
                      const struct watched_thread *self)
{
    SCOPED_WATCH_LOCK;
    drop_unprovable_touches();
    for (struct kept_touch *each = kept; each < kept + kept_count; each++)
        if (is_own(each, self) && each->touch.work == touch->work &&
            each->touch.address == touch->address)
            return add_reader(each, place);
    if (kept_count == MAX_KEPT)
        return false;
    kept[kept_count++] = (struct kept_touch){*touch, self, self->life, false, 1, {place}};
    return true;
}

bool judge_access(const struct host_watch *watch, struct host_touch touch, const void *place,
                  const struct watched_thread *self)
{
    SCOPED_CLIENT_CALL;
    const enum touch_verdict verdict = client->judge(&touch);
    if (verdict == TOUCH_ORDERED)
        close_work(touch.work);
    if (verdict != TOUCH_CONFLICT)
        return false;
    touch.site = save_site(place);
    if (!watch->has_old_bytes || touch.is_write) {
        if (close_work(touch.work))
            client->report(&touch);
        return false;
    }
    const bool is_kept = keep_back(&touch, place, self);
    if (!is_kept)
        assume_polling(touch.work);
    return is_kept;
}

void judge_transfer(struct host_touch touch, const void *place)
{
    SCOPED_CLIENT_CALL;
    const enum touch_verdict verdict = client->judge(&touch);
    if (verdict != TOUCH_HARMLESS)
        close_work(touch.work);
    if (verdict == TOUCH_CONFLICT) {
        touch.site = save_site(place);
        client->report(&touch);
    }
}

void confirm_touches_in(struct span bytes)
{
    SCOPED_WATCH_LOCK;
    drop_unprovable_touches();
    for (struct kept_touch *each = kept; each < kept + kept_count; each++)
        each->is_confirmed |= span_holds(bytes, each->touch.address);
}

/* Another thread that still runs may be between the first two reads of its loop. */
static bool take_settled_touch(struct host_touch *touch)
{
    const struct watched_thread *const self = own_watched_thread();
    SCOPED_WATCH_LOCK;
    drop_unprovable_touches();
    for (struct kept_touch *each = kept; each < kept + kept_count; each++) {
        if (is_own(each, self) || each->life != each->thread->life) {
            *touch = each->touch;
            *each = kept[--kept_count];
            return true;
        }
    }
    return false;
}

void report_kept_touches(void)
{
    struct host_touch touch;
    while (kept_count > 0 && take_settled_touch(&touch)) {
        SCOPED_CLIENT_CALL;
        close_work(touch.work);
        client->report(&touch);
    }
}

void forget_kept_touches(void)
{
    kept_count = 0;
}
