/* What a process that keeps a record offers its own reports, which another copy of the library may
 * make. */
#ifndef RECORD_SOURCE_H
#define RECORD_SOURCE_H

#include "protocol/record.h"

struct recorder {
    const struct record *(*record)(void); /* NULL if there is none yet */

    /* Hands over the calling thread's latest failure, once. */
    bool (*take_failure)(struct failed_call *failure);

    /* Copies it, during that call. */
    bool (*peek_failure)(struct failed_call *failure);

    /* Describes the call that is under way; with none, only the site from `caller` on. */
    void (*describe)(const void *caller, struct failed_call *call);

    /* Notes that a failure has had a report, so the last one needs none at the end. */
    void (*note_report)(void);
};

#endif
