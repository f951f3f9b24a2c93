#include "threads/python_objects.h"

#include "util/python_lines.h"
#include "util/text.h"

#include <stdlib.h>

/* These are the same in every version, and all but the last are for `object_offset`. */
enum {
    TYPE_NAME = 24,
    STRING_STATE = 32,
    METHOD_FUNCTION = 16,
    FUNCTION_DEFINITION = 16,
    FUNCTION_SELF = 24,
    FUNCTION_MODULE = 32,
    DESCRIPTOR_TYPE = 16,
    DESCRIPTOR_DEFINITION = 40,
    DEFINITION_CODE = 8,
};
enum { STRING_KIND = 7, STRING_IS_COMPACT = 1U << 3U, STRING_IS_ASCII = 1U << 4U };
enum { LONGEST_LINE_TABLE = 1 << 20 };

static uint64_t member(const struct interpreter *interpreter, uint64_t object, int offset)
{
    return cached_word(interpreter->target, object + (uint64_t)offset);
}

static uint64_t common_member(const struct interpreter *interpreter, uint64_t object, int offset)
{
    return member(interpreter, object, object_offset(interpreter->layout, offset));
}

struct name {
    char text[PYTHON_NAME_SIZE / 2];
};

static struct name read_c_string(const struct interpreter *interpreter, uint64_t address)
{
    struct name name = {""};
    for (size_t i = 0; i + 1 < sizeof name.text; i++)
        if (!read_cached(interpreter->target, address + i, &name.text[i], 1) || !name.text[i])
            break;
    return name;
}

static struct name name_of_type(const struct interpreter *interpreter, uint64_t type)
{
    return read_c_string(interpreter, common_member(interpreter, type, TYPE_NAME));
}

static bool is_a(const struct interpreter *interpreter, uint64_t object, const char *type)
{
    const struct name name =
        name_of_type(interpreter, common_member(interpreter, object, OBJECT_TYPE));
    return strcmp(name.text, type) == 0;
}

static bool read_string(const struct interpreter *interpreter, uint64_t string, char *buffer,
                        size_t size)
{
    struct text text = text_in(buffer, size);
    const uint64_t state = common_member(interpreter, string, STRING_STATE) >>
                           (unsigned)interpreter->layout->outside.kind_shift;
    const size_t width = state & STRING_KIND;
    if (!is_a(interpreter, string, "str") || !(state & STRING_IS_COMPACT) || !width || width > 4)
        return false;
    const uint64_t length = common_member(interpreter, string, OBJECT_LENGTH);
    const int start = state & STRING_IS_ASCII ? interpreter->layout->outside.ascii_characters
                                              : interpreter->layout->outside.other_characters;
    for (size_t i = 0; i < length && text.length < size; i++) {
        uint32_t character = 0;
        if (!read_cached(interpreter->target, string + (uint64_t)start + i * width, &character,
                         width))
            return false;
        add_python_character(&text, character);
    }
    return true;
}

static int line_of(const struct interpreter *interpreter, const struct script_frame *frame)
{
    const struct python_layout *const layout = interpreter->layout;
    const uint64_t object = member(interpreter, frame->code, layout->code_lines);
    struct line_table table = {
        .size = common_member(interpreter, object, OBJECT_LENGTH),
        .first_line = (int32_t)member(interpreter, frame->code, layout->code_first_line)};
    uint8_t *const bytes =
        table.size && table.size < LONGEST_LINE_TABLE ? malloc(table.size) : NULL;
    table.bytes = bytes;
    const uint64_t data = object + (uint64_t)object_offset(layout, BYTES_DATA);
    int line = 0;
    if (bytes && read_cached(interpreter->target, data, bytes, table.size))
        line = find_python_line(&table, layout->minor, frame->offset);
    free(bytes);
    return line;
}

bool name_script_frame(const struct interpreter *interpreter, const struct script_frame *frame,
                       struct script_place *place)
{
    const uint64_t file = member(interpreter, frame->code, interpreter->layout->code_file);
    const uint64_t name = member(interpreter, frame->code, interpreter->layout->code_name);
    /* The frame that 3.13 puts under a call of __init__ has that for its file too. */
    if (!is_a(interpreter, frame->code, "code") || file == name ||
        !read_string(interpreter, file, place->file, sizeof place->file) ||
        !read_string(interpreter, name, place->function, sizeof place->function))
        return false;
    place->line = line_of(interpreter, frame);
    return true;
}

/* The module of a function, or the type of a method's object. */
static struct name name_of_scope(const struct interpreter *interpreter, uint64_t function)
{
    struct name name;
    if (read_string(interpreter, common_member(interpreter, function, FUNCTION_MODULE), name.text,
                    sizeof name.text))
        return name;
    const uint64_t self = common_member(interpreter, function, FUNCTION_SELF);
    return name_of_type(interpreter, common_member(interpreter, self, OBJECT_TYPE));
}

/* As a script would write it, as far as that can be told. */
static void add_scope(struct text *text, const char *scope)
{
    static const char *const unspoken[] = {"", "builtins", "type", "module", "PyCapsule"};
    const char *const dot = strrchr(scope, '.');
    const char *const last = dot ? dot + 1 : scope;
    for (size_t i = 0; i < COUNT_OF(unspoken); i++)
        if (strcmp(last, unspoken[i]) == 0)
            return;
    if (last[0] != '_' && !starts_with(last, "pybind11"))
        text_printf(text, "%s.", strcmp(last, "posix") == 0 ? "os" : last);
}

bool name_builtin(const struct interpreter *interpreter, uint64_t value, struct builtin *builtin)
{
    uint64_t object = value & ~(uint64_t)REFERENCE_TAG;
    if (is_a(interpreter, object, "method"))
        object = common_member(interpreter, object, METHOD_FUNCTION);
    const bool is_descriptor = is_a(interpreter, object, "method_descriptor");
    if (!is_descriptor && !is_a(interpreter, object, "builtin_function_or_method") &&
        !is_a(interpreter, object, "builtin_method"))
        return false;
    const uint64_t definition = common_member(
        interpreter, object, is_descriptor ? DESCRIPTOR_DEFINITION : FUNCTION_DEFINITION);
    const struct name scope =
        is_descriptor
            ? name_of_type(interpreter, common_member(interpreter, object, DESCRIPTOR_TYPE))
            : name_of_scope(interpreter, object);
    const struct name name = read_c_string(interpreter, member(interpreter, definition, 0));
    struct text text = text_in(builtin->name, sizeof builtin->name);
    add_scope(&text, scope.text);
    text_add(&text, name.text);
    builtin->code = member(interpreter, definition, DEFINITION_CODE);
    return *name.text && builtin->code;
}
