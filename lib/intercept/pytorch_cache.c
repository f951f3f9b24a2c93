/* The allocator tells PyTorch's profiler of every tensor, whether or not that is running, through
 * functions that it imports. That is no promised interface, but a C++ name spells out the
 * parameters, so a function that has changed is not found. */
#include "intercept/pytorch_cache.h"

#include "frameworks/array_guard.h"
#include "frameworks/pytorch.h"
#include "intercept/exports.h"
#include "intercept/imports.h"
#include "intercept/module_tables.h"
#include "intercept/pytorch_tensors.h"
#include "os/modules.h"
#include "os/output.h"
#include "util/text.h"

#define PROFILER_FILE "libc10.so"

static const char usage_symbol[] = "_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE";
static const char failure_symbol[] = "_ZN3c1027reportOutOfMemoryToProfilerElmmNS_6DeviceE";

struct device {
    int8_t type;
    int8_t index;
};

struct type_info {
    const void *functions;
    const char *name;
};

static void (*next_usage)(void *start, int64_t size, size_t used, size_t reserved,
                          struct device on);
static void (*next_failure)(int64_t size, size_t used, size_t reserved, struct device on);
static void (*next_throw)(void *exception, const struct type_info *type, void (*destroy)(void *));

static const struct cache_events *events;
static bool hears_tensors, moves_tensors;
static _Thread_local uint64_t wanted_size; /* of the allocation that is under way; 0 if unknown */

/* `size` is that of the block, and negative at a free. */
__attribute__((hot)) static void hooked_usage(void *start, int64_t size, size_t used,
                                              size_t reserved, struct device on)
{
    if (size > 0) {
        const uint64_t exact = wanted_size <= (uint64_t)size ? wanted_size : 0;
        wanted_size = 0;
        if (moves_tensors && !is_allocating_movable_array)
            array_guard->leave_in_cache((uint64_t)size);
        events->allocated((struct cached_array){PYTORCH, (uintptr_t)start, exact, (uint64_t)size},
                          HOOK_FRAME);
    } else {
        events->freed(PYTORCH, (uintptr_t)start, HOOK_FRAME);
    }
    next_usage(start, size, used, reserved, on);
}

static void hooked_failure(int64_t size, size_t used, size_t reserved, struct device on)
{
    if (!wanted_size)
        wanted_size = (uint64_t)size;
    next_failure(size, used, reserved, on);
}

/* The backend for cudaMallocAsync tells the profiler nothing, and throws the same exception. */
static void hooked_throw(void *exception, const struct type_info *type, void (*destroy)(void *))
{
    if (strcmp(type->name, "N3c1016OutOfMemoryErrorE") == 0)
        events->ran_out(PYTORCH, wanted_size, HOOK_FRAME);
    wanted_size = 0;
    next_throw(exception, type, destroy);
}

#define WRAP(name, library)                                      \
    ((next_##name = __extension__(__typeof__(next_##name))(      \
          bound ? bound : find_export(library, symbol).address)) \
         ? __extension__(void *) hooked_##name                   \
         : NULL)

static void *choose_hook(const char *symbol, void *bound)
{
    if (strcmp(symbol, usage_symbol) == 0) {
        void *const hook = WRAP(usage, PROFILER_FILE);
        hears_tensors = hook != NULL;
        return hook;
    }
    if (strcmp(symbol, failure_symbol) == 0)
        return WRAP(failure, PROFILER_FILE);
    return strcmp(symbol, "__cxa_throw") == 0 ? WRAP(throw, "libstdc++.so") : NULL;
}

/* Its table of virtual functions, or NULL. A C++ program has the variable in its own file. */
static void *const *functions_of_allocator(void)
{
    void *const *const *const *const allocator =
        find_export("", "_ZN3c104cuda20CUDACachingAllocator9allocatorE").address;
    return allocator && *allocator ? **allocator : NULL;
}

/* Other backends make each tensor a buffer of its own, or are the user's. */
static bool has_native_cache(void)
{
    void *const *const functions = functions_of_allocator();
    const struct type_info *const type = functions ? functions[-1] : NULL;
    return !is_pytorch_cache_off() && (!type || strstr(type->name, "NativeCachingAllocator"));
}

#ifdef __x86_64__
static void *(*next_allocate)(void *result, void *allocator, size_t size);

/* The room for a C++ object that is returned comes first. On Arm it has a register of its own,
 * which C cannot pass on, so sizes there are the rounded ones. */
static void *hooked_allocate(void *result, void *allocator, size_t size)
{
    wanted_size = size;
    return next_allocate(result, allocator, size);
}

static void end_movable_allocation(const bool *is_movable)
{
    (void)is_movable;
    is_allocating_movable_array = false;
}

/* Without its cache, the allocator tells the profiler nothing, and its buffer is guarded already. A
 * pool may also have come into use meanwhile, on another thread. */
__attribute__((hot)) static void *allocate_and_move(void *result, void *allocator, size_t size)
{
    __attribute__((cleanup(end_movable_allocation))) const bool is_movable =
        size && are_tensors_movable();
    is_allocating_movable_array = is_movable;
    hooked_allocate(result, allocator, size);
    if (is_movable && !wanted_size && are_tensors_movable())
        move_tensor(result, size);
    return result;
}

/* Allocator::allocate is the first virtual function, after the two for the destructor. */
static void hear_exact_sizes(const struct dl_phdr_info *module)
{
    enum { ALLOCATE = 2 };
    void *const *const functions = functions_of_allocator();
    void *const *const entry = functions ? functions + ALLOCATE : NULL;
    if (!entry || !is_in_segment(module, (uintptr_t)entry, PF_R))
        return; /* as for a user's own allocator */
    next_allocate = __extension__(__typeof__(next_allocate))(*entry);
    moves_tensors = array_guard && has_native_cache() && prepare_to_move_tensors(module, functions);
    overwrite_word(module, (uintptr_t)entry,
                   moves_tensors ? (uintptr_t)allocate_and_move : (uintptr_t)hooked_allocate);
}
#else
static void hear_exact_sizes(const struct dl_phdr_info *module)
{
    (void)module;
}
#endif

static int find_allocator(struct dl_phdr_info *module, size_t size, void *found)
{
    (void)size;
    *(struct dl_phdr_info *)found = *module;
    return starts_with(file_name_of(module->dlpi_name), PYTORCH_ALLOCATOR_FILE);
}

void follow_pytorch_cache(const struct cache_events *given)
{
    static atomic_bool has_begun;
    struct dl_phdr_info module;
    if (has_begun || !visit_modules(find_allocator, &module) || atomic_exchange(&has_begun, true))
        return;
    events = given;
    redirect_imports(&module, choose_hook);
    if (hears_tensors) {
        hear_exact_sizes(&module);
        events->followed(PYTORCH);
    }
    if (array_guard && !moves_tensors && has_native_cache())
        print_warning("the guard does not know this build of PyTorch, so it guards only the "
                      "segments of its cache: PYTORCH_NO_CUDA_MEMORY_CACHING=1 guards each tensor");
}
