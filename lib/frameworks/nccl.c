#include "frameworks/nccl.h"

#include "util/text.h"

/* clang-format off */
static const struct nccl_function functions[] = {
    {"ncclAllReduce",     NCCL_OPERATE, ALL_REDUCE,     2, true,  false},
    {"ncclBroadcast",     NCCL_OPERATE, BROADCAST,      2, false, true},
    {"ncclBcast",         NCCL_OPERATE, BROADCAST,      1, false, true},
    {"ncclReduce",        NCCL_OPERATE, REDUCE,         2, true,  true},
    {"ncclAllGather",     NCCL_OPERATE, ALL_GATHER,     2, false, false},
    {"ncclReduceScatter", NCCL_OPERATE, REDUCE_SCATTER, 2, true,  false},
    {"ncclAlltoAll",      NCCL_OPERATE, ALL_TO_ALL,     2, false, false},
    {"ncclGather",        NCCL_OPERATE, GATHER,         2, false, true},
    {"ncclScatter",       NCCL_OPERATE, SCATTER,        2, false, true},
    {"ncclSend",          NCCL_OPERATE, SEND,           1, false, true},
    {"ncclRecv",          NCCL_OPERATE, RECEIVE,        1, false, true},
    {"ncclGroupStart",           .action = NCCL_BEGIN_CALLS},
    {"ncclGroupEnd",             .action = NCCL_END_CALLS},
    {"ncclGroupSimulateEnd",     .action = NCCL_END_TRIAL},
    {"ncclCommGetAsyncError",    .action = NCCL_ASK_FOR_ERROR},
    {"ncclCommInitRank",         .action = NCCL_JOIN},
    {"ncclCommInitRankScalable", .action = NCCL_JOIN_BY_IDS},
    {"ncclCommInitAll",          .action = NCCL_MAKE_ALL},
    {"ncclCommSplit",            .action = NCCL_SPLIT},
    {"ncclCommShrink",           .action = NCCL_SHRINK},
    {"ncclCommFinalize",         .action = NCCL_FINALIZE},
    {"ncclCommRevoke",           .action = NCCL_REVOKE},
    {"ncclCommDestroy",          .action = NCCL_DESTROY},
    {"ncclCommAbort",            .action = NCCL_ABORT},
};
/* clang-format on */

const struct nccl_function *find_nccl_function(const char *symbol)
{
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        const char *const name = functions[i].name;
        if (starts_with(symbol, name) &&
            (!symbol[strlen(name)] || strcmp(symbol + strlen(name), "Config") == 0))
            return &functions[i];
    }
    return NULL;
}

size_t size_of_nccl_type(unsigned type)
{
    static const uint8_t sizes[] = {1, 1, 4, 4, 8, 8, 2, 4, 8, 2, 1, 1};
    return type < COUNT_OF(sizes) ? sizes[type] : 0;
}
