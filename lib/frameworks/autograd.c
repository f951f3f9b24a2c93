#include "frameworks/autograd.h"

#include <ctype.h>
#include <stdlib.h>

/* A node starts with its table of virtual functions, and then a count or a weak pointer. */
enum { NUMBER_IN_COUNTED_NODE = 16, NUMBER_IN_SHARED_NODE = 24, THREAD_PAST_NUMBER = 24 };

bool is_pytorch_file(const char *path)
{
    return strstr(path, "/torch/") || strstr(path, "/libtorch") || strstr(path, "/libc10");
}

__attribute__((hot)) struct node_identity identify_node(const void *node, bool is_shared)
{
    const char *const number =
        (const char *)node + (is_shared ? NUMBER_IN_SHARED_NODE : NUMBER_IN_COUNTED_NODE);
    struct node_identity identity;
    memcpy((void *)&identity.type, node, sizeof identity.type);
    memcpy(&identity.number, number, sizeof identity.number);
    memcpy(&identity.thread, number + THREAD_PAST_NUMBER, sizeof identity.thread);
    return identity;
}

/* By the C++ ABI, the std::type_info is just before the table. The watcher has no demangler, but
 * only the last of the names in N5torch8autograd9generated15GatherBackward0E is wanted. */
void add_node_name(struct text *text, const void *type)
{
    const char *const *const info = ((const char *const *const *)type)[-1];
    const char *rest = info ? info[1] + strspn(info[1], "*N") : "";
    const char *name = rest;
    while (isdigit((unsigned char)*rest)) {
        char *start;
        const size_t length = strtoul(rest, &start, 10);
        name = start;
        rest = name + strnlen(name, length);
    }
    if (starts_with(name, "PyNodeE"))
        text_add(text, "of a Function");
    else
        text_add_bytes(text, name, (size_t)(rest - name));
}
