/* One line on stderr that shows how far a sweep has come, if that is a terminal. */
#ifndef SWEEP_PROGRESS_H
#define SWEEP_PROGRESS_H

#include <stddef.h>

/* `total` is 0 until the places are known. */
void show_progress(size_t done, size_t total, double seconds);

/* Call it before anything else is written. */
void hide_progress(void);

#endif
