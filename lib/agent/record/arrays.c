/* The arrays that PyTorch and CuPy keep in the buffers of their caches. */
#include "agent/record/writing.h"

#include "frameworks/cupy_pool.h"
#include "frameworks/pytorch.h"
#include "intercept/pytorch_cache.h"

#include <errno.h>
#include <string.h>

static atomic_bool is_followed[FRAMEWORK_COUNT];
static _Thread_local uint32_t latest_site;
static const struct array_hearer *hearer;

void tell_arrays_to(const struct array_hearer *given)
{
    hearer = given;
}

static void publish_followed(void)
{
    struct record *const record = record_in_use();
    for (size_t i = 0; record && i < FRAMEWORK_COUNT; i++)
        record->follows_cache[i] = is_followed[i];
}

static void note_followed(enum framework framework)
{
    is_followed[framework] = true;
    publish_followed();
}

/* Under Python, the native frames are only the allocator's. */
static uint32_t site_of_hook(struct record *record, struct hook_frame frame)
{
    const uint32_t site = site_of_script();
    return site ? site
                : site_of_call(record,
                               &(struct driver_call){.frame = frame.base, .caller = frame.caller});
}

__attribute__((hot)) static void note_array(struct cached_array array, struct hook_frame frame)
{
    struct record *const record = record_in_use();
    const int saved_errno = errno;
    if (!record)
        return;
    if (!record->has_arrays)
        record->has_arrays = true;
    const uint32_t site = latest_site = site_of_hook(record, frame);
    add_object(record,
               &(struct object){.start = array.start,
                                .size = array.block_size,
                                .mark = array.size ? array.size : array.block_size,
                                .kind = array.framework == CUPY ? CUPY_ARRAY : PYTORCH_TENSOR,
                                .cache = (uint8_t)array.framework,
                                .is_captured = has_captures(record),
                                .born_site = site});
    note_cache_success(record, site);
    if (hearer)
        hearer->allocated(&array, site);
    errno = saved_errno;
}

__attribute__((hot)) static void note_array_end(enum framework framework, uint64_t start,
                                                struct hook_frame frame)
{
    struct record *const record = record_in_use();
    const int saved_errno = errno;
    if (record && start) {
        latest_site = site_of_hook(record, frame);
        end_array(record, framework, start, latest_site);
        if (hearer)
            hearer->freed(start, latest_site);
    }
    errno = saved_errno;
}

uint32_t site_of_latest_array(void)
{
    return latest_site;
}

void note_moved_array(struct record *record, enum framework framework, uint64_t start,
                      uint64_t size, uint8_t context)
{
    add_object(record, &(struct object){.start = start,
                                        .size = size,
                                        .kind = MOVED_ARRAY,
                                        .context = context,
                                        .cache = (uint8_t)framework,
                                        .born_site = latest_site});
    if (hearer)
        hearer->moved(start);
}

void note_end_of_moved_array(struct record *record, uint64_t start)
{
    end_array(record, NO_FRAMEWORK, start, latest_site);
}

bool is_segment_of_cache(struct record *record, uint64_t start)
{
    struct object buffer;
    return record->has_arrays && copy_object(record, start, false, &buffer) && buffer.cache &&
           buffer.kind != MOVED_ARRAY;
}

static void note_running_out(enum framework framework, uint64_t size, struct hook_frame frame)
{
    struct record *const record = record_in_use();
    const int saved_errno = errno;
    if (record)
        note_shortage(record, framework, size, site_of_hook(record, frame));
    errno = saved_errno;
}

static const struct cache_events events = {note_followed, note_array, note_array_end,
                                           note_running_out};

void follow_loaded_caches(void)
{
    follow_loaded_cupy_pool(&events);
}

void follow_caches_at_first_call(void)
{
    follow_pytorch_cache(&events);
    publish_followed();
}

void follow_caches_at_import(const char *path)
{
    if (strstr(path, "/cupy/"))
        follow_cupy_pool(&events);
    else if (strstr(path, "/torch/"))
        follow_pytorch_cache(&events);
}

static bool passes_through_pytorch_allocator(const struct record *record, uint32_t site)
{
    const struct saved_frames *const frames =
        frames_of(&(struct saved_stack){&record->store, site});
    for (size_t i = 0; i < frames->count && !frames->each[i].function; i++) {
        const struct saved_module *const module = in_store(&record->store, frames->each[i].file);
        if (frames->each[i].file && is_pytorch_allocator(module->path))
            return true;
    }
    return false;
}

enum framework cache_behind(const struct record *record, uint32_t site)
{
    if (record->follows_cache[CUPY] && is_in_cupy_pool())
        return CUPY;
    return record->follows_cache[PYTORCH] && passes_through_pytorch_allocator(record, site) &&
                   !is_pytorch_cache_off()
               ? PYTORCH
               : NO_FRAMEWORK;
}
