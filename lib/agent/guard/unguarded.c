#include "agent/guard/unguarded.h"

#include "frameworks/jax.h"
#include "os/output.h"
#include "util/text.h"

#include <stdatomic.h>

static struct {
    atomic_size_t count;
    atomic_size_t bytes;
} totals[GUARDING_COUNT];

void count_allocation(enum guarding guarding, size_t size)
{
    totals[guarding].count++;
    totals[guarding].bytes += size;
}

void print_unguarded(void)
{
    static const char *const words[] = {
        [OVER_BUDGET] = "past the budget, which CUCHECK_GUARD_BUDGET sets in MiB",
        [MANAGED] = "managed, on a GPU that cannot share it with the CPU while a kernel runs",
        [WRITE_COMBINED] = "write-combined",
        [TOO_MUCH_PINNED] = "pinned, and too large or too many",
        [OWN_MAPPING] = "made with cuMemCreate",
        [IN_CAPTURE] = "made during a capture",
        [SPECIAL_POOL] = "from a shared, limited or foreign pool",
        [LEFT_IN_CACHE] = "that a framework made for a graph, in a custom pool or as raw memory",
        [REFUSED] = "that the driver would not map",
    };
    char reasons[640];
    struct text text = text_in(reasons, sizeof reasons);
    size_t count = 0;
    size_t bytes = 0;
    for (size_t i = NEEDLESS + 1; i < GUARDING_COUNT; i++) {
        if (totals[i].count)
            text_printf(&text, "%s%zu %s", count ? "; " : "", (size_t)totals[i].count, words[i]);
        count += totals[i].count;
        bytes += totals[i].bytes;
    }
    if (count)
        print_notice("%zu of %zu allocations (%s) went unguarded: %s", count,
                     count + totals[GUARDED].count,
                     bytes >> 20U ? format_size(bytes).text : "under 1 MiB", reasons);
    if (count + totals[GUARDED].count && has_jax_cache())
        print_notice("JAX's arrays went unguarded: set " JAX_POOL_SETTING " to guard them");
}

void warn_of_waste(size_t waste, size_t size)
{
    static atomic_bool has_warned;
    if (size && waste >= size && !atomic_exchange(&has_warned, true))
        print_warning("an allocation of %s failed while the guard itself held %s of the GPU's "
                      "memory: if the program runs out only under the guard, set "
                      "CUCHECK_GUARD_BUDGET to fewer MiB",
                      format_size(size).text, format_size(waste).text);
}
