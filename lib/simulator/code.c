#include "simulator/flow.h"

#include <stdlib.h>

struct kernel_code *read_kernel_code(const void *cubin, size_t size, const char *symbol)
{
    struct kernel_code *const code = calloc(1, sizeof *code);
    if (code && link_kernel(code, cubin, size, symbol) && analyse_effects(code) &&
        find_rejoins(code))
        code->regions = calloc(code->count, sizeof *code->regions);
    if (code && code->regions)
        return code;
    free_kernel_code(code);
    return NULL;
}

void free_kernel_code(struct kernel_code *code)
{
    if (!code)
        return;
    for (uint32_t at = 0; code->regions && at < code->count; at++)
        free(code->regions[at]);
    free((void *)code->regions);
    free(code->is_doomed);
    free(code->rejoins);
    for (uint32_t i = 0; i < code->variable_count; i++)
        free(code->variables[i].symbol);
    free(code->literals);
    free(code->targets);
    free(code->ops);
    free(code);
}

struct code_traits traits_of_code(const struct kernel_code *code)
{
    return code->traits;
}

const char *variable_of_code(const struct kernel_code *code, size_t index)
{
    return index < code->variable_count ? code->variables[index].symbol : NULL;
}

bool is_variable_managed(const struct kernel_code *code, size_t index)
{
    return code->variables[index].is_managed;
}
