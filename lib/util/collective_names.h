/* Words for NCCL's operations. Each takes any number, since a record may have been overwritten. */
#ifndef UTIL_COLLECTIVE_NAMES_H
#define UTIL_COLLECTIVE_NAMES_H

enum collective_kind {
    ALL_REDUCE,
    BROADCAST,
    REDUCE,
    ALL_GATHER,
    REDUCE_SCATTER,
    ALL_TO_ALL,
    GATHER,
    SCATTER,
    SEND,
    RECEIVE,
    COLLECTIVE_KIND_COUNT
};

const char *collective_name(unsigned kind);

struct element_type {
    const char *name; /* NULL if it is not known */
    unsigned size;
};
struct element_type element_type(unsigned type);

/* NULL for one that the program made, whose number differs between ranks. */
const char *reduction_name(unsigned reduction);

#endif
