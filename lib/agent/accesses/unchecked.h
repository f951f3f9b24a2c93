/* What the checks had to leave out, for the lines at the end of a strict run. */
#ifndef AGENT_ACCESSES_UNCHECKED_H
#define AGENT_ACCESSES_UNCHECKED_H

#include <stdint.h>

enum unchecked {
    UNCHECKED_KERNEL,
    UNCHECKED_PAIR,
    UNCHECKED_BEHIND_GATE,
    UNCHECKED_GRAPH,
    UNCHECKED_HOST_MEMORY,
    UNCHECKED_ALLOCATION,
    UNCHECKED_SPARE_ROOM,
    UNCHECKED_FOR_TIME,
    UNCHECKED_KIND_COUNT
};

void count_unchecked(enum unchecked kind);

/* For a kernel of the program's own. The symbol must last. */
void note_shared_memory_user(const char *symbol);

void print_unchecked(void);

#endif
