#include "threads/walk.h"

#include "threads/frame_pointer.h"

#include <libunwind-ptrace.h>
#include <stdlib.h>
#include <string.h>

enum { RED_ZONE = 128, MOST_GUESSES = 8 };

/* libunwind exports this for debuggers and profilers, but installs no header for it. */
int UNW_OBJ(dwarf_search_unwind_table)(unw_addr_space_t space, unw_word_t address,
                                       unw_dyn_info_t *table, unw_proc_info_t *found,
                                       int needs_rules, void *data);

struct walker {
    struct target *target;
    unw_addr_space_t space;
    /* libunwind-ptrace keeps one file open at a time, so each module has its own state. */
    void *files[MAX_MODULES];
    bool uses_memory[MAX_MODULES];
    const struct snapshot *snapshot;
    struct registers registers;
    int lacking; /* a register that was asked for in vain, or -1 */
};

/* libunwind-ptrace hands the accessors its own state in place of ours. */
static _Thread_local struct walker *current;

void take_snapshot(const struct target *target, const struct registers *registers,
                   struct snapshot *snapshot)
{
    const uint64_t top = registers->values[STACK_POINTER];
    const uint64_t end = end_of_mapping(target, top);
    snapshot->registers = *registers;
    snapshot->start = end_of_mapping(target, top - RED_ZONE) == end ? top - RED_ZONE : top;
    const size_t size =
        end && end - snapshot->start < STACK_COPY_SIZE ? end - snapshot->start : STACK_COPY_SIZE;
    snapshot->size = read_some(target, snapshot->start, snapshot->stack, size);
}

static int access_memory(unw_addr_space_t space, unw_word_t address, unw_word_t *value, int writes,
                         void *data)
{
    (void)space, (void)data;
    const struct snapshot *const snapshot = current->snapshot;
    const uint64_t offset = address - snapshot->start;
    if (writes)
        return -UNW_EINVAL;
    if (offset >= snapshot->size || snapshot->size - offset < sizeof *value)
        return read_cached(current->target, address, value, sizeof *value) ? 0 : -UNW_EINVAL;
    memcpy(value, snapshot->stack + offset, sizeof *value);
    return 0;
}

static int access_register(unw_addr_space_t space, unw_regnum_t number, unw_word_t *value,
                           int writes, void *data)
{
    (void)space, (void)data;
    if (writes || number < 0 || number >= REGISTER_COUNT)
        return -UNW_EBADREG;
    if (!(current->registers.known >> number & 1U)) {
        current->lacking = number;
        return -UNW_EBADREG;
    }
    *value = current->registers.values[number];
    return 0;
}

static int find_no_list(unw_addr_space_t space, unw_word_t *list, void *data)
{
    (void)space, (void)data;
    *list = 0;
    return -UNW_ENOINFO;
}

/* libunwind-ptrace cannot place the vDSO, a program that was built anew while it ran, or code that
 * is mapped in pieces since a library such as UCX patched it. */
static int find_in_memory(const struct module *module, unw_word_t address, unw_proc_info_t *found,
                          int needs_rules)
{
    static const uint8_t usual_encodings[] = {1, 0x1b, 0x03, 0x3b};
    struct {
        uint8_t encodings[4];
        int32_t frames;
        uint32_t count;
    } header;
    if (!read_cached(current->target, module->unwind_table, &header, sizeof header) ||
        memcmp(header.encodings, usual_encodings, sizeof usual_encodings) != 0)
        return -UNW_ENOINFO;
    unw_dyn_info_t table = {.start_ip = module->start,
                            .end_ip = module->end,
                            .format = UNW_INFO_FORMAT_REMOTE_TABLE,
                            .u.rti = {.segbase = module->unwind_table,
                                      .table_len = header.count,
                                      .table_data = module->unwind_table + sizeof header}};
    return UNW_OBJ(dwarf_search_unwind_table)(current->space, address, &table, found, needs_rules,
                                              current);
}

static int find_function(unw_addr_space_t space, unw_word_t address, unw_proc_info_t *found,
                         int needs_rules, void *data)
{
    (void)data;
    const struct module *const module = module_at(current->target, address);
    if (!module)
        return -UNW_ENOINFO;
    void **const file = &current->files[module->index];
    bool *const uses_memory = &current->uses_memory[module->index];
    if (!*file && module->has_file)
        *file = _UPT_create(target_thread(current->target));
    if (*file && !*uses_memory &&
        _UPT_find_proc_info(space, address, found, needs_rules, *file) >= 0)
        return 0;
    const int result = find_in_memory(module, address, found, needs_rules);
    *uses_memory |= result >= 0;
    return result;
}

struct walker *create_walker(struct target *target)
{
    unw_accessors_t accessors = {.find_proc_info = find_function,
                                 .put_unwind_info = _UPT_put_unwind_info,
                                 .get_dyn_info_list_addr = find_no_list,
                                 .access_mem = access_memory,
                                 .access_reg = access_register};
    struct walker *const walker = calloc(1, sizeof *walker);
    if (!walker)
        return NULL;
    walker->target = target;
    walker->space = unw_create_addr_space(&accessors, 0);
    if (!walker->space) {
        free(walker);
        return NULL;
    }
    unw_set_caching_policy(walker->space, UNW_CACHE_GLOBAL);
    return walker;
}

void destroy_walker(struct walker *walker)
{
    if (!walker)
        return;
    for (size_t i = 0; i < MAX_MODULES; i++)
        if (walker->files[i])
            _UPT_destroy(walker->files[i]);
    unw_destroy_addr_space(walker->space);
    free(walker);
}

uint64_t function_of(struct walker *walker, const struct native_frame *frame)
{
    unw_proc_info_t found = {0};
    current = walker;
    return find_function(walker->space, frame->address - 1, &found, 0, NULL) < 0 ? 0
                                                                                 : found.start_ip;
}

static void unwind(struct walker *walker, struct native_stack *stack)
{
    unw_cursor_t cursor;
    current = walker;
    walker->lacking = -1;
    stack->depth = 0;
    int step = unw_init_remote(&cursor, walker->space, walker) == 0 ? 1 : -1;
    while (step > 0 && stack->depth < MAX_NATIVE_FRAMES) {
        unw_word_t address = 0;
        unw_word_t stack_pointer = 0;
        unw_get_reg(&cursor, UNW_REG_IP, &address);
        unw_get_reg(&cursor, UNW_REG_SP, &stack_pointer);
        if (stack->depth && !is_code(walker->target, address))
            break;
        stack->frames[stack->depth] = (struct native_frame){address + !stack->depth, stack_pointer};
        stack->depth++;
        step = unw_step(&cursor);
    }
    /* libunwind also ends quietly in code that has no tables. */
    stack->is_whole =
        step == 0 && walker->lacking < 0 && function_of(walker, &stack->frames[stack->depth - 1]);
    stack->lacks_registers = walker->lacking >= 0;
}

/* No frame so far has saved the frame pointer, so the last one's is the thread's. A guess counts
 * only if it leads to the thread's start. */
static void unwind_with_guesses(struct walker *walker, struct native_stack *stack)
{
    const size_t certain = stack->depth;
    const struct native_frame last = stack->frames[certain - 1];
    const uint64_t function = function_of(walker, &last);
    uint64_t guess = least_frame_pointer(walker->target, function, &last);
    for (int i = 0; function && i < MOST_GUESSES; i++, guess += sizeof guess) {
        guess = next_frame_pointer(walker->target, walker->snapshot, guess);
        if (!guess)
            break;
        set_register(&walker->registers, FRAME_POINTER, guess);
        unwind(walker, stack);
        if (stack->is_whole || stack->depth == MAX_NATIVE_FRAMES)
            return;
    }
    stack->depth = certain;
    stack->lacks_registers = true;
}

void walk_stack(struct walker *walker, const struct snapshot *snapshot, struct native_stack *stack)
{
    walker->snapshot = snapshot;
    walker->registers = snapshot->registers;
    unwind(walker, stack);
    if (stack->depth && walker->lacking == FRAME_POINTER)
        unwind_with_guesses(walker, stack);
}
