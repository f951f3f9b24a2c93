#include "timing/mark.h"

#include <cucheck/event.h>

#include <stdlib.h>

struct cucheck_event {
    struct mark mark;
    bool recorded;
    bool captured;
};

cucheck_event *cucheck_event_create_(const cucheck_site *site)
{
    cucheck_event *const event = calloc(1, sizeof *event);
    if (!event)
        fail_own_call(OWN_CALL(site), CUCHECK_ERROR_SYSTEM, "there is no memory for an event");
    return event;
}

void cucheck_event_destroy(cucheck_event *event)
{
    if (event)
        mark_release(&event->mark);
    free(event);
}

cucheck_status cucheck_event_record_(const cucheck_site *site, cucheck_event *event,
                                     CUstream stream)
{
    const struct own_call *const call = OWN_CALL(site);
    if (!event)
        return MISUSE(call, "the event is NULL");
    struct place place;
    cucheck_status status = find_place(call, stream, &place);
    if (status != CUCHECK_OK)
        return status;
    status = driver_result(call, mark_record(&event->mark, &place, 0), "recording the event");
    event->recorded = status == CUCHECK_OK;
    event->captured = place.capturing;
    return status;
}

/* CUDA treats an event that was never recorded as complete, which hides the mistake. */
static cucheck_status require_recorded(const struct own_call *call, const cucheck_event *event,
                                       const char *which, bool for_host)
{
    if (!event)
        return MISUSE(call, "the %s is NULL", which);
    if (!event->recorded)
        return MISUSE(call, "the %s has not been recorded", which);
    if (for_host && event->captured)
        return MISUSE(call,
                      "the %s was recorded under stream capture, where it only orders streams; "
                      "to time part of a graph, use a timer",
                      which);
    return require_context(call, &event->mark.context);
}

static cucheck_status reach(const struct own_call *call, const cucheck_event *event, bool wait)
{
    const cucheck_status status = require_recorded(call, event, "event", true);
    if (status != CUCHECK_OK)
        return status;
    return driver_result(call, mark_reached(&event->mark, wait), "waiting for the event");
}

cucheck_status cucheck_event_query_(const cucheck_site *site, const cucheck_event *event)
{
    return reach(OWN_CALL(site), event, false);
}

cucheck_status cucheck_event_wait_(const cucheck_site *site, const cucheck_event *event)
{
    return reach(OWN_CALL(site), event, true);
}

cucheck_status cucheck_stream_wait_(const cucheck_site *site, CUstream stream,
                                    const cucheck_event *event)
{
    const struct own_call *const call = OWN_CALL(site);
    struct place place;
    cucheck_status status = require_recorded(call, event, "event", false);
    if (status == CUCHECK_OK)
        status = find_place(call, stream, &place);
    if (status != CUCHECK_OK)
        return status;
    return driver_result(
        call, place.context.driver->stream_wait_event(place.stream, event->mark.handle, 0),
        "making the stream wait");
}

cucheck_status cucheck_event_elapsed_(const cucheck_site *site, const cucheck_event *start,
                                      const cucheck_event *end, double *ms)
{
    const struct own_call *const call = OWN_CALL(site);
    if (!ms)
        return MISUSE(call, "the place for the result is NULL");
    cucheck_status status = require_recorded(call, start, "start event", true);
    if (status == CUCHECK_OK)
        status = require_recorded(call, end, "end event", true);
    if (status != CUCHECK_OK)
        return status;
    if (start->mark.context.id != end->mark.context.id)
        return MISUSE(call,
                      "the events were recorded in different contexts, whose clocks cannot be "
                      "compared");
    return driver_result(call, marks_elapsed(&start->mark, &end->mark, true, ms),
                         "waiting for the events");
}
