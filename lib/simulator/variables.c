#include "simulator/variables.h"

#include <string.h>

/* A load through a register does not tell its entry here, and so gets an unknown value. */
static bool reads_entry(const struct op *op, uint64_t entry)
{
    if (op->kind == OP_LOAD_CONSTANT)
        return op->operands[DATA].high == ADDRESS_BANK && (uint64_t)op->memory.offset == entry;
    for (size_t i = 0; i < sizeof op->operands / sizeof *op->operands; i++)
        if (op->operands[i].source == FROM_CONSTANT && op->operands[i].high == ADDRESS_BANK &&
            op->operands[i].value == entry)
            return true;
    return false;
}

/* The compiler's own strings and tables start with a dollar sign or __cu. */
static bool is_plain_variable(const struct cubin *cubin, size_t table,
                              const struct relocation *relocation)
{
    const struct cubin_symbol *const symbol = &relocation->symbol;
    return !symbol->is_function && *symbol->name != '$' && strncmp(symbol->name, "__cu", 4) != 0 &&
           !relocation->addend &&
           !word_in(cubin_section(cubin, table).bytes, relocation->offset / 4) &&
           strncmp(cubin_section(cubin, symbol->section).name, ".nv.global", 10) == 0;
}

static void add_if_used(struct kernel_code *code, const struct relocation *relocation)
{
    uint32_t at = 0;
    while (at < code->count && !reads_entry(&code->ops[at], relocation->offset))
        at++;
    char *const symbol = at < code->count ? strdup(relocation->symbol.name) : NULL;
    if (symbol)
        code->variables[code->variable_count++] =
            (struct variable){(uint32_t)relocation->offset, relocation->symbol.is_managed, symbol};
}

void list_variables(struct kernel_code *code, const struct cubin *cubin, size_t table)
{
    for (size_t i = 0; table && i < cubin->section_count; i++) {
        const struct cubin_section section = cubin_section(cubin, i);
        struct relocation relocation;
        for (size_t j = 0; section.owner == table && code->variable_count < MAX_VARIABLES &&
                           read_relocation(cubin, &section, j, &relocation);
             j++)
            if (is_plain_variable(cubin, table, &relocation))
                add_if_used(code, &relocation);
    }
}
