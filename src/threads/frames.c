#include "threads/frames.h"

#include "util/text.h"

#include <ctype.h>

const struct named_frame *innermost(const struct named_stack *stack, frame_test *test)
{
    for (size_t i = 0; i < stack->count; i++)
        if (test(&stack->frames[i]))
            return &stack->frames[i];
    return NULL;
}

const struct named_frame *outermost(const struct named_stack *stack, frame_test *test)
{
    for (size_t i = stack->count; i-- > 0;)
        if (test(&stack->frames[i]))
            return &stack->frames[i];
    return NULL;
}

bool is_script(const struct named_frame *frame)
{
    return strcmp(frame->at.module, SCRIPT_MODULE) == 0;
}

bool is_users(const struct named_frame *frame)
{
    return frame->owner == OWNER_USER;
}

bool is_not_systems(const struct named_frame *frame)
{
    return frame->owner != OWNER_SYSTEM;
}

const char *last_name(const struct named_frame *frame)
{
    const char *const dot = strrchr(frame->at.function, '.');
    return dot ? dot + 1 : frame->at.function;
}

static bool has_prefix_and_capital(const char *name, const char *prefix)
{
    return starts_with(name, prefix) && isupper((unsigned char)name[strlen(prefix)]);
}

bool is_entry(const struct named_frame *frame)
{
    static const char *const prefixes[] = {"MPI_",
                                           "PMPI_",
                                           "ncclAll",
                                           "pncclAll",
                                           "ncclGroupEnd",
                                           "pncclGroupEnd",
                                           "ncclCommInit",
                                           "pncclCommInit",
                                           "ncclCommAbort",
                                           "pncclCommAbort",
                                           "ncclCommDestroy",
                                           "pncclCommDestroy",
                                           "ncclCommFinalize",
                                           "ncclCommSplit",
                                           "ncclAsyncJobMain"};
    const char *const name = frame->at.function;
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (starts_with(name, prefixes[i]))
            return true;
    return has_prefix_and_capital(name, "cuda") || has_prefix_and_capital(name, "cu") ||
           has_prefix_and_capital(name, "cublas") || has_prefix_and_capital(name, "cudnn");
}
