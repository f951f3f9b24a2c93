#include "frameworks/python.h"

#include "frameworks/python_display.h"
#include "frameworks/python_symbols.h"
#include "util/hash.h"
#include "util/python_layout.h"
#include "util/python_lines.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <sys/types.h>

/* None of these functions needs the GIL for what it is asked here. */
static struct {
    const struct python_layout *layout; /* NULL with no interpreter that is known */
    const void *code_type;
    int (*is_running)(void);
    const char *(*own_thread)(void);
    ssize_t (*length_of)(const char *string);
    uint32_t (*character_of)(const char *string, ssize_t index);
} python;

void python_find(void)
{
    const char *(*const get_version)(void) =
        __extension__(const char *(*)(void)) dlsym(RTLD_DEFAULT, "Py_GetVersion");
    const char *const version = get_version ? get_version() : "";
    const bool is_usable =
        starts_with(version, "3.") && FIND(code_type, "PyCode_Type") &&
        FIND(is_running, "Py_IsInitialized") && FIND(own_thread, "PyGILState_GetThisThreadState") &&
        FIND(length_of, "PyUnicode_GetLength") && FIND(character_of, "PyUnicode_ReadChar");
    if (is_usable)
        python.layout =
            python_layout_of(strtol(version + 2, NULL, 10), strstr(version, "free-threading"));
    dlerror();
    python_display_find();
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

static int number_at(const char *object, int offset)
{
    int number;
    memcpy(&number, object + offset, sizeof number);
    return number;
}

static int instruction_offset(const struct python_layout *layout, const char *frame,
                              const char *code)
{
    if (layout->code_instructions < 0)
        return 2 * number_at(frame, layout->frame_instruction);
    const int copy = layout->frame_copy < 0 ? 0 : number_at(frame, layout->frame_copy);
    const char *const first = copy ? pointer_at(pointer_at(code, layout->code_copies),
                                                FIRST_COPY + copy * (int)sizeof first)
                                   : code + layout->code_instructions;
    return (int)(pointer_at(frame, layout->frame_instruction) - first);
}

static void add_frame(const struct python_layout *layout, const char *frame,
                      struct python_stack *stack)
{
    const char *code = pointer_at(frame, layout->frame_code);
    code -= (uintptr_t)code & REFERENCE_TAG;
    if ((layout->frame_owner >= 0 && frame[layout->frame_owner] >= FIRST_OWNER_OF_A_SHIM) ||
        !code || pointer_at(code, object_offset(layout, OBJECT_TYPE)) != python.code_type)
        return;
    const int offset = instruction_offset(layout, frame, code);
    stack->frames[stack->depth++] = (struct python_frame){code, offset};
    /* Not the code's own address, which other code may be given once it is freed. */
    const uintptr_t identity = (uintptr_t)pointer_at(code, layout->code_name) * 3 +
                               (uintptr_t)pointer_at(code, layout->code_file) * 5 +
                               (uintptr_t)pointer_at(code, layout->code_lines) * 7;
    stack->fingerprint = hash_number(stack->fingerprint, identity ^ (uint64_t)offset << 48U);
}

__attribute__((hot)) const void *python_position(void)
{
    const struct python_layout *const layout = python.layout;
    /* An interpreter that is ending frees the frames of its daemon threads. */
    const char *const thread = layout && python.is_running() ? python.own_thread() : NULL;
    const char *const frame = thread ? pointer_at(thread, layout->thread_frame) : NULL;
    return frame && layout->c_frame_frame >= 0 ? pointer_at(frame, layout->c_frame_frame) : frame;
}

__attribute__((hot)) bool python_capture_since(struct python_stack *stack, const void *position)
{
    const struct python_layout *const layout = python.layout;
    const char *frame = python_position();
    stack->depth = stack->fingerprint = 0;
    for (; frame && frame != position && stack->depth < MAX_PYTHON_FRAMES;
         frame = pointer_at(frame, layout->frame_previous))
        add_frame(layout, frame, stack);
    stack->is_cut = frame && frame != position;
    return stack->depth > 0;
}

/* CPython's own conversion allocates, which needs the GIL. */
static void add_as_utf8(struct text *text, const char *string)
{
    const ssize_t length = python.length_of(string);
    for (ssize_t i = 0; i < length; i++)
        add_python_character(text, python.character_of(string, i));
}

/* PyCode_Addr2Line may take a lock in a free-threaded build, which needs an attached thread. */
static int line_of(const struct python_layout *layout, const struct python_frame *frame)
{
    const char *const bytes = pointer_at(frame->code, layout->code_lines);
    const struct line_table table = {(const uint8_t *)bytes + object_offset(layout, BYTES_DATA),
                                     (size_t)number_at(bytes, object_offset(layout, OBJECT_LENGTH)),
                                     number_at(frame->code, layout->code_first_line)};
    return find_python_line(&table, layout->minor, frame->offset);
}

int python_describe(const struct python_frame *frame, struct text *file, struct text *function)
{
    add_as_utf8(file, pointer_at(frame->code, python.layout->code_file));
    add_as_utf8(function, pointer_at(frame->code, python.layout->code_name));
    return line_of(python.layout, frame);
}
