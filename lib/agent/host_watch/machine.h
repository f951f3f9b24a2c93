/* What a signal's context says about the instruction that it interrupted. */
#ifndef AGENT_HOST_WATCH_MACHINE_H
#define AGENT_HOST_WATCH_MACHINE_H

#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

/* Some sandboxes and emulators do not say. */
enum access_kind { ACCESS_UNKNOWN, ACCESS_READ, ACCESS_WRITE, ACCESS_FETCH };
enum access_kind faulting_access(const ucontext_t *context);

uintptr_t interrupted_instruction(const ucontext_t *context);

/* As those that take a mutex are. Always false on Arm. */
bool is_atomic_instruction(const ucontext_t *context);

/* x86's `rep movs`. */
bool is_move_of_string(uintptr_t instruction);

/* The mask that the thread goes on with. */
uint64_t interrupted_mask(const ucontext_t *context);
void set_interrupted_mask(ucontext_t *context, uint64_t mask);

/* With the trap flag, each instruction is followed by SIGTRAP. Arm has none. */
bool has_trap_flag(const ucontext_t *context);
void set_trap_flag(ucontext_t *context, bool is_set);

/* Runs one instruction with that flag. */
void try_trap_flag(void);

#endif
