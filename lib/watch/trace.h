#ifndef WATCH_TRACE_H
#define WATCH_TRACE_H

/* Reports each driver call that fails from now on. */
void start_tracing(void);

#endif
