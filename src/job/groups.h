/* A process's NCCL communicators, as the fields of its state. */
#ifndef JOB_GROUPS_H
#define JOB_GROUPS_H

#include "protocol/record.h"

#include <jansson.h>

/* Sets `groups` and `stacks`, if there are any. Only after a hang are all marks written and read.
 */
void describe_groups(json_t *state, const struct record *record, bool has_hung);

#endif
