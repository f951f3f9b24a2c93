#include "agent/guard/release.h"

#include "agent/guard/arena.h"
#include "agent/guard/budget.h"
#include "agent/guard/pattern.h"
#include "agent/guard/spares.h"
#include "os/lock.h"

#include <stdlib.h>

/* A freed buffer that the GPU may still be using. */
struct release {
    STAILQ_ENTRY(release) link;
    struct buffer *buffer;
    struct guard_context *context;
    CUstream stream;
    CUevent done;
    enum release_way way;
    bool is_inspected;
};
STAILQ_HEAD(releases, release);

DEFINE_LOCK(pending)
static struct releases pending = STAILQ_HEAD_INITIALIZER(pending); /* oldest first */
static atomic_bool has_pending;

static atomic_int live_checks; /* under way; they read buffers that others may free meanwhile */

static void add_pending(struct release *release)
{
    lock_pending();
    STAILQ_INSERT_TAIL(&pending, release, link);
    has_pending = true;
    unlock_pending();
}

static struct release *take_pending(void)
{
    lock_pending();
    struct release *const oldest = STAILQ_FIRST(&pending);
    STAILQ_INIT(&pending);
    has_pending = false;
    unlock_pending();
    return oldest;
}

static bool has_pending_release(CUstream stream)
{
    lock_pending();
    const struct release *each = STAILQ_FIRST(&pending);
    while (each && (each->stream != stream || each->way != WAIT_AND_UNMAP))
        each = STAILQ_NEXT(each, link);
    unlock_pending();
    return each != NULL;
}

static bool may_be_touched_by_guard(const struct buffer *buffer)
{
    const struct guard_context *const own = context_for_buffer(buffer);
    return live_checks || (own && is_stream_blocked(own));
}

static bool finish_if_done(struct release *release)
{
    struct guard_context *const context = release->context;
    struct buffer *const buffer = release->buffer;
    const struct driver *const driver = context->cuda.driver;
    SCOPED_CONTEXT(&context->cuda);
    if (driver->event_query(release->done) != CUDA_SUCCESS || may_be_touched_by_guard(buffer))
        return false;
    buffer->has_pattern &= check_slack(context, buffer, release->is_inspected);
    driver->event_destroy(release->done);
    delete_buffer(buffer, release->way == KEEP_MAPPED);
    free(release);
    return true;
}

/* The per-thread stream's handle stands for several streams. */
static bool is_behind(const struct release *release, const struct release *unfinished)
{
    return release->context == unfinished->context && release->stream == unfinished->stream &&
           release->stream != CU_STREAM_PER_THREAD;
}

void finish_releases(void)
{
    struct release unfinished = {0};
    if (!has_pending)
        return;
    SCOPED_RELAXED_CAPTURE(driver_if_loaded());
    for (struct release *each = take_pending(), *next; each; each = next) {
        next = STAILQ_NEXT(each, link);
        if (!is_behind(each, &unfinished) && finish_if_done(each))
            continue;
        unfinished = *each;
        add_pending(each);
    }
}

CUresult release_after(struct buffer *buffer, struct guard_context *context, CUstream stream,
                       enum release_way way)
{
    const struct driver *const driver = context->cuda.driver;
    struct release *const release = malloc(sizeof *release);
    if (!release)
        return CUDA_ERROR_OUT_OF_MEMORY;
    SCOPED_CONTEXT(&context->cuda);
    SCOPED_RELAXED_CAPTURE(driver);
    if (way == WAIT_AND_UNMAP)
        finish_releases();
    *release = (struct release){.buffer = buffer,
                                .context = context,
                                .stream = stream,
                                .way = way,
                                .is_inspected = queue_inspection(context, buffer, stream)};
    CUresult status = driver->event_create(&release->done, CU_EVENT_DISABLE_TIMING);
    if (status == CUDA_SUCCESS)
        status = driver->event_record(release->done, stream, 0);
    if (status != CUDA_SUCCESS) {
        if (release->done)
            driver->event_destroy(release->done);
        free(release);
        return status;
    }
    count_waste(buffer, buffer->is_imported ? 0 : buffer->mapped);
    if (way == WAIT_AND_UNMAP && !has_pending_release(stream))
        await_briefly(context, NULL, release->done);
    if (way != WAIT_AND_UNMAP || !finish_if_done(release))
        add_pending(release);
    return CUDA_SUCCESS;
}

static void forget_pattern(struct buffer *buffer)
{
    buffer->has_pattern = false;
}

static void check_live_buffer(const struct buffer *listed)
{
    struct guard_context *const context = listed->has_pattern ? context_for_buffer(listed) : NULL;
    if (!context)
        return;
    SCOPED_CONTEXT(&context->cuda);
    SCOPED_RELAXED_CAPTURE(context->cuda.driver);
    if (is_stream_blocked(context) || !await_pattern(context, listed))
        return;
    const bool is_inspected = queue_inspection(context, listed, context->stream);
    if (await_briefly(context, context->stream, NULL) == CUDA_SUCCESS &&
        !check_slack(context, listed, is_inspected))
        change_buffer(listed->start, forget_pattern);
}

void check_live_buffers(void)
{
    size_t count = 0;
    finish_releases();
    live_checks++;
    struct buffer *const all = list_buffers(&count);
    for (size_t i = 0; i < count; i++)
        check_live_buffer(&all[i]);
    live_checks--;
    free(all);
}

void drop_buffers_of_ended_contexts(void)
{
    size_t count = 0;
    for (struct release *each = take_pending(), *next; each; each = next) {
        next = STAILQ_NEXT(each, link);
        if (!has_ended(each->context)) {
            add_pending(each);
            continue;
        }
        each->buffer->has_pattern = false;
        delete_buffer(each->buffer, false);
        free(each);
    }
    struct buffer *const all = list_buffers(&count);
    for (size_t i = 0; i < count; i++) {
        struct buffer *const lost =
            has_ended(all[i].owner) && !is_reusable(&all[i]) ? hold_buffer(all[i].start) : NULL;
        if (!lost)
            continue;
        lost->has_pattern = false;
        delete_buffer(lost, false);
    }
    free(all);
    drop_spares();
}
