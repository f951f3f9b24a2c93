/* The private folder where a program's processes leave their GPU core dumps. */
#ifndef RUN_DUMPS_H
#define RUN_DUMPS_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

struct dump_folder {
    char path[PATH_MAX];
    int watcher; /* readable when something has happened; -1 if the system has no watch to spare */
    bool keep;
    size_t count;
    struct dump_file {
        int pid;
        int rank;
        bool reported;
    } * files;
};

/* Makes the folder, and points the driver at it. */
bool dumps_prepare(struct dump_folder *folder);

/* Reports each dump that the driver has finished. */
void dumps_update(struct dump_folder *folder);

/* Reports what is left, and removes the folder unless it is kept. True if anything faulted. */
bool dumps_finish(struct dump_folder *folder);

#endif
