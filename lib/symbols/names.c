#include "symbols/names.h"

#include "os/modules.h"
#include "os/process.h"
#include "os/thread.h"
#include "os/turn.h"
#include "symbols/debug_files.h"
#include "symbols/inline_chain.h"

#include <setjmp.h>
#include <unistd.h>

/* What libdw has read is kept for the next report. A thread takes it out to use it, so a child
 * that is forked meanwhile starts afresh. */
static Dwfl *_Atomic shelved;
static struct turn turn;

static Dwfl *borrow_modules(void)
{
    Dwfl *modules = atomic_exchange(&shelved, NULL);
    if (!modules)
        modules = dwfl_begin(&mapped_files);
    if (!modules)
        return NULL;
    dwfl_report_begin(modules);
    const int failed = dwfl_linux_proc_report(modules, getpid());
    if (dwfl_report_end(modules, NULL, NULL) == 0 && !failed)
        return modules;
    dwfl_end(modules);
    return NULL;
}

/* libdw's own answer to a failed allocation is exit(). */
static _Thread_local jmp_buf *out_of_memory;

__attribute__((noreturn)) static void leave_libdw(void)
{
    longjmp(*out_of_memory, 1);
}

/* False if libdw was left half-way, after which its state is not even safe to free. */
static bool look_up(Dwfl_Module *module, uintptr_t address, struct chain *chain)
{
    jmp_buf landing;
    Dwarf_Addr bias = 0;
    Dwarf *const dwarf = module_dwarf(module, &bias);
    if (!dwarf)
        return true;
    dwarf_new_oom_handler(dwarf, leave_libdw);
    out_of_memory = &landing;
    if (setjmp(landing) != 0) {
        out_of_memory = NULL;
        chain->depth = 0;
        return false;
    }
    read_inline_chain(dwarf, address - bias, chain);
    out_of_memory = NULL;
    return true;
}

static const char *symbol_at(Dwfl_Module *module, uintptr_t address)
{
    GElf_Off offset = 0;
    GElf_Sym symbol;
    const char *const name =
        dwfl_module_addrinfo(module, address, &offset, &symbol, NULL, NULL, NULL);
    return name && offset < symbol.st_size ? name : NULL;
}

static bool visit_address(Dwfl **modules, const char *call, frame_visitor *visit, void *data)
{
    const uintptr_t address = (uintptr_t)call;
    const struct placement at = place_address(call);
    cucheck_frame bare = {"", "", at.path, address - at.bias, 0, 0};
    Dwfl_Module *const module = *modules ? dwfl_addrmodule(*modules, address) : NULL;
    if (!module)
        return visit(&bare, data);
    /* A relative path may be from before a chdir. libdw has the kernel's. */
    if (at.path[0] != '/')
        bare.module = dwfl_module_info(module, NULL, NULL, NULL, NULL, NULL, NULL, NULL);

    const char *const symbol = symbol_at(module, address);
    struct chain chain = {0};
    if (!look_up(module, address, &chain))
        *modules = NULL;
    /* Debug information gives static C++ functions no more than their bare name. */
    if (symbol && (!chain.links[0].name || starts_with(symbol, "_Z")))
        chain.links[0].name = symbol;
    return visit_chain(&chain, &bare, visit, data);
}

bool stack_visit(const struct stack *stack, frame_visitor *visit, void *data)
{
    /* libdw decodes line tables on the stack. Where there is too little, do without names. */
    const size_t needed_stack = (size_t)384 * 1024;
    SCOPED_NO_CANCEL;
    const bool can_name = stack->depth && stack_room() > needed_stack && has_memory_to_spare();
    const bool has_turn = can_name && turn_take(&turn);
    Dwfl *modules = can_name ? borrow_modules() : NULL;

    bool wants_more = true;
    /* A return address may already belong to the next line. */
    for (size_t i = 0; wants_more && i < stack->depth; i++)
        wants_more = visit_address(&modules, (const char *)stack->addresses[i] - 1, visit, data);

    if (modules)
        dwfl_end(atomic_exchange(&shelved, modules));
    if (has_turn)
        turn_end(&turn);
    return wants_more;
}
