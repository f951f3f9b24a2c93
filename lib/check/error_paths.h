/* The agent's notices about injected failures and leaks. */
#ifndef CHECK_ERROR_PATHS_H
#define CHECK_ERROR_PATHS_H

#include "diagnose/diagnose.h"

/* Makes the report or gives the answer that protocol/notice.h describes. False for a notice of
 * another kind. */
bool take_error_path_notice(struct dump *dump, struct text *answer);

#endif
