#include "agent/accesses/queueing.h"

#include "agent/accesses/budget.h"
#include "agent/accesses/lock.h"
#include "agent/accesses/options.h"
#include "agent/order/host.h"
#include "agent/order/host_plans.h"
#include "agent/order/races.h"
#include "agent/record/recorder.h"
#include "agent/registry/shared_record.h"
#include "agent/unwritten/contents.h"
#include "agent/unwritten/reads.h"

struct access_options access_options;

/* Few of a framework's arrays get the pattern, so theirs would change from launch to launch. */
static bool is_untouched(const struct tracked_buffer *buffer)
{
    return buffer->has_pattern && !buffer->was_given && !is_array(buffer->name.kind);
}

struct work_needs find_needs(struct work *work)
{
    struct buffer_list buffers;
    struct work_needs needs = {0};
    lock_accesses();
    follow_marks();
    work->may_open_gate = has_closed_gate(0, UINT64_MAX);
    list_buffers_of(work, &buffers);
    for (size_t i = 0; i < buffers.count; i++) {
        needs.is_visible_to_host |= is_visible_to_host(buffers.each[i]);
        needs.has_pattern |= buffers.each[i]->has_pattern;
        if (is_untouched(buffers.each[i]))
            needs.untouched |= 1U << i % 32;
        needs.has_derived_bytes |= has_results(buffers.each[i]);
    }
    unlock_accesses();
    return needs;
}

void plan_watches(struct pending_work *pending, struct work_needs needs)
{
    const struct work *const work = pending->work;
    if (work->may_signal && needs.is_visible_to_host)
        remember(SIGNALS_TO_HOST, work->name.kernel);
    pending->is_waited_for |= work->may_signal && is_remembered(SIGNALS_TO_HOST, work->name.kernel);
    if (access_options.checks_order && needs.is_visible_to_host && !pending->is_waited_for)
        pending->watches = plan_host_watches(pending->work);
}

void enter_work(struct work *work, struct clock *clock, struct stamp stamp)
{
    struct buffer_list buffers;
    work->stamp = stamp;
    work->open_gate = clock->open_gate;
    list_buffers_of(work, &buffers);
    if (access_options.checks_order)
        look_for_races(work, &buffers, clock);
    if (access_options.checks_unwritten)
        note_contents_change(work, &buffers);
}

void enter_stream_work(struct work *work, struct stream_state *stream)
{
    work->name.stream = stream->name;
    enter_work(work, &stream->clock, stamp_work(stream));
}

void queue_on_stream(struct work *work, CUstream handle)
{
    struct stream_state *const stream = lock_stream(handle);
    enter_stream_work(work, stream);
    unlock_stream(stream);
    report_kept_races();
}

void lock_and_release_work(struct work *work)
{
    lock_accesses();
    release_work(work);
    unlock_accesses();
}

void queue_buffer_work(struct work *work, const struct driver_call *call)
{
    if (!work)
        return;
    work->name.site = site_of_call(record_in_use(), call);
    queue_on_stream(work, call->event.stream);
    lock_and_release_work(work);
}

void finish_work(struct pending_work *pending, CUstream stream, bool is_queued)
{
    follow_suspicion(pending->suspicion, pending->work, stream, is_queued);
    if (is_queued && pending->waits_for_all)
        note_wait_for_everything();
    else if (is_queued && pending->is_waited_for)
        note_stream_wait(stream);
    if (is_queued && pending->is_waited_for)
        end_finished_watches(true);
    start_host_watches(pending->watches, stream, is_queued);
    lock_and_release_work(pending->work);
}
