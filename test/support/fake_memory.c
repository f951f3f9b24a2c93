/* The modern fake driver's buffers and kernels. */
#include "support/fake_pointers.h"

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

struct fake_allocation *fake_buffer_at(CUdeviceptr address)
{
    return address ? buffer_at(address) : NULL;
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
    if (fake_free_external(memory))
        return CUDA_SUCCESS;
    if (!buffer || buffer->start != memory)
        return fake_failure(CUDA_ERROR_INVALID_VALUE, __func__, NULL);
    fake.free_bytes += buffer->size;
    buffer->size = 0;
    return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoD(CUdeviceptr to, const void *from, size_t size)
{
    return fake_check_range(__func__, to, size);
}

CUresult cuDevicePrimaryCtxReset(CUdevice device)
{
    for (struct fake_allocation *each = buffers; each < buffers + MAX_BUFFERS; each++)
        each->size = 0;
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
    return fake_failure(CUDA_ERROR_INVALID_HANDLE, __func__,
                        "kernel is of wrong type, expected CUkernel and received CUfunction");
}

CUresult cuFuncGetName(const char **name, CUfunction kernel)
{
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

CUresult cuModuleUnload(CUmodule module)
{
    return CUDA_SUCCESS;
}

// NOLINTEND(misc-unused-parameters,readability-non-const-parameter,readability-inconsistent-declaration-parameter-name,performance-no-int-to-ptr)
