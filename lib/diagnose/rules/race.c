/* Two pieces of work, or one and the host, that touch the same bytes in no fixed order. */
#include "diagnose/rules/rules.h"

#include "diagnose/phrases/buffers.h"
#include "diagnose/phrases/parties.h"

#include <inttypes.h>

static const char *verb_of(const struct party *party)
{
    if (party->work.kind == WORK_FREE || party->work.kind == WORK_ALLOCATION)
        return party->work.kind == WORK_FREE ? "releases" : "provides";
    return party->writes ? "writes" : "reads";
}

static const char *label_of(const struct party *party)
{
    if (party->work.kind == WORK_FREE || party->work.kind == WORK_ALLOCATION)
        return party->work.kind == WORK_FREE ? "freed" : "allocated";
    return party->writes ? "written" : "read";
}

static bool is_in_one_graph(const struct race *race)
{
    const struct work_name *const earlier = &race->earlier.work;
    const struct work_name *const later = &race->later.work;
    return earlier->is_node && later->is_node && earlier->stream.key == later->stream.key;
}

static const char *missing_order(const struct race *race)
{
    if (race->later.work.kind == WORK_HOST)
        return "the host has not waited for it";
    if (race->is_early_start)
        return "this kernel is allowed to start before that one ends";
    return is_in_one_graph(race) ? "no edge of their graph orders the two"
                                 : "nothing orders their two streams";
}

static void advise_on_host(const struct race *race, const char *earlier, bool is_script,
                           cucheck_report *report)
{
    if (is_script)
        report_add_hint(report,
                        "first wait for %s, with synchronize() on its stream or on an event "
                        "recorded after it%s",
                        earlier,
                        race->earlier.work.kind == WORK_KERNEL ? ""
                                                               : "; or copy without non_blocking");
    else
        report_add_hint(report,
                        "first wait for %s, with cudaStreamSynchronize on its stream, or "
                        "cudaEventSynchronize on an event recorded after it",
                        earlier);
}

static void advise_on_streams(const struct race *race, const char *earlier, bool is_script,
                              cucheck_report *report)
{
    const uint8_t kinds[] = {race->earlier.work.stream.kind, race->later.work.stream.kind};
    if (race->former.is_freed && race->former.kind == PYTORCH_TENSOR)
        report_add_hint(report,
                        "if %s is not on the stream that allocated the freed tensor, call "
                        "record_stream on that tensor before it is freed",
                        earlier);
    if (is_script && race->earlier.work.kind == WORK_COLLECTIVE)
        report_add_hint(report, "first call wait() on the handle of %s", earlier);
    else if (is_script)
        report_add_hint(report, "%smake this stream wait for %s, with wait_stream or wait_event",
                        race->former.is_freed ? "or " : "", earlier);
    else
        report_add_hint(report,
                        "record an event after %s, and make this stream wait for it with "
                        "cudaStreamWaitEvent; or put both on one stream",
                        earlier);
    if (!is_script && (kinds[0] == STREAM_LEGACY || kinds[1] == STREAM_LEGACY) &&
        (kinds[0] == STREAM_NON_BLOCKING || kinds[1] == STREAM_NON_BLOCKING))
        report_add_hint(report, "a non-blocking stream and the default stream do not wait for each "
                                "other, even for cudaMemset or a cudaMemcpy within the GPU");
}

static void advise(const struct race *race, const char *earlier, bool is_script,
                   cucheck_report *report)
{
    if (race->later.work.kind == WORK_HOST)
        advise_on_host(race, earlier, is_script, report);
    else if (race->is_early_start)
        report_add_hint(report, "call cudaGridDependencySynchronize() before that access");
    else if (is_in_one_graph(race))
        report_add_hint(report,
                        "add an edge between this node and %s; in a capture, make one's stream "
                        "wait for an event recorded after the other",
                        earlier);
    else
        advise_on_streams(race, earlier, is_script, report);
}

bool rule_race(const struct facts *facts, cucheck_report *report)
{
    const struct race *const race = facts->race;
    const struct record *const record = facts->view.record;
    if (!race)
        return false;
    const struct object buffer = object_named(&race->buffer);
    const struct object former = object_named(&race->former);
    name_kernel_of(report, record, &race->later);
    report_add_cause(report, "%s %s %s byte %" PRIu64 " of %s, which an earlier %s %s, and %s",
                     race->later.work.kind == WORK_HOST ? "the" : "this", noun_of(&race->later),
                     verb_of(&race->later), race->offset, name_buffer(&buffer).text,
                     noun_of(&race->earlier), verb_of(&race->earlier), missing_order(race));
    if (race->former.is_freed)
        report_add_cause(
            report,
            "the earlier %s was given %s, which was then freed, and whose memory was reused",
            noun_of(&race->earlier), name_buffer(&former).text);
    note_party(report, &facts->view, label_of(&race->later), &race->later, true);
    const struct phrase earlier =
        note_party(report, &facts->view, label_of(&race->earlier), &race->earlier, true);
    if (race->earlier.work.kind != WORK_ALLOCATION)
        note_life(report, record, &buffer);
    if (race->former.is_freed) {
        note_briefly(report, "reused", "from the array allocated at",
                     site_in(record, former.born_site));
        note_briefly(report, "freed", "", site_in(record, former.ended_site));
    }
    advise(race, earlier.text, is_from_script(record, &race->later), report);
    return true;
}
