#include "agent/fault/monitor.h"

#include "agent/fault/arming.h"
#include "agent/fault/assert_text.h"
#include "agent/fault/dead_contexts.h"
#include "agent/fault/dump_control.h"
#include "agent/fault/dump_file.h"
#include "agent/fault/dump_pause.h"
#include "agent/fault/forced_status.h"
#include "agent/fault/probe.h"
#include "agent/fault/state.h"
#include "agent/link/notices.h"
#include "agent/link/run_link.h"
#include "agent/registry/contexts.h"
#include "agent/registry/listener.h"
#include "cuda/device_state.h"
#include "cuda/page_fault.h"
#include "dump/fault.h"
#include "intercept/call.h"
#include "os/clock.h"
#include "os/output.h"
#include "os/thread.h"
#include "protocol/record.h"

#include <stdlib.h>

atomic_uint fault_epoch READ_BY_MOST_CALLS;

/* Of the fault that is under way. */
static struct sighting {
    _Atomic double first_ms, status_ms, dump_began_ms;
    atomic_int status;
    _Atomic enum dump_obstacle refusal;
    atomic_bool has_monitor; /* a thread that sees it through */
    atomic_bool is_status_shared;
    atomic_bool is_reported;
    atomic_bool is_preview_final; /* it has said that there is no dump to come */
} seen;

/* Of all faults so far. */
static struct history {
    atomic_bool has_report, has_assert, is_held_for_hang, is_stranded;
    atomic_int forced_status;  /* what a copy's fault stands for; 0 if none was forced */
    _Atomic uint8_t processor; /* that listed the latest one's page */
} history;

static void (*after_stranding)(void);

static void forget_sighting(void)
{
    seen.first_ms = seen.status_ms = seen.dump_began_ms = 0;
    seen.status = 0;
    seen.refusal = NO_OBSTACLE;
    seen.is_status_shared = seen.is_reported = seen.is_preview_final = false;
    forget_dump_file();
    forget_assertion();
}

/* A child's faults are its own. */
static void start_afresh(void)
{
    drop_run_link();
    forget_sighting();
    seen.has_monitor = false;
    memset(&history, 0, sizeof history);
    forget_dead_contexts();
    fault_epoch = 0;
}

void prepare_monitor(void (*on_stranding)(void))
{
    after_stranding = on_stranding;
    pthread_atfork(NULL, NULL, start_afresh);
}

CUresult true_status(CUresult status)
{
    if (status != CUDA_ERROR_LAUNCH_FAILED || !dumps_are_armed())
        return status;
    if (history.has_assert)
        return CUDA_ERROR_ASSERT;
    return history.forced_status ? (CUresult)history.forced_status : status;
}

/* The one that the program gets, or 0 while that is open: a page fault may yet end in another. */
static CUresult known_status(void)
{
    if (seen.status)
        return true_status((CUresult)seen.status);
    return history.has_assert ? CUDA_ERROR_ASSERT : CUDA_SUCCESS;
}

/* For a fault that the driver has dropped, the status that it gives a bare program. */
static CUresult status_to_force(void)
{
    if (known_status())
        return known_status();
    return first_page_fault().size ? CUDA_ERROR_ILLEGAL_ADDRESS : CUDA_ERROR_LAUNCH_FAILED;
}

/* If its warp is still alive, a dump soon begins even then. */
static bool has_come_in_pause(void)
{
    return are_dumps_paused() && seen.dump_began_ms == 0 && first_page_fault().size &&
           fault_age_ms() >= QUIET_AFTER_STATUS_MS;
}

static struct fault_notice notice_of_fault(enum notice_kind kind)
{
    struct fault_notice notice = new_notice(kind);
    own_dump_path(notice.path);
    notice.status = (int)known_status();
    notice.has_begun = seen.dump_began_ms > 0;
    notice.assertion = heard_assertion();
    notice.page_fault = first_page_fault();
    notice.obstacle = seen.refusal ? seen.refusal : arming_obstacle();
    /* A driver that meets a profiler before its first context switches dumps off by itself. */
    if (!notice.obstacle && !notice.has_begun && has_profiler())
        notice.obstacle = OBSTACLE_PROFILER;
    if (!notice.obstacle && seen.status && has_come_in_pause())
        notice.obstacle = OBSTACLE_UNGATED_WORK;
    if (!notice.obstacle && !*notice.path && notice.has_begun)
        notice.obstacle = OBSTACLE_PIPE;
    return notice;
}

static void take_status(CUresult status)
{
    if (status && atomic_compare_exchange_strong(&seen.status, &(int){0}, (int)status))
        seen.status_ms = monotonic_ms();
}

/* Returns false if there was none to ask. */
static bool ask_contexts(void)
{
    bool has_any = false;
    for (uint8_t i = 1; i < context_limit(); i++) {
        const bool is_in_doubt = is_alive_with_work(i);
        const CUresult status = is_in_doubt ? context_fault(i) : CUDA_SUCCESS;
        has_any |= is_in_doubt;
        if (status)
            note_dead_context(i, status);
        take_status(status);
    }
    return has_any;
}

static bool comes_before_dump(int status)
{
    return status == CUDA_ERROR_INVALID_ADDRESS_SPACE;
}

static struct fault_signs gather_signs(enum fault_stage stage)
{
    const bool had_status = seen.status;
    /* The driver may be slow to answer while it dumps, which must not hold up the preview. */
    const bool is_too_soon = dumps_are_armed() && stage == STAGE_WAITING && !had_status &&
                             !seen.refusal && dump_file_state().closed_ms == 0 &&
                             !has_come_in_pause();
    const bool has_context = seen.is_status_shared || is_too_soon || ask_contexts();
    /* Each context has now been asked since one of them failed. */
    seen.is_status_shared = had_status;
    return (struct fault_signs){.first_ms = seen.first_ms,
                                .status_ms = seen.status_ms,
                                .dump_began_ms = seen.dump_began_ms,
                                .dump_active_ms = dump_active_at_ms(),
                                .dump_written_ms = dump_file_state().closed_ms,
                                .is_dump_refused = seen.refusal != NO_OBSTACLE,
                                .is_early_status = comes_before_dump(seen.status),
                                .is_armed = dumps_are_armed(),
                                .has_context = has_context || is_tearing_down()};
}

/* For a driver that prints an assert's text in a way that the agent does not hear. */
static bool is_dump_of_assert(const char *path)
{
    struct core_file core;
    struct fault fault;
    const bool is_assert =
        core_open(&core, path) && find_fault(&core, &fault) && fault.exception == EXCEPTION_ASSERT;
    core_close(&core);
    return is_assert;
}

static void report(enum fault_ending ending)
{
    struct fault_notice notice = notice_of_fault(NOTICE_OVER);
    notice.ending = ending;
    notice.has_file = has_dump_file(seen.dump_began_ms);
    notice.is_hurried = was_dump_hurried();
    notice.write_error = dump_file_state().error;
    if (notice.has_file && notice.status == CUDA_ERROR_LAUNCH_FAILED && !history.has_assert)
        history.has_assert = is_dump_of_assert(notice.path);
    if (!notice.has_file && !notice.obstacle && driver_if_loaded() && seen.status)
        notice.is_virtual = ask_nvml(driver_if_loaded(), 0).is_virtual;
    history.has_report = true;
    notice.is_reported = seen.is_preview_final && ending == ENDED_BY_DRIVER;
    if (notice.is_reported)
        tell_run(&notice, NULL);
    else
        deliver_fault(&notice);
    if (notice.has_file && is_dump_temporary())
        remove(notice.path);
    seen.is_reported = true;
}

static bool has_dump_finished(void)
{
    return dump_file_state().closed_ms > 0 || has_put_off_resumption() ||
           has_dump_file(seen.dump_began_ms);
}

/* A step is late if the process was stopped. The later ones must still leave the driver its time.
 */
static void postpone_deadlines(double deadline_ms)
{
    seen.first_ms = monotonic_ms() - deadline_ms;
}

static void take_step(enum fault_step step)
{
    if (step == STEP_PREVIEW) {
        struct fault_notice notice = notice_of_fault(NOTICE_PREVIEW);
        seen.is_preview_final = notice.obstacle != NO_OBSTACLE;
        deliver_fault(&notice);
    } else if (step == STEP_HURRY) {
        postpone_deadlines(HURRY_MS);
        hurry_dump();
    } else if (step == STEP_FORCE) {
        postpone_deadlines(FORCE_MS);
        history.forced_status = (int)status_to_force();
        force_status();
    } else if (step == STEP_GIVE_UP) {
        report(is_tearing_down() ? ENDED_BY_ABORT_IN_TEARDOWN : ENDED_BY_ABORT);
        flush_for_a_moment();
        abort();
    } else {
        sleep_ms(1);
    }
}

static void *stand_in(void *unused)
{
    SCOPED_LISTENING;
    after_stranding();
    return unused;
}

/* It runs the program's callbacks, which may need a lock that a held thread has. */
static void stand_in_aside(void)
{
    const double deadline = monotonic_ms() + CALLBACKS_MS;
    pthread_t thread;
    if (start_quiet_thread(&thread, stand_in, NULL) != 0)
        return;
    while (pthread_tryjoin_np(thread, NULL) != 0) {
        if (monotonic_ms() > deadline) {
            pthread_detach(thread);
            return;
        }
        sleep_ms(0.2);
    }
}

static void see_through(void)
{
    SCOPED_LISTENING;
    SCOPED_NO_CANCEL;
    enum fault_stage stage = STAGE_WAITING;
    for (;;) {
        const struct fault_signs signs = gather_signs(stage);
        const enum fault_step step = next_fault_step(&stage, &signs, monotonic_ms());
        if (step == STEP_REPORT)
            break;
        take_step(step);
    }
    ask_contexts();
    seen.is_status_shared = true;
    report(stage == STAGE_FORCING ? ENDED_BY_FORCE : ENDED_BY_DRIVER);
    /* A dump that has failed for any reason has taken the driver's thread for events with it. */
    if (stage == STAGE_FORCING || (seen.dump_began_ms > 0 && !has_dump_finished())) {
        history.is_stranded = true;
        stand_in_aside();
    }
    /* After a forced status, the driver may still resume a context that it has not ended. */
    if (stage != STAGE_FORCING)
        end_dump_control();
    history.processor = first_page_fault().processor;
    forget_page_fault();
    forget_sighting();
    fault_epoch++;
    seen.has_monitor = false;
}

static bool become_monitor(void)
{
    if (atomic_exchange(&seen.has_monitor, true))
        return false;
    if (is_fault_under_way())
        return true;
    seen.has_monitor = false;
    return false;
}

static void *monitor_aside(void *unused)
{
    await_fault_report();
    return unused;
}

/* False if this is not the first sign. `epoch` is from before the caller judged that it is new,
 * since a whole report may have come and gone meanwhile. */
static bool begin_fault(unsigned epoch)
{
    double never = 0;
    if (epoch % 2 == 1)
        return false;
    bool is_first = atomic_compare_exchange_strong(&seen.first_ms, &never, monotonic_ms());
    if (is_first && !atomic_compare_exchange_strong(&fault_epoch, &epoch, epoch + 1)) {
        seen.first_ms = 0;
        is_first = false;
    }
    /* The caller must find it under way, whichever thread began it. */
    while (seen.first_ms > 0 && !is_fault_under_way())
        sleep_ms(0.01);
    return is_first;
}

/* The program may be in a wait for as long as the dump takes, or never call the driver again. */
static void begin_fault_aside(unsigned epoch)
{
    if (begin_fault(epoch))
        start_detached_thread(monitor_aside, NULL);
}

__attribute__((hot)) void look_for_page_fault(void)
{
    const unsigned epoch = fault_epoch;
    if (!may_have_page_fault() || epoch % 2 == 1)
        return;
    const struct page_fault fault = first_page_fault();
    if (fault.size &&
        (!history.has_report || may_live_context_fault(fault.processor == history.processor)))
        begin_fault_aside(epoch);
    else
        forget_page_fault();
}

void note_failed_assert(void)
{
    if (!atomic_exchange(&history.has_assert, true))
        begin_fault_aside(fault_epoch);
}

bool note_dump_beginning(void)
{
    double never = 0;
    begin_dump_control();
    if (history.forced_status ||
        !atomic_compare_exchange_strong(&seen.dump_began_ms, &never, monotonic_ms()) ||
        history.is_held_for_hang)
        return !has_profiler();
    const struct fault_notice notice = notice_of_fault(NOTICE_BEGUN);
    tell_run(&notice, NULL);
    begin_fault_aside(fault_epoch);
    /* Under a profiler the driver would hang. So it would behind a constructor under dlopen. */
    if (has_profiler())
        seen.refusal = OBSTACLE_PROFILER;
    else if (!loader_comes_free(2000))
        seen.refusal = OBSTACLE_LOADER;
    /* A launch that is in the driver while the debugger's library attaches may crash there. */
    while (!seen.refusal && monotonic_ms() - seen.first_ms < BARE_DELAY_MS + CALLS_LEAVE_MS)
        sleep_ms(1);
    return !seen.refusal;
}

void note_fault_status(CUresult status)
{
    const unsigned epoch = fault_epoch;
    if (history.has_report && (epoch % 2 == 1 || !has_another_context_died()))
        return;
    begin_fault(epoch);
    if (is_fault_under_way())
        take_status(status);
}

void note_fault_in_callback(CUresult status)
{
    const double deadline = monotonic_ms() + CALLBACK_WAITS_MS;
    const unsigned epoch = fault_epoch;
    if (!history.has_report)
        begin_fault_aside(epoch);
    if (!history.has_report)
        take_status(status);
    /* This may be the thread that has yet to begin the dump. */
    if (dumps_are_armed() && comes_before_dump((int)status))
        return;
    while (is_fault_under_way() && !seen.is_reported && monotonic_ms() < deadline)
        sleep_ms(0.2);
}

double fault_age_ms(void)
{
    const double first_ms = seen.first_ms;
    return first_ms > 0 ? monotonic_ms() - first_ms : 0;
}

bool is_fault_due(void)
{
    return history.has_assert || seen.status || history.is_held_for_hang ||
           fault_age_ms() > BARE_DELAY_MS;
}

void await_fault_report(void)
{
    while (is_fault_under_way()) {
        if (become_monitor())
            see_through();
        else
            sleep_ms(0.2);
    }
}

CUresult await_fault_of(uint8_t context)
{
    while (is_fault_under_way() && !seen.is_status_shared && !status_of_dead(context))
        sleep_ms(0.1);
    return true_status(status_of_dead(context));
}

bool has_faulted(void)
{
    return fault_epoch > 0 && !history.is_held_for_hang;
}

bool is_context_stranded(uint8_t context)
{
    return history.is_stranded && has_ever_died(context);
}

bool hold_for_hang(void)
{
    if (atomic_exchange(&seen.has_monitor, true))
        return false;
    const bool is_held = begin_fault(fault_epoch);
    history.is_held_for_hang = seen.has_monitor = is_held;
    return is_held;
}

double dump_began_at_ms(void)
{
    return seen.dump_began_ms;
}
