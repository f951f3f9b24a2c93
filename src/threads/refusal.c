#include "threads/refusal.h"

#include <errno.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

static int yama_scope(void)
{
    FILE *const file = fopen("/proc/sys/kernel/yama/ptrace_scope", "re");
    const int digit = file ? fgetc(file) : '0';
    if (file)
        fclose(file);
    return digit - '0';
}

/* The kernel then gives its entries in /proc to root. */
static bool is_undumpable(struct task task)
{
    char path[64];
    struct stat status;
    return geteuid() != 0 && stat(FORMAT(path, "/proc/%d/mem", task.thread), &status) == 0 &&
           status.st_uid == 0;
}

void note_refusal(struct thread_sample *sample, struct task task, int error)
{
    const struct task_status status = status_of_task(task);
    const int scope = yama_scope();
    if (error != EPERM && error != EACCES && error != ENOSYS)
        note_problem(sample, "its threads could not be read: %s", strerror(error));
    else if (status.tracer && error == EPERM)
        note_problem(sample, "ptrace was refused: process %d already traces it", status.tracer);
    else if (status.user != geteuid() && geteuid() != 0)
        note_problem(sample, "ptrace was refused: it belongs to user %u", status.user);
    else if (is_undumpable(task))
        note_problem(sample, "ptrace was refused: it is not dumpable");
    else if (scope > 1)
        note_problem(sample, "ptrace was refused: kernel.yama.ptrace_scope is %d", scope);
    else if (error != EACCES && prctl(PR_GET_SECCOMP) > 0)
        note_problem(sample, "ptrace was refused, perhaps by the seccomp filter that is in force");
    else if (scope == 1)
        note_problem(sample, "ptrace was refused, perhaps since kernel.yama.ptrace_scope is 1, "
                             "which allows it only for descendants");
    else
        note_problem(sample, "ptrace was refused: %s", strerror(error));
}
