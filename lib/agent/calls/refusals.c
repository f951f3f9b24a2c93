#include "agent/calls/refusals.h"

#include "agent/calls/status_path.h"
#include "agent/calls/unread.h"
#include "agent/record/writing.h"
#include "diagnose/gather/driver_log.h"
#include "os/modules.h"
#include "os/process.h"
#include "symbols/stack.h"
#include "util/text.h"

#include <errno.h>

static const void *first_caller_outside_driver(const void *inside)
{
    struct stack stack;
    stack_capture(&stack, inside);
    for (size_t i = 0; i < stack.depth; i++)
        if (!starts_with(file_name_of(place_address(stack.addresses[i]).path), "libcuda.so"))
            return stack.addresses[i];
    return inside;
}

/* The others may be questions, or make something. */
static bool asks_for_work(const char *function)
{
    return strcmp(function, "cudaSetDevice") == 0 || starts_with(function, "cudaMemcpy") ||
           starts_with(function, "cudaMemset") || starts_with(function, "cudaLaunch");
}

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
    call.site = site_from(record, first_caller_outside_driver(__builtin_return_address(0)));
    if (asks_for_work(find_status_path(record, call.site).function))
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
