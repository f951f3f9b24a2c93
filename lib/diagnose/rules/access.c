/* What a faulting instruction did, and which launch led to it. */
#include "diagnose/rules/access.h"

#include "diagnose/match/fault_address.h"
#include "diagnose/phrases/buffers.h"
#include "diagnose/phrases/launches.h"
#include "diagnose/phrases/sanitizer.h"
#include "diagnose/rules/guard.h"
#include "dump/exceptions.h"

#include <inttypes.h>

static struct phrase describe_action(const struct access *access)
{
    struct phrase action;
    if (access->kind == ACCESS_ATOMIC)
        FORMAT(action.text, "made an atomic update");
    else
        FORMAT(action.text, "%s %s", access->kind == ACCESS_READ ? "read" : "wrote",
               access->size ? exact_size(access->size).text : "memory");
    return action;
}

static void name_touchers(const struct faulty_access *it)
{
    const struct fault_snapshot *const snapshot = it->snapshot;
    uint64_t lowest = UINT64_MAX;
    uint64_t highest = 0;
    for (size_t i = 0; i < snapshot->toucher_count; i++) {
        lowest = snapshot->touchers[i].address < lowest ? snapshot->touchers[i].address : lowest;
        highest = snapshot->touchers[i].address > highest ? snapshot->touchers[i].address : highest;
    }
    if (lowest == highest)
        report_add_cause(it->report, "its warp %s at %#" PRIx64, it->action.text, lowest);
    else
        report_add_cause(it->report,
                         "the threads of its warp each %s, at addresses from %#" PRIx64
                         " to %#" PRIx64,
                         it->action.text, lowest, highest);
}

static bool explain_misalignment(const struct faulty_access *it)
{
    const struct arguments *const arguments = &it->match.arguments;
    const unsigned size = it->snapshot->access.size;
    const struct location touched =
        place_pointer(&it->facts->view, it->fault.start, arguments->moment);
    char rest[64];
    if (it->thread)
        state_toucher(it->report, it->facts->dump.fault, it->thread, it->action.text,
                      FORMAT(rest, ", which is not a multiple of %u", size));
    if (it->base.number)
        explain_through_base(it);
    else if (!it->thread && it->snapshot->access.kind != NO_ACCESS)
        report_add_cause(it->report, "the instruction %s", it->action.text);
    if (it->base.number && size && it->base.place.address % size)
        report_add_lead(it->report, "that pointer is itself no multiple of %u", size);
    return blame_exact_guard(it->facts, it->thread ? &touched : NULL, arguments, &it->base,
                             it->report);
}

/* The driver keeps only the first page, and several instructions may have faulted. */
static bool is_page_of_another_pointer(const struct faulty_access *it, struct extent page)
{
    if (!it->base.number || it->base.place.is == AT_ZERO || leads_into(&it->base, page))
        return false;
    return page.start < NEAR_NULL || word_leading_into(&it->match.arguments, page).number ||
           it->facts->dump.page_fault.is_write == (it->snapshot->access.kind == ACCESS_READ);
}

static bool explain_address(struct faulty_access *it)
{
    const struct extent page = faulting_page(it->facts);
    it->base = find_base(it->facts, &it->match.arguments);
    it->thread = find_faulting_thread(it->facts, &it->match.arguments, &it->base);
    if (it->thread)
        it->fault = (struct extent){it->thread->address, 1};
    else if (page.size && !is_misaligned(it) && !is_page_of_another_pointer(it, page))
        it->fault = page;
    if (!it->thread && it->snapshot->toucher_count && !it->record)
        name_touchers(it);
    if (is_misaligned(it))
        return explain_misalignment(it);
    const bool has_advice = it->base.number ? explain_through_base(it) : explain_without_base(it);
    /* A pointer that was wrong to begin with needs no address. */
    if (!it->fault.size && it->match.has_run &&
        (!it->base.number || it->base.place.is == IN_LIVE_BUFFER))
        suggest_sanitizer(it->report, it->record, "for the thread and the address",
                          it->match.run.symbol);
    return has_advice;
}

static bool explain_local_memory(const struct faulty_access *it)
{
    const struct access *const access = &it->snapshot->access;
    const uint64_t limit = it->match.has_run ? it->match.run.context->stack_limit : 0;
    /* A called function's access at a fixed place in its frame has no index that could be wrong. */
    if (access->bases[0] != STACK_POINTER || access->bases[1] != NOWHERE ||
        it->facts->dump.fault->call_depth == 0) {
        report_add_cause(it->report, "it %s of local memory", it->action.text);
        report_add_hint(it->report,
                        "compare the index with the size of the thread's own array; if it is "
                        "right, the stack has overflowed: raise cudaLimitStackSize");
        return true;
    }
    report_add_cause(it->report, "it overflowed its stack%s%s", limit ? ", whose limit is " : "",
                     limit ? exact_size(limit).text : "");
    report_add_hint(it->report, "bound the recursion, or call "
                                "cudaDeviceSetLimit(cudaLimitStackSize, bytes) before the launch");
    return true;
}

static bool explain_shared_memory(const struct faulty_access *it)
{
    const bool knows_size = it->match.has_run && !it->match.has_rival && it->match.are_certain;
    const uint32_t size = it->match.run.shape.shared_bytes;
    report_add_cause(it->report, "it %s of shared memory, past what its block has",
                     it->action.text);
    if (knows_size && size == 0)
        report_add_lead(
            it->report,
            "the launch asked for no dynamic shared memory: an extern __shared__ array needs its "
            "size in bytes as the launch's third parameter; for a fixed array, check the index");
    else if (knows_size)
        report_add_lead(it->report,
                        "the launch asked for %s of dynamic shared memory: compare the index with "
                        "that, which is in bytes and not in elements",
                        exact_size(size).text);
    else
        report_add_hint(
            it->report,
            "compare the index with the array's size, and with the launch's dynamic shared memory");
    return true;
}

static void note_launch(const struct faulty_access *it)
{
    const struct launch_match *const match = &it->match;
    char line[600];
    struct text text = text_in(line, sizeof line);
    if (match->has_run) {
        note_run(it->report, match->has_rival || !match->are_certain ? "suspect" : "launched",
                 &match->run, &match->arguments, false);
    } else if (match->arguments.bytes) {
        write_values(&text, &match->arguments);
        report_add_note(it->report, "arguments", line, NULL);
    }
    note_pointers(it->report, &match->arguments, &it->base);
    suggest_stale_capture(it->report, &match->arguments);
    if (match->has_rival) {
        const struct arguments others = arguments_of(&it->facts->view, &match->rival);
        note_run(it->report, "suspect", &match->rival, &others, true);
    }
    if (match->has_run && (match->has_rival || !match->are_certain))
        report_add_hint(it->report, "several launches may have run this kernel, and the dump does "
                                    "not say which it was");
    else if (it->record && !match->has_run && has_forgotten_runs(it->record))
        report_add_hint(
            it->report,
            "the record has wrapped, and no longer has the launch: it keeps the last %d",
            KEPT_LAUNCHES);
}

/* The driver runs some of a graph's copies as kernels of its own, such as memcpy32_post. */
static bool may_be_copy(const struct faulty_access *it)
{
    const struct dump_facts *const dump = &it->facts->dump;
    return it->record && !it->match.has_run && !dump->has_line &&
           (starts_with(dump->kernel, "memcpy") || starts_with(dump->kernel, "memset"));
}

/* For a dump that has only the faulting instruction, as one that was cut short. */
static void explain_from_record(const struct facts *facts, cucheck_report *report)
{
    struct object missed;
    if (explain_guarded_page(facts, NULL, &missed, report))
        advise_on_guarded_page(facts, NULL, &missed, report);
    name_suspects(facts, report);
}

bool explain_access(const struct facts *facts, cucheck_report *report)
{
    const struct fault_snapshot *const snapshot = facts->dump.snapshot;
    if (!snapshot) {
        explain_from_record(facts, report);
        return false;
    }
    struct faulty_access it = {.facts = facts,
                               .snapshot = snapshot,
                               .record = facts->view.record,
                               .report = report,
                               .action = describe_action(&snapshot->access)};
    match_launch(facts, &it.match);
    const uint32_t exception = facts->dump.fault->exception;
    const int status = exception_of(exception)->status;
    const bool is_near =
        snapshot->access.space == SPACE_SHARED || snapshot->access.space == SPACE_LOCAL;
    bool has_advice = false;
    if (may_be_copy(&it)) {
        report_add_lead(report,
                        "by its name this is the driver's own kernel, for a copy or a memset");
        return name_suspects(facts, report);
    }
    if (exception == EXCEPTION_OUT_OF_RANGE && is_near)
        has_advice = snapshot->access.space == SPACE_LOCAL ? explain_local_memory(&it)
                                                           : explain_shared_memory(&it);
    else if (!is_near && exception != EXCEPTION_OUT_OF_RANGE &&
             (status == CUDA_ERROR_ILLEGAL_ADDRESS || exception == EXCEPTION_MISALIGNED ||
              exception == EXCEPTION_WRONG_SPACE))
        has_advice = explain_address(&it);
    note_launch(&it);
    return has_advice;
}
