/* Which allocations are guarded. */
#ifndef AGENT_GUARD_ALLOCATE_H
#define AGENT_GUARD_ALLOCATE_H

#include "agent/guard/handler.h"

guard_handler before_allocation, after_allocation, before_memory_query, after_memory_query;

#endif
