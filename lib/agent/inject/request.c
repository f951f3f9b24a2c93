#include "agent/inject/request.h"

#include "agent/registry/shared_record.h"
#include "os/lock.h"
#include "os/output.h"
#include "os/settings.h"

#include <stdlib.h>
#include <unistd.h>

DEFINE_LOCK(request)
static struct fail_request request;
static char request_text[FAIL_REQUEST_SIZE];
static int reading_process; /* its forked children need not make the call */

const struct fail_request *read_fail_request(void)
{
    const char *const text = environment(FAIL_VARIABLE);
    char problem[FAIL_PROBLEM_SIZE];
    if (is_unset(text))
        return NULL;
    if (!parse_fail_request(text, STATUS_LOOKUP, &request, problem)) {
        print_notice(FAIL_VARIABLE "=\"%.100s\" is wrong: %s", text, problem);
        _exit(EXIT_BAD_FAIL_REQUEST);
    }
    copy_trimmed(request_text, sizeof request_text, text);
    reading_process = getpid();
    return &request;
}

void publish_fail_request(struct injection *injection)
{
    lock_request();
    if (!*injection->request)
        memcpy(injection->request, request_text, sizeof injection->request);
    unlock_request();
}

/* Called again from a handler, glibc's exit goes on with the rest, and ends with the new status. */
static void fail_if_unmatched(int status, void *unused)
{
    (void)status, (void)unused;
    const struct record *const record = record_in_use();
    if (record && record->injection.status)
        return;
    char reason[FAIL_PROBLEM_SIZE];
    struct text text = text_in(reason, sizeof reason);
    explain_unmatched_request(&request, record ? record->injection.matches : 0, &text);
    print_notice(FAIL_VARIABLE "=\"%.100s\" made no call fail: %s", request_text, reason);
    exit(EXIT_BAD_FAIL_REQUEST); // NOLINT(cert-env32-c)
}

/* One handler runs all the ELF destructors, so one that is added now runs after the last. */
__attribute__((destructor)) static void add_last_handler(void)
{
    if (reading_process && reading_process == getpid() && environment(FAIL_VARIABLE) &&
        !environment(RUN_FAIL_VARIABLE))
        on_exit(fail_if_unmatched, NULL);
}
