#include "agent/code/kernels.h"

#include "agent/accesses/table.h"
#include "agent/accesses/unchecked.h"
#include "agent/code/images.h"
#include "agent/record/recorder.h"
#include "agent/registry/shared_record.h"
#include "frameworks/library_kernels.h"
#include "os/lock.h"

/* Work may refer to code for any time, so none is freed, and a program that compiles without end
 * has only its first kernels checked. */
enum { MOST_KERNELS = 1 << 13 };

struct entry {
    struct table_key key;
    uint32_t kernel;
    uint64_t unloads; /* of the record, plus 1; a handle may be another kernel's after one */
    uint64_t image;
    struct known_kernel known;
};

DEFINE_LOCK(kernels)
static struct table kernels;

static struct known_kernel read_kernel(struct record *record, CUfunction handle,
                                       const struct kernel *kernel, struct image *image)
{
    static atomic_uint count;
    const char *const symbol = in_store(&record->store, kernel->symbol);
    struct known_kernel known = {.is_own = !is_library_kernel(symbol, module_of_image(image)) &&
                                           !kernel->is_collective};
    if (image && !kernel->is_collective && count++ < MOST_KERNELS)
        known.code = find_code_in_image(image, symbol);
    if (known.code && known.is_own)
        known.variables = find_variables(known.code, handle, kernel->is_of_library);
    const struct code_traits traits =
        known.code ? traits_of_code(known.code)
                   : (struct code_traits){.may_poll = true, .may_signal = true};
    known.is_gate = (traits.may_poll && known.is_own) || kernel->is_collective;
    known.may_signal = traits.may_signal && !kernel->is_collective;
    known.has_shared_memory = known.is_own && limits_of(record, handle).static_shared > 0;
    if (!known.code && !kernel->is_collective)
        count_unchecked(UNCHECKED_KERNEL);
    return known;
}

struct known_kernel learn_code(CUfunction handle, uint32_t kernel)
{
    struct record *const record = record_in_use();
    const uint64_t unloads = record->unloads + 1;
    lock_kernels();
    const struct entry *const found = find_in_table(&kernels, (uintptr_t)handle, 1);
    struct entry entry = found ? *found : (struct entry){.key = {(uintptr_t)handle, 1}};
    unlock_kernels();
    if (!kernel)
        return (struct known_kernel){.is_gate = true, .may_signal = true};
    if (entry.unloads == unloads && entry.kernel == kernel)
        return entry.known;
    const struct kernel *const described = in_store(&record->store, kernel);
    struct image *const image = image_of_kernel(handle, described->is_of_library);
    if (entry.kernel != kernel || entry.image != serial_of_image(image))
        entry.known = read_kernel(record, handle, described, image);
    entry.kernel = kernel;
    entry.unloads = unloads;
    entry.image = serial_of_image(image);
    lock_kernels();
    struct entry *const kept = find_or_add_entry(&kernels, (uintptr_t)handle, sizeof *kept);
    if (kept)
        *kept = entry;
    unlock_kernels();
    return entry.known;
}
