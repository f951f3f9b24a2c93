/* What is known of NCCL. */
#ifndef FRAMEWORKS_NCCL_H
#define FRAMEWORKS_NCCL_H

#include "protocol/collectives.h"

#include <string.h>

#define NCCL_FILE "libnccl." /* the start of its name */

enum { NCCL_SUCCESS = 0, NCCL_INVALID_ARGUMENT = 4, NCCL_IN_PROGRESS = 7 };
enum { NCCL_NO_COLOUR = -1, NCCL_SHRINK_BY_ABORT = 1 };

struct nccl_unique_id {
    uint64_t words[16];
};

enum nccl_action {
    NCCL_OPERATE,
    NCCL_BEGIN_CALLS, /* NCCL calls these two a group, too */
    NCCL_END_CALLS,
    NCCL_END_TRIAL, /* which drops the calls */
    NCCL_ASK_FOR_ERROR,
    NCCL_JOIN,
    NCCL_JOIN_BY_IDS,
    NCCL_MAKE_ALL,
    NCCL_SPLIT,
    NCCL_SHRINK,
    NCCL_FINALIZE,
    NCCL_REVOKE,
    NCCL_DESTROY,
    NCCL_ABORT
};

struct nccl_function {
    const char *name; /* a twin that ends in "Config" takes one more parameter, at the end */
    enum nccl_action action;
    /* For NCCL_OPERATE. The type follows the count, and the stream the communicator; the reduction
     * and the peer lie between them. */
    enum collective_kind kind;
    uint8_t count_at;
    bool has_reduction;
    bool has_peer;
};

/* NULL if the record has no use for it. */
const struct nccl_function *find_nccl_function(const char *symbol);

/* In bytes; 0 if unknown. */
size_t size_of_nccl_type(unsigned type);

static inline bool is_nccl_kernel(const char *symbol)
{
    return strstr(symbol, "ncclDevKernel") || strstr(symbol, "ncclKernel") ||
           strstr(symbol, "ncclSym");
}

#endif
