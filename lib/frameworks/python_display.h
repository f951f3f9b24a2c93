/* Putting a report where Python's user looks. */
#ifndef FRAMEWORKS_PYTHON_DISPLAY_H
#define FRAMEWORKS_PYTHON_DISPLAY_H

#include <stdbool.h>

/* Looks for the interpreter, with dlsym. Call it before there are other threads. */
void python_display_find(void);

/* Has the main thread write the report into a notebook's cell, if it is a notebook's. Needs no
 * GIL. `note` may be NULL. True if an interpreter is running, and the note is ready for it. */
bool python_display(const char *report, bool is_on_own_stderr, const char *note);

/* For an extension's imports: the functions that raise an exception, and then add that note. */
void *choose_python_raiser(const char *symbol, void *bound);

#endif
