#include "job/proc_files.h"

#include "util/text.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef SYS_pidfd_open
#define SYS_pidfd_open 434 /* on every architecture */
#endif

static size_t read_proc_file(int pid, const char *name, char *buffer, size_t size)
{
    char path[64];
    const int file = open(FORMAT(path, "/proc/%d/%s", pid, name), O_RDONLY | O_CLOEXEC);
    const ssize_t got = file >= 0 ? read(file, buffer, size - 1) : 0;
    const size_t length = got > 0 ? (size_t)got : 0;
    if (file >= 0)
        close(file);
    buffer[length] = '\0';
    return length;
}

struct process_status read_process_status(int pid)
{
    enum { PARENT = 4, FLAGS = 9, THREADS = 20, PENDING = 31, EXIT_CODE = 52 }; /* as in proc(5) */
    enum { IS_EXITING = 0x4, WAS_SIGNALLED = 0x400 };
    char line[1200];
    unsigned long long fields[EXIT_CODE + 1] = {0};
    read_proc_file(pid, "stat", line, sizeof line);
    char *next = strrchr(line, ')');
    if (!next || strlen(next) < 4)
        return (struct process_status){true, true, 0, 0, UNKNOWN_STATUS};
    const bool is_zombie = next[2] == 'Z' || next[2] == 'X';
    next += 3;
    for (size_t i = PARENT; i <= EXIT_CODE; i++)
        fields[i] = strtoull(next, &next, 10);
    const bool is_ending = fields[FLAGS] & (IS_EXITING | WAS_SIGNALLED);
    const bool is_gone = is_zombie && fields[THREADS] <= 1;
    /* It also reads as 0 for a main thread that ends alone, and for another user. */
    const bool has_status = fields[EXIT_CODE] ? is_ending : is_gone && kill(pid, 0) == 0;
    return (struct process_status){.is_gone = is_gone,
                                   .is_ending = is_ending || fields[PENDING] & 1U << (SIGKILL - 1),
                                   .parent = (int)fields[PARENT],
                                   .threads = (int)fields[THREADS],
                                   .wait_status =
                                       has_status ? (int)fields[EXIT_CODE] : UNKNOWN_STATUS};
}

int open_process(int pid)
{
    return (int)syscall(SYS_pidfd_open, pid, 0);
}

int reaped_status(int descriptor)
{
    enum { HAS_EXIT_CODE = 1 << 3 };
    struct {
        uint64_t mask;
        uint32_t others[13];
        int32_t exit_code;
    } info = {.mask = HAS_EXIT_CODE}; /* struct pidfd_info, for PIDFD_GET_INFO */
    const bool is_known =
        ioctl(descriptor, _IOWR(0xff, 11, info), &info) == 0 && info.mask & HAS_EXIT_CODE;
    return is_known ? info.exit_code : UNKNOWN_STATUS;
}

void read_command(int pid, char command[COMMAND_SIZE])
{
    const size_t length = read_proc_file(pid, "cmdline", command, COMMAND_SIZE);
    for (size_t i = 0; i + 1 < length; i++)
        if (!command[i])
            command[i] = ' ';
}

/* Each thread has its own. */
size_t read_children(int pid, int children[], size_t most)
{
    char name[NAME_MAX + 32];
    char list[4096];
    size_t count = 0;
    DIR *const threads = opendir(FORMAT(name, "/proc/%d/task", pid));
    for (const struct dirent *thread; threads && (thread = readdir(threads));) {
        if (thread->d_name[0] == '.')
            continue;
        read_proc_file(pid, FORMAT(name, "task/%s/children", thread->d_name), list, sizeof list);
        char *next = list;
        for (long child; count < most && (child = strtol(next, &next, 10)) > 0 && *next;)
            children[count++] = (int)child;
    }
    if (threads)
        closedir(threads);
    return count;
}

bool is_descendant(int pid, int ancestor)
{
    const int own = getpid();
    while (pid > 1 && pid != own) {
        pid = read_process_status(pid).parent;
        if (pid == ancestor)
            return true;
    }
    return false;
}
