/* Built against one Python's headers, from 3.13 on. Returns 0 if its row of the table is right. */
#if __has_include(<Python.h>)
#define Py_BUILD_CORE
#include <Python.h>
#include <internal/pycore_frame.h>
#if PY_MINOR_VERSION >= 14
#include <internal/pycore_interpframe.h>
#endif

#include "util/python_layout.h"

#ifndef Py_GIL_DISABLED
#define Py_GIL_DISABLED 0
#endif

#define SAME(ours, theirs) \
    (wrong += (size_t)(ours) != (theirs) && printf("%s is not %zu\n", #ours, (size_t)(theirs)))
#define AT(ours, type, member) SAME(row->ours, offsetof(type, member))

int main(void)
{
    const struct python_layout *const row = python_layout_of(PY_MINOR_VERSION, Py_GIL_DISABLED);
    const PyASCIIObject string = {.state.kind = 1};
    unsigned state;
    int wrong = 0;
    memcpy(&state, &string.state, sizeof state);
    AT(thread_frame, PyThreadState, current_frame);
    AT(outside.thread_handle, PyThreadState, thread_id);
    AT(frame_previous, _PyInterpreterFrame, previous);
    AT(frame_code, _PyInterpreterFrame, f_executable);
    AT(frame_instruction, _PyInterpreterFrame, instr_ptr);
    AT(frame_owner, _PyInterpreterFrame, owner);
    AT(outside.frame_locals, _PyInterpreterFrame, localsplus);
    AT(code_file, PyCodeObject, co_filename);
    AT(code_name, PyCodeObject, co_qualname);
    AT(code_lines, PyCodeObject, co_linetable);
    AT(code_instructions, PyCodeObject, co_code_adaptive);
    AT(code_first_line, PyCodeObject, co_firstlineno);
    AT(outside.code_locals, PyCodeObject, co_nlocalsplus);
    AT(outside.code_stack_size, PyCodeObject, co_stacksize);
#if Py_GIL_DISABLED && PY_MINOR_VERSION >= 14
    AT(frame_copy, _PyInterpreterFrame, tlbc_index);
    AT(code_copies, PyCodeObject, co_tlbc);
    SAME(FIRST_COPY, offsetof(_PyCodeArray, entries));
#endif
    SAME(object_offset(row, BYTES_DATA), offsetof(PyBytesObject, ob_sval));
    SAME(row->outside.ascii_characters, sizeof(PyASCIIObject));
    SAME(row->outside.other_characters, sizeof(PyCompactUnicodeObject));
    SAME(1U << row->outside.kind_shift, state);
    return wrong;
}
#endif
