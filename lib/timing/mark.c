#include "timing/mark.h"

CUresult mark_prepare(struct mark *mark, const struct context *context)
{
    if (mark->handle && mark->context.id == context->id)
        return 0;
    mark_release(mark);
    SCOPED_CONTEXT(context);
    mark->context = *context;
    return context->driver->event_create(&mark->handle, 0);
}

CUresult mark_record(struct mark *mark, const struct place *place, unsigned flags)
{
    const CUresult status = mark_prepare(mark, &place->context);
    if (status != 0)
        return status;
    SCOPED_PLACE(place);
    return place->context.driver->event_record(mark->handle, place->stream, flags);
}

void mark_release(struct mark *mark)
{
    if (mark->handle && context_status(&mark->context) == 0)
        mark->context.driver->event_destroy(mark->handle);
    mark->handle = NULL;
}

CUresult mark_reached(const struct mark *mark, bool wait)
{
    const struct driver *const driver = mark->context.driver;
    SCOPED_RELAXED_CAPTURE(driver);
    return wait ? driver->event_wait(mark->handle) : driver->event_query(mark->handle);
}

CUresult marks_difference(const struct mark *start, const struct mark *end, double *ms)
{
    SCOPED_RELAXED_CAPTURE(end->context.driver);
    float elapsed = 0;
    const CUresult status =
        end->context.driver->event_elapsed(&elapsed, start->handle, end->handle);
    if (status == 0)
        *ms = (double)elapsed;
    return status;
}

CUresult marks_elapsed(const struct mark *start, const struct mark *end, bool wait, double *ms)
{
    /* Asking for the time too early works as well, but compute-sanitizer counts it as an error. */
    CUresult status = wait ? mark_reached(start, true) : 0;
    if (status == 0)
        status = mark_reached(end, wait);
    return status != 0 ? status : marks_difference(start, end, ms);
}
