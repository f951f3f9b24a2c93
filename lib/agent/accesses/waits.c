#include "agent/accesses/waits.h"

#include "agent/accesses/budget.h"
#include "agent/accesses/timeline.h"
#include "agent/registry/shared_record.h"
#include "agent/registry/streams.h"
#include "os/turn.h"

enum { LONGEST_WAIT_MS = PATIENCE_MS / 2, SHORTEST_WAIT_MS = 4 };

static struct turn capture_turn;
static _Atomic double limit_ms = LONGEST_WAIT_MS;

bool keep_captures_off(void)
{
    return turn_take(&capture_turn);
}

void allow_captures(void)
{
    turn_end(&capture_turn);
}

/* The program's own work would have taken most of that time anyway. */
static bool await_event(const struct driver *driver, CUevent event)
{
    const double share_refunded = 0.9;
    const double limit = limit_ms;
    const double start = monotonic_ms();
    double spent = 0;
    CUresult status;
    while ((status = driver->event_query(event)) == CUDA_ERROR_NOT_READY && spent < limit) {
        if (spent > 1)
            sleep_ms(0.02);
        spent = monotonic_ms() - start;
    }
    if (status == CUDA_ERROR_NOT_READY) {
        limit_ms = limit / 4 > SHORTEST_WAIT_MS ? limit / 4 : SHORTEST_WAIT_MS;
    } else {
        limit_ms = limit < LONGEST_WAIT_MS ? limit + 1 : limit;
        refund_ms(spent * share_refunded);
    }
    return status == CUDA_SUCCESS;
}

/* NULL stands for the context. */
static bool await_work(CUstream stream)
{
    const struct driver *const driver = driver_if_loaded();
    CUcontext context = NULL;
    CUevent event = NULL;
    if (has_captures(record_in_use()) || driver->context_current(&context) || !context)
        return false;
    SCOPED_RELAXED_CAPTURE(driver);
    if (driver->event_create(&event, CU_EVENT_DISABLE_TIMING) != CUDA_SUCCESS)
        return false;
    const CUresult status = stream ? driver->event_record(event, stream, 0)
                                   : driver->context_record_event(context, event);
    const bool is_done = status == CUDA_SUCCESS && await_event(driver, event);
    driver->event_destroy(event);
    return is_done;
}

bool await_stream_briefly(CUstream stream)
{
    return !is_behind_gate(stream) && await_work(stream);
}

bool await_context_briefly(void)
{
    return !is_any_gate_closed() && await_work(NULL);
}
