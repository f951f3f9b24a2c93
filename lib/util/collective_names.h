/* Words for NCCL's operations. Each takes any number, since a record may have been overwritten. */
#ifndef UTIL_COLLECTIVE_NAMES_H
#define UTIL_COLLECTIVE_NAMES_H

const char *collective_name(unsigned kind);

struct element_type {
    const char *name; /* NULL if it is not known */
    unsigned size;
};
struct element_type element_type(unsigned type);

/* NULL for one that the program made, whose number differs between ranks. */
const char *reduction_name(unsigned reduction);

#endif
