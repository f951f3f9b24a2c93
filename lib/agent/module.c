/* The way into watcher.so, which preload.so loads. */
#include "agent/calls/strict.h"
#include "agent/host_watch/host_watch.h"
#include "agent/unwritten/host_reads.h"
#include "agent/unwritten/verdict.h"
#include "agent/watcher.h"

#include <cucheck/base.h>

CUCHECK_API const struct watcher *cucheck_start_watcher(void);

const struct watcher *cucheck_start_watcher(void)
{
    return start_watcher();
}

/* For pytest's plugin, after each test. */
CUCHECK_API void cucheck_judge_test(bool has_failed);

void cucheck_judge_test(bool has_failed)
{
    judge_calls();
    settle_host_touches();
    stop_awaiting_downloads(false);
    settle_doubts(has_failed);
}
