/* What /proc says of another process. */
#ifndef JOB_PROC_FILES_H
#define JOB_PROC_FILES_H

#include <stdbool.h>
#include <stddef.h>

enum { UNKNOWN_STATUS = -1, COMMAND_SIZE = 160 };

struct process_status {
    bool is_gone;   /* reaped or not */
    bool is_ending; /* or its main thread is */
    int parent;
    int threads;
    int wait_status; /* as waitpid would give it; or UNKNOWN_STATUS */
};

struct process_status read_process_status(int pid);

/* A descriptor that is readable once the process is gone; or -1, before Linux 5.3. */
int open_process(int pid);

/* Linux 6.15 and later keep it for such a descriptor, even once the parent has taken it. */
int reaped_status(int descriptor);

void read_command(int pid, char command[COMMAND_SIZE]);

/* Returns their count, of at most `most`. */
size_t read_children(int pid, int children[], size_t most);

bool is_descendant(int pid, int ancestor);

#endif
