#include "child.h"

#include "command.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TICK_MS = 10 };

/* Returns false once there is nothing more to read for now. */
static bool collect(int from, struct outcome *outcome)
{
    char block[4096];
    const ssize_t count = read(from, block, sizeof block);
    const size_t room = sizeof outcome->output - 1 - outcome->length;
    const size_t kept = count <= 0 ? 0 : (size_t)count < room ? (size_t)count : room;
    memcpy(outcome->output + outcome->length, block, kept);
    outcome->length += kept;
    return kept > 0;
}

static void supervise(pid_t child, int from, int seconds, struct outcome *outcome)
{
    int status = 0;
    for (long ticks = 0; waitpid(child, &status, WNOHANG) != child; ticks++) {
        if (ticks * TICK_MS >= seconds * 1000L) {
            /* No wait follows: a process stuck in the kernel module never ends. */
            kill(-child, SIGKILL);
            outcome->end = TIMED_OUT;
            return;
        }
        while (collect(from, outcome)) {
        }
        poll(NULL, 0, TICK_MS);
    }
    while (collect(from, outcome)) {
    }
    outcome->end = WIFEXITED(status) ? EXITED : CRASHED;
    outcome->status = WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status);
}

static bool run_child(void (*function)(void), const char *const argv[], int seconds,
                      struct outcome *outcome)
{
    int ends[2];
    *outcome = (struct outcome){.end = EXITED, .status = 127};
    signal(SIGCHLD, SIG_DFL);
    fflush(NULL);
    const pid_t child = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (child < 0) {
        FORMAT(outcome->output, "cannot start a process: %s", strerror(errno));
        return false;
    }
    if (child == 0) {
        setpgid(0, 0);
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
        dup2(ends[1], STDOUT_FILENO);
        dup2(ends[1], STDERR_FILENO);
        if (function)
            function();
        if (argv && execvp(argv[0], (char *const *)argv) != 0)
            fprintf(stderr, "%s: %s\n", argv[0], strerror(errno));
        _exit(argv ? 127 : 0);
    }
    close(ends[1]);
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    supervise(child, ends[0], seconds, outcome);
    close(ends[0]);
    return outcome->end == EXITED && outcome->status == 0;
}

bool run_function(void (*function)(void), int seconds, struct outcome *outcome)
{
    return run_child(function, NULL, seconds, outcome);
}

bool run_program(const char *const argv[], int seconds, struct outcome *outcome)
{
    return run_child(NULL, argv, seconds, outcome);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status;
    (void)type;
    (void)place;
    remove(path);
    return 0;
}

void remove_tree(const char *path)
{
    nftw(path, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}
