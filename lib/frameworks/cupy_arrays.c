#include "frameworks/cupy_arrays.h"

#include "frameworks/array_guard.h"
#include "frameworks/python_symbols.h"

#include <stddef.h>

enum { MOST_WORDS_BEFORE_ADDRESS = 8 };

static struct {
    void *(*modules)(void);
    void *(*item)(void *dictionary, const char *key);
    void *(*attribute)(void *object, const char *name);
    void *(*call)(void *function, void *arguments);
    void *(*as_pointer)(void *number);
    int (*compare)(void *text, const char *other);
    void *(*error)(void);
    void (*clear_error)(void);
    void (*release)(void *object);
} python;

bool prepare_to_move_cupy_arrays(void)
{
    const bool is_found =
        FIND(modules, "PyImport_GetModuleDict") && FIND(item, "PyDict_GetItemString") &&
        FIND(attribute, "PyObject_GetAttrString") && FIND(call, "PyObject_CallObject") &&
        FIND(as_pointer, "PyLong_AsVoidPtr") && FIND(compare, "PyUnicode_CompareWithASCIIString") &&
        FIND(error, "PyErr_Occurred") && FIND(clear_error, "PyErr_Clear") &&
        FIND(release, "Py_DecRef");
    dlerror();
    return is_found;
}

/* Once a step has raised an error, these give NULL. */
static void *attribute_of(void *object, const char *name)
{
    return object && !python.error() ? python.attribute(object, name) : NULL;
}

static void *number_in(void *object, const char *name)
{
    void *const number = attribute_of(object, name);
    void *const value = number ? python.as_pointer(number) : NULL;
    python.release(number);
    return value;
}

/* A pool may also hold managed memory, or that of the user's own allocator. */
static bool is_from_cuda_malloc(void *memory)
{
    void *const identity = attribute_of(memory, "identity");
    const bool is_plain = identity && python.compare(identity, "Memory") == 0;
    python.release(identity);
    return is_plain;
}

static bool find_current_stream(void **handle)
{
    void *const function =
        attribute_of(python.item(python.modules(), "cupy.cuda.stream"), "get_current_stream");
    void *const stream = function ? python.call(function, NULL) : NULL;
    *handle = number_in(stream, "ptr");
    python.release(stream);
    python.release(function);
    return stream != NULL;
}

/* MemoryPointer's cannot be set from Python. Its place differs between builds of Python. */
void replace_cupy_address(void *object, uint64_t address, uint64_t replacement)
{
    uint64_t *const words = object;
    for (size_t i = 0; i <= MOST_WORDS_BEFORE_ADDRESS; i++) {
        if (words[i] == address) {
            words[i] = replacement;
            return;
        }
    }
}

void move_cupy_array(void *pointer, uint64_t block, uint64_t size)
{
    struct array_request request = {.framework = CUPY, .block = block, .size = size};
    void *const memory = attribute_of(pointer, "mem");
    request.device = (int)(intptr_t)number_in(memory, "device_id");
    const bool is_movable = is_from_cuda_malloc(memory) &&
                            (uintptr_t)number_in(memory, "ptr") == block &&
                            find_current_stream(&request.stream) && !python.error();
    python.clear_error();
    const uint64_t start = is_movable ? array_guard->move(&request) : 0;
    if (!is_movable)
        array_guard->leave_in_cache(size);
    if (start) {
        replace_cupy_address(pointer, block, start);
        replace_cupy_address(memory, block, start);
    }
    python.release(memory);
}
