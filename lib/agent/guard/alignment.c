#include "agent/guard/alignment.h"

#include "agent/guard/buffer.h"
#include "agent/guard/options.h"
#include "frameworks/thrust.h"
#include "os/modules.h"
#include "status/table.h"
#include "symbols/stack.h"

#include <stdatomic.h>

enum { NEAR_FRAMES = 16, KEPT_MODULES = 64 };

static bool is_vendor_library(const char *path)
{
    return library_of_module(path) != CUCHECK_LIB_INVALID;
}

static int match_vendor_library(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)size;
    (void)unused;
    return is_vendor_library(module->dlpi_name);
}

/* Searching a module is slow, so each is searched once. */
static bool has_seen_thrust(const void *address, uintptr_t module_start)
{
    static atomic_bool has_seen;
    static _Atomic uintptr_t searched[KEPT_MODULES];
    static atomic_size_t searched_count;
    for (size_t i = 0; i < KEPT_MODULES; i++)
        if (has_seen || searched[i] == module_start)
            return has_seen;
    if (module_uses_thrust(address))
        has_seen = true;
    searched[searched_count++ % KEPT_MODULES] = module_start;
    return has_seen;
}

static bool is_made_by_library(const struct driver_call *call, bool counts_thrust)
{
    struct stack stack;
    struct placement module = {0};
    stack_capture(&stack, call->caller);
    for (size_t i = 0; i < stack.depth && i < NEAR_FRAMES; i++) {
        const void *const address = stack.addresses[i];
        if ((uintptr_t)address - module.start < module.end - module.start)
            continue;
        module = place_address(address);
        if (is_vendor_library(module.path) ||
            (counts_thrust && has_seen_thrust(address, module.start)))
            return true;
    }
    return false;
}

bool is_made_by_vendor_library(const struct driver_call *call)
{
    return is_made_by_library(call, false);
}

/* CUB asks for 255 spare bytes, or for 1 in all. Thrust and NVIDIA's libraries put arrays of their
 * own in front of those, so the sum is odd, and the program may allocate it for them. */
static bool may_be_scratch_memory(const struct driver_call *call, size_t size)
{
    const bool is_odd = size % 2 != 0;
    return (is_odd && visit_modules(match_vendor_library, NULL)) ||
           is_made_by_library(call, is_odd);
}

size_t alignment_for(const struct driver_call *call, size_t size, size_t usual)
{
    return guard_options.is_exact && !may_be_scratch_memory(call, size) ? 1 : usual;
}

size_t front_in(size_t mapped, size_t size, size_t alignment)
{
    return guard_options.is_before ? 0 : mapped - round_up(size, alignment);
}
