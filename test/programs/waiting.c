/* Threads that wait in many ways. The tests find each line by the word in its comment. */
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noinline))

static volatile int sink;

static void *work(void *data)
{
    *(_Atomic pid_t *)data = (pid_t)syscall(SYS_gettid);
    pause(); /* worker */
    return data;
}

static bool is_asleep(pid_t thread)
{
    char text[256];
    snprintf(text, sizeof text, "/proc/self/task/%d/stat", thread);
    FILE *const file = fopen(text, "re");
    const bool sleeps = fgets(text, sizeof text, file) && strstr(text, ") S ");
    fclose(file);
    return sleeps;
}

static void start_workers(void)
{
    static _Atomic pid_t ids[5];
    pthread_t thread;
    for (int i = 0; i < 5; i++) {
        pthread_create(&thread, NULL, work, (void *)&ids[i]);
        while (!ids[i] || !is_asleep(ids[i]))
            usleep(100);
    }
}

APART static void recurse(int depth, void (*then)(void))
{
    if (depth)
        recurse(depth - 1, then); /* recursion */
    else
        then();
    sink++;
}

static void do_nothing(void) {}

static void rest(void)
{
    sleep(600); /* rest */
    sink++;
}

static void rest_in_handler(int number)
{
    rest(); /* handler */
    sink += number;
}

static void read_clock(void)
{
    for (struct timespec now;;)
        clock_gettime(CLOCK_MONOTONIC, &now); /* clock */
}

/* As a C library does that is built with frame pointers. No stop is allowed in this call, and the
 * buffer still holds the frames of an earlier one. */
APART static void wait_for_events(int set)
{
#ifndef BUFFER
#define BUFFER 600
#endif
    char buffer[BUFFER];
#ifdef __x86_64__
    long result = SYS_epoll_wait;
    register long timeout __asm__("r10") = -1;
    __asm__ volatile("syscall"
                     : "+a"(result)
                     : "D"(set), "S"(buffer), "d"(1), "r"(timeout)
                     : "rcx", "r11", "memory");
#else
    epoll_wait(set, (void *)buffer, 1, -1);
#endif
    recurse(0, do_nothing);
    sink++;
}

APART static void wait_over_old_frames(void)
{
    const int set = epoll_create1(EPOLL_CLOEXEC);
    recurse(3000, do_nothing);
    wait_for_events(set); /* events */
    sink++;
}

/* As UCX does, which leaves the C library's code in several mappings. */
static void patch_c_library(void)
{
    char *const code = __extension__(char *) getpgrp;
    char *const page = code - (size_t)code % (size_t)getpagesize();
    mprotect(page, 1, PROT_READ | PROT_WRITE | PROT_EXEC);
}

int main(int argc, char **argv)
{
    const char *const name = argc > 1 ? argv[1] : "";
    if (strcmp(name, "undumpable") == 0)
        prctl(PR_SET_DUMPABLE, 0);
    if (strcmp(name, "deleted") == 0)
        unlink(argv[0]);
    if (strcmp(name, "patched") == 0)
        patch_c_library();
    start_workers();
    if (strcmp(name, "leaves") == 0)
        pthread_exit(NULL);
    if (strcmp(name, "clock") == 0)
        read_clock(); /* spins */
    if (strcmp(name, "events") == 0)
        wait_over_old_frames(); /* waits */
    if (strcmp(name, "handler") == 0 && signal(SIGUSR1, rest_in_handler) != SIG_ERR)
        raise(SIGUSR1);                                 /* raises */
    recurse(strcmp(name, "deep") == 0 ? 900 : 0, rest); /* main */
    return sink;
}
