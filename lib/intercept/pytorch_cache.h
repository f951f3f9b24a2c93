/* Hearing of each tensor in PyTorch's cache. */
#ifndef INTERCEPT_PYTORCH_CACHE_H
#define INTERCEPT_PYTORCH_CACHE_H

#include "frameworks/cache_events.h"

/* It does nothing until PyTorch's allocator is loaded, and nothing after the first time that it is.
 * Of a version that is not as expected, it hears only when memory runs out. */
void follow_pytorch_cache(const struct cache_events *given);

#endif
