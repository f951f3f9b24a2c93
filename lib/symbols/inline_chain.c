#include "symbols/inline_chain.h"

#include "symbols/demangle.h"

#include <dwarf.h>

enum { MAX_DIE_DEPTH = 64, NAME_SIZE = 1024 };

static const char *string_attribute(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static Dwarf_Word number_attribute(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value = 0;
    dwarf_formudata(dwarf_attr(die, name, &attribute), &value);
    return value;
}

static void add_link(struct chain *chain, Dwarf_Die *function, Dwarf_Files *files)
{
    if (chain->depth == MAX_INLINE_DEPTH)
        return;
    if (chain->depth) {
        struct link *const caller = &chain->links[chain->depth - 1];
        caller->file =
            dwarf_filesrc(files, number_attribute(function, DW_AT_call_file), NULL, NULL);
        caller->line = (int)number_attribute(function, DW_AT_call_line);
    }
    const char *mangled = string_attribute(function, DW_AT_linkage_name);
    if (!mangled)
        mangled = string_attribute(function, DW_AT_MIPS_linkage_name);
    chain->links[chain->depth++] =
        (struct link){mangled ? mangled : string_attribute(function, DW_AT_name), NULL, 0};
}

/* Not dwarf_getscopes, which misses functions inside namespaces and classes, lambdas among them. */
static bool descend(Dwarf_Die *parent, Dwarf_Addr pc, Dwarf_Files *files, struct chain *chain,
                    int depth)
{
    Dwarf_Die die;
    if (depth == MAX_DIE_DEPTH || dwarf_child(parent, &die) != 0)
        return false;
    do {
        const int tag = dwarf_tag(&die);
        const bool is_function = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;
        if (is_function && dwarf_haspc(&die, pc) > 0) {
            add_link(chain, &die, files);
            descend(&die, pc, files, chain, depth + 1);
            return true;
        }
        if (tag != DW_TAG_inlined_subroutine && descend(&die, pc, files, chain, depth + 1))
            return true;
    } while (dwarf_siblingof(&die, &die) == 0);
    return false;
}

void read_inline_chain(Dwarf *dwarf, Dwarf_Addr pc, struct chain *chain)
{
    /* Unit by unit: dwarf_addrdie needs .debug_aranges, which clang leaves out. */
    Dwarf_CU *unit = NULL;
    GElf_Ehdr header;
    const bool is_device_code =
        gelf_getehdr(dwarf_getelf(dwarf), &header) && header.e_machine == EM_CUDA;
    Dwarf_Die die;
    while (dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0) {
        Dwarf_Files *files = NULL;
        const bool covers = dwarf_haspc(&die, pc) > 0;
        /* nvcc's units do not say which addresses they cover. */
        const bool silent =
            !dwarf_hasattr(&die, DW_AT_high_pc) && !dwarf_hasattr(&die, DW_AT_ranges);
        if (!(covers || (silent && is_device_code)) || dwarf_getsrcfiles(&die, &files, NULL) != 0)
            continue;
        if (!descend(&die, pc, files, chain, 0)) {
            if (!covers)
                continue;
            chain->links[chain->depth++] = (struct link){NULL, NULL, 0};
        }
        Dwarf_Line *const line = dwarf_getsrc_die(&die, pc);
        struct link *const innermost = &chain->links[chain->depth - 1];
        innermost->file = dwarf_linesrc(line, NULL, NULL);
        dwarf_lineno(line, &innermost->line);
        return;
    }
}

bool visit_chain(const struct chain *chain, const cucheck_frame *bare, frame_visitor *visit,
                 void *data)
{
    for (size_t i = chain->depth ? chain->depth : 1; i-- > 0;) {
        const struct link *const link = &chain->links[i];
        char name[NAME_SIZE];
        cucheck_frame frame = *bare;
        frame.function = link->name ? demangle(link->name, name, sizeof name) : "";
        frame.file = link->file ? link->file : "";
        frame.line = link->line;
        frame.inlined = i > 0;
        if (!visit(&frame, data))
            return false;
    }
    return true;
}
