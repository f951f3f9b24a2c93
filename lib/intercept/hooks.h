/* The hooks, for the rest of this folder. */
#ifndef INTERCEPT_HOOKS_H
#define INTERCEPT_HOOKS_H

#include "intercept/intercept.h"

enum { MAX_LISTENERS = 4 };

/* Ends with NULL. */
extern const struct listener *listeners[MAX_LISTENERS + 1];

/* A hook that calls `next`; or `next` itself, if `symbol` is not intercepted. An import that the
 * loader has yet to bind has no `next`, and is looked up at its first call. */
void *hook_for(const char *symbol, void *next);

/* What the loader would bind an import to, or NULL. */
void *find_definition(const char *symbol);

#endif
