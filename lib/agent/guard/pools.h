/* The program's memory pools. */
#ifndef AGENT_GUARD_POOLS_H
#define AGENT_GUARD_POOLS_H

#include "agent/guard/handler.h"

guard_handler after_pool_is_made, after_pool_query, after_pool_change;

/* -1 if it gives more than plain memory of one GPU. */
int device_of_pool(CUmemoryPool pool);

/* The driver's statistics of a pool leave out guarded buffers, so these add them. */
void add_to_pool(const struct buffer *buffer);
void remove_from_pool(CUmemoryPool handle, size_t size);

#endif
