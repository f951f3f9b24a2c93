/* A read that was shown old bytes may well fail an assertion, so its report must come first. */
#ifndef AGENT_HOST_WATCH_ABORTS_H
#define AGENT_HOST_WATCH_ABORTS_H

void prepare_aborts(void);
void *choose_abort_import(const char *symbol, void *bound);

#endif
