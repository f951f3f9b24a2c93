#include "diagnose/match/callers.h"

#include "frameworks/jax.h"
#include "status/table.h"
#include "util/text.h"

/* NULL past the last frame of native code, and "" for a frame in no module. */
static const char *module_of_frame(const struct record *record, uint32_t site, size_t index)
{
    const struct saved_stack stack = site_in(record, site);
    const struct saved_frames *const frames = frames_of(&stack);
    if (index >= frames->count || frames->each[index].function)
        return NULL;
    const struct saved_module *const module = in_store(stack.store, frames->each[index].file);
    return frames->each[index].file ? module->path : "";
}

const struct cache *cache_at(const struct record *record, uint32_t site)
{
    static const struct cache caches[] = {
        {"libc10_cuda", "PyTorch", "; PYTORCH_NO_CUDA_MEMORY_CACHING=1 shows them", PYTORCH},
        {"/cupy/cuda/memory.", "CuPy", "; cupy.cuda.set_allocator(None) shows them", CUPY},
        {"xla_cuda", "JAX", "; " JAX_POOL_SETTING " shows them", NO_FRAMEWORK},
        {"libtensorflow", "TensorFlow", "", NO_FRAMEWORK},
        {"librmm", "RMM", "", NO_FRAMEWORK},
        {"libonnxruntime", "ONNX Runtime", "", NO_FRAMEWORK},
    };
    const char *module;
    for (size_t i = 0; (module = module_of_frame(record, site, i)); i++)
        for (size_t j = 0; j < COUNT_OF(caches); j++)
            if (strstr(module, caches[j].module))
                return &caches[j];
    return NULL;
}

bool is_launched_by_library(const struct record *record, const struct run *run)
{
    const uint32_t site = run->node_site ? run->node_site : run->site;
    const char *module = module_of_frame(record, site, 0);
    /* The shared runtime only passes calls on. */
    for (size_t i = 1; module && starts_with(file_name_of(module), "libcudart"); i++)
        module = module_of_frame(record, site, i);
    return module && (library_of_module(module) != CUCHECK_LIB_INVALID ||
                      starts_with(file_name_of(module), "libtorch_cuda"));
}
