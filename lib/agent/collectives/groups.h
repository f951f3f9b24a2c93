/* NCCL's communicators in the record. */
#ifndef AGENT_COLLECTIVES_GROUPS_H
#define AGENT_COLLECTIVES_GROUPS_H

#include "protocol/record.h"

struct new_group {
    uint64_t id;
    int size; /* 0 if NCCL must be asked */
    int rank;
    uint32_t site;
    const uintptr_t *result; /* where NCCL puts its handle, perhaps after the call has returned */
};

/* NULL if there is no room. */
struct group *add_group(struct record *record, struct new_group wanted);

/* Reads the handle of a group whose making NCCL has accepted, if that is there by now. */
void learn_handle(struct record *record, const struct group *group);

/* NULL if its making was not seen. */
struct group *find_group(struct record *record, uintptr_t handle);

/* It is ready for use. `function` is any of the NCCL that made it, which is asked for its size. */
void open_group(struct record *record, struct group *group, const void *function);

void end_group(struct record *record, struct group *group, enum group_phase phase);

#endif
