/* Telling a fault on a watched page from the program's own, and deciding what it means. */
#ifndef AGENT_HOST_WATCH_FAULTS_H
#define AGENT_HOST_WATCH_FAULTS_H

#include <signal.h>
#include <stdbool.h>
#include <ucontext.h>

/* True if the instruction is to run again. */
bool take_fault(const siginfo_t *cause, ucontext_t *context);

#endif
