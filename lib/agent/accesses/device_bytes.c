#include "agent/accesses/device_bytes.h"

#include "agent/accesses/buffers.h"
#include "agent/accesses/lock.h"
#include "agent/accesses/waits.h"

#include <stdlib.h>
#include <string.h>

/* One large input must leave room for the small buffers that a kernel comes to last. */
enum { PIECE_SIZE = 1 << 14, MOST_PIECES = 96, MOST_OF_BUFFER = 24 };

struct piece {
    uint64_t start;
    uint64_t size;
    unsigned char bytes[PIECE_SIZE];
};

struct device_bytes {
    CUstream stream;
    enum { NOT_WAITED, STREAM_IS_IDLE, STREAM_IS_BUSY } state;
    size_t count;
    struct piece *pieces[MOST_PIECES];
};

struct device_bytes *open_device_bytes(CUstream stream)
{
    struct device_bytes *const reader = calloc(1, sizeof *reader);
    if (reader)
        reader->stream = stream;
    return reader;
}

void close_device_bytes(struct device_bytes *reader)
{
    for (size_t i = 0; reader && i < reader->count; i++)
        free(reader->pieces[i]);
    free(reader);
}

static size_t count_pieces_in(const struct device_bytes *reader, struct table_key whole)
{
    size_t count = 0;
    for (size_t i = 0; i < reader->count; i++)
        count += reader->pieces[i]->start - whole.start < whole.size;
    return count;
}

/* The host may change its own memory until the work runs. */
static struct table_key find_piece(const struct device_bytes *reader, uint64_t address)
{
    lock_accesses();
    const struct tracked_buffer *const buffer = tracked_buffer_at(address);
    const struct table_key whole =
        buffer && !is_host_memory(buffer) ? buffer->addresses : (struct table_key){0};
    unlock_accesses();
    if (!whole.size)
        return whole;
    const uint64_t offset = (address - whole.start) / PIECE_SIZE * PIECE_SIZE;
    const uint64_t rest = whole.size - offset;
    if (offset && rest > 2ULL * PIECE_SIZE && count_pieces_in(reader, whole) >= MOST_OF_BUFFER)
        return (struct table_key){0};
    return (struct table_key){whole.start + offset, rest < PIECE_SIZE ? rest : PIECE_SIZE};
}

static const struct piece *fetch_piece(struct device_bytes *reader, uint64_t address)
{
    if (reader->count == MOST_PIECES || reader->state == STREAM_IS_BUSY)
        return NULL;
    const struct table_key place = find_piece(reader, address);
    if (place.size && reader->state == NOT_WAITED)
        reader->state = await_stream_briefly(reader->stream) ? STREAM_IS_IDLE : STREAM_IS_BUSY;
    struct piece *const piece =
        place.size && reader->state == STREAM_IS_IDLE ? malloc(sizeof *piece) : NULL;
    if (!piece)
        return NULL;
    const struct driver *const driver = driver_if_loaded();
    SCOPED_RELAXED_CAPTURE(driver);
    /* To pageable memory, it is complete on return. */
    if (driver->copy_to_host(piece->bytes, place.start, place.size, reader->stream)) {
        reader->state = STREAM_IS_BUSY;
        free(piece);
        return NULL;
    }
    piece->start = place.start;
    piece->size = place.size;
    return reader->pieces[reader->count++] = piece;
}

static const struct piece *piece_at(struct device_bytes *reader, uint64_t address)
{
    for (size_t i = reader->count; i-- > 0;)
        if (address - reader->pieces[i]->start < reader->pieces[i]->size)
            return reader->pieces[i];
    return fetch_piece(reader, address);
}

bool read_device_bytes(struct device_bytes *reader, uint64_t address, void *bytes, size_t size)
{
    const struct piece *const piece = piece_at(reader, address);
    if (!piece || address - piece->start + size > piece->size)
        return false;
    memcpy(bytes, piece->bytes + (address - piece->start), size);
    return true;
}

uint64_t find_device_word(struct device_bytes *reader, uint64_t start, uint64_t end, uint32_t word)
{
    const struct piece *piece = NULL;
    uint64_t at = start + -start % sizeof word;
    while (at < end && (piece = piece_at(reader, at))) {
        const uint64_t piece_end = piece->start + piece->size;
        for (; at < piece_end; at += sizeof word)
            if (at + sizeof word <= piece_end && at < end &&
                memcmp(piece->bytes + (at - piece->start), &word, sizeof word) == 0)
                return at;
    }
    return 0;
}
