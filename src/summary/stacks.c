#include "summary/stacks.h"

#include "summary/fields.h"
#include "util/hash.h"
#include "util/library_files.h"
#include "util/short_name.h"

#include <inttypes.h>

struct frame read_frame(const json_t *frame)
{
    const int64_t offset = count_field(frame, "offset");
    const int line = int_field(frame, "line");
    const char *const file = text_field(frame, "file");
    return (struct frame){.function = text_field(frame, "function"),
                          .file = file,
                          .module = text_field(frame, "module"),
                          .offset = offset > 0 ? offset : 0,
                          .line = line > 0 ? line : 0,
                          .is_inlined = flag_field(frame, "inlined"),
                          .is_library = flag_field(frame, "library") || is_library_file(file)};
}

/* Folders may differ from host to host, and a running thread is at another offset each time. */
static uint64_t hash_frame(uint64_t hash, const json_t *frame)
{
    const char *const function = text_field(frame, "function");
    const char *const file = text_field(frame, "file");
    hash = hash_string(hash, function);
    hash = hash_string(hash, file_name_of(*file ? file : text_field(frame, "module")));
    return hash_number(hash, *file ? (uint64_t)int_field(frame, "line") : 0);
}

static const char *keep_name(struct pool *pool, const char *name)
{
    return *name ? pool_keep_text(pool, name) : "";
}

const struct stack *keep_stack(struct pool *pool, const json_t *backtrace)
{
    const size_t count = json_array_size(backtrace);
    uint64_t key = hash_string(count, "stack");
    for (size_t i = 0; i < count; i++)
        key = hash_frame(key, json_array_get(backtrace, i));
    struct stack *stack = table_get(&pool->copies, key);
    if (stack || count == 0)
        return stack;
    stack = arena_allocate(&pool->arena, sizeof *stack + count * sizeof *stack->frames);
    stack->count = count;
    for (size_t i = 0; i < count; i++) {
        struct frame *const frame = &stack->frames[i];
        *frame = read_frame(json_array_get(backtrace, i));
        frame->function = keep_name(pool, frame->function);
        frame->file = keep_name(pool, frame->file);
        frame->module = keep_name(pool, frame->module);
    }
    table_put(&pool->arena, &pool->copies, key, stack);
    return stack;
}

const struct frame *own_frame(const struct stack *stack)
{
    for (size_t i = 0; stack && i < stack->count; i++)
        if (*stack->frames[i].file && !stack->frames[i].is_library)
            return &stack->frames[i];
    return NULL;
}

bool find_own_line(const json_t *backtrace, struct frame *found)
{
    for (size_t i = 0; i < json_array_size(backtrace); i++) {
        const struct frame frame = read_frame(json_array_get(backtrace, i));
        if (*frame.file && !frame.is_library) {
            *found = frame;
            return true;
        }
    }
    return false;
}

bool stack_mentions(const struct stack *stack, const char *word)
{
    for (size_t i = 0; stack && i < stack->count; i++)
        if (strstr(stack->frames[i].function, word) ||
            strstr(file_name_of(stack->frames[i].module), word))
            return true;
    return false;
}

json_t *stack_as_json(const struct stack *stack)
{
    json_t *const backtrace = must_have(json_array());
    for (size_t i = 0; stack && i < stack->count; i++) {
        const struct frame *const frame = &stack->frames[i];
        json_array_append_new(
            backtrace,
            must_have(json_pack("{ss ss si ss sI sb sb}", "function", frame->function, "file",
                                frame->file, "line", frame->line, "module", frame->module, "offset",
                                (json_int_t)frame->offset, "inlined", frame->is_inlined, "library",
                                frame->is_library)));
    }
    return backtrace;
}

void write_frame(struct text *text, const struct frame *frame)
{
    add_short_name(text, *frame->function ? frame->function : "??");
    text_printf(text, " (%s", *frame->file ? frame->file : file_name_of(frame->module));
    if (*frame->file && frame->line)
        text_printf(text, ":%d", frame->line);
    else if (!*frame->file && !*frame->function)
        text_printf(text, "+0x%" PRIx64, frame->offset);
    text_add(text, ")");
}
