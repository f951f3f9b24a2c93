#include "threads/task.h"

#include "util/text.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Gives "" for a file that cannot be read. */
static char *read_entry(struct task task, const char *name, char *text, size_t size)
{
    char path[96];
    const int file = open(FORMAT(path, "/proc/%d/task/%d/%s", task.process, task.thread, name),
                          O_RDONLY | O_CLOEXEC);
    const ssize_t length = file >= 0 ? read(file, text, size - 1) : 0;
    text[length > 0 ? length : 0] = '\0';
    if (file >= 0)
        close(file);
    return text;
}

static const char *value_of(const char *text, const char *label)
{
    const char *const found = strstr(text, label);
    return found ? found + strlen(label) : "";
}

static uint64_t number_of(const char *text, const char *label)
{
    return strtoull(value_of(text, label), NULL, 10);
}

struct task_status status_of_task(struct task task)
{
    char text[16384];
    read_entry(task, "status", text, sizeof text);
    const char *const name = value_of(text, "Name:\t");
    const char *const state = value_of(text, "\nState:\t");
    struct task_status status = {.state = *(*state ? state : "X"),
                                 .is_ending = !number_of(text, "\nVmSize:"),
                                 .inner_id = task.thread,
                                 .tracer = (pid_t)number_of(text, "\nTracerPid:"),
                                 .user = (uid_t)number_of(text, "\nUid:"),
                                 .sleeps = number_of(text, "\nvoluntary_ctxt_switches:")};
    FORMAT(status.name, "%.*s", (int)strcspn(name, "\n"), name);
    char *end = NULL;
    for (const char *id = value_of(text, "\nNSpid:"); *id == '\t';) {
        status.inner_id = (pid_t)strtol(id, &end, 10);
        id = end > id ? end : "";
    }
    return status;
}

/* The line is "running", or the call, its arguments if it is one, and the two registers. */
struct task_wait wait_of_task(struct task task)
{
    char text[256];
    char *at = read_entry(task, "syscall", text, sizeof text);
    if (starts_with(text, "running"))
        return (struct task_wait){.kind = WAIT_NONE};
    struct task_wait wait = {.call = strtol(text, &at, 10)};
    while (starts_with(at, " 0x")) {
        wait.stack_pointer = wait.instruction;
        wait.instruction = strtoull(at, &at, 16);
    }
    wait.kind = wait.stack_pointer ? WAIT_BLOCKED : WAIT_UNKNOWN;
    return wait;
}

bool resumes_unchanged(long call)
{
    static const long calls[] = {
#ifdef SYS_poll
        SYS_poll,  SYS_select,    SYS_pause,
#endif
        SYS_ppoll, SYS_pselect6,  SYS_rt_sigsuspend,   SYS_futex,
        SYS_wait4, SYS_nanosleep, SYS_clock_nanosleep, SYS_waitid};
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        if (calls[i] == call)
            return true;
    return false;
}

uint64_t task_run_ns(struct task task)
{
    char text[128];
    return strtoull(read_entry(task, "schedstat", text, sizeof text), NULL, 10);
}

uint64_t task_bytes_moved(struct task task)
{
    char text[512];
    read_entry(task, "io", text, sizeof text);
    return number_of(text, "rchar:") + number_of(text, "wchar:");
}

struct task_ticks ticks_of_task(struct task task)
{
    enum { NAME = 2, USER_TIME = 14 }; /* as in proc(5) */
    char text[512];
    char *at = strrchr(read_entry(task, "stat", text, sizeof text), ')');
    for (int field = NAME; at && field < USER_TIME; field++)
        at = strchr(at + 1, ' ');
    if (!at)
        return (struct task_ticks){0};
    const uint64_t in_program = strtoull(at, &at, 10);
    return (struct task_ticks){in_program, strtoull(at, NULL, 10)};
}

void name_kernel_wait(struct task task, char name[TASK_NAME_SIZE])
{
    if (strcmp(read_entry(task, "wchan", name, TASK_NAME_SIZE), "0") == 0)
        name[0] = '\0';
}
