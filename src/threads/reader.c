#include "threads/reader.h"

#include "threads/python_objects.h"

#include <limits.h>

static uint32_t save_module(struct reader *reader, const struct module *module)
{
    if (!module)
        return 0;
    uint32_t *const offset = &reader->saved_modules[module->index];
    if (*offset)
        return *offset;
    union {
        struct saved_module module;
        char bytes[sizeof(struct saved_module) + PATH_MAX];
    } room;
    struct saved_module *const saved = &room.module;
    saved->start = module->start;
    saved->end = module->end;
    saved->bias = module->bias;
    saved->version = module->has_file ? file_version(module->path) : 0;
    format_into(saved->path, PATH_MAX, "%s", module->path);
    *offset = keep_bytes(&reader->index, saved, sizeof *saved + strlen(saved->path) + 1);
    return *offset;
}

static void add_frame(struct reader *reader, struct saved_frame frame)
{
    if (reader->depth < MAX_THREAD_FRAMES)
        reader->frames[reader->depth++] = frame;
}

static void add_script_frame(struct reader *reader, const char *file, const char *function,
                             int line)
{
    const uint32_t name = keep_text(&reader->index, function);
    if (name)
        add_frame(reader,
                  (struct saved_frame){keep_text(&reader->index, file), name, (uint64_t)line});
}

static bool runs_function(struct reader *reader, size_t native_depth, uint64_t code)
{
    for (size_t i = 0; i < native_depth; i++)
        if (function_of(reader->walker, &reader->native.frames[i]) == code)
            return true;
    return false;
}

/* A function that is written in C has no frame of Python's, and often no symbol. But it is among
 * the caller's values, and its code among the first `native_depth` frames. */
static void add_builtin(struct reader *reader, size_t native_depth)
{
    struct builtin running = {0};
    for (size_t i = 0; i < reader->script.value_count; i++) {
        struct builtin builtin;
        if (!name_builtin(&reader->interpreter, reader->script.values[i], &builtin) ||
            !runs_function(reader, native_depth, builtin.code))
            continue;
        /* pybind11's functions all share their code. */
        if (running.code && strcmp(running.name, builtin.name) != 0)
            return;
        running = builtin;
    }
    if (running.code)
        add_script_frame(reader, "", running.name, 0);
}

/* Is the Python frame run by the C frame at `index`, or by one further in? */
static bool is_due(const struct reader *reader, const struct script_frame *frame, size_t index)
{
    const struct native_stack *const native = &reader->native;
    return index + 1 >= native->depth ||
           (frame->evaluator >= native->frames[0].stack_pointer &&
            frame->evaluator < native->frames[index + 1].stack_pointer);
}

/* Returns the index of the first that is left. */
static size_t add_script_frames(struct reader *reader, size_t next, size_t native_index)
{
    const struct script_stack *const script = &reader->script;
    for (; next < script->depth && is_due(reader, &script->frames[next], native_index); next++) {
        struct script_place place;
        if (!name_script_frame(&reader->interpreter, &script->frames[next], &place))
            continue;
        if (next == 0)
            add_builtin(reader, native_index);
        add_script_frame(reader, place.file, place.function, place.line);
    }
    return next;
}

/* A program that has Python linked into it has frames of its own around the script's. */
static bool is_interpreters(const struct reader *reader, const struct module *module,
                            bool is_past_script)
{
    const struct interpreter *const interpreter = &reader->interpreter;
    if (!reader->script.depth || !module)
        return false;
    return module == interpreter->launcher ||
           (module == interpreter->module &&
            (!is_past_script || starts_with(file_name_of(module->path), "libpython")));
}

void save_stack(struct reader *reader, struct sampled_thread *thread)
{
    size_t next = 0;
    reader->depth = 0;
    for (size_t i = 0; i < reader->native.depth; i++) {
        const uint64_t address = reader->native.frames[i].address;
        const struct module *const module = module_at(reader->target, address - 1);
        if (!is_interpreters(reader, module, next == reader->script.depth))
            add_frame(reader, (struct saved_frame){save_module(reader, module), 0, address});
        next = add_script_frames(reader, next, i);
    }
    add_script_frames(reader, next, reader->native.depth);
    thread->frames =
        keep_bytes(&reader->index, reader->frames, reader->depth * sizeof *reader->frames);
    thread->depth = thread->frames ? (uint32_t)reader->depth : 0;
    thread->is_whole = reader->native.is_whole && thread->depth;
}
