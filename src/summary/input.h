/* Reading logs into an account. */
#ifndef SUMMARY_INPUT_H
#define SUMMARY_INPUT_H

#include "summary/arena.h"
#include "summary/summary.h"

struct input {
    struct account *account;
    struct arena arena;
    struct table seen; /* files and folders */
    size_t file_count;

    size_t warning_count;
    bool has_failed; /* something could not be read, and that has been said */
};

/* Takes a file, a folder with all that is in it, or "-". */
void read_path(struct input *input, const char *path);

/* Counts the warnings that were left out, and frees all but the account. */
void finish_input(struct input *input);

#endif
