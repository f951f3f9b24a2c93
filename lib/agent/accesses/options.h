/* Which of the two checks are on. They are set before anything is hooked. */
#ifndef AGENT_ACCESSES_OPTIONS_H
#define AGENT_ACCESSES_OPTIONS_H

#include <stdbool.h>

extern struct access_options {
    bool checks_order;
    bool checks_unwritten;
} access_options;

#endif
