#include "attach/blame.h"

#include "check/failure.h"
#include "diagnose/gather/reason.h"
#include "diagnose/gather/record.h"
#include "os/exit_status.h"
#include "os/output.h"
#include "os/process.h"
#include "os/settings.h"
#include "sink/log.h"
#include "util/dump_settings.h"

#include <cucheck/dump.h>

#include <dlfcn.h>
#include <sys/stat.h>

static const struct watcher *watcher;

const struct watcher *active_watcher(void)
{
    return watcher;
}

static void use_watcher(const struct watcher *chosen)
{
    watcher = chosen;
    set_kernel_history(chosen->kernel_summary);
    use_recorder(chosen->recorder);
    use_compiler_logs(chosen->take_compiler_log);
    chosen->keep_vendor_output();
    use_vendor_messages(chosen->take_vendor_message);
}

void find_preloaded_watcher(void)
{
    if (!environment(RUN_VARIABLE))
        return;
    const struct watcher *const *const preloaded =
        dlsym(RTLD_DEFAULT, CUCHECK_QUOTE_(WATCHER_SYMBOL));
    dlerror();
    if (preloaded && *preloaded)
        use_watcher(*preloaded);
}

bool wants_to_survive(void)
{
    static int answer = -1; /* read once, so that a wrong value gets one warning */
    if (answer < 0)
        answer = read_switch("CUCHECK_SURVIVE", false);
    return answer;
}

static void report_here(const struct fault_notice *notice, char summary[SUMMARY_SIZE])
{
    const struct record *const record = watcher->recorder->record();
    cucheck_report_fault_(notice, record, sizeof *record, summary, SUMMARY_SIZE);
    if (notice->kind == NOTICE_CRASH || notice->hang.is_hang || notice->ending == ENDED_BY_ABORT ||
        notice->ending == ENDED_BY_ABORT_IN_TEARDOWN)
        logs_flush();
}

static bool fails_on_fault;

static bool should_fail(void)
{
    return watcher->has_finding() || (fails_on_fault && watcher->has_faulted());
}

void start_recording(void)
{
    static bool is_recording;
    if (is_recording)
        return;
    is_recording = true;
    if (!watcher) {
        use_watcher(start_watcher());
        driver_forget();
    }
    watcher->report_with(report_here);
    /* Under the guard, a fault may be its finding, where a bare program would have gone on. */
    fails_on_fault =
        read_strict_checks() || (read_guard_mode() != GUARD_OFF && !wants_to_survive());
    fail_at_exit_if(should_fail);
}

/* As the agent will choose it, but for the process's own part. */
static const char *dump_pattern(char room[PATH_MAX])
{
    const char *const chosen = environment(DUMP_FILE_VARIABLE);
    if (chosen && *chosen && can_be_found_again(chosen))
        return chosen;
    if (chosen && *chosen)
        warn_about_setting(DUMP_FILE_VARIABLE, chosen,
                           "a name with any % but %h, %p and %% cannot be found again");
    struct text text = text_in(room, PATH_MAX);
    add_to_pattern(&text, temporary_folder());
    text_add(&text, "/dump");
    return room;
}

static cucheck_status check_dump_settings(const struct own_call *call)
{
    char room[PATH_MAX];
    char path[PATH_MAX];
    struct text path_text = text_in(path, sizeof path);
    struct stat status;
    const char *const pattern = dump_pattern(room);
    expand_process_pattern(pattern, &path_text);
    /* A folder that is named after the process may be made later. */
    const int folder_length = (int)(file_name_of(pattern) - pattern);
    const char *const pid = strstr(pattern, "%p");
    const int error =
        is_command(pattern) || (pid && pid < pattern + folder_length) ? 0 : folder_error(path);
    if (error)
        return fail_own_call(call, CUCHECK_ERROR_SYSTEM,
                             "kernel faults cannot be named: no dump can be written in %.*s: %s",
                             folder_length, pattern, strerror(error));
    const char *const problem = explain_dump_switch(read_dump_switch());
    if (problem)
        return fail_own_call(call, CUCHECK_ERROR_SYSTEM, "kernel faults cannot be named: %s",
                             problem);
    if (find_overruled_setting())
        print_warning("%s", find_overruled_setting());
    if (is_command(pattern) ||
        (pattern != room && stat(path, &status) == 0 && !S_ISREG(status.st_mode)))
        print_warning("a faulting kernel will not be named: " DUMP_FILE_VARIABLE " is not a file");
    return CUCHECK_OK;
}

cucheck_status cucheck_enable_blame(void)
{
    static bool enabled;
    const struct own_call *const call = OWN_CALL_UNPLACED();
    if (enabled)
        return CUCHECK_OK;
    const bool has_runs_dumps = watcher && environment(RUN_FOLDER_VARIABLE);
    if (!has_runs_dumps && driver_has_started())
        return fail_own_call(call, CUCHECK_ERROR_MISUSE,
                             "kernel faults cannot be named: CUDA has started already, and this "
                             "must come before the first CUDA call");
    const cucheck_status status = has_runs_dumps ? CUCHECK_OK : check_dump_settings(call);
    start_recording(); /* which needs no dumps */
    enabled = status == CUCHECK_OK;
    if (enabled)
        watcher->want_dumps(read_guard_mode() != GUARD_OFF);
    return status;
}
