#include "agent/host_watch/accessor.h"

#include "agent/host_watch/machine.h"
#include "agent/host_watch/span.h"
#include "intercept/event.h"
#include "intercept/lookup.h"
#include "os/modules.h"
#include "os/turn.h"
#include "symbols/stack.h"
#include "util/text.h"

#include <unwind.h>

enum { STRAY_REACH = 256 }; /* four of the widest vectors */

static struct span libc;
static const void *copy_functions[2]; /* which read only what they are asked to */

void prepare_accessors(void)
{
    const struct placement at = place_address(find_definition("gnu_get_libc_version"));
    libc = (struct span){at.start, at.end};
    copy_functions[0] = look_in(at.path, "memcpy");
    copy_functions[1] = look_in(at.path, "memmove");
}

static bool is_in_driver(const void *address)
{
    const char *const file = file_name_of(place_address(address).path);
    return starts_with(file, DRIVER_FILE) || starts_with(file, "libnvidia-") ||
           starts_with(file, "libcudadebugger");
}

bool is_drivers_instruction(uintptr_t instruction)
{
    if (!span_holds(libc, instruction))
        return is_in_driver(as_pointer(instruction));
    struct stack stack;
    stack_capture(&stack, as_pointer(instruction + 1));
    for (size_t i = 0; i < stack.depth; i++)
        if (!span_holds(libc, (uintptr_t)stack.addresses[i]))
            return is_in_driver(stack.addresses[i]);
    return false;
}

static bool is_in_copy_function(uintptr_t instruction)
{
    hold_off_fork();
    const void *const function = _Unwind_FindEnclosingFunction((void *)as_pointer(instruction + 1));
    allow_fork();
    return function && (function == copy_functions[0] || function == copy_functions[1]);
}

bool is_copying(uintptr_t instruction)
{
    return span_holds(libc, instruction) ? is_in_copy_function(instruction)
                                         : is_move_of_string(instruction);
}

bool may_be_stray_read(uintptr_t instruction, uint64_t address, const struct host_watch *watch)
{
    /* They never stray onto another page. */
    const struct span page = page_at(address);
    const uint64_t end = watch->start + watch->size;
    const bool is_near_neighbour =
        (watch->start > page.start && address - watch->start < STRAY_REACH) ||
        (end < page.end && end - address <= STRAY_REACH);
    return is_near_neighbour && span_holds(libc, instruction) && !is_in_copy_function(instruction);
}
