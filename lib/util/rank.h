#ifndef UTIL_RANK_H
#define UTIL_RANK_H

/* A process's rank in its job, or -1. `variable` gives one of its variables, or NULL. */
int rank_from(const char *(*variable)(const char *name, const void *data), const void *data);

#endif
