/* Writes into a guarded buffer's slack, which are found only afterwards. */
#include "diagnose/rules/rules.h"

#include "diagnose/match/writers.h"
#include "diagnose/phrases/buffers.h"
#include "diagnose/phrases/launches.h"
#include "diagnose/phrases/sanitizer.h"

#include <inttypes.h>

/* The sanitizer takes a cache's whole segment for one buffer, and only PyTorch's can be turned off.
 */
static void offer_command(const struct facts *facts, const struct object *buffer,
                          const struct run *writer, cucheck_report *report)
{
    if (buffer->kind != MOVED_ARRAY || buffer->cache != CUPY)
        suggest_sanitizer(report, facts->view.record, "for the line", writer->symbol);
}

static void explain_writers(const struct writers *writers, cucheck_report *report)
{
    if (!writers->count)
        report_add_hint(report,
                        "no launch in the record was given that buffer: look at kernels that "
                        "read its pointer from memory, and at memsets and 2D copies");
    else if (writers->each[0].use == READS_ONLY)
        report_add_hint(report, "the suspects take that buffer as const: look also at kernels that "
                                "read its pointer from memory, and at memsets and 2D copies");
    else
        report_add_lead(report,
                        "the suspects are %sthe launches that were given that buffer, and "
                        "not as const",
                        writers->has_others ? "some of " : "");
}

static void note_owner(const struct facts *facts, const struct object *buffer,
                       cucheck_report *report)
{
    const struct damage *const damage = facts->damage;
    const struct record *const record = facts->view.record;
    if (damage->users > 1 && note_users_of_place(report, record, buffer, damage->first_moment))
        return;
    note_life(report, record, buffer);
    /* The record may have dropped the earliest of them. */
    if (damage->users > 1)
        report_add_hint(report,
                        "that is the latest of %" PRIu32 " buffers of its size to have had its "
                        "place, and an earlier one may have been overrun",
                        damage->users);
}

/* The first note gives the report its line, so that is a launch's only if no other could write. */
static void note_writers_and_life(const struct facts *facts, const struct object *buffer,
                                  cucheck_report *report)
{
    struct object all_users = *buffer;
    if (facts->damage->users > 1)
        all_users.born = facts->damage->first_moment;
    const struct writers writers = find_writers(&facts->view, &all_users);
    const bool has_one = writers.count == 1 && writers.each[0].use > READS_ONLY;
    if (!has_one)
        note_owner(facts, buffer, report);
    for (size_t i = 0; i < writers.count; i++) {
        const struct arguments arguments = arguments_of(&facts->view, &writers.each[i].run);
        note_run(report, "suspect", &writers.each[i].run, &arguments, i > 0);
    }
    if (has_one)
        note_owner(facts, buffer, report);
    explain_writers(&writers, report);
    if (has_one)
        offer_command(facts, buffer, &writers.each[0].run, report);
}

static void tell_of_span(const struct damaged_span *span, const struct object *buffer,
                         cucheck_report *report)
{
    const bool is_behind = span->first > buffer->start;
    if (span->count)
        report_add_cause(report, "%s changed %s of %s, at offsets %" PRId64 " to %" PRId64,
                         exact_size(span->count).text,
                         is_behind ? "past the end" : "before the start", name_buffer(buffer).text,
                         (int64_t)(span->first - buffer->start),
                         (int64_t)(span->last - buffer->start));
}

bool rule_damaged_slack(const struct facts *facts, cucheck_report *report)
{
    const struct damage *const damage = facts->damage;
    const struct record *const record = facts->view.record;
    if (!damage)
        return false;
    struct object buffer = place_pointer(&facts->view, damage->start, NOW).buffer;
    if (buffer.start != damage->start)
        buffer =
            (struct object){.start = damage->start, .size = damage->size, .kind = DEVICE_BUFFER};
    tell_of_span(&damage->after, &buffer, report);
    tell_of_span(&damage->before, &buffer, report);
    if (record)
        note_writers_and_life(facts, &buffer, report);
    if (record && buffer.ending == NOT_ENDED)
        report_add_saved_note(report, "found", damage->site ? "" : "at the end of the process",
                              site_in(record, damage->site));
    if (damage->after.count)
        report_add_hint(report, "under --guard=exact, a write past the end faults at its own line");
    if (damage->before.count)
        report_add_hint(
            report, "look for a negative index: under --guard=before, it faults at its own line");
    return true;
}
