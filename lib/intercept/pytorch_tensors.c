/* The allocator's virtual functions change their places with each release, so they are found by
 * their names. Those spell out the parameters, so a function that has changed is not found. */
#include "intercept/pytorch_tensors.h"

#include "frameworks/array_guard.h"
#include "intercept/event.h"
#include "intercept/exports.h"
#include "intercept/local_symbols.h"
#include "intercept/module_tables.h"
#include "os/modules.h"
#include "util/text.h"

#include <stdatomic.h>
#include <stdlib.h>

enum { MOST_VIRTUAL_FUNCTIONS = 128 };

typedef void deleter(void *context);

/* c10::DataPtr, c10::cuda::CUDAStream, and ShareableHandle with its std::string. */
struct data_pointer {
    void *data;
    deleter *destroy;
    void *context;
    int8_t device_type;
    int8_t device;
};

struct stream {
    uint64_t device;
    int64_t id;
};

struct shareable_handle {
    ptrdiff_t offset;
    char *text;
    size_t length;
    size_t capacity;
};

static struct stream (*current_stream)(int8_t device);
static void *(*handle_of_stream)(const struct stream *stream);
static deleter *_Atomic caches_deleter;

static void (*next_record_stream)(void *allocator, const struct data_pointer *pointer,
                                  struct stream stream);
static void *(*next_base)(void *allocator, void *data, size_t *size);
static void *(*next_share)(struct shareable_handle *result, void *allocator, void *data);
static void (*next_delete)(void *allocator, void *data);
static deleter *(*next_deleter)(const void *allocator);
static void (*next_begin_pool)(void *allocator, int8_t device, uint64_t id, uint64_t second_id,
                               void *filter);
static void (*next_end_pool)(void *allocator, int8_t device, uint64_t id, uint64_t second_id);

static atomic_bool is_prepared;

/* Graphs and torch.cuda.MemPool go by the addresses of their pools' tensors. */
static atomic_int pools_in_use;

static void *block_of(const void *data)
{
    return as_pointer(array_guard->find((uintptr_t)data).block);
}

__attribute__((hot)) static void delete_tensor(void *data)
{
    void *const block = block_of(data);
    caches_deleter(block ? block : data);
    if (block)
        array_guard->release((uintptr_t)data);
}

static void hooked_record_stream(void *allocator, const struct data_pointer *pointer,
                                 struct stream stream)
{
    struct data_pointer original = *pointer;
    void *const block = pointer->destroy == delete_tensor ? block_of(pointer->data) : NULL;
    if (block) {
        array_guard->note_other_stream((uintptr_t)pointer->data);
        original.data = original.context = block;
        original.destroy = caches_deleter;
    }
    next_record_stream(allocator, &original, stream);
}

static void *hooked_base(void *allocator, void *data, size_t *size)
{
    const struct moved_array moved = array_guard->find((uintptr_t)data);
    if (!moved.block)
        return next_base(allocator, data, size);
    if (size)
        *size = moved.size;
    return data;
}

/* PyTorch takes a text of just that length for one of cudaIpcGetMemHandle. */
static void *hooked_share(struct shareable_handle *result, void *allocator, void *data)
{
    const size_t length = sizeof(CUipcMemHandle);
    char *const text = block_of(data) ? calloc(1, length + 1) : NULL;
    if (!text || !array_guard->share((uintptr_t)data, text)) {
        free(text);
        return next_share(result, allocator, data);
    }
    *result = (struct shareable_handle){0, text, length, length};
    return result;
}

static void hooked_delete(void *allocator, void *data)
{
    if (block_of(data))
        delete_tensor(data);
    else
        next_delete(allocator, data);
}

/* An extension calls this to free what it has allocated. PyTorch's own bindings compare it with the
 * deleters of a graph's tensors, which are not moved. */
static deleter *hooked_deleter(const void *allocator)
{
    deleter *const own = next_deleter(allocator);
    const char *const caller = file_name_of(place_address(__builtin_return_address(0)).path);
    return own == caches_deleter && !starts_with(caller, "libtorch_python") ? delete_tensor : own;
}

static void hooked_begin_pool(void *allocator, int8_t device, uint64_t id, uint64_t second_id,
                              void *filter)
{
    pools_in_use++;
    next_begin_pool(allocator, device, id, second_id, filter);
}

static void hooked_end_pool(void *allocator, int8_t device, uint64_t id, uint64_t second_id)
{
    next_end_pool(allocator, device, id, second_id);
    pools_in_use--;
}

#define ALLOCATOR "3c104cuda20CUDACachingAllocator6Native22NativeCachingAllocator"
#define HOOKS(ROW)                                                                          \
    ROW(record_stream, "_ZN" ALLOCATOR "12recordStreamERKNS_7DataPtrENS0_10CUDAStreamE")    \
    ROW(base, "_ZN" ALLOCATOR "17getBaseAllocationEPvPm")                                   \
    ROW(share, "_ZN" ALLOCATOR "14shareIpcHandleEPv")                                       \
    ROW(delete, "_ZN" ALLOCATOR "10raw_deleteEPv")                                          \
    ROW(deleter, "_ZNK" ALLOCATOR "11raw_deleterEv")                                        \
    ROW(begin_pool,                                                                         \
        "_ZN" ALLOCATOR "19beginAllocateToPoolEaSt4pairIyyESt8functionIFbP11CUstream_stEE") \
    ROW(end_pool, "_ZN" ALLOCATOR "17endAllocateToPoolEaSt4pairIyyE")

/* The last is not hooked. It shows that std::string has the layout above. */
#define SYMBOL(name, symbol) symbol,
static const char *const symbols[] = {HOOKS(SYMBOL) "_ZN" ALLOCATOR "4nameB5cxx11Ev"};

/* 0 if the table lacks it. */
static uintptr_t find_entry(const struct dl_phdr_info *module, void *const *functions,
                            uintptr_t function)
{
    for (size_t i = 0; function && i < MOST_VIRTUAL_FUNCTIONS &&
                       is_in_segment(module, (uintptr_t)&functions[i], PF_R);
         i++)
        if ((uintptr_t)functions[i] == function)
            return (uintptr_t)&functions[i];
    return 0;
}

#define FIND_EXPORT(name, symbol) \
    ((name) = __extension__(__typeof__(name)) find_export(PYTORCH_ALLOCATOR_FILE, symbol).address)

bool prepare_to_move_tensors(const struct dl_phdr_info *module, void *const *functions)
{
    uintptr_t originals[COUNT_OF(symbols)];
    uintptr_t entries[COUNT_OF(symbols)];
    if (!FIND_EXPORT(current_stream, "_ZN3c104cuda20getCurrentCUDAStreamEa") ||
        !FIND_EXPORT(handle_of_stream, "_ZNK3c104cuda10CUDAStream6streamEv"))
        return false;
    find_local_functions(module, COUNT_OF(symbols), symbols, originals);
    for (size_t i = 0; i < COUNT_OF(symbols); i++) {
        entries[i] = find_entry(module, functions, originals[i]);
        if (!entries[i])
            return false;
    }
    size_t row = 0;
#define INSTALL(name, symbol)                                                        \
    next_##name = __extension__(__typeof__(next_##name)) as_pointer(originals[row]); \
    overwrite_word(module, entries[row++], (uintptr_t)hooked_##name);
    HOOKS(INSTALL)
    is_prepared = true;
    return true;
}

bool are_tensors_movable(void)
{
    return is_prepared && !pools_in_use;
}

__attribute__((hot)) void move_tensor(void *pointer, size_t size)
{
    struct data_pointer *const tensor = pointer;
    if (!caches_deleter)
        caches_deleter = tensor->destroy;
    if (tensor->data != tensor->context || tensor->destroy != caches_deleter) {
        array_guard->leave_in_cache(size);
        return;
    }
    const struct stream stream = current_stream(tensor->device);
    const uint64_t start = array_guard->move(&(struct array_request){
        PYTORCH, (uintptr_t)tensor->data, size, tensor->device, handle_of_stream(&stream)});
    if (!start)
        return;
    tensor->data = tensor->context = as_pointer(start);
    tensor->destroy = delete_tensor;
}
