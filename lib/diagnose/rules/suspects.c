/* A fault with no dump: the page that the driver saw, and the launches that may have made it. */
#include "diagnose/rules/rules.h"

#include "diagnose/match/fault_address.h"
#include "diagnose/match/suspects.h"
#include "diagnose/phrases/buffers.h"
#include "diagnose/phrases/launches.h"
#include "diagnose/phrases/sanitizer.h"
#include "diagnose/rules/guard.h"

#include <inttypes.h>

/* "in the launch of axpy, argument 2" */
static struct phrase name_evidence(const struct suspect *suspect, const struct arguments *arguments)
{
    struct phrase phrase;
    FORMAT(phrase.text, "in the %s %s, %.50s", suspect->run.is_copy ? "graph's" : "launch of",
           arguments->signature.name, name_pointer(arguments, &suspect->pointer).text);
    return phrase;
}

static void explain_live_buffer(const struct facts *facts, const char *pointer,
                                const struct location *place, cucheck_report *report)
{
    const struct extent page = faulting_page(facts);
    if (distance_between(extent_of(&place->buffer), page) == 0)
        report_add_lead(report,
                        "%s is %s, and so is that page: the kernel may be of another context or "
                        "GPU, or lack access to that memory",
                        pointer, describe_place(place).text);
    else
        report_add_lead(
            report, "%s is %s, and that page is %s of it: compare its size with the indices",
            pointer, describe_place(place).text, describe_miss(&place->buffer, page.start).text);
}

static void explain_evidence(const struct facts *facts, const struct suspect *suspect,
                             const struct arguments *arguments, bool is_first,
                             cucheck_report *report)
{
    const struct record *const record = facts->view.record;
    const struct pointer *const pointer = &suspect->pointer;
    const struct phrase subject = name_evidence(suspect, arguments);
    const struct owner owner = find_owner(arguments, pointer, faulting_page(facts));
    const struct location *const place = &owner.place;
    const bool is_alive = place->is == IN_LIVE_BUFFER || place->is == AT_BUFFERS_END;
    if (suspect->evidence == HAS_MISALIGNED_POINTER) {
        report_add_lead(report, "%s is no multiple of %u, the size of what it points to",
                        subject.text, arguments->signature.pointees[pointer->number - 1].size);
        return;
    }
    if (owner.doubt == OWNER_MAY_BE_NEIGHBOUR && is_first) {
        explain_owner_doubt(report, record, subject.text, &owner);
        return;
    }
    if (is_alive)
        explain_live_buffer(facts, subject.text, place, report);
    else
        report_add_lead(report, "%s %s %s", subject.text,
                        pointer->is_declared ? "is" : "looks like", describe_place(place).text);
    if (!is_first)
        return;
    note_history(report, record, place, arguments->moment);
    if (!facts->dump.page_fault.is_write)
        suggest_pointer_mode(report, pointer, place);
    if (!is_alive && suspect->evidence > HAS_NULL)
        advise_on_pointer(report, record, place, arguments->moment);
    if (place->buffer.kind != NO_OBJECT)
        warn_if_segment(report, record, &place->buffer);
}

/* For a page that no suspect's argument accounts for. */
static void place_page(const struct facts *facts, cucheck_report *report)
{
    const struct record *const record = facts->view.record;
    const struct location place = place_pointer(&facts->view, facts->dump.page_fault.start, NOW);
    if (place.is == IN_UNKNOWN || place.is == AT_BUFFERS_END) {
        report_add_hint(
            report,
            "that page is in no buffer that the record knows, and no argument was seen to point "
            "near it: an index may be far out of bounds, or a pointer in memory may be wrong");
        suggest_buffer_below(report, record, place.address, NOW);
        return;
    }
    report_add_lead(report,
                    "that page is %s; no argument was seen to point there, so a kernel may have "
                    "read its pointer from memory, or an index may have gone astray",
                    describe_place(&place).text);
    if (place.is == AT_ZERO)
        report_add_hint(report,
                        "in a kernel, malloc returns null once the device's heap is used up: if "
                        "one calls it, check its result, and raise cudaLimitMallocHeapSize");
    note_history(report, record, &place, NOW);
}

static void present(const struct facts *facts, const struct suspects *suspects, size_t index,
                    bool may_explain, cucheck_report *report)
{
    const struct suspect *const suspect = &suspects->each[index];
    const struct arguments arguments = arguments_of(&facts->view, &suspect->run);
    const bool is_worth_a_hint =
        index == 0 ? suspect->evidence != NO_EVIDENCE
                   : index == 1 && suspect->evidence > HAS_NULL && !facts->dump.page_fault.size;
    note_run(report, "suspect", &suspect->run, &arguments, index > 0);
    if (may_explain && is_worth_a_hint)
        explain_evidence(facts, suspect, &arguments, index == 0, report);
    if (index == 0)
        suspect_read_of_slack(&arguments, &(struct pointer){0}, faulting_page(facts), report);
    if (suspects->count == 1 && facts->code != CUDA_ERROR_ASSERT)
        note_pointers(report, &arguments, may_explain ? &suspect->pointer : &(struct pointer){0});
}

static void advise_on_assert(const struct facts *facts, const struct suspects *suspects,
                             cucheck_report *report)
{
    if (suspects->each[0].kind == NAMED_BY_ASSERTION)
        report_add_lead(report, "the first suspect has the name of the function that asserted");
    else if (suspects->count > 1 && suspects->each[0].kind >= CHECKS_ITS_INPUT)
        report_add_lead(report, "by its name, the first suspect checks the indices or labels that "
                                "it is given: compare them with their range");
    if (!*facts->dump.assertion.condition)
        report_add_hint(report,
                        "the GPU printed the assertion on stderr, with its function and line");
}

/* A preview's first line would be read, and then contradicted by the dump's. */
static bool is_too_soon_to_guess(const struct facts *facts, const struct suspects *suspects)
{
    const struct fault_notice *const lost = facts->dump.lost;
    const struct suspect *const first = &suspects->each[0];
    return lost && lost->kind == NOTICE_PREVIEW && !lost->obstacle && suspects->count > 1 &&
           first->kind == first[1].kind && first->evidence == first[1].evidence;
}

/* A preview is followed by a dump, which may give the line. An assert prints its own. */
static bool needs_line(const struct facts *facts)
{
    const struct fault_notice *const lost = facts->dump.lost;
    return !facts->dump.has_line && facts->code != CUDA_ERROR_ASSERT &&
           !(lost &&
             (may_be_on_request(lost) || (lost->kind == NOTICE_PREVIEW && !lost->obstacle)));
}

bool name_suspects(const struct facts *facts, cucheck_report *report)
{
    const struct record *const record = facts->view.record;
    const struct page_fault *const page = &facts->dump.page_fault;
    if (!record)
        return false;
    const struct suspects suspects = find_suspects(facts);
    const bool is_left_to_guard =
        page->size &&
        find_guarded_near(record, (struct extent){page->start, page->size}, NOW).kind != NO_OBJECT;
    if (page->size && !is_left_to_guard)
        report_add_cause(report, "the driver saw a %s in the page at %#" PRIx64,
                         page->is_write ? "write" : "read", page->start);
    state_unfinished(report, record, suspects.launches,
                     has_only_kernel(facts) ? "; only this kernel's are suspects"
                     : suspects.has_others  ? "; not all are shown"
                                            : "");
    if (is_too_soon_to_guess(facts, &suspects))
        report->guess = GUESS_NOTHING;
    for (size_t i = 0; i < suspects.count; i++)
        present(facts, &suspects, i, !is_left_to_guard, report);
    if (page->size && !is_left_to_guard && suspects.each[0].evidence == NO_EVIDENCE)
        place_page(facts, report);
    if (facts->code == CUDA_ERROR_ASSERT)
        advise_on_assert(facts, &suspects, report);
    if (suspects.count == 1 && !suspects.each[0].run.is_copy && needs_line(facts))
        suggest_sanitizer(report, record, "for the line", suspects.each[0].run.symbol);
    if (has_forgotten_runs(record))
        report_add_hint(
            report,
            "the record has wrapped, so an older launch may be the one: it keeps the last %d",
            KEPT_LAUNCHES);
    return suspects.launches > 0;
}
