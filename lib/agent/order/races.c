#include "agent/order/races.h"

#include "agent/accesses/budget.h"
#include "agent/accesses/lock.h"
#include "agent/accesses/signals.h"
#include "agent/accesses/unchecked.h"
#include "agent/link/notices.h"
#include "agent/order/overlap.h"
#include "util/hash.h"

enum { FIRST_PROOFS = 64, MOST_WAITING = 8, MOST_REPORTS = 256 };

static struct race waiting[MOST_WAITING];
static atomic_size_t waiting_count;

static uint64_t hash_line(const struct work_name *work)
{
    return hash_number(hash_number(hash_number(work->kind, work->site), work->node_site),
                       work->kernel);
}

/* The same in either order, as a loop has them. */
static uint64_t hash_pair(const struct work_name *one, const struct work_name *other)
{
    return hash_line(one) + hash_line(other);
}

static bool is_first_report(uint64_t pair)
{
    static uint64_t reported[MOST_REPORTS];
    static size_t count;
    for (size_t i = 0; i < count; i++)
        if (reported[i] == pair)
            return false;
    if (count == MOST_REPORTS)
        return false;
    reported[count++] = pair;
    return true;
}

void keep_race(const struct race *race)
{
    if (waiting_count < MOST_WAITING &&
        is_first_report(hash_pair(&race->earlier.work, &race->later.work)))
        waiting[waiting_count++] = *race;
}

void report_kept_races(void)
{
    while (waiting_count) {
        struct fault_notice notice = new_notice(NOTICE_RACE);
        lock_accesses();
        const size_t count = waiting_count;
        if (count) {
            notice.race = waiting[0];
            memmove(waiting, waiting + 1, (count - 1) * sizeof *waiting);
            waiting_count--;
        }
        unlock_accesses();
        if (count)
            deliver_finding(&notice);
    }
}

bool is_held_back(const struct work *work)
{
    return work->open_gate && has_closed_gate(work->open_gate, work->stamp.serial);
}

static struct shared_bytes share_bytes(const struct use *use, struct work *work,
                                       const struct tracked_buffer *buffer)
{
    const uint64_t place = place_of(buffer);
    const uint64_t first = use->place > place ? use->place : place;
    const uint64_t earlier_end = use->place + use->buffer.size;
    const uint64_t later_end = place + buffer->name.size;
    return (struct shared_bytes){
        {use->work, work},
        {use->buffer.start + (first - use->place), buffer->name.start + (first - place)},
        (earlier_end < later_end ? earlier_end : later_end) - first};
}

static bool may_start_early(const struct work *earlier, const struct work *later)
{
    return later->overlapped == earlier->stamp.serial && earlier->launch.code &&
           traits_of_code(earlier->launch.code).starts_next_kernel;
}

static void compare(const struct use *use, struct work *work, struct tracked_buffer *buffer,
                    struct clock *clock)
{
    struct work *const earlier = use->work;
    const bool needs_simulation =
        earlier->name.kind == WORK_KERNEL || work->name.kind == WORK_KERNEL;
    const uint64_t pair = hash_pair(&earlier->name, &work->name);
    const uint32_t chance = count_chance(CHECK_PAIR, pair);
    const struct shared_bytes shared = share_bytes(use, work, buffer);
    struct race race = {.is_early_start = has_passed(clock, earlier->stamp)};
    const enum overlap overlap = !needs_simulation || is_due(chance, FIRST_PROOFS)
                                     ? find_overlap(&shared, &race)
                                     : NO_OVERLAP;
    if (overlap == OVERLAP_BY_DESIGN)
        remember(IS_FLAG_DOWNLOAD, pair);
    if (is_remembered(IS_FLAG_DOWNLOAD,
                      pair)) /* the host may learn from it how far the kernel is */
        join_clock(&host_clock, clock_of_all_work());
    if (overlap == OVERLAP_UNKNOWN && chance == 1)
        count_unchecked(UNCHECKED_PAIR);
    if (overlap != OVERLAP_PROVED)
        return;
    if (!race.is_early_start &&
        (is_held_back(earlier) || (earlier->open_gate && work->may_open_gate))) {
        count_unchecked(UNCHECKED_BEHIND_GATE);
        return;
    }
    race.buffer = buffer->name;
    race.former = use->buffer.is_freed ? use->buffer : (struct buffer_name){0};
    race.offset += shared.starts[1] - buffer->name.start;
    keep_race(&race);
    work->is_raced = true;
    buffer->has_pattern = false; /* the race explains any that is read */
    join_stamp(clock, earlier->stamp);
}

void look_for_races(struct work *work, const struct buffer_list *buffers, struct clock *clock)
{
    for (size_t i = 0; i < buffers->count; i++) {
        struct tracked_buffer *const buffer = buffers->each[i];
        for (size_t j = buffer->use_count; j-- > 0;) {
            const struct use *const use = &buffer->uses[j];
            if (!has_passed(clock, use->work->stamp) || may_start_early(use->work, work))
                compare(use, work, buffer, clock);
        }
        add_use(buffer, work);
    }
}
