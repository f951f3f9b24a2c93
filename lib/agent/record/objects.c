/* The buffers, arrays and handles that are alive, by their address; and the latest that have ended.
 */
#include "agent/record/writing.h"

#include "os/lock.h"
#include "record/reading.h"
#include "util/hash.h"

DEFINE_LOCK(objects)

/* Objects of different families may have one address. An array's family is its framework. */
enum { BUFFERS = NO_FRAMEWORK, HANDLES = FRAMEWORK_COUNT };

static unsigned family_of(const struct object *object)
{
    if (is_array(object->kind))
        return object->cache;
    return is_handle(object->kind) ? HANDLES : BUFFERS;
}

/* A cache's small arrays lie side by side, so their buckets do too, for the CPU's caches. */
static size_t bucket_of(uint64_t start, unsigned family)
{
    enum { ARRAY_UNIT = 512, SMALL_SEGMENT = 1 << 21 };
    if (family == BUFFERS || family == HANDLES)
        return (hash_number(0, start) >> 32U) % BUCKET_COUNT;
    return ((hash_number(0, start / SMALL_SEGMENT) >> 32U) + start / ARRAY_UNIT) % BUCKET_COUNT;
}

/* The link that leads to it, which is 0 if there is none. */
static inline uint32_t *link_to(struct record *record, uint64_t start, unsigned family)
{
    uint32_t *link = &record->buckets[bucket_of(start, family)];
    while (*link && (record->live[*link - 1].start != start ||
                     family_of(&record->live[*link - 1]) != family))
        link = &record->live[*link - 1].next;
    return link;
}

/* Writers hold the lock, so this needs no locked instruction. Returns the count as it was. */
static uint64_t count_one(_Atomic uint64_t *count)
{
    const uint64_t old = atomic_load_explicit(count, memory_order_relaxed);
    atomic_store_explicit(count, old + 1, memory_order_release);
    return old;
}

static struct object *next_ended(struct record *record, enum object_kind kind)
{
    struct ended_arrays *const arrays = &record->ended_arrays;
    struct ended_objects *const others =
        is_handle(kind) ? &record->ended_handles : &record->ended_buffers;
    if (!is_array(kind))
        return &others->each[count_one(&others->count) % KEPT_ENDED_OBJECTS];
    const uint64_t number = count_one(&arrays->count);
    __builtin_prefetch(&arrays->each[(number + 2) % KEPT_ENDED_ARRAYS], 1);
    record->array_count--;
    return &arrays->each[number % KEPT_ENDED_ARRAYS];
}

__attribute__((hot)) static void retire(struct record *record, uint32_t *link, enum ending ending,
                                        uint32_t site)
{
    const uint32_t number = *link;
    struct object *const object = &record->live[number - 1];
    struct object *const kept = next_ended(record, object->kind);
    *kept = *object;
    kept->ending = (uint8_t)ending;
    kept->ended = moment_now(record);
    kept->ended_site = site;

    *link = object->next;
    *object = (struct object){.next = record->first_unused};
    record->first_unused = number;
}

/* Plus 1; 0 if there is no room. */
static uint32_t take_slot(struct record *record, enum object_kind kind)
{
    if (is_array(kind) && record->array_count == MAX_LIVE_ARRAYS)
        return 0;
    const uint32_t unused = record->first_unused;
    if (unused)
        record->first_unused = record->live[unused - 1].next;
    return unused || record->live_count == MAX_LIVE_OBJECTS ? unused : ++record->live_count;
}

__attribute__((hot)) void add_object(struct record *record, const struct object *made)
{
    lock_objects();
    uint32_t *const link = link_to(record, made->start, family_of(made));
    if (*link)
        retire(record, link, ENDED_UNSEEN, 0);
    const uint32_t number = take_slot(record, made->kind);
    if (number) {
        struct object *const object = &record->live[number - 1];
        *object = *made;
        object->serial = record->serials + 1;
        object->born = moment_now(record);
        object->next = *link;
        __atomic_store_n(&record->serials, object->serial,
                         __ATOMIC_RELAXED); /* see latest_serial */
        *link = number;
        record->array_count += is_array(made->kind);
    } else {
        record->has_lost_objects = true;
    }
    unlock_objects();
}

void add_refusal(struct record *record, uint64_t size, uint32_t site)
{
    lock_objects();
    record->refusals[record->refusal_count++ % KEPT_REFUSALS] = (struct object){
        .kind = DEVICE_BUFFER, .size = size, .born = moment_now(record), .born_site = site};
    unlock_objects();
}

bool copy_object(struct record *record, uint64_t start, bool of_handle, struct object *copy)
{
    lock_objects();
    const uint32_t number = *link_to(record, start, of_handle ? HANDLES : BUFFERS);
    *copy = number ? record->live[number - 1] : (struct object){0};
    unlock_objects();
    return number != 0;
}

void mark_handle(struct record *record, uint64_t handle, uint64_t size, uint64_t mark)
{
    lock_objects();
    const uint32_t number = *link_to(record, handle, HANDLES);
    if (number) {
        record->live[number - 1].size = size;
        record->live[number - 1].mark = mark;
    }
    unlock_objects();
}

__attribute__((hot)) void end_object(struct record *record, uint64_t start, bool of_handle,
                                     uint64_t serial, uint32_t site)
{
    lock_objects();
    uint32_t *const link = link_to(record, start, of_handle ? HANDLES : BUFFERS);
    const struct object *const object = *link ? &record->live[*link - 1] : NULL;
    if (object && object->serial <= serial && object->kind != GRAPH_BUFFER)
        retire(record, link, ENDED_BY_CALL, site);
    unlock_objects();
}

__attribute__((hot)) void end_array(struct record *record, enum framework framework, uint64_t start,
                                    uint32_t site)
{
    lock_objects();
    uint32_t *const link = link_to(record, start, framework);
    if (*link)
        retire(record, link, ENDED_BY_CALL, site);
    unlock_objects();
}

void keep_shortage(struct record *record, struct shortage *shortage)
{
    lock_objects();
    shortage->block_count = (uint32_t)list_blocks(record, record->blocks_at_shortage);
    record->shortage = *shortage;
    unlock_objects();
}

static bool outlives_context(enum object_kind kind)
{
    return kind == NO_OBJECT || kind == POOL_BUFFER || kind == GRAPH_BUFFER ||
           kind == MAPPED_BUFFER || kind == GRAPH_HANDLE || kind == MOVED_ARRAY || is_array(kind);
}

void end_objects_of(struct record *record, uint8_t context, uint32_t site)
{
    lock_objects();
    for (size_t i = 0; i < record->live_count; i++) {
        const struct object *const object = &record->live[i];
        if (object->context == context && !outlives_context(object->kind))
            retire(record, link_to(record, object->start, family_of(object)), ENDED_WITH_CONTEXT,
                   site);
    }
    unlock_objects();
}
