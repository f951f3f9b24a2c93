#include "agent/guard/arena.h"

#include "agent/registry/shared_record.h"
#include "os/lock.h"

#include <search.h>
#include <stdlib.h>

enum { RECENT_BUFFERS = 1 << 13, USUAL_GRANULE = 1 << 21 };
static const size_t largest_arena = (size_t)4 << 40U;
static const size_t smallest_arena = (size_t)1 << 30U;

DEFINE_LOCK(arena)
static CUdeviceptr arena_start, arena_end, next_place;
static void *buffers;                         /* a tree */
static struct buffer *recent[RECENT_BUFFERS]; /* by their first pages, which spares the tree */
static size_t buffer_count;
static uint32_t serials;

/* Two that overlap are equal. */
static int compare_ranges(const void *left, const void *right)
{
    const struct buffer *const a = left;
    const struct buffer *const b = right;
    return (a->mapping >= b->mapping + b->mapped) - (b->mapping >= a->mapping + a->mapped);
}

static struct buffer *find_overlap(CUdeviceptr start, size_t size)
{
    struct buffer *const *const found =
        tfind(&(struct buffer){.mapping = start, .mapped = size}, &buffers, compare_ranges);
    return found ? *found : NULL;
}

static struct buffer **recent_at(CUdeviceptr address)
{
    return &recent[address / USUAL_GRANULE % RECENT_BUFFERS];
}

static struct buffer *find_around(CUdeviceptr address)
{
    struct buffer *buffer = *recent_at(address);
    if (buffer && address - buffer->mapping < buffer->mapped)
        return buffer;
    buffer = find_overlap(address, 1);
    if (buffer)
        *recent_at(buffer->mapping) = buffer;
    return buffer;
}

/* `ulimit -v` may allow only a small one. */
static void reserve_arena(void)
{
    const struct driver *const driver = driver_if_loaded();
    CUdeviceptr start = 0;
    size_t size = largest_arena;
    while (driver->address_reserve(&start, size, 0, 0, 0) != CUDA_SUCCESS)
        if ((size /= 8) < smallest_arena)
            return;
    arena_start = next_place = start;
    arena_end = start + size;
    struct guarded_range *const range = &record_in_use()->guard;
    range->start = start;
    range->size = size;
}

static bool insert(struct buffer *buffer)
{
    struct buffer *const *const node = tsearch(buffer, &buffers, compare_ranges);
    buffer->serial = serials++;
    buffer_count += node && *node == buffer;
    return node && *node == buffer;
}

bool place_buffer(struct buffer *buffer, size_t granule)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, reserve_arena);
    bool is_placed = false;
    lock_arena();
    for (int laps = 0; laps < 2;) {
        const CUdeviceptr mapping = round_up(next_place + GUARD_GAP, granule);
        const size_t with_gaps = buffer->mapped + 2 * (size_t)GUARD_GAP;
        const struct buffer *const other = find_overlap(mapping - GUARD_GAP, with_gaps);
        if (mapping - GUARD_GAP + with_gaps > arena_end) {
            next_place = arena_start;
            laps++;
        } else if (other) {
            next_place = other->mapping + other->mapped;
        } else {
            buffer->mapping = mapping;
            next_place = mapping + buffer->mapped;
            is_placed = insert(buffer);
            break;
        }
    }
    unlock_arena();
    return is_placed;
}

void remove_buffer(struct buffer *buffer)
{
    lock_arena();
    tdelete(buffer, &buffers, compare_ranges);
    buffer_count--;
    *recent_at(buffer->mapping) = NULL;
    unlock_arena();
}

static struct buffer *find_live(CUdeviceptr address)
{
    struct buffer *const buffer = find_around(address);
    return buffer && buffer->state == BUFFER_LIVE && holds(buffer, address) ? buffer : NULL;
}

bool copy_buffer_around(CUdeviceptr address, struct buffer *copy)
{
    lock_arena();
    const struct buffer *const buffer = find_around(address);
    const bool is_guarded = buffer && buffer->state == BUFFER_LIVE;
    if (is_guarded)
        *copy = *buffer;
    unlock_arena();
    return is_guarded;
}

bool copy_buffer_at(CUdeviceptr address, struct buffer *copy)
{
    return copy_buffer_around(address, copy) && holds(copy, address);
}

struct buffer *hold_buffer(CUdeviceptr start)
{
    lock_arena();
    struct buffer *const buffer = find_live(start);
    const bool is_taken = buffer && buffer->start == start;
    if (is_taken)
        buffer->state = BUFFER_HELD;
    unlock_arena();
    return is_taken ? buffer : NULL;
}

void set_state(struct buffer *buffer, enum buffer_state state)
{
    lock_arena();
    buffer->state = state;
    unlock_arena();
}

void change_buffer(CUdeviceptr start, void (*change)(struct buffer *buffer))
{
    lock_arena();
    struct buffer *const buffer = find_around(start);
    if (buffer && buffer->state != BUFFER_HELD)
        change(buffer);
    unlock_arena();
}

static struct buffer *list_end; /* under the lock, since twalk takes no data */

static void list_buffer(const void *node, VISIT visit, int depth)
{
    (void)depth;
    const struct buffer *const buffer = *(struct buffer *const *)node;
    if ((visit == postorder || visit == leaf) && buffer->state != BUFFER_HELD)
        *list_end++ = *buffer;
}

struct buffer *list_buffers(size_t *count)
{
    lock_arena();
    struct buffer *const list = list_end = calloc(buffer_count + 1, sizeof *list);
    if (list)
        twalk(buffers, list_buffer);
    *count = list ? (size_t)(list_end - list) : 0;
    unlock_arena();
    return list;
}
