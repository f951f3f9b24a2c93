/* The modern fake driver's launches, copies and waits.
 *
 * A launch with a grid of FAKE_FAULT blocks faults. FAKE_QUEUE_IS_BLOCKED puts new streams behind
 * work that never ends, and FAKE_RUNS_ON lets them run after a fault. */
#include "support/fake_streams.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters,readability-non-const-parameter,readability-inconsistent-declaration-parameter-name)

CUresult fake_sticky_status(const char *function)
{
    const CUresult status = fake_context_status();
    if (status)
        fake.poisoned = true;
    return status ? fake_failure(status, function, NULL) : CUDA_SUCCESS;
}

static bool is_under_way(size_t awaited)
{
    return (fake_fault_holds_work() || !fake_has_finished(awaited)) && !fake_context_status();
}

static CUresult wait_for(size_t awaited, const char *function)
{
    while (is_under_way(awaited))
        usleep(100);
    return fake_sticky_status(function);
}

CUresult fake_wait_for_stream(CUstream stream, const char *function)
{
    return wait_for(fake_awaited_by_next_work(fake_stream(stream)), function);
}

static CUresult refuse_block(const CUDA_KERNEL_NODE_PARAMS *kernel, const char *function)
{
    char reason[160];
    snprintf(reason, sizeof reason,
             "One or more of block dimensions of (%u,%u,%u) exceeds correspsonding maximum value "
             "of (1024,1024,64)",
             kernel->blockDimX, kernel->blockDimY, kernel->blockDimZ);
    return fake_failure(CUDA_ERROR_INVALID_VALUE, function, reason);
}

static CUresult launch(CUDA_KERNEL_NODE_PARAMS kernel, CUstream handle, const char *function)
{
    struct CUstream_st *const stream = fake_stream(handle);
    const CUresult status = fake_sticky_status(function);
    fake.has_launched = true;
    if (!status && kernel.blockDimX > 1024)
        return refuse_block(&kernel, function);
    if (status || fake_capture(stream, (struct CUgraphNode_st){.launch = kernel}))
        return status;
    fake_queue_work(stream, fake.is_slow);
    stream->ends_in_kernel = true;
    void (*const run_kernel)(void) = fake.run_kernel;
    if (run_kernel) {
        fake.run_kernel = NULL;
        run_kernel();
    }
    if (kernel.gridDimX == FAKE_FAULT || fake.next_launch_faults)
        fake_fault();
    const bool blocks = strcmp(fake_setting("CUDA_LAUNCH_BLOCKING", ""), "1") == 0;
    return blocks ? fake_wait_for_stream(handle, function) : CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                        CUstream stream, void **arguments, void **extra)
{
    /* The last arguments are passed on the stack, which a hook must copy. */
    if (!kernel && (shared != 7 || (uintptr_t)extra != 11))
        return CUDA_ERROR_INVALID_VALUE;
    return launch((CUDA_KERNEL_NODE_PARAMS){kernel, grid_x, grid_y, grid_z, block_x, block_y,
                                            block_z, shared, arguments, NULL, NULL, NULL},
                  stream, __func__);
}

/* A kernel that may start early does so only if it follows another directly. */
CUresult cuLaunchKernelEx(const CUlaunchConfig *how, CUfunction kernel, void **arguments,
                          void **extra)
{
    for (unsigned i = 0; i < how->numAttrs; i++)
        if (how->attrs[i].id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION &&
            how->attrs[i].value.programmaticStreamSerializationAllowed)
            fake.early_starts += fake_stream(how->hStream)->ends_in_kernel;
    return launch((CUDA_KERNEL_NODE_PARAMS){kernel, how->gridDimX, how->gridDimY, how->gridDimZ,
                                            how->blockDimX, how->blockDimY, how->blockDimZ,
                                            how->sharedMemBytes, arguments, NULL, NULL, NULL},
                  how->hStream, __func__);
}

/* It moves no bytes. */
CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream handle)
{
    struct CUstream_st *const stream = fake_stream(handle);
    const CUDA_MEMCPY3D copy = {.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                                .srcDevice = from,
                                .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                                .dstDevice = to,
                                .WidthInBytes = size,
                                .Height = 1,
                                .Depth = 1};
    if (!fake_capture(stream, (struct CUgraphNode_st){.copy = copy}))
        fake_queue_work(stream, fake.is_slow);
    return fake_sticky_status(__func__);
}

static CUresult copy_batch(const CUdeviceptr *to, const CUdeviceptr *from, const size_t *sizes,
                           size_t count, void *attributes, size_t *firsts, size_t attribute_count,
                           CUstream stream)
{
    fake_queue_work(fake_stream(stream), fake.is_slow);
    return fake_sticky_status("cuMemcpyBatchAsync");
}

static CUresult older_copy_batch(const CUdeviceptr *to, const CUdeviceptr *from,
                                 const size_t *sizes, size_t count, void *attributes,
                                 size_t *firsts, size_t attribute_count, size_t *failed,
                                 CUstream stream)
{
    return copy_batch(to, from, sizes, count, attributes, firsts, attribute_count, stream);
}

static CUresult wait_for_context(CUcontext context)
{
    return wait_for(fake_awaited_by_context(context ? context : fake_current_context()),
                    "cuCtxSynchronize");
}

CUresult cuCtxSynchronize(void)
{
    return wait_for_context(NULL);
}

CUresult cuStreamSynchronize(CUstream stream)
{
    return fake_wait_for_stream(stream, __func__);
}

CUresult cuStreamSynchronize_ptsz(CUstream stream)
{
    return fake_wait_for_stream(stream ? stream : CU_STREAM_PER_THREAD, __func__);
}

CUresult cuMemcpyDtoH(void *to, CUdeviceptr from, size_t size)
{
    return fake.moves_bytes ? cuMemcpy((uintptr_t)to, from, size)
                            : fake_wait_for_stream(NULL, __func__);
}

/* A stream that has only writes does not wait for a kernel that faults, but stands still with the
 * whole GPU. */
CUresult cuStreamQuery(CUstream handle)
{
    struct CUstream_st *const stream = fake_stream(handle);
    fake.queries++;
    if ((!fake_is_halted() || getenv("FAKE_RUNS_ON")) && !getenv("FAKE_QUEUE_IS_BLOCKED"))
        stream->has_write = false;
    if (stream->has_had_work ? is_under_way(fake_awaited_by_next_work(stream))
                             : stream->has_write && !fake_context_status())
        return CUDA_ERROR_NOT_READY;
    return fake_sticky_status(__func__);
}

CUresult cuStreamWriteValue32(CUstream handle, CUdeviceptr address, cuuint32_t value,
                              unsigned flags)
{
    struct CUstream_st *const stream = fake_stream(handle);
    if (flags)
        return CUDA_ERROR_INVALID_VALUE;
    if (fake_capture(stream, (struct CUgraphNode_st){0}))
        return CUDA_SUCCESS;
    fake_queue_write(stream, address, value);
    stream->has_write = true;
    fake.writes += !stream->has_had_work;
    return fake_sticky_status(__func__);
}

CUresult cuMemHostAlloc(void **memory, size_t size, unsigned flags)
{
    static cuuint32_t words[4][1024];
    static size_t used;
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
    cuThreadExchangeStreamCaptureMode(&mode);
    fake.capture_mode = mode;
    cuThreadExchangeStreamCaptureMode(&mode);
    *memory = words[used++ % 4];
    return fake_sticky_status(__func__);
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr *address, void *memory, unsigned flags)
{
    *address = (uintptr_t)memory;
    return CUDA_SUCCESS;
}

CUresult cuGetProcAddress(const char *name, void **function, int version, cuuint64_t flags,
                          CUdriverProcAddressQueryResult *result)
{
    *function = NULL;
#define OFFER(wanted, since, given)                       \
    if (strcmp(name, #wanted) == 0 && version >= (since)) \
        *function = __extension__(void *)(given);
    OFFER(cuGetProcAddress, 0, cuGetProcAddress)
    OFFER(cuLaunchKernel, 0, cuLaunchKernel)
    OFFER(cuStreamSynchronize, 0,
          flags & CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM ? cuStreamSynchronize_ptsz
                                                                : cuStreamSynchronize)
    OFFER(cuCtxSynchronize, 0, cuCtxSynchronize)
    OFFER(cuCtxSynchronize, 13000, wait_for_context)
    OFFER(cuMemcpyBatchAsync, 12080, older_copy_batch)
    OFFER(cuMemcpyBatchAsync, 13000, copy_batch)
    return CUDA_SUCCESS;
}

// NOLINTEND(misc-unused-parameters,readability-non-const-parameter,readability-inconsistent-declaration-parameter-name)
