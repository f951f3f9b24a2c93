#include "agent/unwritten/contents.h"

#include "agent/accesses/budget.h"
#include "agent/unwritten/pattern.h"

#include <stdlib.h>

enum { MOST_COPIES_FOLLOWED = 4 };

bool is_derived_word(const struct tracked_buffer *buffer, uint64_t address, uint32_t value)
{
    for (size_t i = 0; has_results(buffer) && i < buffer->derived->count; i++)
        if (buffer->derived->words[i].address == address)
            return buffer->derived->words[i].value == value;
    return false;
}

void keep_derived_bytes(struct tracked_buffer *buffer, const struct derived_bytes *derived)
{
    if (!buffer->derived)
        buffer->derived = malloc(sizeof *derived);
    if (buffer->derived)
        *buffer->derived = *derived;
}

/* A kernel may have written the same ordinary value anew, but hardly the same NaN. */
static void drop_overwritten_words(struct tracked_buffer *buffer, const struct work *work)
{
    struct derived_bytes *const derived = buffer->derived;
    size_t kept = 0;
    for (size_t i = 0; i < derived->count; i++) {
        const struct derived_word word = derived->words[i];
        if (work->name.kind == WORK_KERNEL
                ? looks_unwritten(word.value)
                : !is_in_rows(&work->rows[DESTINATION], word.address, sizeof word.value))
            derived->words[kept++] = word;
    }
    derived->count = kept;
    if (kept)
        return;
    free(derived);
    buffer->derived = NULL;
}

static bool is_plain_copy(const struct work *work)
{
    return work->name.kind == WORK_COPY && work->rows[SOURCE].height == 1 &&
           work->rows[DESTINATION].height == 1;
}

static void copy_derived_words(const struct work *work)
{
    const struct rows *const from = &work->rows[SOURCE];
    const struct tracked_buffer *const source = tracked_buffer_at(from->address);
    struct tracked_buffer *const destination = tracked_buffer_at(work->rows[DESTINATION].address);
    if (!source || !source->derived || !destination || destination == source)
        return;
    struct derived_bytes moved = *source->derived;
    moved.count = 0;
    for (size_t i = 0; i < source->derived->count; i++) {
        struct derived_word word = source->derived->words[i];
        const uint64_t offset = word.address - from->address;
        word.address = work->rows[DESTINATION].address + offset;
        if (offset < from->width)
            moved.words[moved.count++] = word;
    }
    if (moved.count)
        keep_derived_bytes(destination, &moved);
}

static bool is_seen_to_write(const struct work *work, const struct buffer_name *buffer)
{
    for (size_t i = 0; work->footprint && i < work->footprint->count; i++)
        if (work->footprint->each[i].kind == ACCESS_WRITE &&
            work->footprint->each[i].address - buffer->start < buffer->size)
            return true;
    return work->name.kind != WORK_ALLOCATION &&
           work->rows[DESTINATION].address - buffer->start < buffer->size;
}

void note_contents_change(struct work *work, const struct buffer_list *buffers)
{
    for (size_t i = 0; i < buffers->count; i++) {
        struct tracked_buffer *const buffer = buffers->each[i];
        buffer->was_given |= work->name.kind != WORK_ALLOCATION;
        if (buffer->derived)
            drop_overwritten_words(buffer, work);
        if (buffer->has_pattern && is_seen_to_write(work, &buffer->name)) {
            release_work(buffer->writer);
            buffer->writer = hold_work(work);
        }
    }
    if (is_plain_copy(work))
        copy_derived_words(work);
}

/* A copy carries the pattern along. */
static const struct tracked_buffer *follow_copies(const struct tracked_buffer *buffer,
                                                  uint64_t *address)
{
    for (size_t i = 0; i < MOST_COPIES_FOLLOWED; i++) {
        const struct work *const copy = buffer->writer;
        if (!copy || !is_plain_copy(copy) || !is_in_rows(&copy->rows[DESTINATION], *address, 1))
            break;
        const uint64_t from =
            copy->rows[SOURCE].address + *address - copy->rows[DESTINATION].address;
        const struct tracked_buffer *const source = tracked_buffer_at(from);
        if (!source || !source->has_pattern)
            break;
        buffer = source;
        *address = from;
    }
    return buffer;
}

static enum grid_shortage find_shortage(struct work *kernel, const struct buffer_name *buffer,
                                        uint64_t address)
{
    const struct launch_window window = {&kernel->launch, footprint_of(kernel), address,
                                         buffer->start + buffer->size - address};
    SCOPED_CHARGE;
    return window.footprint ? find_grid_shortage(&window, SIMULATED_STEPS) : GRID_NOT_SHORT;
}

struct unwritten_use describe_unwritten(const struct tracked_buffer *buffer, uint64_t address)
{
    buffer = follow_copies(buffer, &address);
    struct work *const writer = buffer->writer;
    struct unwritten_use use = {.buffer = buffer->name, .offset = address - buffer->name.start};
    if (!writer)
        return use;
    use.writer = party_of(writer, NULL, true);
    const enum grid_shortage shortage = writer->name.kind == WORK_KERNEL
                                            ? find_shortage(writer, &buffer->name, address)
                                            : GRID_NOT_SHORT;
    use.is_grid_short = shortage != GRID_NOT_SHORT;
    use.is_grid_rounded_down = shortage == GRID_ROUNDED_DOWN;
    return use;
}
