/* The hooks, for the rest of this folder. */
#ifndef INTERCEPT_HOOKS_H
#define INTERCEPT_HOOKS_H

#include "intercept/intercept.h"

extern const struct listener *listener;
void prepare_hooks(const struct listener *given);

/* A hook that calls `next`; or `next` itself, if `symbol` is not intercepted. An import that the
 * loader has yet to bind has no `next`, and is looked up at its first call. */
void *hook_for(const char *symbol, void *next);

/* What the loader would bind an import to, or NULL. */
void *find_definition(const char *symbol);

/* The symbol in a library that is loaded, or NULL. */
void *look_in(const char *library, const char *symbol);

#endif
