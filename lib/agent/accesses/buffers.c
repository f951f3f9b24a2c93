#include "agent/accesses/buffers.h"

#include "agent/accesses/signals.h"
#include "agent/registry/contexts.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_USES = 48, USES_PER_LANE_AFTER_FREE = 4, LOWEST_ADDRESS = 1 << 16 };

static struct table buffers, arrays; /* by address */
static struct table blocks;          /* of the arrays, live or freed */

static struct tracked_buffer *find_block(uint64_t start, uint64_t size)
{
    char *const key = find_in_table(&blocks, start, size);
    return key ? (void *)(key - offsetof(struct tracked_buffer, block)) : NULL;
}

/* Keeps the newest uses of each lane, but none that the host has waited for. */
static void thin_uses(struct tracked_buffer *buffer, uint8_t per_lane)
{
    uint8_t seen[LANES] = {0};
    uint8_t first = buffer->use_count;
    for (uint8_t i = buffer->use_count; i-- > 0;) {
        const struct use use = buffer->uses[i];
        if (has_passed(&host_clock, use.work->stamp) || seen[use.work->stamp.lane]++ >= per_lane)
            release_work(use.work);
        else
            buffer->uses[--first] = use;
    }
    buffer->use_count -= first;
    if (first)
        memmove(buffer->uses, buffer->uses + first, buffer->use_count * sizeof *buffer->uses);
}

static bool make_room_for_use(struct tracked_buffer *buffer)
{
    for (uint8_t per_lane = MOST_USES;; per_lane /= 2) {
        thin_uses(buffer, per_lane);
        if (buffer->use_count <= MOST_USES / 4 * 3)
            break;
    }
    if (buffer->use_count < buffer->use_room)
        return true;
    const uint8_t room = buffer->use_room ? 2 * buffer->use_room : MOST_USES / 16;
    struct use *const uses = reallocarray(buffer->uses, room, sizeof *uses);
    if (!uses)
        return false;
    buffer->uses = uses;
    buffer->use_room = room;
    return true;
}

static void keep_use(struct tracked_buffer *buffer, struct use use)
{
    if (buffer->use_count == buffer->use_room && !make_room_for_use(buffer))
        return;
    uint8_t at = buffer->use_count++;
    for (; at && buffer->uses[at - 1].work->stamp.serial > use.work->stamp.serial; at--)
        buffer->uses[at] = buffer->uses[at - 1];
    buffer->uses[at] = use;
    hold_work(use.work);
}

void add_use(struct tracked_buffer *buffer, struct work *work)
{
    keep_use(buffer, (struct use){work, buffer->name, place_of(buffer)});
}

static void forget_contents(struct tracked_buffer *buffer)
{
    release_work(buffer->writer);
    free(buffer->derived);
    buffer->writer = NULL;
    buffer->derived = NULL;
}

static void drop(struct tracked_buffer *buffer)
{
    if (buffer->block.size)
        remove_from_table(&blocks, &buffer->block);
    if (!buffer->is_freed)
        remove_from_table(buffer->block.size ? &arrays : &buffers, &buffer->addresses);
    thin_uses(buffer, 0);
    forget_contents(buffer);
    free(buffer->uses);
    free(buffer);
}

void forget_buffers(uint64_t start, uint64_t size)
{
    for (struct tracked_buffer *each; (each = find_in_table(&buffers, start, size));) {
        for (struct tracked_buffer *array; (array = find_block(each->name.start, each->name.size));)
            drop(array);
        drop(each);
    }
}

static struct tracked_buffer *new_tracked_buffer(struct buffer_name name, uint8_t context)
{
    struct tracked_buffer *const buffer = name.size ? malloc(sizeof *buffer) : NULL;
    if (buffer)
        *buffer = (struct tracked_buffer){.addresses = {name.start, name.size},
                                          .name = name,
                                          .memory = name.kind,
                                          .context = context,
                                          .life = context_life(context)};
    return buffer;
}

static bool is_alive(const struct tracked_buffer *buffer)
{
    return buffer && buffer->life == context_life(buffer->context);
}

struct tracked_buffer *track_buffer(struct buffer_name name, uint8_t context)
{
    /* A variable's address is asked for before each copy, and may lie in other memory. */
    struct tracked_buffer *buffer = find_in_table(&buffers, name.start, 1);
    if (name.kind == BORROWED_BUFFER && is_alive(buffer))
        return buffer;
    forget_buffers(name.start, name.size);
    buffer = new_tracked_buffer(name, context);
    if (buffer && add_to_table(&buffers, &buffer->addresses))
        return buffer;
    free(buffer);
    return NULL;
}

static void inherit_uses(struct tracked_buffer *array, const struct tracked_buffer *former)
{
    for (uint8_t i = 0; former->is_freed && i < former->use_count; i++) {
        const struct use *const use = &former->uses[i];
        if (use->place < array->block.start + array->name.size &&
            array->block.start < use->place + use->buffer.size)
            keep_use(array, *use);
    }
}

/* A cache cuts a block from the front of a free one, whose rest keeps its uses. */
static void take_block(struct tracked_buffer *array)
{
    const uint64_t end = array->block.start + array->block.size;
    for (struct tracked_buffer *old; (old = find_block(array->block.start, array->block.size));) {
        const uint64_t old_end = old->block.start + old->block.size;
        inherit_uses(array, old);
        if (old->is_freed && old_end > end)
            old->block = (struct table_key){end, old_end - end};
        else
            drop(old);
    }
}

static struct tracked_buffer *place_array(struct tracked_buffer *array)
{
    for (struct tracked_buffer *old;
         (old = find_in_table(&arrays, array->addresses.start, array->addresses.size));)
        drop(old);
    array->is_freed = !add_to_table(&arrays, &array->addresses);
    return array->is_freed ? NULL : array;
}

struct tracked_buffer *track_array(struct buffer_name name, uint64_t block_size)
{
    const struct tracked_buffer *const segment = find_in_table(&buffers, name.start, 1);
    struct tracked_buffer *const array =
        is_alive(segment) ? new_tracked_buffer(name, segment->context) : NULL;
    if (!array)
        return NULL;
    array->memory = segment->memory;
    array->block = (struct table_key){name.start, block_size};
    take_block(array);
    if (add_to_table(&blocks, &array->block))
        return place_array(array);
    thin_uses(array, 0);
    free(array->uses);
    free(array);
    return NULL;
}

struct tracked_buffer *move_tracked_array(uint64_t block, uint64_t start)
{
    struct tracked_buffer *const array = find_block(block, 1);
    if (!array || array->is_freed)
        return NULL;
    remove_from_table(&arrays, &array->addresses);
    array->addresses.start = array->name.start = start;
    return place_array(array);
}

void forget_array(uint64_t block, uint32_t site)
{
    struct tracked_buffer *const array = find_block(block, 1);
    if (!array || array->is_freed)
        return;
    remove_from_table(&arrays, &array->addresses);
    array->is_freed = true;
    forget_contents(array);
    thin_uses(array, USES_PER_LANE_AFTER_FREE);
    for (uint8_t i = 0; i < array->use_count; i++) {
        struct buffer_name *const used = &array->uses[i].buffer;
        used->freed_site = used->is_freed ? used->freed_site : site;
        used->is_freed = true;
    }
    if (!array->use_count)
        drop(array);
}

struct tracked_buffer *tracked_buffer_at(uint64_t address)
{
    const unsigned address_bits = 57;
    if (address < LOWEST_ADDRESS || address >> address_bits)
        return NULL;
    struct tracked_buffer *buffer = find_in_table(&arrays, address, 1);
    if (!buffer)
        buffer = find_in_table(&buffers, address, 1);
    return is_alive(buffer) ? buffer : NULL;
}

struct table_key extent_of_buffer_from(uint64_t start)
{
    const struct table_key *const key = find_in_table(&buffers, start, 1);
    return key && key->start == start ? *key : (struct table_key){0};
}

static void add_to_list(struct buffer_list *list, uint64_t address)
{
    const struct table_key *const last =
        list->count ? &list->each[list->count - 1]->addresses : NULL;
    if ((last && address - last->start < last->size) || list->count == MAX_BUFFERS_OF_WORK)
        return;
    struct tracked_buffer *const buffer = tracked_buffer_at(address);
    for (size_t i = 0; buffer && i < list->count; i++)
        if (list->each[i] == buffer)
            return;
    if (buffer)
        list->each[list->count++] = buffer;
}

void list_buffers_of(const struct work *work, struct buffer_list *list)
{
    list->count = 0;
    for (size_t at = 0; at + sizeof(uint64_t) <= work->launch.argument_size;
         at += sizeof(uint64_t)) {
        uint64_t word;
        memcpy(&word, work->arguments + at, sizeof word);
        add_to_list(list, word);
    }
    for (size_t i = 0; work->launch.variables && i < MAX_VARIABLES; i++)
        add_to_list(list, work->launch.variables[i]);
    for (size_t side = 0; side < SIDE_COUNT; side++)
        add_to_list(list, work->rows[side].address);
    for (size_t i = 0; work->footprint && i < work->footprint->count; i++)
        add_to_list(list, work->footprint->each[i].address);
}
