#include "agent/unwritten/verdict.h"

#include "agent/accesses/lock.h"
#include "agent/accesses/unchecked.h"
#include "agent/link/notices.h"
#include "agent/registry/shared_record.h"

enum { MOST_REPORTS = 64 };

static bool is_same_use(const struct unwritten_use *one, const struct unwritten_use *other)
{
    return one->buffer.born_site == other->buffer.born_site &&
           one->reader.work.site == other->reader.work.site;
}

static struct reported_use {
    uint32_t born_site;
    uint32_t site;
} reported[MOST_REPORTS];
static size_t report_count;

static bool is_new(const struct unwritten_use *use)
{
    for (size_t i = 0; i < report_count; i++)
        if (reported[i].born_site == use->buffer.born_site &&
            reported[i].site == use->reader.work.site)
            return false;
    return report_count < MOST_REPORTS;
}

/* How far it is known to have got. */
static unsigned reach_of(const struct unwritten_use *use)
{
    if (use->download.work.kind || use->reader.work.kind == WORK_DOWNLOAD)
        return 2;
    return use->has_result || use->is_index;
}

/* The first are likeliest to be the cause, but one that has got further is likelier still. */
static void keep_doubt(struct doubts *doubts, const struct unwritten_use *use)
{
    size_t place = 0;
    while (place < doubts->count && !is_same_use(&doubts->each[place], use))
        place++;
    if (place == KEPT_DOUBTS) {
        place = 0;
        for (size_t i = 1; i < KEPT_DOUBTS; i++)
            place = reach_of(&doubts->each[i]) <= reach_of(&doubts->each[place]) ? i : place;
    }
    if (place < doubts->count && reach_of(use) <= reach_of(&doubts->each[place]))
        return;
    doubts->each[place] = *use;
    doubts->count += place == doubts->count;
}

static void report_once(const struct unwritten_use *use)
{
    lock_accesses();
    const bool is_first = is_new(use);
    if (is_first)
        reported[report_count++] =
            (struct reported_use){use->buffer.born_site, use->reader.work.site};
    unlock_accesses();
    struct fault_notice notice = new_notice(NOTICE_UNWRITTEN);
    notice.unwritten = *use;
    if (is_first)
        deliver_finding(&notice);
}

static void drop_doubt(struct doubts *doubts, const struct unwritten_use *use, bool if_unfinished)
{
    for (size_t i = 0; i < doubts->count; i++)
        if (is_same_use(&doubts->each[i], use) && (!if_unfinished || doubts->each[i].is_unfinished))
            doubts->each[i] = doubts->each[--doubts->count];
}

void drop_unfinished_doubt(const struct unwritten_use *use)
{
    lock_accesses();
    drop_doubt(&record_in_use()->last.doubts, use, true);
    unlock_accesses();
}

void judge_unwritten_use(const struct unwritten_use *use)
{
    struct doubts *const doubts = &record_in_use()->last.doubts;
    lock_accesses();
    if (use->is_proved)
        drop_doubt(doubts, use, false);
    else if (is_new(use))
        keep_doubt(doubts, use);
    unlock_accesses();
    if (use->is_proved)
        report_once(use);
}

void settle_doubts(bool has_failed)
{
    struct record *const record = record_in_use();
    const size_t count = record ? atomic_exchange(&record->last.doubts.count, 0) : 0;
    for (size_t i = 0; i < count && i < KEPT_DOUBTS; i++) {
        if (has_failed)
            report_once(&record->last.doubts.each[i]);
        else
            count_unchecked(UNCHECKED_SPARE_ROOM);
    }
}
