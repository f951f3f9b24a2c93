#include "agent/calls/refusals.h"

#include "agent/calls/status_path.h"
#include "agent/calls/unread.h"
#include "agent/record/writing.h"
#include "diagnose/gather/driver_log.h"
#include "os/process.h"

#include <errno.h>

/* It runs inside the driver, on the failing thread. Within a hooked call, the line is no refusal.
 */
static void hear_line(void *data, CUlogLevel level, char *message, size_t length)
{
    (void)data;
    (void)length;
    struct record *const record = record_in_use();
    struct log_reader reader = {0};
    struct failed_call call;
    if (level != CU_LOG_LEVEL_ERROR || !record || intercept_current_call() ||
        intercept_is_listening() || !log_reader_add(&reader, message, 0, &call) || *call.function)
        return;
    SCOPED_LISTENING;
    const int saved_errno = errno;
    call.thread = process_identity()->thread;
    call.site = site_from(record, __builtin_return_address(0));
    /* The other refusals may be those of queries, or of calls that make something. */
    if (strcmp(find_status_path(record, call.site).function, "cudaSetDevice") == 0)
        note_failed_call(record, &call, FAILURE_OF_WORK, NULL);
    errno = saved_errno;
}

void listen_for_refusals(void)
{
    static atomic_flag has_tried = ATOMIC_FLAG_INIT;
    const struct driver *const driver =
        atomic_flag_test_and_set(&has_tried) ? NULL : driver_if_loaded();
    if (driver)
        driver->log_listen(hear_line, NULL, NULL);
}
