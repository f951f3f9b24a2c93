#include "agent/guard/contexts.h"

#include "agent/guard/options.h"
#include "agent/registry/contexts.h"
#include "agent/registry/shared_record.h"
#include "os/clock.h"

#include <stdlib.h>
#include <string.h>

static const double longest_wait_ms = 250;

static struct guard_context *_Atomic contexts[MAX_RECORDED_CONTEXTS];

static int attribute_of(const struct driver *driver, int device, int attribute)
{
    int value = 0;
    driver->device_attribute(&value, (CUdevice_attribute)attribute, device);
    return value;
}

CUmemAllocationProp describe_pages(const struct driver *driver, int device)
{
    CUmemAllocationProp kind = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                .location = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = device}};
    if (attribute_of(driver, device,
                     CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED))
        kind.requestedHandleTypes = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR;
    if (attribute_of(driver, device, CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_WITH_CUDA_VMM_SUPPORTED))
        kind.allocFlags.gpuDirectRDMACapable = 1;
    if (attribute_of(driver, device, CU_DEVICE_ATTRIBUTE_MEM_DECOMPRESS_ALGORITHM_MASK))
        kind.allocFlags.usage = CU_MEM_CREATE_USAGE_HW_DECOMPRESS;
    return kind;
}

static bool learn_device(struct guard_context *context)
{
    const struct driver *const driver = context->cuda.driver;
    if (driver->context_device(&context->device) != CUDA_SUCCESS ||
        context->device >= MAX_GUARDED_DEVICES)
        return false;
    context->kind = describe_pages(driver, context->device);
    /* cudaMalloc promises 256 bytes, but gives what a texture needs. */
    const int for_textures =
        attribute_of(driver, context->device, CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT);
    context->alignment = for_textures > 256 ? (size_t)for_textures : 256;
    context->has_exclusive_managed_memory =
        attribute_of(driver, context->device, CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY) &&
        !attribute_of(driver, context->device, CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS);
    return driver->memory_info(&context->first_free_bytes, &context->total_bytes) == CUDA_SUCCESS &&
           driver->memory_granule(&context->granule, &context->kind,
                                  CU_MEM_ALLOC_GRANULARITY_MINIMUM) == CUDA_SUCCESS;
}

static bool set_up(struct guard_context *context)
{
    const struct driver *const driver = context->cuda.driver;
    const int highest_priority = -100; /* the driver takes the nearest that it has */
    void *damage_flags = NULL;
    SCOPED_CONTEXT(&context->cuda);
    SCOPED_RELAXED_CAPTURE(driver);
    if (!learn_device(context) || driver->memory_allocate(&context->one_byte, 1) != CUDA_SUCCESS ||
        driver->stream_create_urgent(&context->stream, CU_STREAM_NON_BLOCKING, highest_priority) ||
        driver->host_allocate(&damage_flags, DAMAGE_FLAG_COUNT * sizeof *context->damage_flags,
                              CU_MEMHOSTALLOC_DEVICEMAP) ||
        driver->host_address(&context->damage_flags_on_gpu, damage_flags, 0))
        return false;
    context->damage_flags =
        memset(damage_flags, 0, DAMAGE_FLAG_COUNT * sizeof *context->damage_flags);
    context->wait_limit_ms = longest_wait_ms;
    return true;
}

bool has_ended(const struct guard_context *context)
{
    return context->life != context_life(context->number) || contexts[context->number] != context;
}

/* The registry does not hear of a green context's end, so the ids are compared too. */
static struct guard_context *find_or_set_up(uint8_t number, CUcontext handle)
{
    struct context cuda = {driver_if_loaded(), handle, 0};
    if (!number || context_handle(number) != handle ||
        cuda.driver->context_id(handle, &cuda.id) != CUDA_SUCCESS)
        return NULL;
    struct guard_context *known = contexts[number];
    if (known && !has_ended(known) && known->cuda.id == cuda.id)
        return known;
    struct guard_context *const fresh = malloc(sizeof *fresh);
    if (!fresh)
        return NULL;
    record_in_use()->guard.is_on = true;
    record_in_use()->guard.is_exact = guard_options.is_exact;
    *fresh = (struct guard_context){.cuda = cuda, .number = number, .life = context_life(number)};
    set_up(fresh); /* one that fails is kept, so that it is not tried at each call */
    if (atomic_compare_exchange_strong(&contexts[number], &known, fresh))
        return fresh;
    free(fresh);
    return known;
}

static struct guard_context *if_usable(struct guard_context *context)
{
    return context && context->damage_flags ? context : NULL;
}

struct guard_context *guard_context_of(CUcontext handle)
{
    return if_usable(find_or_set_up(find_context(handle), handle));
}

struct guard_context *current_guard_context(void)
{
    CUcontext handle = NULL;
    if (driver_if_loaded()->context_current(&handle) != CUDA_SUCCESS || !handle)
        return NULL;
    return if_usable(find_or_set_up(current_context(), handle));
}

struct guard_context *guard_context_of_stream(CUstream stream)
{
    CUcontext handle = NULL;
    if (is_default_stream(stream))
        return current_guard_context();
    if (context_of_stream(driver_if_loaded(), stream, &handle) != CUDA_SUCCESS)
        return NULL;
    return if_usable(find_or_set_up(find_context_of_stream(stream), handle));
}

/* The work in the way may be waiting for this very thread. */
CUresult await_briefly(struct guard_context *context, CUstream stream, CUevent event)
{
    const struct driver *const driver = context->cuda.driver;
    const double limit = context->wait_limit_ms;
    const double start = monotonic_ms();
    CUresult status;
    while ((status = event ? driver->event_query(event) : driver->stream_query(stream)) ==
           CUDA_ERROR_NOT_READY) {
        const double spent = monotonic_ms() - start;
        if (spent > limit)
            break;
        if (spent > 1)
            sleep_ms(0.02);
    }
    if (status == CUDA_ERROR_NOT_READY && !event)
        context->has_timed_out = true;
    if (status == CUDA_ERROR_NOT_READY)
        context->wait_limit_ms = limit > 2 ? limit / 2 : 1;
    else if (limit < longest_wait_ms)
        context->wait_limit_ms = limit + 1;
    return status;
}

bool is_stream_blocked(const struct guard_context *context)
{
    return context->has_timed_out &&
           context->cuda.driver->stream_query(context->stream) != CUDA_SUCCESS;
}
