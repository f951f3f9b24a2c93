#include "agent/guard/pools.h"

#include "os/lock.h"

#include <string.h>

enum { MAX_POOLS = 256 };

/* Those that the program made, and the default ones that it has used. */
DEFINE_LOCK(pools)
static struct pool {
    CUmemoryPool handle;
    int device;    /* -1 if it is special */
    uint64_t used; /* by guarded buffers */
    uint64_t most_used;
    uint64_t most_reserved; /* the same, but reset on its own */
} pools[MAX_POOLS];
static size_t pool_count;

static struct pool *find_pool(CUmemoryPool handle)
{
    for (size_t i = 0; i < pool_count; i++)
        if (pools[i].handle == handle)
            return &pools[i];
    return NULL;
}

static void list_pool(CUmemoryPool handle, int device, bool is_new)
{
    lock_pools();
    struct pool *const known = find_pool(handle);
    if (known ? is_new : pool_count < MAX_POOLS)
        *(known ? known : &pools[pool_count++]) = (struct pool){.handle = handle, .device = device};
    unlock_pools();
}

void after_pool_is_made(struct driver_call *call, struct guarded_call *state)
{
    (void)state;
    if (call->status != CUDA_SUCCESS)
        return;
    CUmemoryPool handle = *(const CUmemoryPool *)call->event.result;
    const CUmemPoolProps *const asked = call->event.details;
    const CUmemPoolProps plain = {
        .allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
        .location = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = asked->location.id}};
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison,cert-exp42-c,cert-flp37-c): no padding
    const int device = memcmp(asked, &plain, sizeof plain) == 0 ? asked->location.id : -1;
    list_pool(handle, device, true);
}

int device_of_pool(CUmemoryPool pool)
{
    const struct driver *const driver = driver_if_loaded();
    lock_pools();
    const struct pool *const known = find_pool(pool);
    const int made_for = known ? known->device : -1;
    unlock_pools();
    int count = 0;
    CUmemoryPool usual = NULL;
    driver->device_count(&count);
    for (int device = 0; !known && device < count; device++) {
        if (driver->default_pool(&usual, device) == CUDA_SUCCESS && usual == pool) {
            list_pool(pool, device, false);
            return device;
        }
    }
    return made_for;
}

static uint64_t larger(uint64_t left, uint64_t right)
{
    return left > right ? left : right;
}

void add_to_pool(const struct buffer *buffer)
{
    lock_pools();
    struct pool *const pool = find_pool(buffer->pool);
    if (pool) {
        pool->used += buffer->size;
        pool->most_used = larger(pool->most_used, pool->used);
        pool->most_reserved = larger(pool->most_reserved, pool->used);
    }
    unlock_pools();
}

void remove_from_pool(CUmemoryPool handle, size_t size)
{
    lock_pools();
    struct pool *const pool = find_pool(handle);
    if (pool)
        pool->used -= size < pool->used ? size : pool->used;
    unlock_pools();
}

/* NULL for an attribute that is no statistic. */
static uint64_t *find_statistic(const struct event *event)
{
    struct pool *const pool = find_pool(event->pool);
    if (!pool)
        return NULL;
    switch (event->flags) {
    case CU_MEMPOOL_ATTR_USED_MEM_CURRENT:
    case CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT:
        return &pool->used;
    case CU_MEMPOOL_ATTR_USED_MEM_HIGH:
        return &pool->most_used;
    case CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH:
        return &pool->most_reserved;
    default:
        return NULL;
    }
}

void after_pool_query(struct driver_call *call, struct guarded_call *state)
{
    (void)state;
    if (call->status != CUDA_SUCCESS)
        return;
    lock_pools();
    const uint64_t *const statistic = find_statistic(&call->event);
    if (statistic)
        *(cuuint64_t *)call->event.result += *statistic;
    unlock_pools();
}

/* The driver lets only a high mark be set, which resets it to what is in use. */
void after_pool_change(struct driver_call *call, struct guarded_call *state)
{
    (void)state;
    if (call->status != CUDA_SUCCESS)
        return;
    lock_pools();
    uint64_t *const statistic = find_statistic(&call->event);
    if (statistic)
        *statistic = find_pool(call->event.pool)->used;
    unlock_pools();
}
