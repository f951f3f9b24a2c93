#include "frameworks/python.h"

#include "util/hash.h"
#include "util/python_layout.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <sys/types.h>

/* None of these functions needs the GIL for what it is asked here. */
static struct {
    const struct python_layout *layout; /* NULL with no interpreter that is known */
    const void *code_type;
    int (*is_running)(void);
    const char *(*own_thread)(void);
    int (*line_at)(const char *code, int offset);
    ssize_t (*length_of)(const char *string);
    uint32_t (*character_of)(const char *string, ssize_t index);
} python;

#define FIND(member, name) \
    (python.member = __extension__(__typeof__(python.member)) dlsym(RTLD_DEFAULT, name))

void python_find(void)
{
    const char *(*const get_version)(void) =
        __extension__(const char *(*)(void)) dlsym(RTLD_DEFAULT, "Py_GetVersion");
    const char *const version = get_version ? get_version() : "";
    const bool is_usable =
        starts_with(version, "3.") && !strstr(version, "free-threading") &&
        FIND(code_type, "PyCode_Type") && FIND(is_running, "Py_IsInitialized") &&
        FIND(own_thread, "PyGILState_GetThisThreadState") && FIND(line_at, "PyCode_Addr2Line") &&
        FIND(length_of, "PyUnicode_GetLength") && FIND(character_of, "PyUnicode_ReadChar");
    if (is_usable)
        python.layout = python_layout_of(strtol(version + 2, NULL, 10));
    dlerror();
}

const void *python_address(void)
{
    return python.code_type;
}

static const char *pointer_at(const char *object, int offset)
{
    const char *pointer;
    memcpy(&pointer, object + offset, sizeof pointer);
    return pointer;
}

static int instruction_offset(const struct python_layout *layout, const char *frame,
                              const char *code)
{
    int index;
    if (layout->code_instructions >= 0)
        return (int)(pointer_at(frame, layout->frame_instruction) -
                     (code + layout->code_instructions));
    memcpy(&index, frame + layout->frame_instruction, sizeof index);
    return 2 * index;
}

static void add_frame(const struct python_layout *layout, const char *frame,
                      struct python_stack *stack)
{
    const char *code = pointer_at(frame, layout->frame_code);
    code -= (uintptr_t)code & REFERENCE_TAG;
    if ((layout->frame_owner >= 0 && frame[layout->frame_owner] >= FIRST_OWNER_OF_A_SHIM) ||
        !code || pointer_at(code, OBJECT_TYPE) != python.code_type)
        return;
    const int offset = instruction_offset(layout, frame, code);
    stack->frames[stack->depth++] = (struct python_frame){code, offset};
    /* Not the code's own address, which other code may be given once it is freed. */
    const uintptr_t identity = (uintptr_t)pointer_at(code, layout->code_name) * 3 +
                               (uintptr_t)pointer_at(code, layout->code_file) * 5 +
                               (uintptr_t)pointer_at(code, layout->code_lines) * 7;
    stack->fingerprint = hash_number(stack->fingerprint, identity ^ (uint64_t)offset << 48U);
}

__attribute__((hot)) bool python_capture(struct python_stack *stack)
{
    const struct python_layout *const layout = python.layout;
    stack->depth = stack->fingerprint = 0;
    stack->is_cut = false;
    /* An interpreter that is ending frees the frames of its daemon threads. */
    const char *const thread = layout && python.is_running() ? python.own_thread() : NULL;
    const char *frame = thread ? pointer_at(thread, layout->thread_frame) : NULL;
    if (frame && layout->c_frame_frame >= 0)
        frame = pointer_at(frame, layout->c_frame_frame);
    for (; frame && stack->depth < MAX_PYTHON_FRAMES;
         frame = pointer_at(frame, layout->frame_previous))
        add_frame(layout, frame, stack);
    stack->is_cut = frame != NULL;
    return stack->depth > 0;
}

/* CPython's own conversion allocates, which needs the GIL. */
static void add_as_utf8(struct text *text, const char *string)
{
    const ssize_t length = python.length_of(string);
    for (ssize_t i = 0; i < length; i++)
        add_python_character(text, python.character_of(string, i));
}

int python_describe(const struct python_frame *frame, struct text *file, struct text *function)
{
    add_as_utf8(file, pointer_at(frame->code, python.layout->code_file));
    add_as_utf8(function, pointer_at(frame->code, python.layout->code_name));
    return python.line_at(frame->code, frame->offset);
}
