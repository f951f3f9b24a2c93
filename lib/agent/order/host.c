#include "agent/order/host.h"

#include "agent/accesses/budget.h"
#include "agent/accesses/lock.h"
#include "agent/accesses/timeline.h"
#include "agent/accesses/waits.h"
#include "agent/host_watch/first_read.h"
#include "agent/order/overlap.h"
#include "agent/order/races.h"
#include "agent/registry/contexts.h"
#include "agent/registry/shared_record.h"
#include "cuda/context.h"

enum { MOST_WATCHES = 128 };

struct watched {
    struct host_watch watch;
    struct work *work; /* NULL if the place is free */
    struct buffer_name buffer;
    struct party conflict; /* the work's side of the touch that was judged last */
    struct old_contents *old;
    uint8_t context;
    bool was_read_early;
    bool is_gpu_busy; /* for longer than an early read could wait */
};

static struct watched watches[MOST_WATCHES];
static atomic_size_t watch_count;
static atomic_bool has_polled;
static const struct watched *recorded_read; /* whose early read the record has */

static struct watched *find_watch(uint64_t number)
{
    struct watched *const watched = &watches[number % MOST_WATCHES];
    return watched->work && watched->watch.work == number ? watched : NULL;
}

static void drop_watch(struct watched *watched)
{
    if (!watched)
        return;
    if (watched == recorded_read) {
        record_in_use()->last.has_early_read = false;
        recorded_read = NULL;
    }
    free_old_contents(watched->old);
    release_work(watched->work);
    watched->work = NULL;
    watch_count--;
}

static enum touch_verdict judge_touch(const struct host_touch *touch)
{
    enum touch_verdict verdict = TOUCH_ORDERED;
    lock_accesses();
    follow_marks();
    struct watched *const watched = find_watch(touch->work);
    if (!watched || has_passed(&host_clock, watched->work->stamp) || is_held_back(watched->work))
        drop_watch(watched);
    else if (conflicts_with_host(watched->work, touch->address, touch->is_write,
                                 &watched->conflict))
        verdict = TOUCH_CONFLICT;
    else
        verdict = TOUCH_HARMLESS;
    unlock_accesses();
    return verdict;
}

static struct race race_of(const struct watched *watched, const struct host_touch *touch)
{
    return (struct race){
        .earlier = watched->conflict,
        .later = {.work = {.kind = WORK_HOST, .site = touch->site}, .writes = touch->is_write},
        .buffer = watched->buffer,
        .offset = touch->address - watched->buffer.start};
}

/* The old bytes may well make the process crash or hang before the report is due. */
static void record_early_read(const struct watched *watched, const struct host_touch *touch)
{
    struct last_events *const last = &record_in_use()->last;
    if (recorded_read)
        return;
    recorded_read = watched;
    last->early_read = race_of(watched, touch);
    last->has_early_read = true;
}

/* The reading thread may have no context of its own. */
static bool await_idle_gpu(uint8_t number)
{
    if (!hold_context(number))
        return false;
    SCOPED_CHARGE;
    bool is_idle = false;
    if (keep_captures_off()) {
        const struct context context = {.driver = driver_if_loaded(),
                                        .handle = context_handle(number)};
        SCOPED_CONTEXT(&context);
        is_idle = await_context_briefly();
        allow_captures();
    }
    release_context(number);
    return is_idle;
}

static struct old_bytes note_early_read(const struct host_touch *touch)
{
    lock_accesses();
    struct watched *watched = find_watch(touch->work);
    struct old_bytes old = old_bytes_from(watched ? watched->old : NULL, touch->address);
    const uint8_t context = old.size && !watched->is_gpu_busy ? watched->context : 0;
    if (watched)
        record_early_read(watched, touch);
    unlock_accesses();
    old.is_gpu_idle = context && await_idle_gpu(context);
    lock_accesses();
    watched = find_watch(touch->work);
    if (watched)
        watched->was_read_early = true;
    if (watched && context)
        watched->is_gpu_busy = !old.is_gpu_idle;
    unlock_accesses();
    return old;
}

static void report_touch(const struct host_touch *touch)
{
    lock_accesses();
    struct watched *const watched = find_watch(touch->work);
    if (watched) {
        const struct race race = race_of(watched, touch);
        keep_race(&race);
        join_stamp(&host_clock, watched->work->stamp);
    }
    drop_watch(watched);
    unlock_accesses();
    report_kept_races();
}

static void note_polling(uint64_t number)
{
    has_polled = true;
    note_wait_for_everything();
    lock_accesses();
    drop_watch(find_watch(number));
    unlock_accesses();
}

void prepare_host_races(void)
{
    static const struct host_watch_client client = {judge_touch, note_early_read, report_touch,
                                                    note_polling};
    prepare_host_watch(&client);
}

bool does_host_poll(void)
{
    return has_polled;
}

bool has_spare_watches(void)
{
    return watch_count < MOST_WATCHES / 2;
}

bool has_work_since_watch(const struct host_watch *watch)
{
    bool has_work = false;
    lock_accesses();
    for (const struct watched *each = watches; each < watches + MOST_WATCHES; each++)
        has_work |= each->work && each->watch.start - watch->start < watch->size &&
                    has_work_after(each->work->stamp);
    unlock_accesses();
    return has_work;
}

/* False if there is no room. */
static bool add_watch(struct planned_watch *planned)
{
    static uint64_t last_number;
    bool is_added = false;
    lock_accesses();
    for (size_t i = 0; !is_added && i < MOST_WATCHES; i++) {
        struct watched *const place = &watches[++last_number % MOST_WATCHES];
        if (place->work)
            continue;
        planned->watch.work = last_number;
        *place = (struct watched){.watch = planned->watch,
                                  .work = planned->work,
                                  .buffer = planned->buffer,
                                  .old = planned->old,
                                  .context = planned->context};
        planned->old = NULL;
        hold_work(place->work);
        watch_count++;
        is_added = true;
    }
    unlock_accesses();
    return is_added;
}

bool begin_watch(struct planned_watch *planned)
{
    if (!add_watch(planned))
        return false;
    if (watch_host_memory(&planned->watch))
        return true;
    lock_accesses();
    drop_watch(find_watch(planned->watch.work));
    unlock_accesses();
    return false;
}

static bool is_dropped(uint64_t number)
{
    lock_accesses();
    const bool is_over = !find_watch(number);
    unlock_accesses();
    return is_over;
}

/* Those in the range, and any whose work the host has waited for. */
static void end_watches(uint64_t start, uint64_t size)
{
    if (watch_count) {
        lock_accesses();
        follow_marks();
        for (struct watched *each = watches; each < watches + MOST_WATCHES; each++)
            if (each->work &&
                (each->watch.start - start < size || has_passed(&host_clock, each->work->stamp)))
                drop_watch(each);
        unlock_accesses();
    }
    end_host_watches(is_dropped);
}

/* Of size 0 if there is none. */
static struct host_watch take_finished_early_read(void)
{
    struct host_watch watch = {0};
    lock_accesses();
    for (struct watched *each = watches; !watch.size && each < watches + MOST_WATCHES; each++) {
        if (each->work && each->was_read_early && has_passed(&host_clock, each->work->stamp)) {
            each->was_read_early = false;
            watch = each->watch;
        }
    }
    unlock_accesses();
    return watch;
}

/* A loop that polls memory may well query its stream too, or wait for other work. */
void end_finished_watches(bool has_blocked)
{
    struct host_watch watch;
    while (has_blocked && watch_count && (watch = take_finished_early_read()).size)
        settle_host_touches_in(watch.start, watch.size);
    end_watches(0, 0);
}

void end_watches_in(uint64_t start, uint64_t size)
{
    settle_host_touches_in(start, size);
    stop_awaiting_reads_in(start, size);
    end_watches(start, size);
}
