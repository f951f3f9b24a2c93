/* Offsets in CPython's own structs, on a 64-bit machine; -1 for a member that a version lacks. */
#ifndef UTIL_PYTHON_LAYOUT_H
#define UTIL_PYTHON_LAYOUT_H

#include "util/text.h"

#include <stdint.h>

struct python_layout {
    int minor;
    bool is_free_threaded;
    int thread_frame, c_frame_frame;
    int frame_previous, frame_code, frame_instruction, frame_owner;
    int code_file, code_name, code_lines, code_instructions, code_first_line;
    int frame_copy, code_copies; /* where each thread runs its own copy of the instructions */

    /* Only a reader in another process needs the rest. */
    struct {
        int runtime_interpreters, interpreter_threads; /* -1 where the runtime lists them itself */
        int thread_handle, thread_c_frame, c_frame_previous;
        int frame_is_entry, frame_locals, frame_values;
        int code_locals, code_stack_size;
        int ascii_characters, other_characters, kind_shift;
    } outside;
};

enum { FIRST_OWNER_OF_A_SHIM = 3, REFERENCE_TAG = 3, FIRST_COPY = 8 };

/* These are the same in every version, and are for `object_offset`. */
enum { OBJECT_TYPE = 8, OBJECT_LENGTH = 16, BYTES_DATA = 32 };

/* An object's head is longer in a free-threaded build. */
static inline int object_offset(const struct python_layout *layout, int usual_offset)
{
    return usual_offset + (layout->is_free_threaded ? 16 : 0);
}

/* For version 3.MINOR. NULL for one that is not known. */
const struct python_layout *python_layout_of(long minor, bool is_free_threaded);

/* Adds a character of a Python string, as UTF-8. */
void add_python_character(struct text *text, uint32_t character);

#endif
