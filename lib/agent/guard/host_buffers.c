#include "agent/guard/host_buffers.h"

#include "agent/guard/options.h"
#include "agent/guard/pattern.h"
#include "intercept/call.h"
#include "os/lock.h"
#include "protocol/record.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    LONGEST_PATTERN = 4096, /* more would only move more managed pages to the CPU */
    LARGE_BUFFER = 1 << 20
};

DEFINE_LOCK(host_buffers)
static void *buffers; /* a tree */
static atomic_size_t buffer_count;
static atomic_int live_checks;
static atomic_bool are_managed_patterns_lost;

/* The driver packs small ones, but a large one starts on a page, and direct I/O may rely on that.
 */
size_t usual_host_alignment(const struct guard_context *context, size_t size)
{
    return size >= LARGE_BUFFER ? (size_t)getpagesize() : context->alignment;
}

/* Two that overlap are equal. */
static int compare_blocks(const void *left, const void *right)
{
    const struct host_buffer *const a = left;
    const struct host_buffer *const b = right;
    return (a->block >= b->block + b->block_size) - (b->block >= a->block + a->block_size);
}

static struct host_buffer *find_overlap(CUdeviceptr start, size_t size)
{
    struct host_buffer *const *const found =
        tfind(&(struct host_buffer){.block = start, .block_size = size}, &buffers, compare_blocks);
    return found ? *found : NULL;
}

static size_t front_pattern(const struct host_buffer *buffer)
{
    const size_t slack = buffer->start - buffer->block;
    return slack < LONGEST_PATTERN ? slack : LONGEST_PATTERN;
}

static size_t back_pattern(const struct host_buffer *buffer)
{
    const size_t slack = buffer->block + buffer->block_size - (buffer->start + buffer->size);
    return slack < LONGEST_PATTERN ? slack : LONGEST_PATTERN;
}

bool add_host_buffer(const struct host_buffer *buffer)
{
    struct host_buffer *const kept = malloc(sizeof *kept);
    if (!kept)
        return false;
    *kept = *buffer;
    kept->has_pattern = true;
    memset(as_pointer(kept->start - front_pattern(kept)), GUARD_PATTERN, front_pattern(kept));
    memset(as_pointer(kept->start + kept->size), GUARD_PATTERN, back_pattern(kept));
    lock_host_buffers();
    struct host_buffer *const *const node = tsearch(kept, &buffers, compare_blocks);
    const bool is_added = node && *node == kept;
    buffer_count += is_added;
    unlock_host_buffers();
    if (!is_added)
        free(kept);
    return is_added;
}

bool copy_host_buffer_at(CUdeviceptr address, struct host_buffer *copy)
{
    if (!buffer_count)
        return false;
    lock_host_buffers();
    const struct host_buffer *const buffer = find_overlap(address, 1);
    const bool is_found = buffer && address - buffer->start < buffer->size;
    if (is_found)
        *copy = *buffer;
    unlock_host_buffers();
    return is_found;
}

bool has_host_block_in(CUdeviceptr start, size_t size)
{
    lock_host_buffers();
    const bool is_found = find_overlap(start, size) != NULL;
    unlock_host_buffers();
    return is_found;
}

bool take_host_buffer(CUdeviceptr start, struct host_buffer *taken)
{
    if (!start)
        return false;
    lock_host_buffers();
    struct host_buffer *const buffer = find_overlap(start, 1);
    const bool is_found = buffer && buffer->start == start;
    if (is_found) {
        *taken = *buffer;
        tdelete(buffer, &buffers, compare_blocks);
        buffer_count--;
    }
    unlock_host_buffers();
    if (is_found)
        free(buffer);
    return is_found;
}

void distrust_managed_patterns(void)
{
    are_managed_patterns_lost = true;
}

/* Managed memory goes with its context, and with the driver at exit. */
static bool can_check(const struct host_buffer *buffer)
{
    return buffer->has_pattern &&
           (!buffer->is_managed ||
            (!are_managed_patterns_lost && context_status(&buffer->owner->cuda) == CUDA_SUCCESS));
}

bool report_host_damage(const struct host_buffer *buffer)
{
    SCOPED_LISTENING; /* the pages may be protected, to catch the program's own accesses */
    if (!can_check(buffer))
        return false;
    const CUdeviceptr front = buffer->start - front_pattern(buffer);
    const CUdeviceptr back = buffer->start + buffer->size;
    const struct damage damage = {
        .start = buffer->start,
        .size = buffer->size,
        .before = find_changes(as_pointer(front), front, front_pattern(buffer)),
        .after = find_changes(as_pointer(back), back, back_pattern(buffer))};
    if (!damage.before.count && !damage.after.count)
        return false;
    guard_options.report(&damage);
    return true;
}

static struct host_buffer *list_end; /* under the lock, since twalk takes no data */

static void list_buffer(const void *node, VISIT visit, int depth)
{
    (void)depth;
    if (visit == postorder || visit == leaf)
        *list_end++ = **(struct host_buffer *const *)node;
}

/* Copies, to be freed. */
static struct host_buffer *list_host_buffers(size_t *count)
{
    lock_host_buffers();
    struct host_buffer *const list = list_end = calloc(buffer_count + 1, sizeof *list);
    if (list)
        twalk(buffers, list_buffer);
    *count = list ? (size_t)(list_end - list) : 0;
    unlock_host_buffers();
    return list;
}

static void forget_pattern(CUdeviceptr start)
{
    lock_host_buffers();
    struct host_buffer *const buffer = find_overlap(start, 1);
    if (buffer)
        buffer->has_pattern = false;
    unlock_host_buffers();
}

void check_live_host_buffers(void)
{
    size_t count = 0;
    live_checks++;
    struct host_buffer *const all = list_host_buffers(&count);
    for (size_t i = 0; i < count; i++)
        if (report_host_damage(&all[i]))
            forget_pattern(all[i].start);
    live_checks--;
    free(all);
}

void drop_host_buffers_of_ended_contexts(void (*forget)(const struct host_buffer *buffer))
{
    size_t count = 0;
    struct host_buffer lost;
    struct host_buffer *const all = list_host_buffers(&count);
    for (size_t i = 0; i < count; i++)
        if (has_ended(all[i].owner) && take_host_buffer(all[i].start, &lost))
            forget(&lost);
    free(all);
}

bool is_checking_host_buffers(void)
{
    return live_checks > 0;
}
