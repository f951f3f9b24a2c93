#include "frameworks/pytorch.h"

#include "os/settings.h"
#include "util/text.h"

bool is_pytorch_cache_off(void)
{
    const char *const setting = environment("PYTORCH_NO_CUDA_MEMORY_CACHING");
    return setting && strcmp(setting, "1") == 0;
}

bool is_pytorch_allocator(const char *path)
{
    const char *const name = file_name_of(path);
    return starts_with(name, "libc10_cuda.so") || starts_with(name, "libc10.so");
}

bool is_pytorch_graph_manager(const char *path)
{
    return strstr(path, "/_inductor/cudagraph_trees.py");
}
