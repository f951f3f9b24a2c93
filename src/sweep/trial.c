#include "sweep/trial.h"

#include "command.h"
#include "protocol/injection.h"
#include "summary/fields.h"
#include "util/clock.h"
#include "util/dump_settings.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* Each run can read a file from its start, but only one could read a pipe or a terminal. */
static int open_input(void)
{
    struct stat status;
    const bool is_file = fstat(STDIN_FILENO, &status) == 0 && S_ISREG(status.st_mode);
    const int file = is_file ? open("/proc/self/fd/0", O_RDONLY | O_CLOEXEC) : -1;
    return file >= 0 ? file : open("/dev/null", O_RDONLY | O_CLOEXEC);
}

static _Noreturn void become_run(const struct trial *trial, char *const program[],
                                 const char *request, const int outputs[STREAM_COUNT])
{
    enum { MOST_OWN_WORDS = 8, EXIT_CANNOT_RUN = 126 };
    size_t count = 0;
    while (program[count])
        count++;
    const char **const words = calloc(MOST_OWN_WORDS + count, sizeof *words);
    const char *const own[] = {"cucheck", "run", "--no-dump", "--leaks", "--fail", request};
    const size_t own_count = COUNT_OF(own) - (request ? 0 : 2);
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    dup2(open_input(), STDIN_FILENO);
    dup2(outputs[OUT], STDOUT_FILENO);
    dup2(outputs[ERR], STDERR_FILENO);
    setenv(RUN_SWEEP_VARIABLE, trial->path, 1);
    if (words) {
        memcpy(words, own, own_count * sizeof *words);
        words[own_count] = "--";
        memcpy(words + own_count + 1, program, count * sizeof *words);
        execv("/proc/self/exe", (char *const *)words);
    }
    complain("cannot start `cucheck run`: %s", strerror(errno));
    _exit(EXIT_CANNOT_RUN);
}

static bool make_file(struct trial *trial)
{
    FORMAT(trial->path, "%s/cucheck-sweep.XXXXXX", temporary_folder());
    const int file = mkstemp(trial->path);
    if (file >= 0)
        return close(file) == 0;
    complain("cannot make a file in %s: %s", temporary_folder(), strerror(errno));
    return false;
}

bool trial_start(struct trial *trial, char *const program[], const char *request, double limit_s)
{
    int out[2] = {-1, -1};
    int err[2] = {-1, -1};
    if (!make_file(trial))
        return false;
    fflush(NULL);
    const pid_t child = pipe2(out, O_CLOEXEC) == 0 && pipe2(err, O_CLOEXEC) == 0 ? fork() : -1;
    if (child == 0)
        become_run(trial, program, request, (int[]){out[1], err[1]});
    if (child < 0) {
        complain("cannot start a process: %s", strerror(errno));
        unlink(trial->path);
        close(out[0]);
        close(err[0]);
    }
    close(out[1]);
    close(err[1]);
    if (child < 0)
        return false;
    setpgid(child, child); /* which the child may not have done by the time it is ended */
    trial->pid = child;
    trial->pipes[OUT] = out[0];
    trial->pipes[ERR] = err[0];
    trial->began_ms = monotonic_ms();
    trial->limit_s = limit_s;
    for (size_t i = 0; i < STREAM_COUNT; i++)
        fcntl(trial->pipes[i], F_SETFL, O_NONBLOCK);
    return true;
}

void trial_list_inputs(const struct trial *trial, struct pollfd inputs[STREAM_COUNT])
{
    for (size_t i = 0; i < STREAM_COUNT; i++)
        inputs[i] = (struct pollfd){trial->pid ? trial->pipes[i] : -1, POLLIN, 0};
}

/* No more than a pipe can hold, or a program that never stops writing would outlast its limit. */
static void read_output(struct trial *trial)
{
    static char block[1 << 20];
    for (size_t i = 0; i < STREAM_COUNT; i++) {
        const ssize_t count = read(trial->pipes[i], block, sizeof block);
        if (count > 0) {
            output_add(&trial->output[i], block, (size_t)count);
        } else if (count == 0) {
            close(trial->pipes[i]);
            trial->pipes[i] = -1;
        }
    }
}

static void take_event(struct trial *trial, json_t *event)
{
    trial->was_injected |= field_is(event, "event", "injected");
    trial->has_fault |= field_is(event, "event", "fault");
    trial->reports += field_is(event, "event", "report");
    if (field_is(event, "event", "place")) {
        add_place(&trial->calls, event, "calls");
    } else if (field_is(event, "event", "leak")) {
        add_place(&trial->leaks, event, "count");
    } else if (field_is(event, "event", "end")) {
        trial->has_end = true;
        trial->wait_status = int_field(event, "status");
        trial->later_calls = count_field(event, "later_calls");
        trial->refused_calls = count_field(event, "refused_calls");
        trial->failed_work = count_field(event, "failed_work");
        trial->has_called_exit = flag_field(event, "has_called_exit");
    }
}

static void read_events(struct trial *trial)
{
    FILE *const file = fopen(trial->path, "re");
    for (json_t *event; file && (event = json_loadf(file, JSON_DISABLE_EOF_CHECK, NULL));) {
        take_event(trial, event);
        json_decref(event);
    }
    if (file)
        fclose(file);
}

/* The group's leader has not been reaped, so its number is still its own. The program is not waited
 * for: a process that is stuck in the kernel module never ends. */
static void end_group(struct trial *trial)
{
    kill(-trial->pid, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(trial->pid, &trial->wait_status, 0));
    read_output(trial);
    for (size_t i = 0; i < STREAM_COUNT; i++) {
        output_finish(&trial->output[i]);
        close(trial->pipes[i]);
    }
    read_events(trial);
    unlink(trial->path);
    trial->pid = 0;
}

bool trial_update(struct trial *trial)
{
    siginfo_t ended = {0};
    read_output(trial);
    waitid(P_PID, (id_t)trial->pid, &ended, WEXITED | WNOHANG | WNOWAIT);
    trial->seconds = (monotonic_ms() - trial->began_ms) / 1000;
    trial->has_timed_out = !ended.si_pid && trial->limit_s > 0 && trial->seconds > trial->limit_s;
    if (ended.si_pid || trial->has_timed_out)
        end_group(trial);
    return !trial->pid;
}

void trial_clear(struct trial *trial)
{
    if (trial->pid)
        end_group(trial);
    for (size_t i = 0; i < STREAM_COUNT; i++)
        json_decref(trial->output[i].lines);
    free_places(&trial->calls);
    free_places(&trial->leaks);
    *trial = (struct trial){0};
}
