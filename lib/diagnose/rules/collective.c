/* The part of a hang that is a wait for other ranks. */
#include "diagnose/rules/collective.h"

#include "diagnose/match/unfinished.h"
#include "frameworks/nccl.h"
#include "util/collective_names.h"

#include <inttypes.h>

enum { MOST_SHOWN = 3 };

static bool is_host_in_nccl(const struct hang *hang)
{
    for (size_t i = 0; hang && i < hang->count && i < MAX_WAITERS; i++)
        if (hang->waiters[i].is_in_nccl)
            return true;
    return false;
}

/* Under marks that is the first unfinished work of a stream, and not one that is behind another. */
static bool has_unfinished_nccl_kernel(const struct record *record)
{
    const struct unfinished work = find_unfinished(record);
    for (size_t i = 0; i < work.count; i++)
        if (!work.each[i].stream_op && is_nccl_kernel(work.each[i].run.symbol))
            return true;
    return false;
}

static void describe_collective(const struct group *group, const struct collective *collective,
                                struct text *text)
{
    const char *const type = element_type(collective->type).name;
    text_add(text, collective_name(collective->kind));
    if (collective->number)
        text_printf(text, " %" PRIu64, collective->number);
    if (is_point_to_point(collective->kind))
        text_printf(text, " %s rank %d", collective->kind == SEND ? "to" : "from",
                    collective->peer);
    if (group->size > 0)
        text_printf(text, " of a group of %d", group->size);
    text_printf(text, ", with %" PRIu64 " element%s%s%s", collective->count,
                collective->count == 1 ? "" : "s", type ? " of " : "", type ? type : "");
}

static bool note_group(const struct record *record, const struct group *group, bool is_brief,
                       cucheck_report *report)
{
    const struct collective_range range = find_collectives(record, group);
    char line[200];
    struct text text = text_in(line, sizeof line);
    uint32_t site = group->site;
    if (range.first_pending < range.end) {
        describe_collective(group, collective_at(group, range.first_pending), &text);
        site = collective_at(group, range.first_pending)->site;
    } else if (group->phase == GROUP_JOINING && group->size > 0) {
        text_printf(&text, "joining a group of %d", group->size);
    } else if (group->phase == GROUP_JOINING) {
        text_add(&text, "splitting a group");
    } else {
        return false;
    }
    struct trail *const trail =
        report_add_saved_note(report, "collective", line, site_in(record, site));
    if (trail)
        trail->is_brief = is_brief;
    return true;
}

bool note_collectives(const struct facts *facts, cucheck_report *report)
{
    const struct record *const record = facts->view.record;
    if (!record || !(is_host_in_nccl(facts->hang) || has_unfinished_nccl_kernel(record)))
        return false;
    size_t shown = 0;
    for (size_t i = 0; i < count_groups(&record->groups) && shown < MOST_SHOWN; i++)
        shown += note_group(record, &record->groups.each[i], shown > 0, report);
    report_add_lead(report, "it seems to wait for other ranks: one may not have got there, have "
                            "failed, or have asked for another operation");
    return true;
}
