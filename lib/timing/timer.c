#include "os/process.h"
#include "timing/laps.h"
#include "timing/sized.h"

#include <nvtx3/nvToolsExt.h>

#include <stdlib.h>

struct cucheck_timer {
    struct lap_ring ring;
    struct lap graph_lap; /* never reused outside capture: graphs go on recording it */
    struct lap *latest;   /* NULL before the first start */
    struct place place;
    bool running;
    nvtxRangeId_t range;
    char label[];
};

cucheck_timer *cucheck_timer_create_(const cucheck_site *site, const char *label)
{
    /* NVTX loads whatever library the environment names. */
    if (!label || process_is_privileged())
        label = "";
    const size_t label_size = strlen(label) + 1;
    cucheck_timer *const timer = calloc(1, sizeof *timer + label_size);
    if (timer)
        memcpy(timer->label, label, label_size);
    else
        fail_own_call(OWN_CALL(site), CUCHECK_ERROR_SYSTEM, "there is no memory for a timer");
    return timer;
}

static void leave_running_state(cucheck_timer *timer)
{
    if (timer->running && timer->label[0])
        nvtxRangeEnd(timer->range);
    timer->running = false;
}

void cucheck_timer_destroy(cucheck_timer *timer)
{
    if (!timer)
        return;
    leave_running_state(timer);
    lap_release(&timer->graph_lap);
    ring_release(&timer->ring);
    free(timer);
}

static CUresult record(const cucheck_timer *timer, struct mark *mark)
{
    /* Under capture, a plain record only orders streams; an external one becomes a graph node. */
    return mark_record(mark, &timer->place, timer->place.capturing ? CU_EVENT_RECORD_EXTERNAL : 0);
}

cucheck_status cucheck_timer_start_(const cucheck_site *site, cucheck_timer *timer, CUstream stream)
{
    const struct own_call *const call = OWN_CALL(site);
    if (!timer)
        return MISUSE(call, "the timer is NULL");
    if (timer->running)
        return MISUSE(call, "the timer is running already: stop it before starting it again");
    timer->latest = NULL;
    const cucheck_status found = find_place(call, stream, &timer->place);
    if (found != CUCHECK_OK)
        return found;
    struct lap *const lap = timer->place.capturing ? &timer->graph_lap : ring_next(&timer->ring);
    if (!lap)
        return fail_own_call(call, CUCHECK_ERROR_SYSTEM, "there is no memory for the timer's laps");

    CUresult status = mark_prepare(&lap->stop, &timer->place.context);
    if (status == 0)
        status = record(timer, &lap->start);
    if (status != 0)
        return driver_result(call, status, "recording the start");
    if (timer->label[0])
        timer->range = nvtxRangeStartA(timer->label);
    timer->latest = lap;
    timer->running = true;
    return CUCHECK_OK;
}

static cucheck_status record_stop(const struct own_call *call, cucheck_timer *timer)
{
    const struct place *const place = &timer->place;
    const cucheck_status alive = require_context(call, &place->context);
    if (alive != CUCHECK_OK)
        return alive;
    SCOPED_PLACE(place);
    CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;
    CUresult status = place->context.driver->stream_capturing(place->stream, &capture);
    if (status == 0 && (capture != CU_STREAM_CAPTURE_STATUS_NONE) != place->capturing)
        return MISUSE(call,
                      "the stream's capture %s while the timer was running: start and stop it "
                      "both inside the capture, or both outside",
                      capture ? "began" : "ended");
    if (status == 0)
        status = record(timer, &timer->latest->stop);
    return driver_result(call, status, "recording the stop");
}

cucheck_status cucheck_timer_stop_(const cucheck_site *site, cucheck_timer *timer)
{
    const struct own_call *const call = OWN_CALL(site);
    if (!timer)
        return MISUSE(call, "the timer is NULL");
    if (!timer->running)
        return MISUSE(call, "the timer is not running: start it before stopping it");
    const cucheck_status status = record_stop(call, timer);
    leave_running_state(timer);
    if (status != CUCHECK_OK)
        timer->latest = NULL;
    else if (!timer->place.capturing)
        ring_push(&timer->ring, timer->place.stream);
    return status;
}

static cucheck_status read_latest(const struct own_call *call, const cucheck_timer *timer,
                                  bool wait, double *ms)
{
    if (!timer || !ms)
        return MISUSE(call, "the %s is NULL", timer ? "place for the result" : "timer");
    if (timer->running)
        return MISUSE(call, "the timer is still running: stop it before reading it");
    if (!timer->latest)
        return MISUSE(call, "the timer has no lap to read: start and stop it first");
    const cucheck_status alive = require_context(call, &timer->place.context);
    if (alive != CUCHECK_OK)
        return alive;
    const CUresult status = marks_elapsed(&timer->latest->start, &timer->latest->stop, wait, ms);
    if (status == CUDA_ERROR_INVALID_HANDLE && timer->place.capturing)
        return MISUSE(call, "this lap was captured into a graph that has not been launched yet");
    return driver_result(call, status, "waiting for the lap");
}

cucheck_status cucheck_timer_read_(const cucheck_site *site, cucheck_timer *timer, double *ms)
{
    return read_latest(OWN_CALL(site), timer, true, ms);
}

cucheck_status cucheck_timer_poll_(const cucheck_site *site, cucheck_timer *timer, double *ms)
{
    return read_latest(OWN_CALL(site), timer, false, ms);
}

cucheck_status cucheck_timer_laps_(const cucheck_site *site, cucheck_timer *timer,
                                   cucheck_laps *laps, size_t size)
{
    const struct own_call *const call = OWN_CALL(site);
    if (!timer || !laps)
        return MISUSE(call, "the %s is NULL", timer ? "place for the result" : "timer");
    const CUresult status = ring_finish(&timer->ring);
    copy_sized(laps, size, &timer->ring.totals, sizeof timer->ring.totals);
    return driver_result(call, status, "waiting for the laps");
}
