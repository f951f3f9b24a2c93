#include "agent/guard/idle.h"

#include "agent/guard/arena.h"
#include "os/lock.h"
#include "util/hash.h"

enum { SHAPE_LISTS = 1 << 12, MOST_COMPARED = 16 };

TAILQ_HEAD(buffer_list, buffer);

DEFINE_LOCK(idle)
static struct buffer_list by_shape[SHAPE_LISTS]; /* the latest first */
static struct buffer_list by_age = TAILQ_HEAD_INITIALIZER(by_age);
static size_t idle_count;
static size_t idle_bytes[MAX_GUARDED_DEVICES];
static uint64_t requests;
static _Atomic uint64_t longest_age;

static struct buffer_list *list_for(size_t size, uint16_t queue)
{
    struct buffer_list *const list =
        &by_shape[(hash_number(hash_number(0, size), queue) >> 32U) % SHAPE_LISTS];
    if (TAILQ_EMPTY(list))
        TAILQ_INIT(list);
    return list;
}

void add_idle(struct buffer *buffer)
{
    set_state(buffer, BUFFER_IDLE);
    lock_idle();
    struct buffer_list *const list = list_for(buffer->size, buffer->queue);
    /* Such a buffer must wait for those streams, so the oldest is the likeliest to be ready. */
    if (buffer->has_other_streams)
        TAILQ_INSERT_TAIL(list, buffer, by_shape);
    else
        TAILQ_INSERT_HEAD(list, buffer, by_shape);
    TAILQ_INSERT_TAIL(&by_age, buffer, by_age);
    buffer->idle_since = requests;
    idle_count++;
    idle_bytes[buffer->device] += buffer->mapped;
    unlock_idle();
}

/* Gives up the lock. */
static struct buffer *remove_and_hold(struct buffer *buffer)
{
    if (buffer) {
        struct buffer_list *const list = list_for(buffer->size, buffer->queue);
        TAILQ_REMOVE(list, buffer, by_shape);
        TAILQ_REMOVE(&by_age, buffer, by_age);
        idle_count--;
        idle_bytes[buffer->device] -= buffer->mapped;
    }
    unlock_idle();
    if (buffer)
        set_state(buffer, BUFFER_HELD);
    return buffer;
}

static bool fits(const struct buffer *buffer, const struct buffer_request *request, uint16_t queue,
                 size_t front)
{
    return has_layout(buffer, request->size, front) && buffer->queue == queue &&
           buffer->owner == request->context && !buffer->block == !request->block;
}

/* Gives up the lock. */
static struct buffer *reuse(struct buffer *buffer)
{
    if (buffer && requests - buffer->idle_since > longest_age)
        longest_age = requests - buffer->idle_since;
    return remove_and_hold(buffer);
}

struct buffer *take_idle(const struct buffer_request *request, uint16_t queue,
                         uint64_t (*finished_tick)(uint16_t queue))
{
    const size_t front = front_for(request);
    struct buffer *first = NULL;
    size_t compared = 0;
    lock_idle();
    requests++;
    for (struct buffer *each = TAILQ_FIRST(list_for(request->size, queue));
         each && compared < MOST_COMPARED; each = TAILQ_NEXT(each, by_shape)) {
        if (!fits(each, request, queue, front))
            continue;
        if (each->block == request->block)
            return reuse(each);
        first = first ? first : each;
        compared++;
    }
    const bool must_wait =
        first && first->has_other_streams && first->freed_tick >= finished_tick(queue);
    return reuse(must_wait ? NULL : first);
}

struct buffer *take_oldest_idle(uint64_t least_age)
{
    lock_idle();
    struct buffer *const oldest = TAILQ_FIRST(&by_age);
    return remove_and_hold(oldest && requests - oldest->idle_since >= least_age ? oldest : NULL);
}

uint64_t longest_age_at_reuse(void)
{
    return longest_age;
}

size_t count_idle(void)
{
    lock_idle();
    const size_t count = idle_count;
    unlock_idle();
    return count;
}

size_t idle_bytes_on(int device)
{
    lock_idle();
    const size_t bytes = idle_bytes[device];
    unlock_idle();
    return bytes;
}
