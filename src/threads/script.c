#include "threads/script.h"

#include <string.h>

enum { FRAME_BYTES = 104 };

static uint64_t word_in(const uint8_t *bytes, int offset)
{
    uint64_t word;
    memcpy(&word, bytes + offset, sizeof word);
    return word;
}

static uint64_t read_member(const struct interpreter *interpreter, uint64_t object, int offset)
{
    return offset < 0 ? 0 : read_word(interpreter->target, object + (uint64_t)offset);
}

static void read_values(const struct interpreter *interpreter, uint64_t frame, uint64_t code,
                        struct script_stack *stack)
{
    const struct python_layout *const layout = interpreter->layout;
    const uint32_t locals = (uint32_t)read_member(interpreter, code, layout->outside.code_locals);
    const uint32_t size = (uint32_t)read_member(interpreter, code, layout->outside.code_stack_size);
    const uint64_t values =
        layout->outside.frame_values >= 0
            ? read_member(interpreter, frame, layout->outside.frame_values)
            : frame + (uint64_t)layout->outside.frame_locals + locals * sizeof(uint64_t);
    const size_t count = size < MAX_SCRIPT_VALUES ? size : MAX_SCRIPT_VALUES;
    stack->value_count =
        read_some(interpreter->target, values, stack->values, count * sizeof(uint64_t)) /
        sizeof(uint64_t);
}

static uint64_t first_instruction(const struct interpreter *interpreter, const uint8_t *frame,
                                  uint64_t code)
{
    const struct python_layout *const layout = interpreter->layout;
    const uint32_t copy = layout->frame_copy < 0 ? 0 : (uint32_t)word_in(frame, layout->frame_copy);
    if (copy == 0)
        return code + (uint64_t)layout->code_instructions;
    const uint64_t copies = read_member(interpreter, code, layout->code_copies);
    return read_member(interpreter, copies + copy * sizeof(uint64_t), FIRST_COPY);
}

static struct script_frame decode_frame(const struct interpreter *interpreter, const uint8_t *bytes)
{
    const struct python_layout *const layout = interpreter->layout;
    const uint64_t code = word_in(bytes, layout->frame_code) & ~(uint64_t)REFERENCE_TAG;
    const uint64_t instruction = word_in(bytes, layout->frame_instruction);
    const int64_t offset =
        layout->code_instructions >= 0
            ? (int64_t)(instruction - first_instruction(interpreter, bytes, code))
            : 2 * (int64_t)(int32_t)instruction;
    return (struct script_frame){code, offset, 0};
}

/* One C frame of the interpreter's runs several Python frames, and leaves a mark on the C stack:
 * until 3.11 a record in a chain of its own, and since then a shim among the frames. */
static void read_frames(const struct interpreter *interpreter, uint64_t state,
                        struct script_stack *stack)
{
    const struct python_layout *const layout = interpreter->layout;
    uint64_t record = read_member(interpreter, state, layout->outside.thread_c_frame);
    uint64_t frame = read_member(interpreter, state, layout->thread_frame);
    if (frame && layout->c_frame_frame >= 0)
        frame = read_member(interpreter, frame, layout->c_frame_frame);
    size_t placed = 0;
    uint8_t bytes[FRAME_BYTES] = {0};
    for (int i = 0; i < 2 * MAX_SCRIPT_FRAMES && stack->depth < MAX_SCRIPT_FRAMES &&
                    read_some(interpreter->target, frame, bytes, sizeof bytes);
         i++, frame = word_in(bytes, layout->frame_previous)) {
        if (layout->frame_owner >= 0 && bytes[layout->frame_owner] >= FIRST_OWNER_OF_A_SHIM) {
            while (placed < stack->depth)
                stack->frames[placed++].evaluator = frame;
            continue;
        }
        stack->frames[stack->depth] = decode_frame(interpreter, bytes);
        stack->frames[stack->depth++].evaluator = record;
        if (stack->depth == 1)
            read_values(interpreter, frame, stack->frames[0].code, stack);
        if (layout->outside.frame_is_entry < 0 || bytes[layout->outside.frame_is_entry])
            record = read_member(interpreter, record, layout->outside.c_frame_previous);
    }
}

void read_script_stack(const struct interpreter *interpreter, pid_t thread,
                       struct script_stack *stack)
{
    stack->depth = stack->value_count = 0;
    /* A thread has a state in each interpreter that it has entered. */
    for (size_t i = 0; i < interpreter->thread_count && !stack->depth; i++)
        if (interpreter->threads[i].id == thread)
            read_frames(interpreter, interpreter->threads[i].state, stack);
}
