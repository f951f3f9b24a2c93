#include "agent/order/host.h"

#include "agent/accesses/budget.h"
#include "agent/accesses/lock.h"
#include "agent/accesses/timeline.h"
#include "agent/accesses/unchecked.h"
#include "agent/accesses/waits.h"
#include "agent/host_watch/host_watch.h"
#include "agent/order/overlap.h"
#include "agent/order/races.h"
#include "agent/registry/contexts.h"
#include "os/turn.h"
#include "util/hash.h"

#include <stdlib.h>
#include <string.h>

enum { FIRST_WATCHES = 16, MOST_WATCHES = 128, MOST_OF_WORK = 8, MOST_RENEWALS = 64 };

struct watched {
    struct host_watch watch;
    struct work *work; /* NULL if the place is free */
    struct buffer_name buffer;
    bool is_managed;
    bool is_protected;
    unsigned renewals;
    struct party conflict; /* the work's side of the touch that was judged last */
};

struct host_plan {
    bool may_be_polled; /* though it is not watched */
    size_t count;
    struct watched each[MOST_OF_WORK];
};

static struct watched watches[MOST_WATCHES];
static atomic_size_t watch_count, managed_count;
static atomic_bool has_polled;

static struct watched *find_watch(uint64_t number)
{
    struct watched *const watched = &watches[number % MOST_WATCHES];
    return watched->work && watched->watch.work == number ? watched : NULL;
}

static void drop_watch(struct watched *watched)
{
    if (!watched)
        return;
    release_work(watched->work);
    watched->work = NULL;
    watch_count--;
    managed_count -= watched->is_managed;
}

static enum touch_verdict judge_touch(const struct host_touch *touch)
{
    enum touch_verdict verdict = TOUCH_ORDERED;
    lock_accesses();
    follow_marks();
    struct watched *const watched = find_watch(touch->work);
    if (!watched || has_passed(&host_clock, watched->work->stamp) || is_held_back(watched->work))
        drop_watch(watched);
    else if (conflicts_with_host(watched->work, touch->address, touch->is_write, &watched->conflict))
        verdict = TOUCH_CONFLICT;
    else
        verdict = TOUCH_HARMLESS;
    unlock_accesses();
    return verdict;
}

static void report_touch(const struct host_touch *touch)
{
    lock_accesses();
    struct watched *const watched = find_watch(touch->work);
    if (watched) {
        keep_race(&(struct race){.earlier = watched->conflict,
                                 .later = {.work = {.kind = WORK_HOST, .site = touch->site},
                                           .writes = touch->is_write},
                                 .buffer = watched->buffer,
                                 .offset = touch->address - watched->buffer.start});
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
    static const struct host_watch_client client = {judge_touch, report_touch, note_polling};
    prepare_host_watch(&client);
}

bool does_host_poll(void)
{
    return has_polled;
}

static void include_bytes(struct host_watch *watch, uint64_t start, uint64_t size, bool is_written)
{
    const uint64_t old_end = watch->start + watch->size;
    const uint64_t end = watch->size && old_end > start + size ? old_end : start + size;
    watch->start = watch->size && watch->start < start ? watch->start : start;
    watch->size = end - watch->start;
    watch->is_written |= is_written;
}

/* From the first to the last byte of the buffer that the work is known to touch. */
static struct host_watch watch_for(struct work *work, const struct tracked_buffer *buffer)
{
    const struct buffer_name *const name = &buffer->name;
    const struct footprint *const footprint = footprint_of(work);
    struct host_watch watch = {.owns_pages = buffer->memory != REGISTERED_BUFFER};
    for (size_t side = 0; side < SIDE_COUNT; side++)
        if (work->rows[side].address - name->start < name->size)
            include_bytes(&watch, work->rows[side].address, extent_of_work(work, side),
                          side == DESTINATION);
    for (size_t i = 0; footprint && i < footprint->count; i++) {
        const struct access *const access = &footprint->each[i];
        if (access->address - name->start < name->size)
            include_bytes(&watch, access->address, access->size, access->kind != ACCESS_READ);
    }
    if (watch.size && watch.start + watch.size > name->start + name->size)
        watch.size = name->start + name->size - watch.start;
    watch.has_old_bytes = watch.is_written && watch.size <= sizeof watch.old_bytes;
    return watch;
}

struct host_plan *plan_host_watches(struct work *work)
{
    const uint64_t place = hash_number(hash_number(0, work->name.site), work->name.node_site);
    const bool is_watched = is_due(count_chance(CHECK_HOST, place), FIRST_WATCHES);
    struct host_plan *const plan = is_watched || has_polled ? calloc(1, sizeof *plan) : NULL;
    struct buffer_list buffers;
    if (!plan)
        return NULL;
    plan->may_be_polled = !is_watched;
    lock_accesses();
    list_buffers(work, &buffers);
    for (size_t i = 0; is_watched && i < buffers.count && plan->count < MOST_OF_WORK; i++) {
        const struct tracked_buffer *const buffer = buffers.each[i];
        const struct host_watch watch =
            is_visible_to_host(buffer) ? watch_for(work, buffer) : (struct host_watch){0};
        if (watch.size)
            plan->each[plan->count++] = (struct watched){
                watch, work, buffer->name, .is_managed = buffer->memory == MANAGED_BUFFER};
    }
    unlock_accesses();
    for (size_t i = 0; i < plan->count; i++) {
        struct host_watch *const watch = &plan->each[i].watch;
        /* On some systems, the host may not touch managed memory while any kernel runs. */
        watch->has_old_bytes &= !plan->each[i].is_managed;
        if (watch->has_old_bytes)
            memcpy(&watch->old_bytes, as_pointer(watch->start), watch->size);
    }
    return plan;
}

/* False if there is no room. */
static bool add_watch(struct watched *planned)
{
    static uint64_t last_number;
    bool is_added = false;
    lock_accesses();
    for (size_t i = 0; !is_added && i < MOST_WATCHES; i++) {
        struct watched *const place = &watches[++last_number % MOST_WATCHES];
        if (place->work)
            continue;
        planned->watch.work = last_number;
        planned->is_protected = !planned->is_managed;
        *place = *planned;
        hold_work(place->work);
        watch_count++;
        managed_count += place->is_managed;
        is_added = true;
    }
    unlock_accesses();
    return is_added;
}

static bool protect(const struct host_watch *watch)
{
    SCOPED_CHARGE;
    if (watch_host_memory(watch))
        return true;
    lock_accesses();
    drop_watch(find_watch(watch->work));
    unlock_accesses();
    return false;
}

void start_host_watches(struct host_plan *plan, CUstream stream, bool is_queued)
{
    for (size_t i = 0; plan && is_queued && i < plan->count; i++) {
        struct watched *const each = &plan->each[i];
        if (add_watch(each) && (each->is_managed || protect(&each->watch)))
            continue;
        count_unchecked(UNCHECKED_HOST_MEMORY);
        plan->may_be_polled |= each->watch.has_old_bytes;
    }
    if (plan && is_queued && plan->may_be_polled)
        note_stream_wait(stream);
    free(plan);
}

static bool is_unprotected(uint64_t number)
{
    lock_accesses();
    const struct watched *const watched = find_watch(number);
    const bool is_over = !watched || !watched->is_protected;
    unlock_accesses();
    return is_over;
}

static void drop_watches_if(bool (*is_over)(struct watched *watched, struct table_key range),
                            struct table_key range)
{
    if (watch_count) {
        lock_accesses();
        follow_marks();
        for (size_t i = 0; i < MOST_WATCHES; i++)
            if (watches[i].work && is_over(&watches[i], range))
                drop_watch(&watches[i]);
        unlock_accesses();
    }
    end_host_watches(is_unprotected);
}

static bool is_finished(struct watched *watched, struct table_key unused)
{
    (void)unused;
    return has_passed(&host_clock, watched->work->stamp);
}

void end_finished_watches(void)
{
    drop_watches_if(is_finished, (struct table_key){0});
}

static bool is_inside(struct watched *watched, struct table_key range)
{
    return watched->watch.start - range.start < range.size;
}

void end_watches_in(uint64_t start, uint64_t size)
{
    settle_host_touches();
    drop_watches_if(is_inside, (struct table_key){start, size});
}

/* The kernel's driver gives the GPU no more access to managed memory than the host has. So it is
 * protected only while the GPU is idle and no thread is giving it work. */
static struct turn managed_turn;
static atomic_bool may_be_protected;
static atomic_uint calls_begun, calls_ended;

static bool suspend_if_managed(struct watched *watched, struct table_key unused)
{
    (void)unused;
    watched->is_protected &= !watched->is_managed;
    return watched->is_managed && ++watched->renewals > MOST_RENEWALS;
}

void release_managed_memory(void)
{
    calls_begun++;
    if (!may_be_protected)
        return;
    const bool has_turn = turn_take(&managed_turn);
    drop_watches_if(suspend_if_managed, (struct table_key){0});
    may_be_protected = false;
    if (has_turn)
        turn_end(&managed_turn);
}

static void protect_each_managed(void)
{
    for (size_t i = 0; i < MOST_WATCHES; i++) {
        lock_accesses();
        const struct host_watch watch = watches[i].watch;
        const bool is_wanted = watches[i].work && !watches[i].is_protected;
        watches[i].is_protected = true;
        unlock_accesses();
        if (is_wanted && !protect(&watch))
            count_unchecked(UNCHECKED_HOST_MEMORY);
    }
}

static bool is_unwatchable(struct watched *watched, struct table_key unused)
{
    (void)unused;
    if (!watched->is_protected)
        count_unchecked(UNCHECKED_HOST_MEMORY);
    return !watched->is_protected;
}

void protect_managed_memory(void)
{
    const unsigned ended = ++calls_ended;
    if (!managed_count)
        return;
    end_finished_watches();
    bool is_idle = false;
    if (managed_count && !has_several_contexts() && has_time_to_check() && keep_captures_off()) {
        SCOPED_CHARGE;
        is_idle = await_context_briefly();
        allow_captures();
    }
    if (!is_idle || !turn_take(&managed_turn)) {
        drop_watches_if(is_unwatchable, (struct table_key){0});
        return;
    }
    may_be_protected = true;
    if (calls_begun == ended)
        protect_each_managed();
    turn_end(&managed_turn);
}
