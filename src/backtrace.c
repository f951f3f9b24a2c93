#include "backtrace.h"

#include "util/text.h"

#include <stdlib.h>

enum { MOST_FRAMES = 20, ENOUGH_FRAMES = 10, LONGEST_FUNCTION = 200 };

static void keep_frame(const cucheck_frame *frame, int owner, void *data)
{
    struct named_stack *const stack = data;
    if (stack->count == COUNT_OF(stack->frames))
        return;
    char *const function =
        malloc(LONGEST_FUNCTION + sizeof "..." + strlen(frame->file) + strlen(frame->module) + 2);
    if (!function)
        return;
    const bool is_long = strlen(frame->function) > LONGEST_FUNCTION;
    format_into(function, LONGEST_FUNCTION + sizeof "...", "%.*s%s", LONGEST_FUNCTION,
                frame->function, is_long ? "..." : "");
    char *const file = function + strlen(function) + 1;
    char *const module = stpcpy(file, frame->file) + 1;
    stpcpy(module, frame->module);
    stack->frames[stack->count++] =
        (struct named_frame){{function, file, module, frame->offset, frame->line, frame->inlined},
                             (enum frame_owner)owner,
                             function};
}

void add_named_frames(struct named_stack *named, const struct saved_stack *stack, bool trims)
{
    cucheck_visit_stack_(stack, trims, keep_frame, named);
}

void clear_named_stack(struct named_stack *named)
{
    while (named->count)
        free(named->frames[--named->count].strings);
}

/* Without what starts a program or a thread, which is the same in all. */
static size_t useful_depth(const struct named_stack *stack)
{
    size_t depth = stack->count;
    while (depth && stack->frames[depth - 1].owner == OWNER_SYSTEM)
        depth--;
    return depth ? depth : stack->count;
}

enum worth { WORTH_NOTHING, WORTH_LITTLE, WORTH_SOME, WORTH_MUCH, WORTH_MOST };

static bool is_users(const struct named_stack *stack, size_t index)
{
    return index < stack->count && stack->frames[index].owner == OWNER_USER;
}

static bool is_same_place(const cucheck_frame *one, const cucheck_frame *other)
{
    return one->offset == other->offset && one->line == other->line &&
           strcmp(one->function, other->function) == 0 && strcmp(one->file, other->file) == 0;
}

static bool is_recursion(const struct named_stack *stack, size_t index)
{
    enum { LONGEST_CYCLE = 4 };
    const cucheck_frame *const at = &stack->frames[index].at;
    for (size_t cycle = 1; cycle <= LONGEST_CYCLE && 2 * cycle <= index; cycle++)
        if (is_same_place(at, &stack->frames[index - cycle].at) &&
            is_same_place(at, &stack->frames[index - 2 * cycle].at))
            return true;
    return false;
}

/* Of a library's frames, those at which it is entered and left say the most. */
static enum worth worth_of(const struct named_stack *stack, size_t index)
{
    const struct named_frame *const frame = &stack->frames[index];
    if (frame->owner == OWNER_CUCHECK || is_recursion(stack, index))
        return WORTH_NOTHING;
    if (index == 0)
        return WORTH_MOST;
    if (frame->owner == OWNER_USER)
        return WORTH_MUCH;
    const bool is_entered =
        index + 1 == stack->count || strcmp(frame->at.module, frame[1].at.module) != 0;
    if (is_entered || is_users(stack, index + 1))
        return WORTH_SOME;
    const bool is_of_c =
        frame->owner == OWNER_SYSTEM && strcmp(frame->at.module, SCRIPT_MODULE) != 0;
    if (!*frame->at.function || is_of_c)
        return WORTH_NOTHING;
    return strcmp(frame->at.module, frame[-1].at.module) != 0 ? WORTH_SOME : WORTH_LITTLE;
}

/* The worthiest first, and among equals the innermost. */
static void choose_frames(const struct named_stack *stack, size_t depth,
                          const struct named_frame *telling, bool *is_kept)
{
    size_t kept = 0;
    for (enum worth worth = WORTH_MOST; worth > WORTH_NOTHING; worth--)
        for (size_t i = 0;
             i < depth && kept < (worth == WORTH_LITTLE ? ENOUGH_FRAMES : MOST_FRAMES); i++)
            if ((&stack->frames[i] == telling ? WORTH_MOST : worth_of(stack, i)) == worth) {
                is_kept[i] = true;
                kept++;
            }
}

static json_t *frame_object(const struct named_frame *frame)
{
    const cucheck_frame *const at = &frame->at;
    return json_pack("{so so si so sI sb so*}", "function", json_text(at->function), "file",
                     json_text(at->file), "line", at->line, "module", json_text(at->module),
                     "offset", (json_int_t)(at->offset & INT64_MAX), "inlined", at->inlined,
                     "library", frame->owner == OWNER_USER ? NULL : json_true());
}

json_t *backtrace_of_named(const struct named_stack *stack, const struct named_frame *telling)
{
    bool is_kept[COUNT_OF(stack->frames)] = {false};
    const size_t depth = useful_depth(stack);
    choose_frames(stack, depth, telling, is_kept);
    json_t *const frames = json_array();
    for (size_t i = 0; i < depth; i++) {
        if (!is_kept[i])
            continue;
        json_t *const frame = frame_object(&stack->frames[i]);
        json_int_t left_out = 0;
        for (size_t next = i + 1; next < depth && !is_kept[next]; next++)
            left_out += stack->frames[next].owner != OWNER_CUCHECK;
        if (left_out)
            json_object_set_new(frame, "left_out", json_integer(left_out));
        json_array_append_new(frames, frame);
    }
    return frames;
}

json_t *backtrace_of(const struct saved_stack *stack)
{
    struct named_stack *const named = calloc(1, sizeof *named);
    if (!named)
        return NULL;
    add_named_frames(named, stack, true);
    json_t *const frames = backtrace_of_named(named, NULL);
    clear_named_stack(named);
    free(named);
    return frames;
}
