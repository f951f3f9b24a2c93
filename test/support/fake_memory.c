/* The modern fake driver's buffers and kernels. */
#include "support/fake_pointers.h"

#include <dlfcn.h>
#include <sys/mman.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters,readability-non-const-parameter,readability-inconsistent-declaration-parameter-name,performance-no-int-to-ptr)

enum { MAX_BUFFERS = 64 };
static struct fake_allocation buffers[MAX_BUFFERS];

static struct fake_allocation *buffer_at(CUdeviceptr address)
{
    for (struct fake_allocation *each = buffers; each < buffers + MAX_BUFFERS; each++)
        if (address ? address - each->start < each->size : !each->size)
            return each;
    return NULL;
}

/* Managed buffers take the lowest granules that are free, so they lie side by side, and a freed
 * address is soon used again. */
enum { GRANULE = 2 << 20, MANAGED_GRANULES = 256 };
static struct fake_allocation managed[MANAGED_GRANULES];

static struct fake_allocation *managed_in(CUdeviceptr start, size_t size)
{
    for (struct fake_allocation *each = managed; each < managed + MANAGED_GRANULES; each++)
        if (each->size && start < each->start + each->size && each->start < start + size)
            return each;
    return NULL;
}

struct fake_allocation *fake_buffer_at(CUdeviceptr address)
{
    struct fake_allocation *const buffer = address ? buffer_at(address) : NULL;
    return buffer ? buffer : managed_in(address, 1);
}

CUresult cuMemAllocManaged(CUdeviceptr *memory, size_t size, unsigned flags)
{
    static CUdeviceptr range;
    const size_t range_size = (size_t)MANAGED_GRANULES * GRANULE;
    if (!range && fake.moves_bytes)
        range = fake_reserve(range_size);
    if (!range)
        cuMemAddressReserve(&range, range_size, 0, 0, 0);
    for (size_t at = 0; size <= range_size - at; at += GRANULE) {
        if (managed_in(range + at, size))
            continue;
        *memory = range + at;
        managed[at / GRANULE] = (struct fake_allocation){*memory, size, fake_current_context()};
        mprotect((void *)*memory, size, PROT_READ | PROT_WRITE);
        return CUDA_SUCCESS;
    }
    return fake_failure(CUDA_ERROR_OUT_OF_MEMORY, __func__, NULL);
}

static bool free_managed(CUdeviceptr memory)
{
    struct fake_allocation *const buffer = managed_in(memory, 1);
    if (!buffer || buffer->start != memory)
        return false;
    mprotect((void *)memory, buffer->size, PROT_NONE);
    buffer->size = 0;
    return true;
}

CUresult cuMemAdvise(CUdeviceptr start, size_t size, CUmem_advise advice,
#if CUDA_VERSION >= 13000
                     CUmemLocation place)
#else
                     CUdevice place)
#endif
{
    return fake_check_range(__func__, start, size);
}

CUresult cuStreamAttachMemAsync(CUstream stream, CUdeviceptr start, size_t size, unsigned flags)
{
    const struct fake_allocation *const buffer = managed_in(start, 1);
    return buffer && buffer->start == start && (!size || size == buffer->size)
               ? CUDA_SUCCESS
               : fake_failure(CUDA_ERROR_INVALID_VALUE, __func__, NULL);
}

/* cuMemHostAlloc gives out this library's static memory. */
static bool is_allocated_on_host(const void *memory)
{
    Dl_info own;
    Dl_info given;
    return fake_is_pinned(memory) ||
           (dladdr(buffers, &own) && dladdr(memory, &given) && own.dli_fbase == given.dli_fbase);
}

CUresult cuMemFreeHost(void *memory)
{
    return is_allocated_on_host(memory) && (uintptr_t)memory % sizeof(cuuint32_t) == 0
               ? CUDA_SUCCESS
               : fake_failure(CUDA_ERROR_INVALID_VALUE, __func__, NULL);
}

CUresult cuMemHostUnregister(void *memory)
{
    return is_allocated_on_host(memory) ? fake_failure(CUDA_ERROR_INVALID_VALUE, __func__, NULL)
                                        : CUDA_SUCCESS;
}

CUresult cuMemHostGetFlags(unsigned *flags, void *memory)
{
    *flags = 0;
    return is_allocated_on_host(memory) ? CUDA_SUCCESS
                                        : fake_failure(CUDA_ERROR_INVALID_VALUE, __func__, NULL);
}

/* The CPU cannot touch a buffer, even once it is freed. */
CUresult cuMemAlloc(CUdeviceptr *memory, size_t size)
{
    static CUdeviceptr unused;
    CUcontext context = NULL;
    cuCtxGetCurrent(&context);
    if (fake.lacks_context)
        return fake_failure(CUDA_ERROR_INVALID_CONTEXT, __func__, NULL);
    if (size >= fake.free_bytes || !buffer_at(0))
        return fake_failure(CUDA_ERROR_OUT_OF_MEMORY, __func__, NULL);
    if (fake.moves_bytes)
        unused = fake_reserve(size);
    if (!unused)
        unused = (uintptr_t)mmap(NULL, 1 << 30, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *memory = fake.next_address ? fake.next_address : unused;
    *buffer_at(0) = (struct fake_allocation){*memory, size, context};
    unused += size + 512;
    fake.next_address = 0;
    fake.free_bytes -= size;
    return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr memory)
{
    struct fake_allocation *const buffer = buffer_at(memory);
    if (fake_free_external(memory) || free_managed(memory))
        return CUDA_SUCCESS;
    if (!buffer || buffer->start != memory)
        return fake_failure(CUDA_ERROR_INVALID_VALUE, __func__, NULL);
    fake.free_bytes += buffer->size;
    buffer->size = 0;
    return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoD(CUdeviceptr to, const void *from, size_t size)
{
    const CUresult status = fake_check_range(__func__, to, size);
    return status || !fake.moves_bytes ? status : cuMemcpy(to, (uintptr_t)from, size);
}

CUresult cuDevicePrimaryCtxReset(CUdevice device)
{
    for (struct fake_allocation *each = buffers; each < buffers + MAX_BUFFERS; each++)
        each->size = 0;
    for (size_t i = 0; i < MANAGED_GRANULES; i++)
        free_managed(managed[i].start);
    return CUDA_SUCCESS;
}

/* A second one crashes. */
CUresult cuStreamDestroy(CUstream stream)
{
    static const char alive = 1;
    static const volatile char *state = &alive;
    const bool was_alive = *state; // NOLINT(clang-analyzer-core.NullDereference)
    state = NULL;
    return was_alive ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}

CUresult cuKernelGetName(const char **name, CUkernel kernel)
{
    if (!fake_library_of(kernel))
        return fake_failure(CUDA_ERROR_INVALID_HANDLE, __func__,
                            "kernel is of wrong type, expected CUkernel and received CUfunction");
    *name = ((CUfunction)kernel)->symbol;
    return CUDA_SUCCESS;
}

CUresult cuFuncGetName(const char **name, CUfunction kernel)
{
    if (fake_library_of(kernel))
        return fake_failure(CUDA_ERROR_INVALID_HANDLE, __func__, NULL);
    *name = kernel->symbol;
    return CUDA_SUCCESS;
}

CUresult cuFuncGetParamInfo(CUfunction kernel, size_t index, size_t *offset, size_t *size)
{
    *offset = 8 * index;
    *size = 8;
    return index < kernel->word_count
               ? CUDA_SUCCESS
               : fake_failure(CUDA_ERROR_INVALID_VALUE, __func__,
                              "paramIndex outside of kernel parameter count");
}

CUresult cuKernelGetParamInfo(CUkernel kernel, size_t index, size_t *offset, size_t *size)
{
    return cuFuncGetParamInfo((CUfunction)kernel, index, offset, size);
}

CUresult cuModuleUnload(CUmodule module)
{
    return CUDA_SUCCESS;
}

// NOLINTEND(misc-unused-parameters,readability-non-const-parameter,readability-inconsistent-declaration-parameter-name,performance-no-int-to-ptr)
