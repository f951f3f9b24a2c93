#include "threads/where.h"

#include "threads/function_name.h"

#include <ctype.h>

typedef bool frame_test(const struct named_frame *frame);

static const struct named_frame *innermost(const struct named_stack *stack, frame_test *test)
{
    for (size_t i = 0; i < stack->count; i++)
        if (test(&stack->frames[i]))
            return &stack->frames[i];
    return NULL;
}

static const struct named_frame *outermost(const struct named_stack *stack, frame_test *test)
{
    for (size_t i = stack->count; i-- > 0;)
        if (test(&stack->frames[i]))
            return &stack->frames[i];
    return NULL;
}

static bool is_script(const struct named_frame *frame)
{
    return strcmp(frame->at.module, SCRIPT_MODULE) == 0;
}

static bool is_users(const struct named_frame *frame)
{
    return frame->owner == OWNER_USER;
}

static bool is_users_line(const struct named_frame *frame)
{
    return is_users(frame) && frame->at.line;
}

static bool is_packages_line(const struct named_frame *frame)
{
    return is_script(frame) && frame->owner == OWNER_LIBRARY;
}

static bool is_script_line(const struct named_frame *frame)
{
    return is_script(frame) && frame->at.line;
}

static bool is_not_systems(const struct named_frame *frame)
{
    return frame->owner != OWNER_SYSTEM;
}

static bool has_prefix_and_capital(const char *name, const char *prefix)
{
    return starts_with(name, prefix) && isupper((unsigned char)name[strlen(prefix)]);
}

/* A function that only a call from outside its library reaches. */
static bool is_entry(const struct named_frame *frame)
{
    static const char *const prefixes[] = {"MPI_",
                                           "PMPI_",
                                           "ncclAll",
                                           "pncclAll",
                                           "ncclGroupEnd",
                                           "pncclGroupEnd",
                                           "ncclCommInit",
                                           "pncclCommInit",
                                           "ncclCommAbort",
                                           "pncclCommAbort",
                                           "ncclCommDestroy",
                                           "pncclCommDestroy",
                                           "ncclCommFinalize",
                                           "ncclCommSplit",
                                           "ncclAsyncJobMain"};
    const char *const name = frame->at.function;
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (starts_with(name, prefixes[i]))
            return true;
    return has_prefix_and_capital(name, "cuda") || has_prefix_and_capital(name, "cu") ||
           has_prefix_and_capital(name, "cublas") || has_prefix_and_capital(name, "cudnn");
}

/* A pool's thread has such a frame only while it has work in hand. */
static bool is_work(const struct named_frame *frame)
{
    static const char *const marks[] = {"Buffer::waitRecv", "Buffer::waitSend",
                                        "AsyncWork::execute", "Engine::evaluate_function",
                                        "_WorkItem.run"};
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (strstr(frame->at.function, marks[i]))
            return true;
    return is_entry(frame) || frame->owner == OWNER_CUCHECK;
}

bool has_users_frame(const struct named_stack *stack)
{
    return innermost(stack, is_users) != NULL;
}

/* These wait for work by spinning. */
static bool spins_while_idle(const struct named_stack *stack)
{
    static const char *const modules[] = {"libgomp", "libomp",  "libiomp",   "libnvomp",
                                          "libtbb",  "libnccl", "libcuda.so"};
    const struct named_frame *const inner = innermost(stack, is_not_systems);
    if (!inner)
        return false;
    if (starts_with(inner->at.function, "blas_thread_server"))
        return true;
    if (strcmp(inner->at.module, outermost(stack, is_not_systems)->at.module) != 0)
        return false;
    for (size_t i = 0; i < COUNT_OF(modules); i++)
        if (starts_with(file_name_of(inner->at.module), modules[i]))
            return true;
    return false;
}

bool is_idle(const struct named_stack *stack, bool is_running)
{
    if (has_users_frame(stack))
        return false;
    const struct named_frame *const start = outermost(stack, is_not_systems);
    if (start && start->owner == OWNER_CUCHECK)
        return true;
    return !innermost(stack, is_work) && (!is_running || spins_while_idle(stack));
}

/* A decorator's frame says nothing of what was called. */
static bool only_forwards(const struct named_frame *frame)
{
    static const char *const names[] = {
        "wrapper",    "wrapped", "inner", "_fn", "wrap", "decorate_context", "_wrapped_call_impl",
        "_call_impl", "ffi_call"};
    const char *const dot = strrchr(frame->at.function, '.');
    const char *const name = dot ? dot + 1 : frame->at.function;
    if (!is_script(frame))
        return !*name || frame->owner == OWNER_CUCHECK || strstr(frame->at.module, "/libffi") ||
               strstr(frame->at.module, "/lib-dynload/");
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(name, names[i]) == 0)
            return true;
    return strstr(frame->at.function, "<locals>") != NULL;
}

/* The function that `caller` called, or NULL. Where that has no name, the nearest that has. */
static const struct named_frame *find_callee(const struct named_stack *stack,
                                             const struct named_frame *caller)
{
    for (size_t i = (size_t)(caller - stack->frames); i-- > 0;)
        if (!only_forwards(&stack->frames[i]))
            return &stack->frames[i];
    return NULL;
}

/* The best place to measure from: a line of the user's if there is one. */
static const struct named_frame *find_caller(const struct named_stack *stack)
{
    const struct named_frame *const line = innermost(stack, is_users_line);
    if (line)
        return line;
    /* With no lines, the insides of a runtime that was linked in look like the user's code. */
    const struct named_frame *const entry = outermost(stack, is_entry);
    const struct named_frame *const end = stack->frames + stack->count;
    for (const struct named_frame *frame = entry ? entry + 1 : stack->frames; frame < end; frame++)
        if (is_users(frame))
            return frame;
    const struct named_frame *caller = innermost(stack, is_packages_line);
    if (!caller)
        caller = innermost(stack, is_script_line);
    if (!caller && entry && entry + 1 < end)
        caller = entry + 1;
    if (!caller)
        caller = innermost(stack, is_not_systems);
    return caller ? caller : stack->frames;
}

static void add_place(struct text *text, const struct named_frame *frame, bool names_function)
{
    if (frame->at.line && *frame->at.file) {
        text_printf(text, " at %s:%d", file_name_of(frame->at.file), frame->at.line);
    } else if (names_function && *frame->at.function) {
        text_add(text, " in ");
        add_function_name(text, frame);
    } else if (*frame->at.module) {
        text_printf(text, " in %s", file_name_of(frame->at.module));
    }
}

/* The interpreter itself has one use for each of these. NULL for any other call. */
static const char *interpreters_wait(const struct named_frame *caller,
                                     const struct named_frame *callee)
{
    if (!callee || callee + 1 != caller || !is_script(caller) || is_script(callee))
        return NULL;
    if (strstr(callee->at.function, "pthread_cond_timedwait"))
        return "a wait for the GIL";
    return strstr(callee->at.function, "sem_wait") ? "a wait for a lock" : NULL;
}

const struct named_frame *add_where(struct text *text, const struct named_stack *stack)
{
    if (!stack->count)
        return NULL;
    const struct named_frame *const caller = find_caller(stack);
    const struct named_frame *const callee = find_callee(stack, caller);
    const char *const wait = interpreters_wait(caller, callee);
    if (wait)
        text_add(text, wait);
    else if (callee)
        add_function_name(text, callee);
    else if (caller > stack->frames && strcmp(caller[-1].at.module, caller->at.module) != 0 &&
             *caller[-1].at.module)
        text_add(text, file_name_of(caller[-1].at.module));
    else if (*caller->at.function)
        add_function_name(text, caller);
    else
        text_add(text, "code with no name");
    add_place(text, caller, callee != NULL);
    return callee;
}
