/* The program's frees of guarded buffers, and a framework's emptying of its cache. */
#ifndef AGENT_GUARD_FREE_H
#define AGENT_GUARD_FREE_H

#include "agent/guard/handler.h"

guard_handler before_free, after_free, before_host_free, after_host_free, after_unmapping;

#endif
