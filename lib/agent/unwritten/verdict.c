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

static bool has_reached_host(const struct unwritten_use *use)
{
    return use->download.work.kind || use->reader.work.kind == WORK_DOWNLOAD;
}

/* The first are likeliest to be the cause, but one that has reached the host is likelier still. */
static void keep_doubt(struct doubts *doubts, const struct unwritten_use *use)
{
    size_t place = 0;
    while (place < doubts->count && !is_same_use(&doubts->each[place], use))
        place++;
    for (size_t i = 0; place == KEPT_DOUBTS && has_reached_host(use) && i < KEPT_DOUBTS; i++)
        place = has_reached_host(&doubts->each[i]) ? place : i;
    if (place == KEPT_DOUBTS || (place < doubts->count && !has_reached_host(use)))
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

static void drop_doubt(struct doubts *doubts, const struct unwritten_use *use)
{
    for (size_t i = 0; i < doubts->count; i++)
        if (is_same_use(&doubts->each[i], use))
            doubts->each[i] = doubts->each[--doubts->count];
}

void judge_unwritten_use(const struct unwritten_use *use)
{
    struct doubts *const doubts = &record_in_use()->last.doubts;
    lock_accesses();
    if (use->is_proved)
        drop_doubt(doubts, use);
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
