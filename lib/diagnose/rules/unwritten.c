/* A read of memory that nothing had written. */
#include "diagnose/rules/rules.h"

#include "diagnose/phrases/buffers.h"
#include "diagnose/phrases/parties.h"

#include <inttypes.h>

static const char *consequence_of(const struct unwritten_use *use)
{
    const bool is_downloaded = use->download.work.kind;
    if (use->is_index)
        return ", and the value becomes part of an address";
    if (!use->has_result)
        return is_downloaded ? ", and it is still unwritten when it is downloaded" : "";
    if (use->host_site)
        return ", and the host reads a result that depends on it";
    return is_downloaded ? ", and a result that depends on it is downloaded"
                         : ", and a result depends on it";
}

static void state_read(const struct unwritten_use *use, cucheck_report *report)
{
    const struct object buffer = object_named(&use->buffer);
    if (use->reader.work.kind != WORK_KERNEL) {
        report_add_cause(report,
                         "this %s brings the host %s that nothing had written, from byte %" PRIu64
                         " of %s",
                         noun_of(&use->reader), exact_size(use->count).text, use->offset,
                         name_buffer(&buffer).text);
        return;
    }
    report_add_cause(report,
                     "this kernel reads byte %" PRIu64 " of %s, which nothing had written%s",
                     use->offset, name_buffer(&buffer).text, consequence_of(use));
}

static void advise(const struct unwritten_use *use, const char *writer, bool is_script,
                   cucheck_report *report)
{
    if (use->is_grid_short)
        report_add_hint(report, "launch %s with enough blocks%s", writer,
                        use->is_grid_rounded_down ? ", rounding the division up" : "");
    else if (use->writer.work.kind == WORK_KERNEL)
        report_add_hint(report, "check that %s covers all that is read", writer);
    else if (use->writer.work.kind)
        report_add_hint(report, "check the size of %s%s", writer,
                        is_script ? "" : ", which counts bytes and not elements");
    else
        report_add_hint(report, is_script ? "fill it first, or make it with zeros in place of empty"
                                          : "fill it first, with cudaMemset or an upload; fresh "
                                            "memory is not always zero");
    if (!use->is_proved)
        report_add_lead(report, "this may be why the process failed; it is harmless if those bytes "
                                "are spare room that the program ignores");
}

bool rule_unwritten(const struct facts *facts, cucheck_report *report)
{
    const struct unwritten_use *const use = facts->unwritten;
    const struct record *const record = facts->view.record;
    if (!use)
        return false;
    const struct object buffer = object_named(&use->buffer);
    name_kernel_of(report, record, &use->reader);
    state_read(use, report);
    if (use->is_grid_short)
        report_add_cause(
            report,
            "the kernel that wrote the rest would have written those bytes too, with more blocks");
    note_party(report, &facts->view, "read", &use->reader, true);
    note_life(report, record, &buffer);
    const struct phrase writer =
        use->writer.work.kind ? note_party(report, &facts->view, "written", &use->writer, false)
                              : (struct phrase){""};
    if (use->download.work.kind)
        note_party(report, &facts->view, "result", &use->download, false);
    if (use->host_site)
        report_add_saved_note(report, "used", "by the host", site_in(record, use->host_site));
    advise(use, writer.text, is_from_script(record, &use->reader), report);
    return true;
}
