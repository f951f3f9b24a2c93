#include "threads/where.h"

#include "threads/frames.h"
#include "threads/function_name.h"

/* What pip writes for a package's command, such as bin/vllm, only calls the package. */
static bool is_launcher(const struct named_frame *frame)
{
    const char *const folder = strstr(frame->at.file, "/bin/");
    return folder && !strpbrk(folder + strlen("/bin/"), "./") &&
           strcmp(frame->at.function, "<module>") == 0;
}

static bool is_users_line(const struct named_frame *frame)
{
    return is_users(frame) && frame->at.line && !is_launcher(frame);
}

static bool is_packages_line(const struct named_frame *frame)
{
    return is_script(frame) && frame->owner == OWNER_LIBRARY;
}

static bool is_script_line(const struct named_frame *frame)
{
    return is_script(frame) && frame->at.line;
}

/* A decorator's frame says nothing of what was called. */
static bool only_forwards(const struct named_frame *frame)
{
    static const char *const names[] = {
        "wrapper",    "wrapped", "inner", "_fn", "wrap", "decorate_context", "_wrapped_call_impl",
        "_call_impl", "ffi_call"};
    const char *const name = last_name(frame);
    if (!is_script(frame))
        return !*frame->at.function || frame->owner == OWNER_CUCHECK ||
               strstr(frame->at.module, "/libffi") || strstr(frame->at.module, "/lib-dynload/");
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
        if (is_users(frame) && !is_script(frame))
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
    if (strstr(callee->at.function, "clock_nanosleep"))
        return "time.sleep";
    return strstr(callee->at.function, "sem_wait") ? "a wait for a lock" : NULL;
}

const struct named_frame *add_where(struct text *text, const struct named_stack *stack)
{
    if (!stack->count)
        return NULL;
    const struct named_frame *const caller = find_caller(stack);
    const struct named_frame *callee = find_callee(stack, caller);
    /* A library's own function says more than the C library's wait under it. */
    if (callee && callee->owner == OWNER_SYSTEM && caller->owner == OWNER_LIBRARY &&
        !is_script(caller) && *caller->at.function)
        callee = NULL;
    const char *const wait = interpreters_wait(caller, callee);
    if (wait)
        text_add(text, wait);
    else if (callee)
        add_function_name(text, callee);
    else if (caller > stack->frames && caller[-1].owner != OWNER_SYSTEM &&
             strcmp(caller[-1].at.module, caller->at.module) != 0 && *caller[-1].at.module)
        text_add(text, file_name_of(caller[-1].at.module));
    else if (*caller->at.function)
        add_function_name(text, caller);
    else
        text_add(text, "code with no name");
    add_place(text, caller, callee != NULL);
    return callee ? callee : caller;
}
