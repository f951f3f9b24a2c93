#include "util/collective_names.h"

#include "util/text.h"

const char *collective_name(unsigned kind)
{
    static const char *const names[COLLECTIVE_KIND_COUNT] = {[ALL_REDUCE] = "all-reduce",
                                                             [BROADCAST] = "broadcast",
                                                             [REDUCE] = "reduce",
                                                             [ALL_GATHER] = "all-gather",
                                                             [REDUCE_SCATTER] = "reduce-scatter",
                                                             [ALL_TO_ALL] = "all-to-all",
                                                             [GATHER] = "gather",
                                                             [SCATTER] = "scatter",
                                                             [SEND] = "send",
                                                             [RECEIVE] = "receive"};
    return kind < COUNT_OF(names) ? names[kind] : "operation";
}

/* In the order of ncclDataType_t. */
struct element_type element_type(unsigned type)
{
    static const struct element_type types[] = {
        {"int8", 1},    {"uint8", 1},    {"int32", 4},      {"uint32", 4},
        {"int64", 8},   {"uint64", 8},   {"float16", 2},    {"float32", 4},
        {"float64", 8}, {"bfloat16", 2}, {"float8e4m3", 1}, {"float8e5m2", 1}};
    return type < COUNT_OF(types) ? types[type] : (struct element_type){NULL, 0};
}

/* In the order of ncclRedOp_t. */
const char *reduction_name(unsigned reduction)
{
    static const char *const names[] = {"sum", "product", "max", "min", "average"};
    return reduction < COUNT_OF(names) ? names[reduction] : NULL;
}
