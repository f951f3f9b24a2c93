/* JAX's allocator. */
#ifndef FRAMEWORKS_JAX_H
#define FRAMEWORKS_JAX_H

#include <stdbool.h>

/* With this setting, JAX takes each array from the driver's pool. It changes JAX's statistics and
 * its limit, so it is the user's to make. */
#define JAX_POOL_SETTING "XLA_PYTHON_CLIENT_ALLOCATOR=cuda_async"

/* Is JAX loaded, without that setting? */
bool has_jax_cache(void);

#endif
