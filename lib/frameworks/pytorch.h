/* PyTorch's caching allocator. */
#ifndef FRAMEWORKS_PYTORCH_H
#define FRAMEWORKS_PYTORCH_H

#include <stdbool.h>

/* Has the user made each tensor a buffer of its own? */
bool is_pytorch_cache_off(void);

/* Is this the path of a module that allocates and frees for PyTorch? */
bool is_pytorch_allocator(const char *path);

/* Is this the Python file behind mode="reduce-overhead"? What it allocates lies in its graphs'
 * pool, and it goes on using that after the cache has been told of a free. */
bool is_pytorch_graph_manager(const char *path);

#endif
