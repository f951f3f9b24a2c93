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

static bool is_first_report(const struct unwritten_use *use)
{
    static struct {
        uint32_t born_site, site;
    } reported[MOST_REPORTS];
    static size_t count;
    for (size_t i = 0; i < count; i++)
        if (reported[i].born_site == use->buffer.born_site &&
            reported[i].site == use->reader.work.site)
            return false;
    if (count == MOST_REPORTS)
        return false;
    reported[count].born_site = use->buffer.born_site;
    reported[count++].site = use->reader.work.site;
    return true;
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

static void report_use(const struct unwritten_use *use)
{
    struct fault_notice notice = new_notice(NOTICE_UNWRITTEN);
    notice.unwritten = *use;
    deliver_finding(&notice);
}

void judge_unwritten_use(const struct unwritten_use *use)
{
    lock_accesses();
    const bool is_reported = use->is_proved && is_first_report(use);
    if (use->is_proved)
        record_in_use()->last.doubts.count = 0;
    else if (!has_delivered_finding())
        keep_doubt(&record_in_use()->last.doubts, use);
    unlock_accesses();
    if (is_reported)
        report_use(use);
}

void settle_doubts(int exit_status)
{
    struct doubts *const doubts = &record_in_use()->last.doubts;
    const size_t kept = atomic_exchange(&doubts->count, 0);
    const size_t count = has_delivered_finding() ? 0 : kept;
    for (size_t i = 0; i < count && i < KEPT_DOUBTS; i++) {
        if (exit_status)
            report_use(&doubts->each[i]);
        else
            count_unchecked(UNCHECKED_SPARE_ROOM);
    }
}
