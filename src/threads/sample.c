#include "threads/sample.h"

#include "util/hash.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { ALIGNMENT = 8, PROBES = 16 };

void note_problem(struct thread_sample *sample, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!*sample->problem)
        vsnprintf(sample->problem, sizeof sample->problem, format, arguments);
    va_end(arguments);
}

static uint32_t append(struct sample_index *index, const void *bytes, size_t size)
{
    struct thread_sample *const sample = index->sample;
    const size_t offset = sample->size ? sample->size : ALIGNMENT;
    const size_t end = offset + (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (end > index->capacity) {
        char *const larger = 2 * end <= MAX_SAMPLE_BYTES ? realloc(sample->bytes, 2 * end) : NULL;
        if (!larger) {
            note_problem(sample, "there was no room for all of its stacks");
            return 0;
        }
        sample->bytes = larger;
        index->capacity = 2 * end;
    }
    memset(sample->bytes + sample->size, 0, end - sample->size);
    memcpy(sample->bytes + offset, bytes, size);
    sample->size = end;
    return (uint32_t)offset;
}

uint32_t keep_bytes(struct sample_index *index, const void *bytes, size_t size)
{
    const struct thread_sample *const sample = index->sample;
    uint64_t hash = size;
    for (size_t i = 0; i < size; i++)
        hash = hash_number(hash, ((const uint8_t *)bytes)[i]);
    for (size_t i = 0; i < PROBES; i++) {
        uint32_t *const offset = &index->offsets[(hash + i) % COUNT_OF(index->offsets)];
        if (!*offset)
            return *offset = append(index, bytes, size);
        if (*offset + size <= sample->size && memcmp(sample->bytes + *offset, bytes, size) == 0)
            return *offset;
    }
    return append(index, bytes, size);
}

uint32_t keep_text(struct sample_index *index, const char *text)
{
    return keep_bytes(index, text, strlen(text) + 1);
}

void free_thread_sample(struct thread_sample *sample)
{
    if (!sample)
        return;
    free(sample->threads);
    free(sample->bytes);
    free(sample);
}
