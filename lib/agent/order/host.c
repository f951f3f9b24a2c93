#include "agent/order/host.h"

#include "agent/accesses/budget.h"
#include "agent/accesses/gpu_traits.h"
#include "agent/accesses/lock.h"
#include "agent/accesses/timeline.h"
#include "agent/accesses/unchecked.h"
#include "agent/accesses/waits.h"
#include "agent/host_watch/first_read.h"
#include "agent/order/old_contents.h"
#include "agent/order/overlap.h"
#include "agent/order/races.h"
#include "agent/registry/contexts.h"
#include "agent/registry/shared_record.h"
#include "cuda/context.h"
#include "util/hash.h"

#include <stdlib.h>

enum { FIRST_WATCHES = 16, MOST_WATCHES = 128, MOST_OF_WORK = 8, LARGEST_FLAG = 8 };

struct watched {
    struct host_watch watch;
    struct work *work; /* NULL if the place is free */
    struct buffer_name buffer;
    struct party conflict; /* the work's side of the touch that was judged last */
    struct old_contents *old;
    uint8_t context;
    bool is_managed;
    bool was_read_early;
    bool is_gpu_busy; /* for longer than an early read could wait */
};

struct host_plan {
    bool may_be_polled; /* though it is not watched */
    size_t count;
    struct watched each[MOST_OF_WORK];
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
    watch.is_flag = watch.is_written && watch.size <= LARGEST_FLAG && is_host_memory(buffer);
    return watch;
}

/* A loop that only downloads the same bytes again may be polling them. One that also computes has
 * used what it read. */
static bool is_next_round(const struct work *work, const struct host_watch *watch)
{
    bool is_next = false;
    lock_accesses();
    for (const struct watched *each = watches; each < watches + MOST_WATCHES; each++)
        is_next |= each->work && each->watch.start - watch->start < watch->size &&
                   (work->name.kind == WORK_KERNEL || has_work_after(each->work->stamp));
    unlock_accesses();
    return is_next;
}

static void prepare_for_polling(struct watched *planned)
{
    const struct host_watch *const watch = &planned->watch;
    if (!watch->is_written)
        return;
    if (is_next_round(planned->work, watch))
        settle_host_touches_in(watch->start, watch->size);
    /* On some systems, the host must not touch managed memory while any kernel runs. */
    if (!planned->is_managed || gpu_has(CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS))
        planned->old = copy_old_contents(watch->start, watch->size, planned->is_managed);
    planned->context = current_context();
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
    list_buffers_of(work, &buffers);
    for (size_t i = 0; is_watched && i < buffers.count && plan->count < MOST_OF_WORK; i++) {
        const struct tracked_buffer *const buffer = buffers.each[i];
        const struct host_watch watch =
            is_visible_to_host(buffer) ? watch_for(work, buffer) : (struct host_watch){0};
        if (watch.size)
            plan->each[plan->count++] = (struct watched){.watch = watch,
                                                         .work = work,
                                                         .buffer = buffer->name,
                                                         .is_managed = !is_host_memory(buffer)};
    }
    unlock_accesses();
    for (size_t i = 0; i < plan->count; i++)
        prepare_for_polling(&plan->each[i]);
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
        *place = *planned;
        planned->old = NULL;
        hold_work(place->work);
        watch_count++;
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
        if (can_protect_host_pages() && add_watch(each) && protect(&each->watch))
            continue;
        count_unchecked(UNCHECKED_HOST_MEMORY);
        plan->may_be_polled |= each->watch.is_flag;
    }
    for (size_t i = 0; plan && i < plan->count; i++)
        free_old_contents(plan->each[i].old);
    if (plan && is_queued && plan->may_be_polled)
        note_stream_wait(stream);
    free(plan);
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
