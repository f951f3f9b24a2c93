/* This process, its thread and its clocks. */
#ifndef PLATFORM_PROCESS_H
#define PLATFORM_PROCESS_H

#include "platform/text.h"

struct identity {
    int pid;
    int thread;
    int rank; /* -1 outside MPI and Slurm */
    char host[72];
};

/* The calling thread's; read once, and again after a fork. */
const struct identity *process_identity(void);

/* Replaces %h, %p, %r and %% with the host, pid, rank and %. False for any other % sequence. */
bool expand_process_pattern(const char *pattern, struct text *path);

/* Forked, and no exec since. */
bool process_is_forked(void);
bool process_is_privileged(void);

/* The calling thread's unused stack, or 0 on a stack of the program's own making. */
size_t stack_room(void);

/* libdw and the driver do not survive every failed allocation, so a report asks this first. */
bool has_memory_to_spare(void);

long long wall_clock_us(void);
double monotonic_ms(void);
void sleep_ms(double ms);

/* Reads the start of a small file as a string; false, with "" in `buffer`, if it cannot. */
bool read_file_start(const char *path, char *buffer, size_t size);

#endif
