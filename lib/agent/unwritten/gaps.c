#include "agent/unwritten/gaps.h"

#include "agent/accesses/buffers.h"
#include "agent/accesses/lock.h"
#include "agent/unwritten/pattern.h"

/* Of a larger input only the end is searched, where a remainder is left out. */
enum { MOST_INPUTS = 8, LARGEST_SEARCHED_WHOLE = 256 << 10, SEARCHED_END = 8 << 10 };

static bool is_unwritten_read(const struct access *access, void *unused)
{
    (void)unused;
    return access->is_unwritten;
}

static bool is_read_in(const struct footprint *footprint, struct table_key addresses)
{
    for (size_t i = 0; i < footprint->count; i++)
        if (footprint->each[i].kind != ACCESS_WRITE &&
            footprint->each[i].address - addresses.start < addresses.size)
            return true;
    return false;
}

static size_t list_inputs(const struct work *work, struct table_key inputs[MOST_INPUTS])
{
    struct buffer_list buffers;
    size_t count = 0;
    lock_accesses();
    list_buffers_of(work, &buffers);
    for (size_t i = 0; i < buffers.count && count < MOST_INPUTS; i++)
        if (buffers.each[i]->has_pattern && is_read_in(work->footprint, buffers.each[i]->addresses))
            inputs[count++] = buffers.each[i]->addresses;
    unlock_accesses();
    return count;
}

void add_reader_of_gap(struct work *work, const struct simulated_launch *launch,
                       struct device_bytes *memory, uint64_t steps)
{
    struct footprint *const footprint = work->footprint;
    for (size_t i = 0; i < footprint->count; i++)
        if (footprint->each[i].is_unwritten)
            return;
    struct table_key inputs[MOST_INPUTS];
    const size_t count = list_inputs(work, inputs);
    for (size_t i = 0; i < count; i++) {
        const uint64_t end = inputs[i].start + inputs[i].size;
        const bool is_whole = work->is_own && inputs[i].size <= LARGEST_SEARCHED_WHOLE;
        const uint64_t start =
            is_whole || inputs[i].size <= SEARCHED_END ? inputs[i].start : end - SEARCHED_END;
        const uint64_t gap = find_device_word(memory, start, end, FRESH_WORD);
        const struct launch_window window = {launch, footprint, gap, sizeof(uint32_t)};
        struct access read;
        if (gap && find_access(&window, is_unwritten_read, NULL, steps, &read)) {
            add_to_footprint(footprint, launch, &read, steps);
            return;
        }
    }
}
