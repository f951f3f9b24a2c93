#include "agent/unwritten/pattern.h"

#include "agent/accesses/budget.h"
#include "agent/accesses/buffers.h"
#include "agent/accesses/lock.h"
#include "agent/accesses/unchecked.h"
#include "agent/accesses/waits.h"
#include "agent/registry/contexts.h"

/* Managed memory may be larger than there is room for, as long as little of it is touched. */
enum { WORD_SIZE = sizeof(uint32_t), MOST_MANAGED_BYTES = 1 << 28 };

static struct table_key whole_words(uint64_t start, uint64_t size)
{
    const uint64_t skipped = -start % WORD_SIZE;
    return (struct table_key){start + skipped, size > skipped ? (size - skipped) / WORD_SIZE : 0};
}

static void note_pattern(uint64_t start, bool is_filled)
{
    lock_accesses();
    struct tracked_buffer *const buffer = tracked_buffer_at(start);
    if (buffer)
        buffer->has_pattern = is_filled;
    unlock_accesses();
    if (!is_filled)
        count_unchecked(UNCHECKED_ALLOCATION);
}

static bool queue_pattern(struct table_key words, CUstream stream)
{
    return driver_if_loaded()->memory_set_words(words.start, FRESH_WORD, words.size, stream) ==
           CUDA_SUCCESS;
}

void fill_in_stream_order(uint64_t start, uint64_t size, CUstream stream)
{
    const struct table_key words = whole_words(start, size);
    if (words.size)
        note_pattern(start, queue_pattern(words, stream));
}

/* Keep captures off, which also keeps other threads out. */
static CUstream own_stream(const struct driver *driver, uint8_t context)
{
    static struct {
        CUstream stream;
        unsigned life;
    } streams[MAX_RECORDED_CONTEXTS];
    if (streams[context].life != context_life(context) &&
        driver->stream_create(&streams[context].stream, CU_STREAM_NON_BLOCKING) == CUDA_SUCCESS)
        streams[context].life = context_life(context);
    return streams[context].life == context_life(context) ? streams[context].stream : NULL;
}

static bool fill_idle_memory(struct table_key words, bool is_managed, uint8_t context)
{
    const struct driver *const driver = driver_if_loaded();
    uint32_t *const on_host = as_pointer(words.start);
    for (uint64_t i = 0; is_managed && i < words.size; i++)
        on_host[i] = FRESH_WORD;
    if (is_managed)
        return true;
    SCOPED_RELAXED_CAPTURE(driver);
    CUstream stream = own_stream(driver, context);
    return stream && queue_pattern(words, stream) && !driver->stream_wait(stream);
}

/* A pattern that was held up would land on the program's data, so the GPU must be idle first. Then
 * an array's block is no longer in use either. */
void fill_fresh_memory(uint64_t start, uint64_t size)
{
    const struct table_key words = whole_words(start, size);
    const uint8_t context = current_context();
    lock_accesses();
    const struct tracked_buffer *const buffer = tracked_buffer_at(start);
    const bool is_wanted = buffer && words.size && !is_host_memory(buffer);
    const bool is_managed = is_wanted && buffer->memory == MANAGED_BUFFER;
    const bool is_possible =
        is_wanted && buffer->context == context && !(is_managed && size > MOST_MANAGED_BYTES);
    unlock_accesses();
    bool is_filled = false;
    if (is_possible && keep_captures_off()) {
        SCOPED_CHARGE;
        is_filled = await_context_briefly() && fill_idle_memory(words, is_managed, context);
        allow_captures();
    }
    if (is_wanted)
        note_pattern(start, is_filled);
}
