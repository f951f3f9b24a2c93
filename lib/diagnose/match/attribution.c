/* Whose is the latest failure in the log? The log does not mark where a checked call began, and it
 * also holds failures that were unchecked or handled. But if a function logs every failure of its
 * own, then straight after one, the thread's latest entry can be no other call's. */
#include "diagnose/facts.h"

#include "cuda/types.h"
#include "status/table.h"
#include "util/text.h"
#include "util/twins.h"

bool is_launch(const struct failed_call *call)
{
    /* A kernel is loaded by its first launch. */
    return starts_with(call->function, "cuLaunchKernel") ||
           starts_with(call->function, "cuLaunchCooperative") ||
           strcmp(call->function, "cuGraphLaunch") == 0 ||
           strcmp(call->function, "cuLibraryGetKernel") == 0;
}

/* Any runtime function first finds or makes the context. */
static bool prepares_context(const struct failed_call *call)
{
    return strcmp(call->function, "cuDevicePrimaryCtxRetain") == 0 ||
           strcmp(call->function, "cuCtxGetCurrent") == 0;
}

static bool twin_logged(const struct twin *twin, const struct facts *facts,
                        const struct failed_call *latest)
{
    const bool logs_refusals = twin->refusal == LOGGED_SINCE_13 && facts->runtime_version >= 13000;
    if (!latest->function[0])
        return logs_refusals;
    if (facts->code == CUDA_ERROR_INVALID_VALUE && twin->refusal != LEFT_TO_DRIVER &&
        !logs_refusals)
        return false;
    return strcmp(twin->driver, latest->function) == 0 || prepares_context(latest);
}

static bool is_this_call(const struct facts *facts, const struct failed_call *latest)
{
    const struct check_text *const text = &facts->text;
    if (facts->before_launch)
        return false;
    /* The driver logs every failure of its own functions. */
    if (facts->library == CUCHECK_LIB_DRIVER)
        return latest->function[0] &&
               (facts->source == SOURCE_OWN_CALL || strcmp(text->function, latest->function) == 0);
    if (text->is_launch)
        return facts->after_launch && is_launch(latest);
    for (size_t i = 0; i < twin_count; i++)
        if (strcmp(twins[i].runtime, text->function) == 0 && twin_logged(&twins[i], facts, latest))
            return true;
    return false;
}

/* The runtime passes on most statuses as they are. */
static bool gives_status(const struct failed_call *call, int code)
{
    return call->code == code || (code == cudaErrorDevicesUnavailable && prepares_context(call)) ||
           (code == cudaErrorInvalidConfiguration && is_launch(call));
}

void attribute_log(struct facts *facts)
{
    const struct driver_log *const log = facts->log;
    const struct failed_call *const latest = log->count ? &log->failures[log->count - 1] : NULL;
    if (facts->call || !latest || latest->age_ms > MAX_AGE_MS)
        return;
    const bool fits = is_cuda_status(facts->library) && gives_status(latest, facts->code);
    if (fits && is_this_call(facts, latest))
        facts->call = latest;
    else if (fits || facts->is_vague)
        facts->suspect = latest;
}
