/* Reporting a use of unwritten memory. One that may be only spare room is kept in the record, and
 * reported if the process fails. */
#ifndef AGENT_UNWRITTEN_VERDICT_H
#define AGENT_UNWRITTEN_VERDICT_H

#include "protocol/finding.h"

#include <stdbool.h>

/* Call these without the lock. */
void judge_unwritten_use(const struct unwritten_use *use);
void drop_unfinished_doubt(const struct unwritten_use *use);

/* At the end of the process, or of a test. */
void settle_doubts(bool has_failed);

#endif
