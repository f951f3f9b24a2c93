#include "agent/guard/pinned.h"

#include "agent/guard/alignment.h"
#include "agent/registry/shared_record.h"
#include "agent/registry/streams.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    SUBSTITUTE_SIZE = 2, /* so that it has an inside */
    MOST_BUFFERS = 4096, /* each takes two of the 65,530 mappings that a process may have */
    LARGEST_BUFFER = 1 << 30,
    UNBACKED = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE
};
static const size_t arena_size = (size_t)1 << 40U;

static CUdeviceptr arena_start;
static atomic_size_t live_count;

/* Under `ulimit -v`, the program may need the addresses itself. */
static void reserve_arena(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur != RLIM_INFINITY)
        return;
    void *const start = mmap(NULL, arena_size, PROT_NONE, UNBACKED, -1, 0);
    if (start == MAP_FAILED)
        return;
    struct guarded_range *const range = &record_in_use()->guard;
    range->pinned_start = arena_start = (uintptr_t)start;
    range->pinned_size = arena_size;
}

/* Addresses come in turn, so a freed one stays unmapped for long. 0 if there are none. */
static CUdeviceptr find_place(size_t size)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static atomic_size_t used;
    const size_t with_gaps = size + 2 * (size_t)GUARD_GAP;
    pthread_once(&once, reserve_arena);
    for (size_t tried = 0; arena_start && tried < arena_size; tried += size + GUARD_GAP) {
        const size_t offset = atomic_fetch_add(&used, size + GUARD_GAP) % arena_size;
        if (offset + with_gaps <= arena_size && !has_host_block_in(arena_start + offset, with_gaps))
            return arena_start + offset + GUARD_GAP;
    }
    return 0;
}

static bool replace_pages(const struct host_buffer *buffer, int access, int kind)
{
    return mmap(as_pointer(buffer->block), buffer->block_size, access, kind | MAP_FIXED, -1, 0) !=
           MAP_FAILED;
}

static CUresult unregister(const struct host_buffer *buffer)
{
    const struct context *const cuda = &buffer->owner->cuda;
    SCOPED_CONTEXT(cuda);
    SCOPED_RELAXED_CAPTURE(cuda->driver);
    return cuda->driver->host_unregister(as_pointer(buffer->start));
}

/* Only the buffer's own bytes are registered, so that the driver checks copies against them. The
 * GPU gets their whole pages all the same. */
static bool register_with_driver(const struct host_buffer *buffer)
{
    const struct driver *const driver = buffer->owner->cuda.driver;
    void *const start = as_pointer(buffer->start);
    CUdeviceptr on_gpu = 0;
    SCOPED_RELAXED_CAPTURE(driver);
    if (driver->host_register(start, buffer->size,
                              CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP))
        return false;
    if (driver->host_address(&on_gpu, start, 0) == CUDA_SUCCESS && on_gpu == buffer->start)
        return true;
    driver->host_unregister(start); /* a kernel could not use the host's pointer */
    return false;
}

/* The pages are shared, as the driver's are: a fork must not leave the GPU with an old copy. */
static struct host_buffer *make_buffer(const struct driver_call *call,
                                       struct guard_context *context)
{
    const size_t size = call->event.size;
    const size_t block_size = round_up(size, (size_t)getpagesize());
    const size_t alignment = alignment_for(call, size, usual_host_alignment(context, size));
    const CUdeviceptr block = find_place(block_size);
    struct host_buffer *const buffer = block ? malloc(sizeof *buffer) : NULL;
    if (!buffer)
        return NULL;
    *buffer = (struct host_buffer){.start = block + front_in(block_size, size, alignment),
                                   .size = size,
                                   .block = block,
                                   .block_size = block_size,
                                   .owner = context,
                                   .is_portable = call->event.flags & CU_MEMHOSTALLOC_PORTABLE};
    if (replace_pages(buffer, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS) &&
        register_with_driver(buffer))
        return buffer;
    replace_pages(buffer, PROT_NONE, UNBACKED);
    free(buffer);
    return NULL;
}

static enum guarding choose_guarding(const struct driver_call *call)
{
    const unsigned plain_flags = CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP;
    const struct event *const event = &call->event;
    if (!event->result || !event->size || is_made_by_vendor_library(call))
        return NEEDLESS;
    if (event->flags & ~plain_flags)
        return WRITE_COMBINED;
    if (event->size > LARGEST_BUFFER || live_count >= MOST_BUFFERS)
        return TOO_MUCH_PINNED;
    return has_captures(record_in_use()) ? IN_CAPTURE : GUARDED;
}

void before_pinned_allocation(struct driver_call *call, struct guarded_call *state)
{
    state->guarding = choose_guarding(call);
    if (state->guarding != GUARDED)
        return;
    struct guard_context *const context = current_guard_context();
    state->pinned = context ? make_buffer(call, context) : NULL;
    if (state->pinned)
        replace_argument(call, ARGUMENT_SIZE, SUBSTITUTE_SIZE);
    else
        state->guarding = REFUSED;
}

/* Puts the buffer in the place of the substitute that the driver has returned. */
static CUresult hand_over(struct host_buffer *buffer, void **result)
{
    buffer->substitute = (uintptr_t)*result;
    if (!add_host_buffer(buffer)) {
        buffer->owner->cuda.driver->host_free(*result);
        *result = NULL;
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    live_count++;
    *result = as_pointer(buffer->start);
    return CUDA_SUCCESS;
}

void after_pinned_allocation(struct driver_call *call, struct guarded_call *state)
{
    struct host_buffer *const buffer = state->pinned;
    if (buffer && call->status == CUDA_SUCCESS)
        call->status = hand_over(buffer, call->event.result);
    if (call->status == CUDA_SUCCESS)
        count_allocation(state->guarding, call->event.size);
    else if (buffer && unregister(buffer) == CUDA_SUCCESS)
        replace_pages(buffer, PROT_NONE, UNBACKED);
    free(buffer);
}

void redirect_to_substitute(struct driver_call *call, const struct host_buffer *buffer)
{
    const bool is_inside = call->event.pointer != buffer->start;
    replace_argument(call, ARGUMENT_POINTER, buffer->substitute + is_inside);
    if (call->event.size)
        replace_argument(call, ARGUMENT_SIZE, SUBSTITUTE_SIZE - is_inside);
}

void before_use_of_pinned(struct driver_call *call, struct guarded_call *state)
{
    (void)state;
    struct host_buffer buffer;
    if (copy_host_buffer_at(call->event.pointer, &buffer) && !buffer.is_managed)
        redirect_to_substitute(call, &buffer);
}

/* The driver packs small buffers, and answers with the flags of the first in the pack. */
void after_flags_query(struct driver_call *call, struct guarded_call *state)
{
    (void)state;
    struct host_buffer buffer;
    if (call->status == CUDA_SUCCESS && copy_host_buffer_at(call->event.pointer, &buffer) &&
        buffer.is_portable)
        *(unsigned *)call->event.result |= CU_MEMHOSTALLOC_PORTABLE;
}

void free_pinned(const struct host_buffer *buffer)
{
    report_host_damage(buffer);
    if (unregister(buffer) == CUDA_SUCCESS)
        forget_pinned(buffer);
}

void forget_pinned(const struct host_buffer *buffer)
{
    if (!is_checking_host_buffers())
        replace_pages(buffer, PROT_NONE, UNBACKED);
    live_count--;
}
