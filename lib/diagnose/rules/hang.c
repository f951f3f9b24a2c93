/* What a wait that does not end is waiting for. */
#include "diagnose/rules/rules.h"

#include "diagnose/match/unfinished.h"
#include "diagnose/phrases/launches.h"
#include "diagnose/rules/collective.h"
#include "frameworks/nccl.h"
#include "util/dump_settings.h"

#include <inttypes.h>
#include <signal.h>

enum { FIRST_KERNELS_STOPS = 4, MOST_KERNELS_SHOWN = 3 };

static const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

static bool has_marks(const struct record *record)
{
    return record && record->is_marking && !record->has_lost_marks;
}

static void tell_of_waits(const struct facts *facts, cucheck_report *report)
{
    const struct hang *const hang = facts->hang;
    if (!hang || !(hang->is_hang || hang->signal)) {
        report_add_cause(report, "the GPU's work was stopped for a dump, which records no fault");
        if (hang)
            report_add_lead(report,
                            DUMP_REQUEST_VARIABLE " is set, so someone may have asked for it");
    } else if (hang->signal) {
        report_add_cause(report, "%s came when a thread had waited %.1f s for the GPU",
                         hang->signal == SIGINT ? "SIGINT" : "SIGTERM",
                         (double)hang->waiters[0].ms / 1000);
    } else if (hang->count == 1 && hang->waiters[0].is_in_nccl) {
        report_add_cause(report, "a call of NCCL has lasted %g s", (double)hang->stalled_ms / 1000);
    } else if (!has_marks(facts->view.record)) {
        report_add_cause(report, "a wait for the GPU has lasted %g s",
                         (double)hang->stalled_ms / 1000);
    } else {
        report_add_cause(report, "for %g s, none of the work that a thread waits for has finished",
                         (double)hang->stalled_ms / 1000);
    }
}

static void note_waiters(const struct facts *facts, cucheck_report *report)
{
    const struct hang *const hang = facts->hang;
    char text[200];
    for (size_t i = 0; hang && facts->view.record && i < hang->count && i < MAX_WAITERS; i++) {
        const struct waiter *const waiter = &hang->waiters[i];
        const char *const twin = runtime_twin(waiter->function);
        FORMAT(text, "thread %d, %s %.47s for %.1f s", waiter->thread,
               waiter->is_polling ? "polling" : "in", twin ? twin : waiter->function,
               (double)waiter->ms / 1000);
        struct trail *const trail = report_add_saved_note(
            report, "waiting", text, site_in(facts->view.record, waiter->site));
        if (trail)
            trail->is_brief = i > 0;
    }
    if (hang && hang->count > MAX_WAITERS)
        report_add_cause(report, "%zu threads are waiting; the longest are shown", hang->count);
}

static void note_stop(const struct stop *stop, cucheck_report *report)
{
    static const char *const states[] = {[GOING] = "running",
                                         [AT_BARRIER] = "at a barrier",
                                         [AWAITING_WARP] = "waiting for the rest of the warp"};
    char text[240];
    FORMAT(text, "%zu thread%s in %zu warp%s %s, from thread (%u,%u,%u) of block (%u,%u,%u) on",
           stop->threads, plural(stop->threads), stop->warps, plural(stop->warps),
           states[stop->state], stop->thread[0], stop->thread[1], stop->thread[2], stop->block[0],
           stop->block[1], stop->block[2]);
    report_add_framed_note(report, "warps", text, stop->frames, stop->frame_count);
}

static size_t count_threads(const struct running_kernel *kernel, enum warp_state state)
{
    size_t count = 0;
    for (size_t i = 0; i < kernel->stop_count; i++)
        count += kernel->stops[i].state == state ? kernel->stops[i].threads : 0;
    return count;
}

/* The threads that run are what the others wait for, so the fullest line of those comes first. */
static void note_stops(const struct running_kernel *kernel, size_t most, cucheck_report *report)
{
    size_t first = 0;
    char text[80];
    while (first < kernel->stop_count && kernel->stops[first].state != GOING)
        first++;
    first = first < kernel->stop_count ? first : 0;
    size_t left = kernel->threads;
    for (size_t i = 0; i < kernel->stop_count && i < most; i++) {
        const struct stop *const stop = &kernel->stops[i == 0 ? first : i - (i <= first)];
        note_stop(stop, report);
        left -= stop->threads;
    }
    if (left && most > 1)
        report_add_note(report, "warps", FORMAT(text, "%zu thread%s elsewhere", left, plural(left)),
                        NULL);
}

static void note_launch(const struct facts *facts, const struct running_kernel *kernel,
                        bool is_brief, cucheck_report *report)
{
    struct run run = {0};
    const enum fit fit =
        facts->view.record ? find_running(facts->view.record, kernel, &run) : NO_FIT;
    if (fit != NO_FIT) {
        const struct arguments arguments = arguments_of(&facts->view, &run);
        note_run(report, fit == SURE_FIT ? "launched" : "suspect", &run, &arguments, is_brief);
        return;
    }
    memcpy(run.shape.grid, kernel->grid.grid_dim, sizeof run.shape.grid);
    memcpy(run.shape.block, kernel->grid.block_dim, sizeof run.shape.block);
    const struct arguments arguments = {.view = &facts->view,
                                        .signature = read_signature(kernel->name, 0)};
    char line[600];
    struct text text = text_in(line, sizeof line);
    write_launch(&text, &run, &arguments);
    report_add_note(report, "running", line, NULL);
}

static void advise_on_kernel(const struct running_kernel *kernel, cucheck_report *report)
{
    const uint32_t *const grid = kernel->grid.grid_dim;
    const uint32_t *const block = kernel->grid.block_dim;
    const double launched = (double)grid[0] * grid[1] * grid[2] * block[0] * block[1] * block[2];
    const size_t waiting = count_threads(kernel, AT_BARRIER) + count_threads(kernel, AWAITING_WARP);
    if (waiting && !count_threads(kernel, GOING))
        report_add_lead(report,
                        "its threads seem to wait for each other at different barriers: all "
                        "threads of a block must reach the same __syncthreads");
    else if (waiting)
        report_add_lead(
            report, "some of its threads wait for others that are still running: see why "
                    "those do not get to the barrier, or whether they wait for the first in turn");
    else
        report_add_hint(report, "if that line is in a loop, see what should end it, and whether "
                                "that can run before this kernel ends");
    if ((double)kernel->threads < launched)
        report_add_hint(report,
                        "%zu of its %.0f threads were on the GPU: the rest had finished, or had no "
                        "room yet, and a block that waits for one of those waits for ever",
                        kernel->threads, launched);
    if (kernel->stops[0].frame_count && !*kernel->stops[0].frames[0].file)
        report_add_hint(report,
                        "if the kernel is your own, compile it with -lineinfo to get its lines");
}

static void tell_of_kernels(const struct facts *facts, cucheck_report *report)
{
    const struct hang_snapshot *const all = facts->hang_snapshot;
    if (all->count == 0)
        report_add_cause(report, "the dump shows no running kernel");
    else
        report_add_cause(report, "%s%zu kernel%s running", all->has_more ? "more than " : "",
                         all->count, all->count == 1 ? " was" : "s were");
    const struct running_kernel *first = NULL;
    for (size_t i = 0; i < all->count && i < MOST_KERNELS_SHOWN; i++) {
        /* Where NCCL's warps wait says nothing of why they do. */
        if (!is_nccl_kernel(all->kernels[i].name))
            note_stops(&all->kernels[i], first ? 1 : FIRST_KERNELS_STOPS, report);
        note_launch(facts, &all->kernels[i], i > 0, report);
        if (!first && !is_nccl_kernel(all->kernels[i].name))
            first = &all->kernels[i];
    }
    if (first)
        advise_on_kernel(first, report);
    if (facts->view.record && facts->view.record->context_count > 2)
        report_add_hint(report,
                        "the process has had several contexts, and the dump may show only one");
}

static void note_stream_op(const struct facts *facts, const struct stream_op *stream_op,
                           bool is_first, bool is_brief, cucheck_report *report)
{
    char name[FUNCTION_NAME_SIZE];
    char text[400];
    FORMAT(name, "%.*s", FUNCTION_NAME_SIZE - 1, stream_op->function);
    const bool is_callback = strstr(name, "HostFunc") || strstr(name, "Callback");
    const struct location place = place_pointer(&facts->view, stream_op->address, NOW);
    if (stream_op->address)
        FORMAT(text, "a wait for the value %" PRIu64 " at %#" PRIx64 ", which is %s",
               stream_op->value, stream_op->address, describe_place(&place).text);
    else
        FORMAT(text, "%s",
               is_callback          ? "a host function"
               : runtime_twin(name) ? runtime_twin(name)
                                    : name);
    struct trail *const trail = report_add_saved_note(report, "pending", text,
                                                      site_in(facts->view.record, stream_op->site));
    if (trail)
        trail->is_brief = is_brief;
    if (!is_first)
        return;
    if (stream_op->address)
        report_add_lead(report,
                        "nothing seems to write that value: its writer may be queued behind "
                        "the wait, or come after the host's own wait");
    else if (is_callback)
        report_add_lead(report,
                        "that host function seems not to return: it must not wait for later "
                        "work on the GPU, or for a lock that a waiting thread holds");
}

static bool is_shown(const struct hang_snapshot *all, const struct run *run)
{
    for (size_t i = 0; i < all->count; i++)
        if (all->kernels[i].hash == run->kernel_hash)
            return true;
    return run->is_node;
}

static void tell_of_queues(const struct facts *facts, bool is_brief, cucheck_report *report)
{
    const bool has_kernels = facts->hang_snapshot && facts->hang_snapshot->count;
    const struct record *const record = facts->view.record;
    const struct unfinished work = find_unfinished(record);
    if (!has_kernels && has_marks(record))
        report_add_cause(report, work.count
                                     ? "each pending line is the first unfinished work of a stream"
                                     : "all of the work in the record had finished");
    else if (!has_kernels)
        state_unfinished(report, record, work.launches, "");
    for (size_t i = 0; i < work.count; i++) {
        const struct run *const run = &work.each[i].run;
        if (work.each[i].stream_op) {
            note_stream_op(facts, work.each[i].stream_op, i == 0 && !has_kernels, is_brief, report);
        } else if (!has_kernels || (has_marks(record) && !is_shown(facts->hang_snapshot, run))) {
            const struct arguments arguments = arguments_of(&facts->view, run);
            note_run(report, "pending", run, &arguments, is_brief || i > 0);
        }
    }
}

static bool may_be_loading(const struct hang *hang)
{
    for (size_t i = 0; i < hang->count && i < MAX_WAITERS; i++)
        if (hang->waiters[i].may_load)
            return true;
    return false;
}

static void explain_missing_dump(const struct facts *facts, cucheck_report *report)
{
    const struct hang *const hang = facts->hang;
    if (hang->signal)
        report_add_hint(report,
                        "`cucheck run --hang SECONDS` names the lines where the kernels are");
    else if (hang->has_asked)
        report_add_cause(report, "the driver was asked for a GPU core dump, and gave none in time");
    else
        report_add_hint(report,
                        "with a GPU core dump, as under `cucheck run --hang`, the report has "
                        "the lines where the kernels are");
}

bool rule_hang(const struct facts *facts, cucheck_report *report)
{
    if (facts->source != SOURCE_HANG)
        return false;
    tell_of_waits(facts, report);
    const bool is_for_ranks = note_collectives(facts, report);
    if (facts->hang_snapshot)
        tell_of_kernels(facts, report);
    if (facts->view.record)
        tell_of_queues(facts, is_for_ranks, report);
    note_waiters(facts, report);
    if (facts->hang && may_be_loading(facts->hang))
        report_add_hint(
            report, "a thread may be loading a kernel, which waits for all running ones: if they "
                    "wait for that kernel, load it earlier, as with CUDA_MODULE_LOADING=EAGER");
    if (!facts->hang_snapshot && facts->hang && !is_for_ranks)
        explain_missing_dump(facts, report);
    if (facts->hang && facts->hang->is_hang)
        report_add_hint(report, "if %s may rightly take this long, raise the limit",
                        is_for_ranks ? "another rank" : "one kernel, graph or copy");
    return true;
}
