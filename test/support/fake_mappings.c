/* The modern fake driver's own mappings. Their memory is the host's, so that a test can play the
 * kernel, and an unmapped address gives a segfault. It has no compiler for the guard's kernel. */
#include "support/fake_pointers.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters,readability-non-const-parameter,readability-inconsistent-declaration-parameter-name,performance-no-int-to-ptr)

enum { GRANULE = 2 << 20, NOTHING = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE };

enum { MAX_MAPPINGS = 256 };
static struct fake_allocation mappings[MAX_MAPPINGS];

struct fake_allocation *fake_mapping_at(CUdeviceptr address)
{
    for (size_t i = 0; i < MAX_MAPPINGS; i++)
        if (address - mappings[i].start < mappings[i].size)
            return &mappings[i];
    return NULL;
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice device)
{
    *bytes = (size_t)80 << 30U;
    return CUDA_SUCCESS;
}

CUresult cuMemGetAllocationGranularity(size_t *granule, const CUmemAllocationProp *kind,
                                       CUmemAllocationGranularity_flags option)
{
    *granule = GRANULE;
    return CUDA_SUCCESS;
}

CUresult cuMemAddressReserve(CUdeviceptr *start, size_t size, size_t alignment, CUdeviceptr wish,
                             unsigned long long flags)
{
    void *const range = mmap(NULL, size + GRANULE, PROT_NONE, NOTHING, -1, 0);
    *start = ((uintptr_t)range + GRANULE - 1) / GRANULE * GRANULE;
    return range == MAP_FAILED ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_SUCCESS;
}

CUresult cuMemCreate(CUmemGenericAllocationHandle *pages, size_t size,
                     const CUmemAllocationProp *kind, unsigned long long flags)
{
    const int file = size > fake.free_bytes ? -1 : memfd_create("pages", MFD_CLOEXEC);
    if (file < 0 || ftruncate(file, (off_t)size) != 0)
        return fake_failure(CUDA_ERROR_OUT_OF_MEMORY, __func__, NULL);
    fake.free_bytes -= size;
    *pages = (unsigned)file;
    return CUDA_SUCCESS;
}

CUresult cuMemRelease(CUmemGenericAllocationHandle pages)
{
    fake.free_bytes += (size_t)lseek((int)pages, 0, SEEK_END);
    return close((int)pages) ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

static CUresult replace(CUdeviceptr start, size_t size, int flags, int file)
{
    return mmap((void *)start, size, PROT_NONE, flags | MAP_FIXED, file, 0) == MAP_FAILED
               ? CUDA_ERROR_INVALID_VALUE
               : CUDA_SUCCESS;
}

CUresult cuMemMap(CUdeviceptr start, size_t size, size_t offset, CUmemGenericAllocationHandle pages,
                  unsigned long long flags)
{
    size_t place = 0;
    while (place < MAX_MAPPINGS && mappings[place].size)
        place++;
    if (place == MAX_MAPPINGS)
        return CUDA_ERROR_OUT_OF_MEMORY;
    mappings[place] = (struct fake_allocation){start, size, NULL};
    return replace(start, size, MAP_SHARED, (int)pages);
}

CUresult cuMemUnmap(CUdeviceptr start, size_t size)
{
    struct fake_allocation *const mapping = fake_mapping_at(start);
    if (mapping)
        mapping->size = 0;
    return replace(start, size, NOTHING, -1);
}

CUresult cuMemSetAccess(CUdeviceptr start, size_t size, const CUmemAccessDesc *access, size_t count)
{
    return mprotect((void *)start, size, PROT_READ | PROT_WRITE) ? CUDA_ERROR_INVALID_VALUE
                                                                 : CUDA_SUCCESS;
}

CUresult cuMemExportToShareableHandle(void *shared, CUmemGenericAllocationHandle pages,
                                      CUmemAllocationHandleType type, unsigned long long flags)
{
    *(int *)shared = dup((int)pages);
    return CUDA_SUCCESS;
}

CUresult cuMemImportFromShareableHandle(CUmemGenericAllocationHandle *pages, void *shared,
                                        CUmemAllocationHandleType type)
{
    *pages = (unsigned)dup((int)(uintptr_t)shared);
    return CUDA_SUCCESS;
}

/* Its handle is the descriptor. */
CUresult cuImportExternalMemory(CUexternalMemory *memory,
                                const CUDA_EXTERNAL_MEMORY_HANDLE_DESC *pages)
{
    *memory = (CUexternalMemory)(uintptr_t)pages->handle.fd;
    return CUDA_SUCCESS;
}

/* Such a buffer belongs to the current context, and outlives the handle. */
CUresult cuExternalMemoryGetMappedBuffer(CUdeviceptr *start, CUexternalMemory memory,
                                         const CUDA_EXTERNAL_MEMORY_BUFFER_DESC *part)
{
    CUresult status = cuMemAddressReserve(start, part->size, 0, 0, 0);
    if (status == CUDA_SUCCESS)
        status = cuMemMap(*start, part->size, 0, (uintptr_t)memory, 0);
    return status ? status : cuCtxGetCurrent(&fake_mapping_at(*start)->context);
}

CUresult cuDestroyExternalMemory(CUexternalMemory memory)
{
    return close((int)(uintptr_t)memory) ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

bool fake_free_external(CUdeviceptr start)
{
    const struct fake_allocation *const buffer = fake_mapping_at(start);
    return buffer && buffer->context && buffer->start == start &&
           cuMemUnmap(start, buffer->size) == CUDA_SUCCESS;
}

/* These three know nothing of mappings. */
CUresult cuIpcGetMemHandle(CUipcMemHandle *handle, CUdeviceptr memory)
{
    return CUDA_ERROR_INVALID_VALUE;
}

CUresult cuIpcOpenMemHandle(CUdeviceptr *memory, CUipcMemHandle handle, unsigned flags)
{
    return CUDA_ERROR_INVALID_VALUE;
}

CUresult cuIpcCloseMemHandle(CUdeviceptr memory)
{
    return CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemGetAddressRange(CUdeviceptr *start, size_t *size, CUdeviceptr address)
{
    *start = address / GRANULE * GRANULE;
    *size = GRANULE;
    return CUDA_SUCCESS;
}

CUresult cuMemsetD8Async(CUdeviceptr start, unsigned char value, size_t size, CUstream stream)
{
    memset(fake_gpu_view(start), value, size);
    return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoHAsync(void *to, CUdeviceptr from, size_t size, CUstream stream)
{
    memcpy(fake_gpu_view((uintptr_t)to), fake_gpu_view(from), size);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetDefaultMemPool(CUmemoryPool *pool, CUdevice device)
{
    *pool = (CUmemoryPool)&fake;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetMemPool(CUmemoryPool *pool, CUdevice device)
{
    return cuDeviceGetDefaultMemPool(pool, device);
}

/* As for a pool that has given out nothing. */
CUresult cuMemPoolGetAttribute(CUmemoryPool pool, CUmemPool_attribute attribute, void *value)
{
    *(cuuint64_t *)value = 0;
    return CUDA_SUCCESS;
}

CUresult cuMemAllocAsync(CUdeviceptr *memory, size_t size, CUstream stream)
{
    return cuMemAlloc(memory, size);
}

CUresult cuMemFreeAsync(CUdeviceptr memory, CUstream stream)
{
    return cuMemFree(memory);
}

// NOLINTEND(misc-unused-parameters,readability-non-const-parameter,readability-inconsistent-declaration-parameter-name,performance-no-int-to-ptr)
