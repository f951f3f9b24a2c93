/* This process's CUCHECK_FAIL. A request that is malformed, or that matches nothing, fails the
 * process: a test of an error path must not pass because the path was never taken. */
#ifndef AGENT_INJECT_REQUEST_H
#define AGENT_INJECT_REQUEST_H

#include "protocol/injection.h"

/* NULL if there is none. Call it once. */
const struct fail_request *read_fail_request(void);

/* Puts its text into the record, for whoever names the stacks. */
void publish_fail_request(struct injection *injection);

#endif
