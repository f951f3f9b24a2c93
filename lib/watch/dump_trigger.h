/* Asking the driver for a dump, through a FIFO that it makes. Only a watched driver is told of it,
 * and the FIFO's name is removed at once, so that a healthy process leaves no file. */
#ifndef WATCH_DUMP_TRIGGER_H
#define WATCH_DUMP_TRIGGER_H

#include <stdbool.h>

void dump_trigger_prepare(void);

/* What the driver is to see of a variable. */
const char *dump_trigger_variable(const char *name, const char *value);

/* After each call in which the driver may have made it. */
void dump_trigger_connect(void);

/* False if there is no way to ask. */
bool dump_trigger_pull(void);

#endif
