/* Getting the agent into the program's processes. */
#ifndef RUN_PRELOAD_H
#define RUN_PRELOAD_H

#include <stdbool.h>

/* With `trace`, the library itself is preloaded too. */
void prepare_preloads(bool trace);

#endif
