#include "agent/guard/budget.h"

#include "agent/guard/options.h"

enum { SHARE_OF_MEMORY = 8 };

static atomic_size_t wasted[MAX_GUARDED_DEVICES];

size_t budget_of(const struct guard_context *context)
{
    return guard_options.budget == SIZE_MAX ? context->first_free_bytes / SHARE_OF_MEMORY
                                            : guard_options.budget;
}

size_t waste_on(int device)
{
    return wasted[device];
}

void count_waste(struct buffer *buffer, size_t bytes)
{
    if (bytes != buffer->waste)
        wasted[buffer->device] += bytes - buffer->waste;
    buffer->waste = bytes;
}

void add_waste(int device, ptrdiff_t bytes)
{
    wasted[device] += (size_t)bytes;
}
