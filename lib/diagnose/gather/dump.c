/* What a dump or a crash holds, as the fields of a report. */
#include "diagnose/diagnose.h"

#include "dump/module.h"
#include "frameworks/inductor.h"
#include "os/whole_file.h"
#include "report/stack_lines.h"
#include "util/library_files.h"

#include <stdlib.h>

static bool add_frame(const cucheck_frame *frame, void *report)
{
    return report_add_frame(report, frame);
}

static void set_triple(cucheck_report *report, cucheck_number_field x, const uint32_t values[3])
{
    for (size_t i = 0; i < 3; i++)
        report->numbers[x + i] = values[i];
}

static void describe_launch(cucheck_report *report, const struct fault *fault)
{
    if (fault->has_block)
        set_triple(report, CUCHECK_NUMBER_BLOCK_IDX_X, fault->block.index);
    if (fault->has_thread)
        set_triple(report, CUCHECK_NUMBER_THREAD_IDX_X, fault->lane.thread_index);
    if (fault->has_grid) {
        set_triple(report, CUCHECK_NUMBER_GRID_DIM_X, fault->grid.grid_dim);
        set_triple(report, CUCHECK_NUMBER_BLOCK_DIM_X, fault->grid.block_dim);
    }
}

/* False if the dump does not say which block faulted. */
static bool describe_code(cucheck_report *report, struct dump *dump)
{
    const struct fault *const fault = &dump->fault;
    struct device_code code;
    struct device_code other;
    locate_device_code(&dump->core, fault->pc, &code, add_frame, report);

    /* The faulting warp may have ended, and one of the next kernel taken its place. */
    const bool same_kernel =
        !fault->has_grid || !code.kernel_start || code.kernel_start == fault->grid.entry_pc;
    if (fault->has_block && same_kernel)
        describe_launch(report, fault);
    /* The lane's callers are the fault's only while the lane is still in that function. */
    if (fault->lane.pc - code.function_start <= code.function_size)
        for (size_t i = 0; i < fault->call_depth; i++)
            locate_device_code(&dump->core, fault->return_pcs[i] - 1, &other, add_frame, report);

    if (code.kernel_start)
        report->numbers[CUCHECK_NUMBER_KERNEL_OFFSET] = (long long)(fault->pc - code.kernel_start);
    else if (fault->has_grid)
        locate_device_code(&dump->core, fault->grid.entry_pc, &code, NULL, NULL);
    report_set_text(report, CUCHECK_TEXT_KERNEL, code.kernel);
    if (dump->snapshot)
        read_fault_snapshot(&dump->core, fault, code.kernel_start ? code.kernel_start : fault->pc,
                            fault->has_block && same_kernel, dump->snapshot);
    return fault->has_block && same_kernel;
}

static void quote_source(cucheck_report *report, const cucheck_frame *frame)
{
    char *const source = read_whole_file(frame->file).text;
    char *const line = (char *)find_line(source, frame->line);
    char quoted[256];
    if (line) {
        line[strcspn(line, "\n")] = '\0';
        copy_trimmed(quoted, sizeof quoted, line);
        report_set_text(report, CUCHECK_TEXT_SOURCE, quoted);
    }
    free(source);
}

void place_at(cucheck_report *report, const cucheck_frame *site)
{
    report->texts[CUCHECK_TEXT_FILE] = site->file;
    report->texts[CUCHECK_TEXT_FUNCTION] = site->function;
    report->numbers[CUCHECK_NUMBER_LINE] = site->line > 0 ? site->line : -1;
    report->texts[CUCHECK_TEXT_SOURCE] = "";
    quote_source(report, site);
}

void place_at_first_note(cucheck_report *report)
{
    const cucheck_frame *site = NULL;
    report_name_frames(report);
    for (size_t i = 0; !site && i < report->note_count; i++)
        site = first_own_frame(&report->notes[i].trail);
    if (site)
        place_at(report, site);
}

/* False if no frame has a line. */
static bool describe_site(cucheck_report *report)
{
    const cucheck_frame *site = first_own_frame(&report->trail);
    for (size_t i = 0; !site && i < report->trail.count; i++)
        site = *report->trail.frames[i].file ? &report->trail.frames[i] : NULL;
    if (site)
        place_at(report, site);
    return site != NULL;
}

static void describe_process(cucheck_report *report, const struct dump *dump)
{
    long long *const numbers = report->numbers;
    numbers[CUCHECK_NUMBER_PID] = dump->pid > 0 ? dump->pid : -1;
    numbers[CUCHECK_NUMBER_RANK] = dump->rank >= 0 ? dump->rank : -1;
    numbers[CUCHECK_NUMBER_THREAD] = -1;
    if (dump->pid <= 0)
        report->texts[CUCHECK_TEXT_HOST] = "";
}

void gather_from_crash(const struct dump *dump, cucheck_report *report, struct facts *facts)
{
    facts->crash = &dump->notice->crash;
    facts->call = facts->crash->call.is_recorded ? &facts->crash->call : NULL;
    describe_process(report, dump);
    report->origin = ORIGIN_FAULT;
    report->trail.saved = site_in(dump->record, facts->crash->call.site);
    report_name_frames(report);
    describe_site(report);
}

void gather_from_shortage(const struct dump *dump, cucheck_report *report)
{
    describe_process(report, dump);
    report->may_fold = false;
    report->numbers[CUCHECK_NUMBER_TIME_US] = dump->notice->shortage.time_us;
    report->trail.saved = site_in(dump->record, dump->notice->shortage.site);
    report_name_frames(report);
    describe_site(report);
}

void gather_from_error_path(const struct dump *dump, cucheck_report *report, struct facts *facts)
{
    const struct fault_notice *const notice = dump->notice;
    const bool is_leak = facts->source == SOURCE_LEAK;
    facts->leak = is_leak ? &notice->leak : NULL;
    describe_process(report, dump);
    report->origin = is_leak ? ORIGIN_LEAK : ORIGIN_INJECTION;
    report->trail.saved = site_in(dump->record, is_leak ? notice->leak.site : notice->call.site);
    report_name_frames(report);
    describe_site(report);
}

void gather_from_past_failure(const struct dump *dump, cucheck_report *report)
{
    const struct past_failure *const failure = &dump->notice->failure;
    describe_process(report, dump);
    report->origin = failure->verdict == FAILURE_UNREAD ? ORIGIN_UNREAD : ORIGIN_PAST_CALL;
    report->numbers[CUCHECK_NUMBER_TIME_US] = failure->time_us;
    report->trail.saved = site_in(dump->record, failure->call.site);
    report_name_frames(report);
    describe_site(report);
}

/* Another process may have had other variables, and another driver. */
void gather_from_no_start(struct diagnosis *diagnosis, cucheck_report *report)
{
    const struct dump *const dump = diagnosis->seen->dump;
    struct facts *const facts = &diagnosis->facts;
    describe_process(report, dump);
    if (dump->pid > 0 && dump->pid != process_identity()->pid)
        return;
    machine_examine(&diagnosis->machine);
    facts->machine = &diagnosis->machine;
    facts->start_status = facts->code;
}

void gather_from_watcher(const struct dump *dump, cucheck_report *report, struct facts *facts)
{
    const bool has_kernel = dump->hang_snapshot && dump->hang_snapshot->count;
    describe_process(report, dump);
    report->origin = has_kernel                       ? ORIGIN_KERNEL
                     : facts->source == SOURCE_ACCESS ? ORIGIN_ACCESS
                                                      : ORIGIN_FAULT;
    facts->hang_snapshot = dump->hang_snapshot;
    if (has_kernel)
        report_set_text(report, CUCHECK_TEXT_KERNEL, dump->hang_snapshot->kernels[0].name);
    if (!dump->notice)
        report->numbers[CUCHECK_NUMBER_TIME_US] = dump->core.modified_us;
    else if (facts->source == SOURCE_DAMAGE)
        facts->damage = &dump->notice->damage;
    else if (dump->notice->kind == NOTICE_RACE)
        facts->race = &dump->notice->race;
    else if (dump->notice->kind == NOTICE_UNWRITTEN)
        facts->unwritten = &dump->notice->unwritten;
    else
        facts->hang = &dump->notice->hang;
}

/* The notice may be another process's, so its texts need not end. */
static void take_assertion(const struct assertion *heard, struct assertion *assertion)
{
    const size_t last = ASSERTION_TEXT_SIZE - 1;
    *assertion = *heard;
    assertion->condition[last] = assertion->function[last] = assertion->file[last] = '\0';
    if (is_inductor_file(assertion->file))
        name_compiled_kernel(assertion->file, assertion->function, sizeof assertion->function);
}

void gather_from_dump(struct dump *dump, cucheck_report *report, struct dump_facts *facts)
{
    const struct fault *const fault = &dump->fault;
    long long *const numbers = report->numbers;
    describe_process(report, dump);
    if (dump->notice) {
        facts->page_fault = dump->notice->page_fault;
        if (report->code == CUDA_ERROR_ASSERT)
            take_assertion(&dump->notice->assertion, &facts->assertion);
        facts->is_hurried = dump->notice->is_hurried;
    }
    if (is_fault(report->code))
        numbers[CUCHECK_NUMBER_CONTEXT_FAULT] = report->code;
    if (report->origin == ORIGIN_FAULT) {
        facts->lost = dump->notice;
        facts->problem = dump->core.problem;
        return;
    }
    numbers[CUCHECK_NUMBER_TIME_US] = dump->core.modified_us;
    if (fault->has_device) {
        numbers[CUCHECK_NUMBER_DEVICE] = fault->device.number;
        numbers[CUCHECK_NUMBER_DEVICE_SM] = fault->device.sm_major * 10LL + fault->device.sm_minor;
        report_set_text(report, CUCHECK_TEXT_DEVICE_NAME, fault->device_name);
    }
    facts->fault = fault;
    facts->snapshot = dump->snapshot;
    facts->has_block = describe_code(report, dump);
    facts->has_line = describe_site(report);
    facts->kernel = report->texts[CUCHECK_TEXT_KERNEL];
}
