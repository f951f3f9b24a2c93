/* Failed calls that no check has seen, and a CUDA that did not start, as sources of failures. */
#ifndef CHECK_PAST_FAILURE_H
#define CHECK_PAST_FAILURE_H

#include "diagnose/diagnose.h"

/* False for a notice of another kind. The answer stays empty if there is nothing to report. */
bool take_past_failure_notice(struct dump *dump, struct text *answer);

#endif
