/* The places from which the program makes calls that can be made to fail. */
#ifndef AGENT_INJECT_PLACES_H
#define AGENT_INJECT_PLACES_H

#include "intercept/call.h"
#include "protocol/record.h"

/* Adds it if it is new. NULL for another function, or if there is no room. */
struct counted_place *place_of_call(struct record *record, const struct driver_call *call);

/* Does the request cover the calls from there? The first time, this waits for the stack's names. */
bool is_place_requested(struct record *record, const struct counted_place *place,
                        const struct fail_request *request);

#endif
