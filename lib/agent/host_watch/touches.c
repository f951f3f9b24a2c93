#include "agent/host_watch/touches.h"

#include "agent/host_watch/early_reads.h"
#include "agent/host_watch/lock.h"
#include "agent/host_watch/table.h"
#include "agent/record/writing.h"

static const struct host_watch_client *client;

void prepare_touches(const struct host_watch_client *given)
{
    client = given;
}

bool close_work(uint64_t work)
{
    SCOPED_WATCH_LOCK;
    forget_early_reads_of(work);
    return end_work(work);
}

static void note_polling(uint64_t work)
{
    SCOPED_CLIENT_CALL;
    client->note_polling(work); /* first, since other threads may then read the flag unseen */
    close_work(work);
}

static bool has_pass_locked(uint64_t work)
{
    SCOPED_WATCH_LOCK;
    return has_pass(work);
}

void assume_polling(uint64_t work)
{
    if (!has_pass_locked(work))
        note_polling(work);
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

uint32_t save_site(const void *place)
{
    struct record *const record = record_in_use();
    return record ? site_from(record, place) : 0;
}

static bool keep_locked(const struct watched_thread *self, const struct host_watch *watch,
                        const struct host_touch *touch, const void *place)
{
    SCOPED_WATCH_LOCK;
    return keep_early_read(self, watch, touch, place);
}

/* The thread's first read of those bytes, if it has made one, is where its wait belongs. */
static struct host_touch first_touch(const struct watched_thread *self, struct host_touch touch)
{
    SCOPED_WATCH_LOCK;
    find_early_read(self, touch.address, &touch);
    return touch;
}

static void report(struct host_touch touch)
{
    if (close_work(touch.work))
        client->report(&touch);
}

bool judge_access(const struct host_watch *watch, struct host_touch touch, const void *place,
                  const struct watched_thread *self, struct old_bytes *old)
{
    SCOPED_CLIENT_CALL;
    const enum touch_verdict verdict = client->judge(&touch);
    if (verdict == TOUCH_ORDERED)
        close_work(touch.work);
    if (verdict != TOUCH_CONFLICT)
        return false;
    touch.site = save_site(place);
    if (touch.is_write) {
        report(first_touch(self, touch));
        return false;
    }
    const bool is_kept = keep_locked(self, watch, &touch, place);
    if (is_kept)
        *old = client->note_early_read(&touch);
    else
        note_polling(touch.work);
    return is_kept;
}

void decide_at_once(const struct host_watch *watch, const struct watched_thread *self,
                    uint64_t address)
{
    SCOPED_CLIENT_CALL;
    const struct host_touch touch = first_touch(self, (struct host_touch){.address = address});
    if (watch->is_flag || touch.work != watch->work)
        assume_polling(watch->work);
    else
        report(touch);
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

static bool find_settled_locked(struct span bytes, struct host_touch *touch)
{
    const struct watched_thread *const self = own_watched_thread();
    SCOPED_WATCH_LOCK;
    return find_settled_read(self, bytes, touch);
}

void report_early_reads(struct span bytes)
{
    struct host_touch touch;
    assume_polling_of_lost_flags();
    while (has_early_reads() && find_settled_locked(bytes, &touch)) {
        SCOPED_CLIENT_CALL;
        close_work(touch.work);
        client->report(&touch);
    }
}
