/* What the user has asked of the guard. They are set before anything is hooked. */
#ifndef AGENT_GUARD_OPTIONS_H
#define AGENT_GUARD_OPTIONS_H

#include "protocol/notice.h"

struct guard_options {
    bool is_on;
    bool is_exact;
    bool is_before; /* buffers start at unmapped addresses, instead of ending there */
    size_t budget;  /* SIZE_MAX for a share of the GPU's memory */
    void (*report)(const struct damage *damage);
};
extern struct guard_options guard_options;

void read_guard_options(void);

#endif
