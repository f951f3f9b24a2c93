#include "threads/function_name.h"

static const char *without_prefix(const char *name, const char *prefix)
{
    return starts_with(name, prefix) ? name + strlen(prefix) : name;
}

static const char *without_alias(const struct named_frame *frame)
{
    const char *name = frame->at.function;
    if (starts_with(name, "PMPI_") || starts_with(name, "pnccl"))
        return name + 1;
    if (frame->owner != OWNER_SYSTEM || strstr(name, "::"))
        return name;
    name = without_prefix(name, "__GI_");
    name += strspn(name, "_");
    return without_prefix(without_prefix(without_prefix(name, "libc_"), "new_"), "IO_");
}

/* Without its result, its template arguments and its parameters. */
static void add_bare_name(struct text *text, const char *name)
{
    char buffer[256];
    struct text bare = text_in(buffer, sizeof buffer);
    int depth = 0;
    for (const char *at = name; *at && *at != '@'; at++) {
        at = without_prefix(at, "(anonymous namespace)::");
        if (!*at || (depth == 0 && *at == '('))
            break;
        if (depth == 0 && starts_with(at, "operator")) {
            text_add_bytes(&bare, at,
                           strlen("operator") + strspn(at + strlen("operator"), "<>=+-*/[]"));
            break;
        }
        depth += *at == '<';
        if (depth == 0 && *at == ' ')
            bare = text_in(buffer, sizeof buffer);
        else if (depth == 0)
            text_add_bytes(&bare, at, 1);
        depth -= *at == '>' && depth > 0;
    }
    text_add(text, *buffer ? buffer : name);
}

void add_function_name(struct text *text, const struct named_frame *frame)
{
    if (strcmp(frame->at.module, SCRIPT_MODULE) == 0)
        text_add(text, frame->at.function);
    else
        add_bare_name(text, without_alias(frame));
}
