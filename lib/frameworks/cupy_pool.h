/* Hearing of each array in CuPy's pools. */
#ifndef FRAMEWORKS_CUPY_POOL_H
#define FRAMEWORKS_CUPY_POOL_H

#include "frameworks/cache_events.h"

/* Needs the GIL. It does nothing until CuPy has made its pool's types, or if those are not as
 * expected; call it again after more of CuPy has loaded. */
void follow_cupy_pool(const struct cache_events *given);

/* For a CuPy that is loaded already. It needs no GIL: Python's main thread does the work soon. */
void follow_loaded_cupy_pool(const struct cache_events *given);

/* Is a pool allocating on this thread? */
bool is_in_cupy_pool(void);

#endif
