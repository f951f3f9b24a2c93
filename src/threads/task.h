/* What /proc says of one thread. Asking does not disturb it. */
#ifndef THREADS_TASK_H
#define THREADS_TASK_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct task {
    pid_t process;
    pid_t thread;
};

enum { TASK_NAME_SIZE = 64 };

struct task_status {
    char name[TASK_NAME_SIZE];
    char state;     /* as ps shows it; 'X' if the thread is gone */
    bool is_ending; /* or has ended */
    pid_t inner_id; /* its id in its own namespace */
    pid_t tracer;
    uid_t user;
    uint64_t sleeps; /* the times that it has given up its CPU to wait */
};

struct task_status status_of_task(struct task task);

struct task_wait {
    enum { WAIT_UNKNOWN, WAIT_NONE, WAIT_BLOCKED } kind;
    long call; /* the system call; -1 if it is blocked in none */
    uint64_t stack_pointer;
    uint64_t instruction;
};

struct task_wait wait_of_task(struct task task);

/* Would the kernel go on with this call after a stop, with the same deadline and result? */
bool resumes_unchanged(long call);

/* These are 0 where the kernel does not count them. */
uint64_t task_run_ns(struct task task);
uint64_t task_bytes_moved(struct task task);

struct task_ticks {
    uint64_t in_program;
    uint64_t in_kernel;
};

struct task_ticks ticks_of_task(struct task task);

/* The kernel's function that it waits in, or "". */
void name_kernel_wait(struct task task, char name[TASK_NAME_SIZE]);

#endif
