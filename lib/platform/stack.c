#include "platform/stack.h"

#include "platform/lock.h"
#include "platform/process.h"
#include "platform/symbols.h"
#include "platform/text.h"

#define UNW_LOCAL_ONLY
#include <dlfcn.h>
#include <errno.h>
#include <libunwind.h>
#include <link.h>
#include <stdint.h>

void stack_capture(struct stack *stack, const void *caller)
{
    enum { OWN_FRAMES = 16 };
    void *all[MAX_STACK_DEPTH + OWN_FRAMES];
    int found = 0;
    unw_context_t context;
    unw_cursor_t cursor;
    unw_word_t address = 0;
    /* Not unw_backtrace: its cache is freed so late in a thread's exit that ThreadSanitizer
     * crashes. */
    library_lock();
    if (unw_getcontext(&context) == 0 && unw_init_local(&cursor, &context) == 0)
        while (found < (int)COUNT_OF(all) && unw_step(&cursor) > 0 &&
               unw_get_reg(&cursor, UNW_REG_IP, &address) == 0)
            all[found++] = (void *)address; // NOLINT(performance-no-int-to-ptr)
    library_unlock();

    int first = 0;
    while (caller && first < found && all[first] != caller)
        first++;
    if (first == found)
        first = 0;
    for (stack->depth = 0; first < found && stack->depth < MAX_STACK_DEPTH; first++)
        stack->addresses[stack->depth++] = all[first];
}

struct placement {
    uintptr_t address;
    uintptr_t bias;
    const char *path;
};

static int find_placement(struct dl_phdr_info *module, size_t size, void *data)
{
    (void)size;
    struct placement *const placement = data;
    for (int i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *const segment = &module->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD &&
            placement->address - module->dlpi_addr - segment->p_vaddr < segment->p_memsz) {
            placement->bias = module->dlpi_addr;
            placement->path = *module->dlpi_name ? module->dlpi_name : program_invocation_name;
            return 1;
        }
    }
    return 0;
}

static struct placement place(uintptr_t address)
{
    struct placement placement = {address, 0, ""};
    library_lock();
    dl_iterate_phdr(find_placement, &placement);
    library_unlock();
    return placement;
}

const char *module_of(const void *address)
{
    return place((uintptr_t)address).path;
}

void pin_own_module(void)
{
    const char *const path = module_of(__extension__(const void *) pin_own_module);
    if (path != program_invocation_name)
        dlopen(path, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

void stack_visit(const struct stack *stack, frame_visitor *visit, void *data)
{
    /* libdw decodes line tables on the stack. Where there is too little, do without names. */
    const size_t needed_stack = (size_t)384 * 1024;
    library_lock();
    const bool named = stack->depth && stack_room() > needed_stack && symbols_refresh();
    for (size_t i = 0; i < stack->depth; i++) {
        /* A return address may already belong to the next line. */
        const struct placement at = place((uintptr_t)stack->addresses[i] - 1);
        const cucheck_frame bare = {"", "", at.path, at.address - at.bias, 0, 0};
        if (!(named ? symbols_visit(at.address, &bare, visit, data) : visit(&bare, data)))
            break;
    }
    library_unlock();
}
