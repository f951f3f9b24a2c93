#include "frameworks/jax.h"

#include "os/modules.h"
#include "os/settings.h"

#include <strings.h>

bool has_jax_cache(void)
{
    const char *const allocator = environment("XLA_PYTHON_CLIENT_ALLOCATOR");
    return find_module("xla_cuda_plugin") &&
           (!allocator || strcasecmp(allocator, "cuda_async") != 0);
}
