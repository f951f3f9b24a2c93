/* Unwinding another process's thread with libunwind, from a copy of its stack. */
#ifndef THREADS_WALK_H
#define THREADS_WALK_H

#include "threads/registers.h"
#include "threads/target.h"

enum { STACK_COPY_SIZE = 256 * 1024, MAX_NATIVE_FRAMES = 1024 };

/* A thread at one moment. What lies deeper than the copy is read from the process. */
struct snapshot {
    struct registers registers;
    uint64_t start;
    size_t size;
    char stack[STACK_COPY_SIZE];
};

void take_snapshot(const struct target *target, const struct registers *registers,
                   struct snapshot *snapshot);

struct native_stack {
    size_t depth;
    bool is_whole;        /* it ends where the thread began */
    bool lacks_registers; /* with a stop, it would go further */
    struct native_frame {
        uint64_t address; /* just past the instruction, as a return address is */
        uint64_t stack_pointer;
    } frames[MAX_NATIVE_FRAMES];
};

struct walker;

/* NULL with no memory. */
struct walker *create_walker(struct target *target);
void destroy_walker(struct walker *walker);

void walk_stack(struct walker *walker, const struct snapshot *snapshot, struct native_stack *stack);

/* Where the function of a frame starts; 0 if that is not known. */
uint64_t function_of(struct walker *walker, const struct native_frame *frame);

#endif
