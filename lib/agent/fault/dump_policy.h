/* Whether a process gets GPU core dumps, and with which flags. This part makes no call. */
#ifndef AGENT_FAULT_DUMP_POLICY_H
#define AGENT_FAULT_DUMP_POLICY_H

#include "protocol/notice.h"
#include "util/dump_settings.h"

enum dump_wish { WANTS_NO_DUMPS, WANTS_HARMLESS_DUMPS, WANTS_ANY_DUMPS };

struct dump_conditions {
    enum dump_wish wish;
    enum dump_switch users_switch;
    int driver_version; /* of CUDA, as 13000; 0 if unknown */
    bool has_profiler;
    bool is_one_of_ranks;
    bool lacks_page_faults;
    bool lacks_debugger;
};

bool demands_dumps(const struct dump_conditions *conditions);
enum dump_obstacle find_dump_obstacle(const struct dump_conditions *conditions);

/* The user's flags, or with none those of a light dump, in words that the driver knows. */
void choose_dump_flags(const char *users_flags, int driver_version, struct text *flags);

/* Older drivers have two variables in their place. */
bool has_dump_flags(int driver_version);

#endif
