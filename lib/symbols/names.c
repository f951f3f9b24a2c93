#include "symbols/names.h"

#include "os/modules.h"
#include "os/process.h"
#include "os/thread.h"
#include "os/turn.h"
#include "symbols/debug_files.h"
#include "symbols/inline_chain.h"
#include "symbols/symbol_table.h"
#include "util/hash.h"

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

/* Sets `modules` to NULL if they are no longer safe to use. */
static bool visit_call(Dwfl **modules, Dwfl_Module *module, uintptr_t address,
                       const cucheck_frame *bare, frame_visitor *visit, void *data)
{
    if (!module)
        return visit(bare, data);
    const char *const symbol = symbol_at(module, address);
    struct chain chain = {0};
    if (!look_up(module, address, &chain))
        *modules = NULL;
    /* The header's wrapper of a CUDA function only passes the call on. */
    const char *const innermost = chain.depth > 1 ? chain.links[chain.depth - 1].file : NULL;
    if (innermost && strstr(innermost, "cucheck/") &&
        strcmp(file_name_of(innermost), "refusals.h") == 0)
        chain.depth--;
    /* Debug information gives static C++ functions no more than their bare name. */
    if (symbol && (!chain.links[0].name || starts_with(symbol, "_Z")))
        chain.links[0].name = symbol;
    return visit_chain(&chain, bare, visit, data);
}

static bool visit_address(Dwfl **modules, const char *call, frame_visitor *visit, void *data)
{
    const uintptr_t address = (uintptr_t)call;
    const struct placement at = place_address(call);
    cucheck_frame bare = {"", "", at.path, address - at.bias, 0, 0};
    Dwfl_Module *const module = *modules ? dwfl_addrmodule(*modules, address) : NULL;
    /* A relative path may be from before a chdir. libdw has the kernel's. */
    if (module && at.path[0] != '/')
        bare.module = dwfl_module_info(module, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
    return visit_call(modules, module, address, &bare, visit, data);
}

/* libdw decodes line tables on the stack. Where there is too little, do without names. */
static bool has_room_to_name(void)
{
    return stack_room() > (size_t)384 * 1024 && has_memory_to_spare();
}

bool stack_visit(const struct stack *stack, frame_visitor *visit, void *data)
{
    SCOPED_NO_CANCEL;
    const bool can_name = stack->depth && has_room_to_name();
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

/* Every module that a saved stack has named. They may overlap, being of several processes. */
static Dwfl *_Atomic shelved_saved;

/* Each rank loads a file at another address. Moved to one that depends on the file alone, it is
 * read once for them all. Returns what to add to an address. */
static uint64_t shift_of(const struct saved_module *saved)
{
    return saved->bias ? (hash_number(0, saved->version) >> 34U << 32U) - saved->bias : 0;
}

static Dwfl_Module *open_saved(Dwfl *modules, const struct saved_module *saved)
{
    /* A file that was built anew since would give wrong lines. */
    if (!modules || !saved->path[0] || file_version(saved->path) != saved->version)
        return NULL;
    const uint64_t shift = shift_of(saved);
    dwfl_report_begin_add(modules);
    Dwfl_Module *const module =
        dwfl_report_module(modules, saved->path, saved->start + shift, saved->end + shift);
    dwfl_report_end(modules, NULL, NULL);
    return module;
}

static bool visit_saved(Dwfl **modules, const struct store *store, const struct saved_frame *frame,
                        frame_visitor *visit, void *data)
{
    if (frame->function)
        return visit(&(cucheck_frame){in_store(store, frame->function),
                                      in_store(store, frame->file), SCRIPT_MODULE, 0,
                                      (int)frame->place, 0},
                     data);
    static const union {
        struct saved_module module;
        char room[sizeof(struct saved_module) + 1];
    } none;
    const struct saved_module *const saved =
        frame->file ? in_store(store, frame->file) : &none.module;
    const uintptr_t address = frame->place - 1;
    const cucheck_frame bare = {"", "", saved->path, address - saved->bias, 0, 0};
    return visit_call(modules, open_saved(*modules, saved), address + shift_of(saved), &bare, visit,
                      data);
}

bool saved_stack_visit(const struct saved_stack *stack, frame_visitor *visit, void *data)
{
    SCOPED_NO_CANCEL;
    const struct saved_frames *const frames = frames_of(stack);
    const size_t count = frames->count % (MAX_SAVED_FRAMES + 1);
    const bool can_name = count && has_room_to_name();
    Dwfl *modules = can_name ? atomic_exchange(&shelved_saved, NULL) : NULL;
    if (can_name && !modules)
        modules = dwfl_begin(&mapped_files);
    bool wants_more = true;
    for (size_t i = 0; wants_more && i < count; i++)
        wants_more = visit_saved(&modules, stack->store, &frames->each[i], visit, data);
    if (modules)
        dwfl_end(atomic_exchange(&shelved_saved, modules));
    return wants_more;
}
