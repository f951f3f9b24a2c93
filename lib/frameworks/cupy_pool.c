/* CuPy's MemoryHook hears only the thread that entered it, and takes four calls of Python for each
 * array. So this replaces the C functions behind MemoryPool.malloc and PooledMemory's destructor.
 * It uses only Python's stable ABI. */
#include "frameworks/cupy_pool.h"

#include "frameworks/array_guard.h"
#include "frameworks/cupy_arrays.h"
#include "frameworks/python_symbols.h"
#include "os/modules.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/types.h>

enum { SLOT_DEALLOC = 52, SLOT_METHODS = 64, SLOT_GETSET = 73, MOST_WORDS_BEFORE_DEALLOC = 12 };
enum { TAKES_ONE_ARGUMENT = 0x8, TAKES_VECTOR_AND_KEYWORDS = 0x82 };
enum { POOL_UNIT = 512 };

/* With one argument, `arguments` is that one, and the last two mean nothing. */
typedef void *method(void *self, void *arguments, ssize_t count, void *keywords);
typedef void *getter(void *self, void *closure);
typedef void destructor(void *self);

struct method_definition {
    const char *name;
    method *function;
    int flags;
    const char *documentation;
};

struct attribute_definition {
    const char *name;
    getter *get;
    void *set;
    const char *documentation;
    void *closure;
};

static struct {
    void *(*modules)(void);
    void *(*names_of)(void *module);
    void *(*item)(void *dictionary, const char *key);
    void *(*slot)(void *type, int slot);
    ssize_t (*as_size)(void *number, void *error);
    int (*is_raising)(void *type);
    void (*clear_error)(void);
    void (*release)(void *object);
    int (*call_soon)(int (*function)(void *), void *data);
    void *const *memory_error;
} python;

static struct {
    method *allocate;
    bool takes_vector;
    bool moves_arrays;
    destructor *destroy;
    getter *address_of_pointer;
    getter *address_of_memory;
} pool;

static const struct cache_events *events;
static _Thread_local unsigned depth;

bool is_in_cupy_pool(void)
{
    return depth > 0;
}

static uint64_t read_address(getter *get, void *object)
{
    void *const number = get(object, NULL);
    const ssize_t address = number ? python.as_size(number, NULL) : 0;
    python.release(number);
    return (uint64_t)address;
}

/* 0 if it is unknown. CuPy itself complains of a wrong one. */
static uint64_t read_size(void *arguments, ssize_t count)
{
    if (pool.takes_vector && count != 1)
        return 0;
    const ssize_t size = python.as_size(pool.takes_vector ? *(void **)arguments : arguments, NULL);
    if (size < 0)
        python.clear_error();
    return size < 0 ? 0 : (uint64_t)size;
}

static void *hooked_allocate(void *self, void *arguments, ssize_t count, void *keywords)
{
    const uint64_t size = read_size(arguments, count);
    depth++;
    is_allocating_movable_array = pool.moves_arrays;
    void *const pointer = pool.allocate(self, arguments, count, keywords);
    is_allocating_movable_array = false;
    depth--;
    const uint64_t block = pointer && size ? read_address(pool.address_of_pointer, pointer) : 0;
    if (block)
        events->allocated((struct cached_array){CUPY, block, size,
                                                (size + POOL_UNIT - 1) / POOL_UNIT * POOL_UNIT},
                          HOOK_FRAME);
    else if (!pointer && python.is_raising(*python.memory_error))
        events->ran_out(CUPY, size, HOOK_FRAME);
    if (block && pool.moves_arrays)
        move_cupy_array(pointer, block, size);
    return pointer;
}

static void hooked_destroy(void *memory)
{
    const uint64_t start = read_address(pool.address_of_memory, memory);
    const uint64_t block = pool.moves_arrays ? array_guard->find(start).block : 0;
    events->freed(CUPY, block ? block : start, HOOK_FRAME);
    if (block) {
        replace_cupy_address(memory, start, block);
        array_guard->release(start);
    }
    pool.destroy(memory);
}

static bool find_python(void)
{
    const bool is_found =
        FIND(modules, "PyImport_GetModuleDict") && FIND(names_of, "PyModule_GetDict") &&
        FIND(item, "PyDict_GetItemString") && FIND(slot, "PyType_GetSlot") &&
        FIND(as_size, "PyNumber_AsSsize_t") && FIND(is_raising, "PyErr_ExceptionMatches") &&
        FIND(clear_error, "PyErr_Clear") && FIND(release, "Py_DecRef") &&
        FIND(call_soon, "Py_AddPendingCall") && FIND(memory_error, "PyExc_MemoryError");
    dlerror();
    return is_found;
}

static void *find_type(const char *name)
{
    void *const module = python.item(python.modules(), "cupy.cuda.memory");
    void *const names = module ? python.names_of(module) : NULL;
    if (module && !names)
        python.clear_error();
    return names ? python.item(names, name) : NULL;
}

static void *find_slot(const char *type_name, int slot)
{
    void *const type = find_type(type_name);
    void *const found = type ? python.slot(type, slot) : NULL;
    if (type && !found)
        python.clear_error();
    return found;
}

static getter *find_address_getter(const char *type_name)
{
    for (const struct attribute_definition *each = find_slot(type_name, SLOT_GETSET);
         each && each->name; each++)
        if (strcmp(each->name, "ptr") == 0)
            return each->get;
    return NULL;
}

static struct method_definition *find_allocator(void)
{
    for (struct method_definition *each = find_slot("MemoryPool", SLOT_METHODS); each && each->name;
         each++)
        if (strcmp(each->name, "malloc") == 0 &&
            (each->flags == TAKES_ONE_ARGUMENT || each->flags == TAKES_VECTOR_AND_KEYWORDS))
            return each;
    return NULL;
}

/* Its place in the type differs between builds of Python. */
static destructor **find_destructor(void)
{
    destructor *const wanted = __extension__(destructor *) find_slot("PooledMemory", SLOT_DEALLOC);
    destructor **const words = find_type("PooledMemory");
    for (size_t i = 0; wanted && i <= MOST_WORDS_BEFORE_DEALLOC; i++)
        if (words[i] == wanted)
            return &words[i];
    return NULL;
}

void follow_cupy_pool(const struct cache_events *given)
{
    if (events || !find_python())
        return;
    struct method_definition *const allocator = find_allocator();
    destructor **const destroy = find_destructor();
    pool.address_of_pointer = find_address_getter("MemoryPointer");
    pool.address_of_memory = find_address_getter("BaseMemory");
    if (!allocator || !destroy || !pool.address_of_pointer || !pool.address_of_memory)
        return;
    events = given;
    pool.allocate = allocator->function;
    pool.takes_vector = allocator->flags == TAKES_VECTOR_AND_KEYWORDS;
    pool.moves_arrays = array_guard && prepare_to_move_cupy_arrays();
    pool.destroy = *destroy;
    *destroy = hooked_destroy;
    allocator->function = hooked_allocate;
    events->followed(CUPY);
}

static int follow_with_gil(void *given)
{
    follow_cupy_pool(given);
    return 0;
}

void follow_loaded_cupy_pool(const struct cache_events *given)
{
    if (find_module("memory_hook.") && find_python())
        python.call_soon(follow_with_gil, (void *)given);
}
