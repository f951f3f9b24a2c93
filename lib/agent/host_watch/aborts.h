/* A read that was shown old bytes may well fail an assertion, so its report must come first. */
#ifndef AGENT_HOST_WATCH_ABORTS_H
#define AGENT_HOST_WATCH_ABORTS_H

/* For other findings that are kept back. Call it before anything is hooked. */
void call_before_abort(void (*report)(void));

void prepare_aborts(void);
void *choose_abort_import(const char *symbol, void *bound);

#endif
