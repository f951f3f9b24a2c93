#include "agent/guard/spares.h"

#include "agent/guard/aliases.h"
#include "agent/guard/arena.h"
#include "agent/guard/budget.h"
#include "os/lock.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_SPARES = 512, SHARE_OF_BUDGET = 4 };

DEFINE_LOCK(spares)
static struct buffer *spares[MAX_SPARES]; /* oldest first */
static size_t spare_count, spare_bytes;

static struct buffer *remove_spare(size_t place)
{
    struct buffer *const spare = spares[place];
    memmove(&spares[place], &spares[place + 1], (--spare_count - place) * sizeof(struct buffer *));
    spare_bytes -= spare->mapped;
    return spare;
}

/* `start` then tells where in the pages the buffer began. */
static void unmap(struct buffer *buffer)
{
    retire_aliases(buffer);
    buffer->owner->cuda.driver->memory_unmap(buffer->mapping, buffer->mapped);
    remove_buffer(buffer);
    buffer->start -= buffer->mapping;
    buffer->mapping = 0;
}

static void destroy(struct buffer *buffer)
{
    if (buffer->mapping)
        unmap(buffer);
    buffer->owner->cuda.driver->memory_release(buffer->pages);
    count_waste(buffer, 0);
    free(buffer);
}

/* Drops the oldest until no more than these are left. */
static bool trim_spares(size_t most, size_t most_bytes)
{
    for (bool has_dropped = false;; has_dropped = true) {
        lock_spares();
        struct buffer *const spare =
            spare_count > most || spare_bytes > most_bytes ? remove_spare(0) : NULL;
        unlock_spares();
        if (!spare)
            return has_dropped;
        destroy(spare);
    }
}

bool drop_spares(void)
{
    return trim_spares(0, 0);
}

static bool keep_spare(struct buffer *buffer)
{
    const size_t room = budget_of(buffer->owner) / SHARE_OF_BUDGET;
    if (!buffer->has_pattern || buffer->is_shared || buffer->mapped > room / 4)
        return false;
    trim_spares(MAX_SPARES - 1, room - buffer->mapped);
    count_waste(buffer, buffer->mapped);
    lock_spares();
    const bool has_room = spare_count < MAX_SPARES;
    if (has_room) {
        spares[spare_count++] = buffer;
        spare_bytes += buffer->mapped;
    }
    unlock_spares();
    return has_room;
}

void delete_buffer(struct buffer *buffer, bool may_stay_mapped)
{
    if (!may_stay_mapped)
        unmap(buffer);
    if (!keep_spare(buffer))
        destroy(buffer);
}

struct buffer *take_spare(const struct buffer *wanted, size_t front)
{
    size_t best = 0;
    int best_fit = 0;
    lock_spares();
    for (size_t i = spare_count; i-- > 0;) {
        const struct buffer *const spare = spares[i];
        if (spare->mapped != wanted->mapped || spare->owner != wanted->owner)
            continue;
        const int fit = 1 + 2 * (spare->mapping != 0) + has_layout(spare, wanted->size, front);
        best = fit > best_fit ? i : best;
        best_fit = fit > best_fit ? fit : best_fit;
    }
    struct buffer *const taken = best_fit ? remove_spare(best) : NULL;
    unlock_spares();
    return taken;
}
