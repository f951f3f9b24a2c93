/* What the record keeps of a context, beyond what the registry does. */
#include "agent/record/writing.h"

/* After a fault, the driver no longer answers such questions. */
static void note_device(struct record *record, const struct driver *driver, int device)
{
    int reads_host_memory = 0;
    driver->device_attribute(&reads_host_memory, CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS,
                             device);
    if (reads_host_memory)
        record->reads_host_memory = true;
}

void note_context(struct record *record, const struct driver_call *call)
{
    struct recorded_context *const context = &record->contexts[call->found.context];
    if (!call->found.context || context->site)
        return;
    context->site = site_of_call(record, call);
    const struct driver *const driver = driver_if_loaded();
    if (context->device < 0 || !driver)
        return;
    note_device(record, driver, context->device);
    driver->device_name(context->device_name, sizeof context->device_name, context->device);
    driver->device_bus_id(context->device_bus, sizeof context->device_bus, context->device);
}

void note_context_end(struct record *record, const struct driver_call *call)
{
    struct recorded_context *const context = &record->contexts[call->found.context];
    if (!call->found.context)
        return;
    record->unloads++;
    end_objects_of(record, call->found.context, site_of_call(record, call));
    context->stack_limit = context->heap_limit = 0;
}

void note_limits(struct record *record)
{
    const struct driver *const driver = driver_if_loaded();
    struct recorded_context *const context = &record->contexts[current_context()];
    size_t limit = 0;
    int device = 0;
    if (!driver || driver->context_device(&device) != CUDA_SUCCESS)
        return;
    if (driver->context_limit(&limit, CU_LIMIT_STACK_SIZE) == CUDA_SUCCESS)
        context->stack_limit = limit;
    if (driver->context_limit(&limit, CU_LIMIT_MALLOC_HEAP_SIZE) == CUDA_SUCCESS)
        context->heap_limit = limit;
    note_device(record, driver, device);
}
