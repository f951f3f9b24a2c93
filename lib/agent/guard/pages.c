#include "agent/guard/pages.h"

#include "agent/guard/arena.h"
#include "agent/guard/budget.h"
#include "agent/guard/pattern.h"
#include "agent/guard/spares.h"
#include "intercept/event.h"

#include <stdlib.h>

static _Atomic uint64_t peers[MAX_GUARDED_DEVICES]; /* the other GPUs that may use each one's */

static CUresult grant(const struct buffer *buffer, int reader)
{
    CUmemAccessDesc access = {.flags = CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    access.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
    access.location.id = reader;
    return buffer->owner->cuda.driver->memory_grant(buffer->mapping, buffer->mapped, &access, 1);
}

void grant_peer_access(int owner, int reader)
{
    size_t count = 0;
    if ((unsigned)owner >= MAX_GUARDED_DEVICES || (unsigned)reader >= MAX_GUARDED_DEVICES)
        return;
    peers[owner] |= UINT64_C(1) << (unsigned)reader;
    struct buffer *const all = list_buffers(&count);
    for (size_t i = 0; i < count; i++)
        if (all[i].device == owner)
            grant(&all[i], reader);
    free(all);
}

bool grant_new_peers(struct buffer *buffer)
{
    for (uint64_t missing; (missing = peers[buffer->device] & ~buffer->peers);) {
        const int reader = __builtin_ctzll(missing);
        if (grant(buffer, reader) != CUDA_SUCCESS)
            return false;
        buffer->peers |= UINT64_C(1) << (unsigned)reader;
    }
    return true;
}

/* Takes over a held buffer that has its pages, and gives it addresses if it has none. */
static struct buffer *map_buffer(struct buffer *buffer, size_t front)
{
    const struct driver *const driver = buffer->owner->cuda.driver;
    const bool was_mapped = buffer->mapping != 0;
    if (!was_mapped && !place_buffer(buffer, buffer->owner->granule)) {
        driver->memory_release(buffer->pages);
        free(buffer);
        return NULL;
    }
    buffer->start = buffer->mapping + front;
    const bool is_mapped =
        was_mapped || (!driver->memory_map(buffer->mapping, buffer->mapped, 0, buffer->pages, 0) &&
                       !grant(buffer, buffer->device));
    if (is_mapped && grant_new_peers(buffer))
        return buffer;
    buffer->has_pattern = false;
    delete_buffer(buffer, false);
    return NULL;
}

static bool is_within_budget(const struct buffer *draft)
{
    const size_t budget = budget_of(draft->owner);
    if (waste_when_live(draft) <= budget &&
        waste_on(draft->device) + waste_when_live(draft) > budget)
        drop_spares();
    return waste_on(draft->device) + waste_when_live(draft) <= budget;
}

static struct buffer *with_fresh_pages(const struct buffer *draft)
{
    const struct driver *const driver = draft->owner->cuda.driver;
    const CUmemAllocationProp *const kind = &draft->owner->kind;
    struct buffer *const buffer = malloc(sizeof *buffer);
    if (!buffer)
        return NULL;
    *buffer = *draft;
    if (driver->memory_create(&buffer->pages, draft->mapped, kind, 0) == CUDA_SUCCESS ||
        (drop_spares() && !driver->memory_create(&buffer->pages, draft->mapped, kind, 0)))
        return buffer;
    free(buffer);
    return NULL;
}

/* A spare that has stayed mapped is in the arena, where others read its place. */
static void renew_spare(struct buffer *spare, const struct buffer *draft, size_t front)
{
    count_waste(spare, 0);
    spare->has_pattern = has_layout(spare, draft->size, front);
    spare->size = draft->size;
    spare->pool = draft->pool;
    spare->block = draft->block;
    spare->users = 0;
    spare->filled_tick = 0;
    spare->peers = spare->mapping ? spare->peers : 0;
}

struct buffer *new_buffer(const struct buffer_request *request, enum guarding *reason)
{
    struct guard_context *const context = request->context;
    const struct buffer draft = {.size = request->size,
                                 .mapped = round_up(request->size, context->granule),
                                 .owner = context,
                                 .device = context->device,
                                 .pool = request->pool,
                                 .block = request->block};
    const size_t front = front_for(request);
    struct buffer *buffer = take_spare(&draft, front);
    *reason = buffer || is_within_budget(&draft) ? REFUSED : OVER_BUDGET;
    if (buffer)
        renew_spare(buffer, &draft, front);
    else if (*reason != OVER_BUDGET)
        buffer = with_fresh_pages(&draft);
    buffer = buffer ? map_buffer(buffer, front) : NULL;
    if (!buffer)
        return NULL;
    count_waste(buffer, waste_when_live(buffer));
    if (!buffer->has_pattern)
        fill_slack(context, buffer, request->block ? request->stream : NULL);
    return buffer;
}

struct buffer *import_buffer(struct guard_context *context, const struct buffer *original,
                             int descriptor)
{
    struct buffer *const buffer = malloc(sizeof *buffer);
    if (!buffer)
        return NULL;
    *buffer = (struct buffer){.size = original->size,
                              .mapped = original->mapped,
                              .owner = context,
                              .device = context->device,
                              .is_shared = true,
                              .is_imported = true};
    if (context->cuda.driver->memory_import(&buffer->pages, as_pointer((uintptr_t)descriptor),
                                            CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR) ==
        CUDA_SUCCESS)
        return map_buffer(buffer, original->start - original->mapping);
    free(buffer);
    return NULL;
}
