/* Switching the driver's GPU core dumps on, by answering its calls of getenv. The environment stays
 * as it was, so a child that is not watched has no dumps. */
#ifndef AGENT_FAULT_ARMING_H
#define AGENT_FAULT_ARMING_H

#include "agent/fault/dump_policy.h"

#include <stdatomic.h>

/* Reads what `cucheck run` has asked for. */
void prepare_arming(void);

/* For a setting of the library's. It has no effect once CUDA has started. */
void want_dumps(enum dump_wish more);

/* Before a call that may start CUDA: the driver cannot be asked from inside itself. */
void learn_driver_version(void);

/* What the driver is to see of a variable. */
const char *dump_variable(const char *name, const char *value);

extern atomic_bool driver_is_armed;
static inline bool dumps_are_armed(void)
{
    return atomic_load_explicit(&driver_is_armed, memory_order_relaxed);
}

/* Has the user asked for them even where they could change what the program does? */
bool are_dumps_demanded(void);

enum dump_obstacle arming_obstacle(void);

void note_profiler(void);
bool has_profiler(void);

/* Stores the path of this process's dump; or "" if it has none, or that goes to a pipe. */
void own_dump_path(char path[PATH_MAX]);

/* Has the user named that file? */
bool is_users_dump_file(void);

/* Is it for this process to remove, after the report? */
bool is_dump_temporary(void);

#endif
