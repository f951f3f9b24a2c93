/* Hooks for the functions of libc that hand the program's memory to the kernel. */
#ifndef AGENT_HOST_WATCH_BUFFER_CALLS_H
#define AGENT_HOST_WATCH_BUFFER_CALLS_H

void prepare_buffer_calls(void);
void *choose_buffer_import(const char *symbol, void *bound);

#endif
