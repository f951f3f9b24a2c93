/* Whose code made an access. */
#ifndef AGENT_HOST_WATCH_ACCESSOR_H
#define AGENT_HOST_WATCH_ACCESSOR_H

#include "agent/host_watch/host_watch.h"

void prepare_accessors(void);

/* Is the interrupted instruction the driver's, or libc's on its behalf? */
bool is_drivers_instruction(uintptr_t instruction);

/* Is it part of memcpy or memmove, or the compiler's own version of those? */
bool is_copying(uintptr_t instruction);

/* libc's string functions read whole vectors around a string. Could this read be for a neighbour
 * of the watch? */
bool may_be_stray_read(uintptr_t instruction, uint64_t address, const struct host_watch *watch);

#endif
