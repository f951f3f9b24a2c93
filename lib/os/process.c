#include "os/process.h"

#include "os/clock.h"
#include "os/settings.h"
#include "util/rank.h"
#include "util/text.h"

#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static _Thread_local struct identity identity;
static bool seen_fork;

static void note_fork(void)
{
    identity.pid = 0;
    seen_fork = true;
}

__attribute__((constructor(101))) static void watch_fork(void)
{
    pthread_atfork(NULL, NULL, note_fork);
}

const struct identity *process_identity(void)
{
    if (identity.pid == 0) {
        identity =
            (struct identity){getpid(), (int)syscall(SYS_gettid), rank_from(environment), ""};
        gethostname(identity.host, sizeof identity.host - 1);
    }
    return &identity;
}

bool process_is_forked(void)
{
    /* The kernel's flag also covers a library that was loaded after the fork. */
    const unsigned long forked_without_exec = 0x40;
    const int flags_field = 7; /* counted from the end of the command's name */
    char stat[512];
    read_file_start("/proc/self/stat", stat, sizeof stat);
    const char *field = strrchr(stat, ')');
    for (int i = 0; field && i < flags_field; i++)
        field = strchr(field + 1, ' ');
    return seen_fork || (field && (strtoul(field, NULL, 10) & forked_without_exec));
}

bool process_is_privileged(void)
{
    return getauxval(AT_SECURE) != 0;
}

/* 0 off the first thread's stack. For that one, pthread_getattr_np reads all of /proc/self/maps. */
static size_t room_on_first_stack(uintptr_t frame)
{
    const size_t plenty = (size_t)8 << 20U;
    struct rlimit limit = {0, 0};
    getrlimit(RLIMIT_STACK, &limit);
    const size_t size = limit.rlim_cur < plenty ? limit.rlim_cur : plenty;
    const uintptr_t top = getauxval(AT_EXECFN) + PATH_MAX; /* that name is the last thing on it */
    return top - frame < size ? size - (top - frame) : 0;
}

_Thread_local const char *other_stack_bottom;

size_t stack_room(void)
{
    const uintptr_t frame = (uintptr_t)__builtin_frame_address(0);
    if (other_stack_bottom)
        return frame - (uintptr_t)other_stack_bottom;
    const size_t first = room_on_first_stack(frame);
    if (first >= (size_t)1 << 20U)
        return first;
    static _Thread_local void *bottom;
    static _Thread_local size_t size;
    pthread_attr_t attributes;
    if (!bottom && pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &bottom, &size);
        pthread_attr_destroy(&attributes);
    }
    const size_t room = frame - (uintptr_t)bottom;
    return room < size ? room : 0;
}

bool has_memory_to_spare(void)
{
    /* Not malloc: freeing so large a block would change how glibc serves the whole program. */
    const size_t size = (size_t)16 << 20U;
    void *const spare =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return spare != MAP_FAILED && munmap(spare, size) == 0;
}

struct address_space address_space(void)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    char pages[64];
    getrlimit(RLIMIT_AS, &limit);
    if (limit.rlim_cur == RLIM_INFINITY)
        return (struct address_space){0, 0};
    read_file_start("/proc/self/statm", pages, sizeof pages);
    return (struct address_space){limit.rlim_cur, strtoul(pages, NULL, 10) * (size_t)getpagesize()};
}

bool read_file_start(const char *path, char *buffer, size_t size)
{
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    const ssize_t length = file < 0 ? -1 : read(file, buffer, size - 1);
    if (file >= 0)
        close(file);
    buffer[length > 0 ? length : 0] = '\0';
    return length >= 0;
}

bool expand_process_pattern(const char *pattern, struct text *path)
{
    const struct identity *const self = process_identity();
    for (const char *at = pattern; *at; at++) {
        if (*at != '%' || *++at == '%')
            text_add_bytes(path, at, 1);
        else if (*at == 'h')
            text_add(path, self->host);
        else if (*at == 'p')
            text_printf(path, "%d", self->pid);
        else if (*at == 'r')
            text_printf(path, "%d", self->rank < 0 ? 0 : self->rank);
        else
            return false;
    }
    return true;
}

unsigned long long unguessable_number(void)
{
    unsigned long long number = (unsigned long long)wall_clock_us();
    if (getrandom(&number, sizeof number, GRND_NONBLOCK) < 0)
        number ^= (uintptr_t)&number;
    return number;
}

void signal_after(int signal, int seconds)
{
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = signal};
    const struct itimerspec delay = {.it_value.tv_sec = seconds};
    int timer = 0;
    if (syscall(SYS_timer_create, CLOCK_MONOTONIC, &event, &timer) == 0)
        syscall(SYS_timer_settime, timer, 0, &delay, NULL);
}
