/* Adding up the memory that the live buffers take. */
#include "record/reading.h"

#include "record/counts.h"

#include <stdlib.h>

bool takes_memory_of(const struct record *record, enum object_kind kind, uint8_t context,
                     int device, bool shares_host_memory)
{
    if (kind == MANAGED_BUFFER || kind == PINNED_BUFFER)
        return shares_host_memory;
    const int own = record->contexts[context % MAX_RECORDED_CONTEXTS].device;
    return (kind == DEVICE_BUFFER || kind == POOL_BUFFER || kind == MAPPED_BUFFER) &&
           (!context || own < 0 || device < 0 || own == device);
}

static int compare_sites(const void *left, const void *right)
{
    const uint32_t a = ((const struct holder *)left)->site;
    const uint32_t b = ((const struct holder *)right)->site;
    return (a > b) - (a < b);
}

static void rank_holder(struct holdings *holdings, struct holder holder)
{
    for (size_t i = 0; i < MAX_HOLDERS; i++) {
        const struct holder placed = holdings->largest[i];
        if (holder.bytes > placed.bytes) {
            holdings->largest[i] = holder;
            holder = placed;
        }
    }
}

struct holdings count_holdings(const struct record *record, int device, bool shares_host_memory)
{
    struct holdings holdings = {0};
    const size_t slots = live_count(record);
    struct holder *const each = calloc(slots + 1, sizeof *each);
    for (const struct object *object = record->live; object < record->live + slots; object++) {
        if (!takes_memory_of(record, object->kind, object->context, device, shares_host_memory))
            continue;
        if (each)
            each[holdings.count] = (struct holder){object->size, 1, 0, object->born_site};
        holdings.count++;
        holdings.bytes += object->size;
    }
    if (each)
        qsort(each, holdings.count, sizeof *each, compare_sites);
    for (size_t i = 0; each && i < holdings.count; i++) {
        if (i + 1 < holdings.count && each[i + 1].site == each[i].site) {
            each[i + 1].bytes += each[i].bytes;
            each[i + 1].count += each[i].count;
        } else {
            rank_holder(&holdings, each[i]);
        }
    }
    free(each);
    for (size_t i = 0; i < ended_count(&record->ended_buffers); i++)
        for (size_t j = 0; j < MAX_HOLDERS; j++)
            holdings.largest[j].freed_count +=
                record->ended_buffers.each[i].born_site == holdings.largest[j].site;
    return holdings;
}

static size_t add_blocks(struct block *blocks, const struct object *objects, size_t count)
{
    size_t added = 0;
    for (const struct object *each = objects; each < objects + count; each++)
        if ((is_buffer(each->kind) && each->kind != MOVED_ARRAY) || is_array(each->kind))
            blocks[added++] = (struct block){.start = each->start,
                                             .size = each->size,
                                             .serial = each->serial,
                                             .site = each->born_site,
                                             .kind = each->kind,
                                             .cache = each->cache,
                                             .context = each->context,
                                             .is_captured = each->is_captured != 0,
                                             .has_ended = each->ending != NOT_ENDED};
    return added;
}

size_t list_blocks(const struct record *record, struct block blocks[MAX_BLOCKS])
{
    size_t count = add_blocks(blocks, record->live, live_count(record));
    count +=
        add_blocks(blocks + count, record->ended_buffers.each, ended_count(&record->ended_buffers));
    return count + add_blocks(blocks + count, record->ended_arrays.each, ended_array_count(record));
}
