/* What launchers tell a process of its job. `variable` gives one of its variables, or NULL. */
#ifndef UTIL_RANK_H
#define UTIL_RANK_H

#include <stdbool.h>

struct place_in_job {
    int rank;     /* or -1 */
    int ranks;    /* or 0 */
    char job[96]; /* a name that is the same on all hosts; or "" */
};

struct place_in_job place_in_job(const char *(*variable)(const char *name));
int rank_from(const char *(*variable)(const char *name));

/* Does the environment say that this process is one of several ranks, or may start some? */
bool is_one_of_ranks(const char *(*variable)(const char *name));

#endif
