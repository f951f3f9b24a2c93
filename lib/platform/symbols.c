#include "platform/symbols.h"

#include "platform/inline_chain.h"
#include "platform/process.h"
#include "platform/text.h"

#include <elfutils/libdwfl.h>
#include <setjmp.h>
#include <unistd.h>

static Dwfl *modules;

bool symbols_refresh(void)
{
    /* By build id only: the standard search would also ask debuginfod, over the network. */
    static const Dwfl_Callbacks callbacks = {.find_elf = dwfl_linux_proc_find_elf,
                                             .find_debuginfo = dwfl_build_id_find_debuginfo};
    if (!has_memory_to_spare())
        return false;
    if (!modules)
        modules = dwfl_begin(&callbacks);
    if (!modules)
        return false;
    dwfl_report_begin(modules);
    const int failed = dwfl_linux_proc_report(modules, getpid());
    return dwfl_report_end(modules, NULL, NULL) == 0 && !failed;
}

/* libdw's own answer to a failed allocation is exit(). */
static jmp_buf out_of_memory;

__attribute__((noreturn)) static void leave_libdw(void)
{
    longjmp(out_of_memory, 1);
}

static void look_up(Dwfl_Module *module, uintptr_t address, struct chain *chain)
{
    Dwarf_Addr bias = 0;
    Dwarf *const dwarf = dwfl_module_getdwarf(module, &bias);
    if (!dwarf)
        return;
    dwarf_new_oom_handler(dwarf, leave_libdw);
    if (setjmp(out_of_memory) == 0) {
        read_inline_chain(dwarf, address - bias, chain);
    } else {
        chain->depth = 0;
        modules = NULL; /* left half-way, so not even safe to free */
    }
}

static const char *symbol_at(Dwfl_Module *module, uintptr_t address)
{
    GElf_Off offset = 0;
    GElf_Sym symbol;
    const char *const name =
        dwfl_module_addrinfo(module, address, &offset, &symbol, NULL, NULL, NULL);
    return name && offset < symbol.st_size ? name : NULL;
}

bool symbols_visit(uintptr_t address, const cucheck_frame *bare, frame_visitor *visit, void *data)
{
    Dwfl_Module *const module = modules ? dwfl_addrmodule(modules, address) : NULL;
    if (!module)
        return visit(bare, data);
    const char *const symbol = symbol_at(module, address);
    struct chain chain = {0};
    look_up(module, address, &chain);
    /* Debug information gives static C++ functions no more than their bare name. */
    if (symbol && (!chain.links[0].name || starts_with(symbol, "_Z")))
        chain.links[0].name = symbol;
    return visit_chain(&chain, bare, visit, data);
}
