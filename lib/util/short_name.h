/* A C++ name can run to thousands of bytes. */
#ifndef UTIL_SHORT_NAME_H
#define UTIL_SHORT_NAME_H

#include "util/text.h"

/* Adds the name as plain text. In a long one, long lists of template arguments and of parameters
 * become "...", and ABI tags and the namespaces that hold Thrust's and CUB's version go. */
void add_short_name(struct text *text, const char *name);

#endif
