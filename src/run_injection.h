/* The command's side of --fail, --leaks and a sweep's runs. */
#ifndef RUN_INJECTION_H
#define RUN_INJECTION_H

#include "protocol/notice.h"
#include "protocol/record.h"

/* The records of the processes that used CUDA. They are kept to the end of the run, and only while
 * a call is to fail or a sweep is watching. */
struct kept_record {
    struct kept_record *next;
    const struct record *record;
};

struct injection_run {
    const char *text; /* of the request; or NULL */
    struct fail_request request;
    int sweep_file; /* -1 outside a sweep */
    struct kept_record *records;
};

/* `option` is the argument of --fail, or NULL. False, after a complaint, for a wrong setting. */
bool injection_prepare(struct injection_run *run, const char *option);

void injection_keep_record(struct injection_run *run, int file);

/* False, after a complaint, if a call was to fail and none did. */
bool injection_has_matched(const struct injection_run *run);

#endif
