/* A record that a test or a benchmark writes itself, as a program's calls would have. */
#ifndef MADE_RECORD_H
#define MADE_RECORD_H

#include "protocol/record.h"
#include "util/hash.h"

#include <string.h>
#include <sys/mman.h>

static inline struct record *make_record(void)
{
    struct record *const record = mmap(NULL, sizeof *record, PROT_READ | PROT_WRITE,
                                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    record->version = PROTOCOL_VERSION;
    record->store_used = 4096; /* what lies below reads as empty */
    record->context_count = 2;
    record->queues[1].context = 1;
    return record;
}

static inline uint32_t keep_bytes(struct record *record, const void *bytes, size_t size)
{
    const uint32_t offset = record->store_used;
    memcpy(record->store.bytes + offset, bytes, size);
    record->store_used += (uint32_t)(size + 7) / 8 * 8;
    return offset;
}

/* Each parameter has `size` bytes. */
static inline uint32_t make_kernel(struct record *record, const char *symbol, uint16_t count,
                                   uint16_t size)
{
    struct kernel kernel = {.hash = hash_string(0, symbol),
                            .symbol = keep_bytes(record, symbol, strlen(symbol) + 1),
                            .has_parameters = true,
                            .parameters = {.count = count, .size = (uint16_t)(count * size)}};
    for (uint16_t i = 0; i < count; i++)
        kernel.parameters.each[i] = (struct parameter){(uint16_t)(i * size), size};
    return keep_bytes(record, &kernel, sizeof kernel);
}

/* A stack of one frame, in that module. */
static inline uint32_t make_site(struct record *record, const char *path)
{
    const struct saved_module module = {0};
    const struct saved_frames frames = {.count = 1};
    const struct saved_frame frame = {.file = keep_bytes(record, &module, sizeof module)};
    keep_bytes(record, path, strlen(path) + 1);
    const uint32_t site = keep_bytes(record, &frames, sizeof frames);
    keep_bytes(record, &frame, sizeof frame);
    return site;
}

static inline struct object *make_buffer(struct record *record, enum object_kind kind,
                                         uint64_t start, uint64_t size)
{
    struct object *const buffer = &record->live[record->live_count++];
    *buffer = (struct object){.start = start,
                              .size = size,
                              .serial = ++record->serials,
                              .born = moment_now(record),
                              .kind = (uint8_t)kind,
                              .context = 1};
    return buffer;
}

static inline void end_buffer(struct record *record, struct object *buffer)
{
    buffer->ending = ENDED_BY_CALL;
    buffer->ended = moment_now(record);
    record->ended_buffers.each[record->ended_buffers.count++ % KEPT_ENDED_OBJECTS] = *buffer;
    *buffer = (struct object){0};
}

static inline struct launch *fill_entry(struct record *record, bool is_node, uint32_t kernel,
                                        const void *arguments)
{
    const struct kernel *const stored = in_store(&record->store, kernel);
    const uint64_t units = (stored->parameters.size + ARGUMENT_UNIT - 1U) / ARGUMENT_UNIT;
    const size_t count = is_node ? KEPT_NODES : KEPT_LAUNCHES;
    const uint64_t cursor = atomic_fetch_add(
        is_node ? &record->nodes.cursor : &record->launches.cursor, units << CURSOR_SPLIT | 1U);
    struct launch *const entry = (is_node ? record->nodes.entries : record->launches.entries) +
                                 (cursor & ENTRY_MASK) % count;
    entry->number = (cursor & ENTRY_MASK) + 1;
    entry->kernel = kernel;
    entry->arguments = (int32_t)(cursor >> CURSOR_SPLIT);
    entry->shape = (struct shape){{1, 1, 1}, {32, 1, 1}, 0};
    if (arguments)
        memcpy((is_node ? record->nodes.bytes : record->launches.bytes) +
                   argument_offset(entry->arguments, count),
               arguments, stored->parameters.size);
    return entry;
}

/* It is not known to have finished. */
static inline struct launch *make_launch(struct record *record, uint32_t kernel,
                                         const void *arguments)
{
    struct launch *const entry = fill_entry(record, false, kernel, arguments);
    entry->queue = 1;
    entry->state = LAUNCH_QUEUED;
    return entry;
}

/* Of the graph that has the record's first `count` nodes. */
static inline void make_graph_launch(struct record *record, uint32_t count)
{
    make_launch(record, GRAPH_KERNEL, NULL)->shape = (struct shape){.grid = {0, 0, count}};
}

#endif
