/* Notes the accesses that a thread makes to global memory, with what may have come before them. */
#ifndef SIMULATOR_ACCESSES_H
#define SIMULATOR_ACCESSES_H

#include "simulator/thread.h"

/* A weak access by that op. For a read, `may_follow_write` is filled in too. */
struct access describe_access(const struct thread *thread, const struct op *op,
                              enum access_kind kind, uint64_t address, uint32_t size);

/* Adds it to the simulation's list. */
void report_access(struct thread *thread, const struct access *access);

/* For bytes that the thread may have written. */
void note_write(struct thread *thread, uint64_t address, uint64_t size);

/* For an op or a region whose accesses cannot be told. */
void note_unknown_accesses(struct thread *thread, unsigned effects);

enum memory_content view_memory(const struct thread *thread, uint64_t address, void *bytes,
                                size_t size);

#endif
