/* Running something that may hang or crash, and collecting what it prints. */
#ifndef CHILD_H
#define CHILD_H

#include <stdbool.h>
#include <stddef.h>

struct outcome {
    enum { EXITED, CRASHED, TIMED_OUT } end;
    int status; /* the exit status, or the signal */
    size_t length;
    char output[32768]; /* the start of stdout and stderr; terminated */
};

/* Both return true if the child exited with 0. */
bool run_function(void (*function)(void), int seconds, struct outcome *outcome);
bool run_program(const char *const argv[], int seconds, struct outcome *outcome);

/* Removes a folder and what is in it. */
void remove_tree(const char *path);

#endif
