/* The program's buffers and arrays, each with the latest work that was given it. The caller holds
 * the lock. */
#ifndef AGENT_ACCESSES_BUFFERS_H
#define AGENT_ACCESSES_BUFFERS_H

#include "agent/accesses/table.h"
#include "agent/accesses/work.h"
#include "protocol/record.h"

/* A cache gives a freed array's block to the next array at once, and the guard moves arrays. So
 * work is compared by places, which are the addresses that it would have used without the guard. */
struct use {
    struct work *work;
    struct buffer_name buffer; /* for an array, maybe an earlier one in the same place */
    uint64_t place;            /* of its start */
};

struct tracked_buffer {
    struct table_key addresses;
    struct table_key block; /* only for an array */
    struct buffer_name name;
    uint8_t memory; /* the kind of the driver's buffer */
    uint8_t context;
    unsigned life;
    bool is_freed; /* an array that is kept for its uses */
    uint8_t use_count;
    uint8_t use_room;
    struct use *uses; /* the oldest first */

    /* For the check `unwritten`. */
    bool has_pattern;
    bool was_given; /* to any work since its allocation */
    struct work *writer;
    struct derived_bytes *derived;
};

/* These return NULL if there is no memory. */
struct tracked_buffer *track_buffer(struct buffer_name name, uint8_t context);
struct tracked_buffer *track_array(struct buffer_name name, uint64_t block_size);
struct tracked_buffer *move_tracked_array(uint64_t block, uint64_t start);

void forget_buffers(uint64_t start, uint64_t size);
void forget_array(uint64_t block, uint32_t site);

/* The array at that address, or else the buffer; or NULL. */
struct tracked_buffer *tracked_buffer_at(uint64_t address);

/* Of the driver's buffer that starts there; size 0 if there is none. */
struct table_key extent_of_buffer_from(uint64_t start);

/* Those that the work's arguments, variables, rows or footprint lead into. */
enum { MAX_BUFFERS_OF_WORK = 128 };
struct buffer_list {
    size_t count;
    struct tracked_buffer *each[MAX_BUFFERS_OF_WORK];
};
void list_buffers_of(const struct work *work, struct buffer_list *list);

void add_use(struct tracked_buffer *buffer, struct work *work);

static inline uint64_t place_of(const struct tracked_buffer *buffer)
{
    return buffer->block.size ? buffer->block.start : buffer->name.start;
}

static inline bool is_host_memory(const struct tracked_buffer *buffer)
{
    return buffer->memory == PINNED_BUFFER || buffer->memory == REGISTERED_BUFFER;
}

static inline bool is_visible_to_host(const struct tracked_buffer *buffer)
{
    return is_host_memory(buffer) || buffer->memory == MANAGED_BUFFER;
}

#endif
