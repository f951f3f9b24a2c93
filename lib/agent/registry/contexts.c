#include "agent/registry/contexts.h"

#include "agent/registry/shared_record.h"
#include "cuda/context.h"
#include "os/lock.h"
#include "os/turn.h"

/* What the record has no use for. */
static struct context_use {
    atomic_uint endings;
    atomic_bool has_work;
    atomic_int users; /* of a primary context */
    struct turn turn;
} uses[MAX_RECORDED_CONTEXTS];

DEFINE_LOCK(contexts)

static void end_life(uint8_t context)
{
    uses[context].has_work = false;
    uses[context].endings++;
}

static void end_all_lives(void)
{
    for (size_t i = 0; i < MAX_RECORDED_CONTEXTS; i++) {
        end_life((uint8_t)i);
        uses[i].users = 0;
    }
}

__attribute__((constructor(101))) static void watch_fork(void)
{
    pthread_atfork(NULL, NULL, end_all_lives);
}

__attribute__((hot)) uint8_t context_limit(void)
{
    const struct record *const record = record_in_use();
    return record ? (uint8_t)record->context_count : 0;
}

CUcontext context_handle(uint8_t context)
{
    return as_pointer(record_in_use()->contexts[context].handle);
}

uint8_t find_context(CUcontext handle)
{
    for (uint8_t i = 1; handle && i < context_limit(); i++)
        if (context_handle(i) == handle)
            return i;
    return 0;
}

static uint8_t add_context(CUcontext handle, int device, bool is_primary)
{
    struct record *const record = record_in_use();
    lock_contexts();
    uint8_t number = find_context(handle);
    if (!number) {
        for (number = 1; number < context_limit() && context_handle(number);)
            number++;
        number %= MAX_RECORDED_CONTEXTS;
    }
    struct recorded_context *const context = &record->contexts[number];
    if (number && (context_handle(number) != handle || is_primary)) {
        context->site = context_handle(number) == handle ? context->site : 0;
        context->device = device;
        context->is_primary = is_primary;
        context->handle = (uintptr_t)handle;
        record->context_count += number == record->context_count;
    }
    unlock_contexts();
    return number;
}

static uint8_t find_or_add(CUcontext handle)
{
    const uint8_t known = find_context(handle);
    return known || !handle ? known : add_context(handle, -1, false);
}

__attribute__((hot, noinline)) static uint8_t ask_for_context(void)
{
    const struct driver *const driver = driver_if_loaded();
    CUcontext handle = NULL;
    return driver && driver->context_current(&handle) == CUDA_SUCCESS ? find_or_add(handle) : 0;
}

/* Asking the driver costs a launch 1%, and most programs have one context. */
__attribute__((hot)) uint8_t current_context(void)
{
    return context_limit() == 2 && context_handle(1) ? 1 : ask_for_context();
}

uint8_t find_context_of_stream(CUstream stream)
{
    const struct driver *const driver = driver_if_loaded();
    CUcontext handle = NULL;
    if (is_default_stream(stream) || !driver ||
        context_of_stream(driver, stream, &handle) != CUDA_SUCCESS)
        return current_context();
    return find_or_add(handle);
}

unsigned context_life(uint8_t context)
{
    return uses[context].endings + 1;
}

bool context_has_work(uint8_t context)
{
    return uses[context].has_work;
}

bool any_context_has_work(void)
{
    for (uint8_t i = 1; i < context_limit(); i++)
        if (context_has_work(i))
            return true;
    return false;
}

__attribute__((hot)) bool note_context_work(uint8_t context)
{
    return context && !uses[context].has_work && !atomic_exchange(&uses[context].has_work, true);
}

static uint8_t primary_context(int device)
{
    const struct recorded_context *const contexts = record_in_use()->contexts;
    for (uint8_t i = 1; i < context_limit(); i++)
        if (contexts[i].handle && contexts[i].is_primary && contexts[i].device == device)
            return i;
    return 0;
}

uint8_t doomed_context(const struct event *event)
{
    if (event->operation == OP_DESTROY_CONTEXT)
        return find_context(event->context);
    const uint8_t primary = may_end_context(event->operation) ? primary_context(event->device) : 0;
    return event->operation == OP_RESET_CONTEXT || uses[primary].users == 1 ? primary : 0;
}

bool hold_context(uint8_t context)
{
    return context && context_handle(context) && turn_take(&uses[context].turn);
}

void release_context(uint8_t context)
{
    turn_end(&uses[context].turn);
}

uint8_t note_context_made(const struct event *event)
{
    const bool is_primary = event->operation == OP_RETAIN_CONTEXT;
    int device = is_primary ? event->device : -1;
    if (event->operation == OP_CREATE_CONTEXT && driver_if_loaded())
        driver_if_loaded()->context_device(&device); /* it is current now */
    const uint8_t number = add_context(*(const CUcontext *)event->result, device, is_primary);
    uses[number].users += is_primary;
    return number;
}

/* Users from before the hooks are not counted, so the driver is asked. */
static uint8_t release_primary(int device)
{
    const struct driver *const driver = driver_if_loaded();
    const uint8_t number = primary_context(device);
    unsigned flags = 0;
    int is_active = --uses[number].users > 0;
    if (driver)
        driver->primary_state(device, &flags, &is_active);
    return is_active ? 0 : number;
}

uint8_t note_context_ended(const struct event *event)
{
    const uint8_t number = event->operation == OP_RELEASE_CONTEXT ? release_primary(event->device)
                                                                  : doomed_context(event);
    if (!number)
        return 0;
    end_life(number);
    if (event->operation == OP_DESTROY_CONTEXT)
        record_in_use()->contexts[number].handle = 0;
    return number;
}
