/* The modern fake driver's memory under `moves_bytes`. It is mapped twice, since mprotect on pinned
 * or managed memory does not disturb a GPU. Bytes move at once, even behind slow work. */
#include "support/fake_pointers.h"
#include "support/fake_streams.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters,readability-non-const-parameter,readability-inconsistent-declaration-parameter-name,performance-no-int-to-ptr)

enum { MAX_PINNED = 16 };
static const size_t room = (size_t)1 << 30U;

static char *for_host, *for_gpu;
static const void *pinned[MAX_PINNED];

static void map_twice(void)
{
    const int file = memfd_create("bytes", MFD_CLOEXEC);
    if (file < 0 || ftruncate(file, (off_t)room) != 0)
        abort();
    for_host = mmap(NULL, room, PROT_NONE, MAP_SHARED, file, 0);
    for_gpu = mmap(NULL, room, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (for_host == MAP_FAILED || for_gpu == MAP_FAILED)
        abort();
    close(file);
}

CUdeviceptr fake_reserve(size_t size)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static atomic_size_t used;
    const size_t page = (size_t)getpagesize();
    pthread_once(&once, map_twice);
    const size_t offset = atomic_fetch_add(&used, (size / page + 1) * page);
    if (offset + size > room)
        abort();
    return (uintptr_t)for_host + offset;
}

void *fake_gpu_view(CUdeviceptr address)
{
    const size_t offset = address - (uintptr_t)for_host;
    return for_host && offset < room ? for_gpu + offset : (void *)address;
}

bool fake_is_pinned(const void *memory)
{
    for (size_t i = 0; memory && i < MAX_PINNED; i++)
        if (pinned[i] == memory)
            return true;
    return false;
}

CUresult cuMemAllocHost(void **memory, size_t size)
{
    static atomic_size_t count;
    pinned[count++ % MAX_PINNED] = *memory = (void *)fake_reserve(size);
    return mprotect(*memory, size, PROT_READ | PROT_WRITE) ? CUDA_ERROR_OUT_OF_MEMORY
                                                           : CUDA_SUCCESS;
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream)
{
    if (fake.moves_bytes)
        memmove(fake_gpu_view(to), fake_gpu_view(from), size);
    fake_queue_work(fake_stream(stream), fake.is_slow);
    return fake_sticky_status(__func__);
}

CUresult cuMemcpy(CUdeviceptr to, CUdeviceptr from, size_t size)
{
    const CUresult status = fake_wait_for_stream(NULL, __func__);
    return status ? status : cuMemcpyAsync(to, from, size, NULL);
}

CUresult cuMemsetD2D32Async(CUdeviceptr to, size_t pitch, unsigned value, size_t width,
                            size_t height, CUstream stream)
{
    for (size_t row = 0; fake.moves_bytes && row < height; row++) {
        unsigned *const words = fake_gpu_view(to + row * pitch);
        for (size_t i = 0; i < width; i++)
            words[i] = value;
    }
    fake_queue_work(fake_stream(stream), fake.is_slow);
    return fake_sticky_status(__func__);
}

CUresult cuMemsetD32Async(CUdeviceptr to, unsigned value, size_t count, CUstream stream)
{
    return cuMemsetD2D32Async(to, 0, value, count, 1, stream);
}

// NOLINTEND(misc-unused-parameters,readability-non-const-parameter,readability-inconsistent-declaration-parameter-name,performance-no-int-to-ptr)
