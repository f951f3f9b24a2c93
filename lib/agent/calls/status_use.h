/* What the machine code after a call does with the status that the call returns. */
#ifndef AGENT_CALLS_STATUS_USE_H
#define AGENT_CALLS_STATUS_USE_H

enum status_use {
    STATUS_USED,     /* some path tests, stores or passes it */
    STATUS_DROPPED,  /* no path does */
    STATUS_RETURNED, /* no path does, but some leave it for their own caller */
    STATUS_UNKNOWN
};

enum status_use find_status_use(const void *return_address);

#endif
