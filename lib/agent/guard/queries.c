#include "agent/guard/queries.h"

#include "agent/guard/arena.h"
#include "os/output.h"

#include <string.h>

#define STORE(type, to, value) memcpy(to, &(type){value}, sizeof(type))

static void correct_range(CUpointer_attribute attribute, void *value, CUdeviceptr start,
                          size_t size)
{
    if (attribute == CU_POINTER_ATTRIBUTE_RANGE_START_ADDR)
        STORE(CUdeviceptr, value, start);
    else if (attribute == CU_POINTER_ATTRIBUTE_RANGE_SIZE)
        STORE(size_t, value, size);
}

static void correct_attribute(CUpointer_attribute attribute, void *value,
                              const struct buffer *buffer)
{
    correct_range(attribute, value, buffer->start, buffer->size);
    if (attribute == CU_POINTER_ATTRIBUTE_CONTEXT && !buffer->pool)
        STORE(CUcontext, value, buffer->owner->cuda.handle);
    else if (attribute == CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE)
        STORE(CUmemoryPool, value, buffer->pool);
    /* These are small, and the driver has cleared the rest of them. */
    else if (attribute == CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE ||
             (int)attribute == CU_POINTER_ATTRIBUTE_IS_HW_DECOMPRESS_CAPABLE)
        STORE(bool, value, !buffer->pool);
    else if (attribute == CU_POINTER_ATTRIBUTE_ALLOWED_HANDLE_TYPES)
        STORE(uint8_t, value, CU_MEM_HANDLE_TYPE_NONE);
}

/* An address in the slack must be in no buffer. */
void before_pointer_query(struct driver_call *call, struct guarded_call *state)
{
    (void)state;
    struct buffer buffer;
    const bool is_in_slack =
        copy_buffer_around(call->event.pointer, &buffer) && !holds(&buffer, call->event.pointer);
    const struct guard_context *const context = is_in_slack ? context_for_buffer(&buffer) : NULL;
    if (context)
        replace_argument(call, ARGUMENT_POINTER, address_in_no_buffer(context));
}

static void correct_attributes(CUdeviceptr pointer, const CUpointer_attribute *attributes,
                               void *const *values, unsigned count)
{
    struct buffer buffer;
    struct host_buffer on_host;
    if (copy_buffer_at(pointer, &buffer))
        for (unsigned i = 0; i < count; i++)
            correct_attribute(attributes[i], values[i], &buffer);
    else if (copy_host_buffer_at(pointer, &on_host))
        for (unsigned i = 0; i < count; i++)
            correct_range(attributes[i], values[i], on_host.start, on_host.size);
}

void after_attribute_query(struct driver_call *call, struct guarded_call *state)
{
    (void)state;
    const CUpointer_attribute attribute = (CUpointer_attribute)call->event.flags;
    if (call->status == CUDA_SUCCESS)
        correct_attributes(call->event.pointer, &attribute, &call->event.result, 1);
}

void after_attributes_query(struct driver_call *call, struct guarded_call *state)
{
    (void)state;
    const struct event *const event = &call->event;
    if (call->status == CUDA_SUCCESS)
        correct_attributes(event->pointer, event->details, event->result, event->flags);
}

/* The one attribute that can be set is on for every mapping, and the driver refuses to set it. */
void before_attribute_change(struct driver_call *call, struct guarded_call *state)
{
    (void)state;
    struct buffer buffer;
    if (call->event.details && call->event.flags == CU_POINTER_ATTRIBUTE_SYNC_MEMOPS &&
        copy_buffer_at(call->event.pointer, &buffer))
        answer_call(call, CUDA_SUCCESS);
}

static void store_range(const struct event *event, CUdeviceptr start, size_t size)
{
    if (event->result)
        STORE(CUdeviceptr, event->result, start);
    if (event->second_result)
        STORE(size_t, event->second_result, size);
}

void after_range_query(struct driver_call *call, struct guarded_call *state)
{
    (void)state;
    struct buffer buffer;
    struct host_buffer on_host;
    if (call->status != CUDA_SUCCESS)
        return;
    if (copy_buffer_at(call->event.pointer, &buffer))
        store_range(&call->event, buffer.start, buffer.size);
    else if (copy_host_buffer_at(call->event.pointer, &on_host))
        store_range(&call->event, on_host.start, on_host.size);
}

/* This is how communication libraries tell a mapping from a plain buffer. */
void before_handle_query(struct driver_call *call, struct guarded_call *state)
{
    (void)state;
    struct buffer buffer;
    const struct guard_context *const context =
        copy_buffer_around(call->event.pointer, &buffer) ? context_for_buffer(&buffer) : NULL;
    if (context)
        replace_argument(call, ARGUMENT_POINTER, context->one_byte);
}

void after_texture(struct driver_call *call, struct guarded_call *state)
{
    (void)state;
    const CUDA_RESOURCE_DESC *const resource = call->event.details;
    struct buffer buffer;
    if (call->status != CUDA_ERROR_INVALID_VALUE || !resource ||
        (resource->resType != CU_RESOURCE_TYPE_LINEAR &&
         resource->resType != CU_RESOURCE_TYPE_PITCH2D) ||
        !copy_buffer_at(resource->res.linear.devPtr, &buffer))
        return;
    const struct guard_context *const context = context_for_buffer(&buffer);
    if (context && buffer.start % context->alignment != 0)
        print_warning(
            "a texture was refused, probably because --guard=exact moved its buffer of %zu "
            "bytes off a multiple of %zu: use --guard",
            buffer.size, context->alignment);
}
