#include "diagnose/phrases/places.h"

#include <inttypes.h>

struct phrase exact_size(uint64_t bytes)
{
    const uint64_t mib = 1 << 20;
    struct phrase phrase;
    if (bytes >= mib << 10U && bytes % (mib << 10U) == 0)
        FORMAT(phrase.text, "%" PRIu64 " GiB", bytes / mib >> 10U);
    else if (bytes >= mib << 10U)
        FORMAT(phrase.text, "%s", format_size(bytes).text);
    else if (bytes >= mib && bytes % mib == 0)
        FORMAT(phrase.text, "%" PRIu64 " MiB", bytes / mib);
    else
        FORMAT(phrase.text, "%" PRIu64 " byte%s", bytes, bytes == 1 ? "" : "s");
    return phrase;
}

struct phrase name_buffer(const struct object *buffer)
{
    static const char *const kinds[] = {
        [DEVICE_BUFFER] = "device buffer",
        [MANAGED_BUFFER] = "managed buffer",
        [PINNED_BUFFER] = "pinned host buffer",
        [REGISTERED_BUFFER] = "registered host buffer",
        [POOL_BUFFER] = "stream-ordered buffer",
        [GRAPH_BUFFER] = "graph's buffer",
        [MAPPED_BUFFER] = "mapped range",
        [BORROWED_BUFFER] = "device variable or imported range",
        [PYTORCH_TENSOR] = "PyTorch tensor",
        [CUPY_ARRAY] = "CuPy array",
    };
    struct phrase phrase;
    const size_t moved = buffer->cache == CUPY ? CUPY_ARRAY : PYTORCH_TENSOR;
    const size_t row = buffer->kind == MOVED_ARRAY ? moved : buffer->kind;
    const char *const kind = row < COUNT_OF(kinds) ? kinds[row] : NULL;
    if (buffer->kind == BORROWED_BUFFER)
        FORMAT(phrase.text, "a %s", kind);
    else
        FORMAT(phrase.text, "a %s of %s", kind ? kind : "buffer", exact_size(buffer->size).text);
    return phrase;
}

const char *ending_of(const struct object *object)
{
    if (object->ending == ENDED_WITH_CONTEXT)
        return "lost";
    if (is_handle(object->kind))
        return "destroyed";
    if (object->kind == REGISTERED_BUFFER)
        return "unregistered";
    return object->kind == MAPPED_BUFFER ? "unmapped" : "freed";
}

struct phrase describe_place(const struct location *place)
{
    static const char *const plain[] = {
        [IN_UNKNOWN] = "in no buffer that the record knows",
        [IN_HOST_HEAP] = "host memory, on the heap",
        [IN_HOST_STACK] = "host memory, on the stack",
        [IN_HOST_FILE] = "host memory, in static data or a mapped file",
        [IN_HOST_MEMORY] = "ordinary host memory",
    };
    struct phrase phrase;
    struct text text = text_in(phrase.text, sizeof phrase.text);
    const struct object *const buffer = &place->buffer;
    if (place->is == AT_ZERO)
        text_printf(&text, "null%s%s", place->address ? " plus " : "",
                    place->address ? exact_size(place->address).text : "");
    else if (plain[place->is])
        text_add(&text, plain[place->is]);
    else if (place->is == AT_BUFFERS_END || place->address == buffer->start)
        text_printf(&text, "%s of %s",
                    place->is == AT_BUFFERS_END ? "just past the end" : "the start",
                    name_buffer(buffer).text);
    else
        text_printf(&text, "%s into %s", exact_size(place->address - buffer->start).text,
                    name_buffer(buffer).text);
    if (place->is == IN_ENDED_BUFFER)
        text_printf(&text, " that had been %s%s", ending_of(buffer),
                    buffer->ending == ENDED_WITH_CONTEXT ? " to a reset of its context" : "");
    return phrase;
}

struct phrase describe_miss(const struct object *buffer, uint64_t address)
{
    struct phrase phrase;
    const uint64_t end = buffer->start + buffer->size;
    if (address == end)
        FORMAT(phrase.text, "just past the end");
    else if (address > end)
        FORMAT(phrase.text, "%.40s past the end", exact_size(address - end).text);
    else
        FORMAT(phrase.text, "%.40s before the start", exact_size(buffer->start - address).text);
    return phrase;
}
