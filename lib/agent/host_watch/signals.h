/* Keeping SIGSEGV and SIGTRAP ours and deliverable, while the program sees the actions and the
 * masks that it asked for. */
#ifndef AGENT_HOST_WATCH_SIGNALS_H
#define AGENT_HOST_WATCH_SIGNALS_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

/* False has the signal passed on to the program's action. */
typedef bool signal_taker(const siginfo_t *cause, ucontext_t *context);

void prepare_signals(signal_taker *take_fault, signal_taker *take_trap);

/* Gets in front of any handler that was installed past the hooks. False if it cannot. */
bool claim_signals(void);

/* Those that no instruction raises, and so can be blocked for a while. */
uint64_t asynchronous_signals(void);

void *choose_signal_import(const char *symbol, void *bound);

#endif
