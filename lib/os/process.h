/* This process and its thread. */
#ifndef OS_PROCESS_H
#define OS_PROCESS_H

#include "util/text.h"

struct identity {
    int pid;
    int thread;
    int rank; /* -1 outside MPI, Slurm and torchrun */
    char host[72];
};

/* The calling thread's; read once, and again after a fork. */
const struct identity *process_identity(void);

/* Replaces %h, %p, %r and %% with the host, pid, rank and %. False for any other % sequence. */
bool expand_process_pattern(const char *pattern, struct text *path);

/* For the names of files in a shared folder. */
unsigned long long unguessable_number(void);

/* Has the system send the process that signal, whatever becomes of its threads. */
void signal_after(int signal, int seconds);

/* Forked, and no exec since. */
bool process_is_forked(void);
bool process_is_privileged(void);

/* The calling thread's unused stack, or 0 on a stack of the program's own making. */
size_t stack_room(void);

/* Set it while the thread runs on a stack that it has switched to. */
extern _Thread_local const char *other_stack_bottom;

/* libdw and the driver do not survive every failed allocation, so a report asks this first. */
bool has_memory_to_spare(void);

/* In bytes; both are 0 where `ulimit -v` sets no limit. */
struct address_space {
    size_t limit;
    size_t used;
};
struct address_space address_space(void);

/* Reads the start of a small file as a string; false, with "" in `buffer`, if it cannot. */
bool read_file_start(const char *path, char *buffer, size_t size);

#endif
