// Real failures that leave the context usable, and the cause that each report must give.
#include <cublas_v2.h>
#include <cufft.h>
#include <curand.h>

#include <thread>
#include <vector>

#include "gpu/gpu.h"

static char host[4 << 20];
static __device__ int device_symbol;

static __global__ void __launch_bounds__(64) bounded() {}

static float *small_buffer()
{
    static float *buffer;
    if (!buffer)
        CUCHECK(cudaMalloc(&buffer, 1024));
    return buffer;
}

#define assert_reported(status, field, text)     \
    do {                                         \
        assert_int_equal(captured.code, status); \
        assert_contains(captured.field, text);   \
    } while (0)

// A test whose one failing check must have `text` among its `causes` or `hints`.
#define CAUSE(name, check, status, field, text)                               \
    GPU_TEST(name)                                                            \
    {                                                                         \
        __attribute__((unused)) float *buffer = small_buffer();               \
        check;                                                                \
        assert_int_equal(captured.count, 1);                                  \
        assert_int_equal(captured.line, __LINE__);                            \
        assert_reported(status, field, text);                                 \
        assert_int_equal(CUCHECK_TRY_LAUNCH(spin<<<1, 1>>>(0)), cudaSuccess); \
    }

static const cudaMemcpyKind to_device = cudaMemcpyHostToDevice;
static CUmodule module;
static cufftHandle plan;
static int number;

static const char *ptx(const char *version, const char *body)
{
    snprintf(host, sizeof host,
             ".version %s\n.target sm_75\n.address_size 64\n.entry _Z1kv() { %s; }", version, body);
    return host;
}

static cudaTextureObject_t texture;
static const cudaTextureDesc sampling = {};

static const cudaResourceDesc *rows_at(float *start, size_t width, size_t pitch)
{
    static cudaResourceDesc rows;
    rows.resType = cudaResourceTypePitch2D;
    rows.res.pitch2D = {start, cudaCreateChannelDesc<float>(), width, 2, pitch};
    return &rows;
}

static const cudaResourceDesc *line_at(float *start)
{
    static cudaResourceDesc line;
    line.resType = cudaResourceTypeLinear;
    line.res.linear = {start, cudaCreateChannelDesc<float>(), 64};
    return &line;
}

static const cudaMemcpy3DParms *slices_to(float *buffer, size_t pitch)
{
    static cudaMemcpy3DParms copy;
    copy.dstPtr = make_cudaPitchedPtr(buffer, pitch, 16, 2);
    copy.srcPtr = make_cudaPitchedPtr(host, 64, 16, 2);
    copy.extent = make_cudaExtent(64, 2, 2);
    copy.kind = to_device;
    return &copy;
}

static cufftHandle real_plan()
{
    CUCHECK(cufftPlan1d(&plan, 16, CUFFT_R2C, 1));
    return plan;
}

// clang-format off
#define CAUSES(X) \
    X(narrow_pitch, CUCHECK_TRY(cudaMemcpy2D(buffer, 16, host, 64, 64, 4, to_device)), 12, causes, "64 bytes wide, but the destination's pitch is only 16") \
    X(narrow_source_pitch, CUCHECK_TRY(cudaMemcpy2DAsync(buffer, 64, host, 16, 64, 4, to_device)), 12, causes, "the source's pitch is only 16") \
    X(narrow_pitch_of_memset, CUCHECK_TRY(cudaMemset2D(buffer, 16, 0, 64, 4)), 1, causes, "pitch is only 16") \
    X(narrow_pitch_of_slices, CUCHECK_TRY(cudaMemcpy3D(slices_to(buffer, 16))), 12, causes, "pitch is only 16") \
    X(copy_past_symbol, CUCHECK_TRY(cudaMemcpyToSymbol(device_symbol, host, 40)), 1, causes, "it copies 40 bytes, but the variable has only 4") \
    X(offset_past_symbol, CUCHECK_TRY(cudaMemcpyFromSymbolAsync(host, static_cast<const void *>(&device_symbol), 4, 4, cudaMemcpyDeviceToHost)), 1, causes, "from offset 4 on") \
    X(pitch_of_texture, CUCHECK_TRY(cudaCreateTextureObject(&texture, rows_at(buffer, 25, 100), &sampling, nullptr)), 1, causes, "pitch of 100 bytes is no multiple of 32") \
    X(start_of_pitched_texture, CUCHECK_TRY(cudaCreateTextureObject(&texture, rows_at(buffer + 8, 8, 32), &sampling, nullptr)), 1, causes, "no multiple of 512") \
    X(start_of_texture, CUCHECK_TRY(cudaCreateTextureObject(&texture, line_at(buffer + 8), &sampling, nullptr)), 1, causes, "no multiple of 512") \
    X(misaligned_transform, CUCHECK_TRY(cufftExecR2C(real_plan(), buffer + 1, reinterpret_cast<cufftComplex *>(buffer + 64))), CUFFT_INVALID_VALUE, causes, "which is no multiple of 8") \
    X(copy_past_destination, CUCHECK_TRY(cudaMemcpy(buffer, host, 4096, to_device)), 1, causes, "for destination operand") \
    X(copy_past_source, CUCHECK_TRY(cudaMemcpy(host, buffer, 4096, cudaMemcpyDefault)), 1, causes, "for source operand") \
    X(copy_to_null, CUCHECK_TRY(cudaMemcpyAsync(nullptr, host, 4, to_device)), 1, causes, "Null address") \
    X(copy_to_host_as_device, CUCHECK_TRY(cudaMemcpy(host, host + 8, 4, to_device)), 1, causes, "Allocation not found") \
    X(memset_past_end, CUCHECK_TRY(cudaMemset(buffer, 0, 4096)), 1, causes, "beyond allocation") \
    X(malloc_into_null, CUCHECK_TRY(cudaMalloc(static_cast<void **>(nullptr), 8)), 1, causes, "devPtr cannot be NULL") \
    X(malloc_too_much, CUCHECK_TRY(cudaMalloc(&buffer, size_t{1} << 42)), 2, causes, "GiB free of") \
    X(malloc_async_too_much, CUCHECK_TRY(cudaMallocAsync(&buffer, size_t{1} << 42, nullptr)), 2, causes, "pool could not supply") \
    X(pin_too_much, CUCHECK_TRY(cudaMallocHost(&buffer, size_t{1} << 50)), 2, causes, "the host, not the GPU") \
    X(no_such_device, CUCHECK_TRY(cudaSetDevice(77)), 101, causes, "Invalid device number 77") \
    X(no_such_driver_device, CUCHECK_TRY(cuDeviceGet(&number, 77)), 101, causes, "ordinal must be between") \
    X(no_such_attribute, CUCHECK_TRY(cudaDeviceGetAttribute(&number, cudaDevAttrMax, 0)), 1, causes, "Invalid device attribute") \
    X(bad_event_flags, cudaEvent_t event; CUCHECK_TRY(cudaEventCreateWithFlags(&event, 99)), 1, causes, "flags is invalid") \
    X(null_event, CUCHECK_TRY(cudaEventRecord(nullptr)), 400, causes, "Event handle is NULL") \
    X(block_too_wide, CUCHECK_TRY_LAUNCH(spin<<<1, 1500>>>(0)), 1, causes, "(1500,1,1)") \
    X(block_too_large, CUCHECK_TRY_LAUNCH(spin<<<1, dim3(64, 64)>>>(0)), 1, causes, "4096 threads") \
    X(empty_grid, CUCHECK_TRY_LAUNCH(spin<<<0, 1>>>(0)), 1, causes, "must be nonzero") \
    X(grid_too_tall, CUCHECK_TRY_LAUNCH(spin<<<dim3(1, 70000), 1>>>(0)), 1, causes, "70000") \
    X(shared_memory_too_large, CUCHECK_TRY_LAUNCH(spin<<<1, 1, 100000>>>(0)), 1, causes, "100000 bytes") \
    X(past_launch_bounds, CUCHECK_TRY_LAUNCH(bounded<<<1, 128>>>()), 1, causes, "compilation of 64") \
    X(classic_launch_check, (spin<<<1, 2048>>>(0), CUCHECK_TRY(cudaGetLastError())), 1, hints, "(2048,1,1)") \
    X(shared_memory_limit, CUCHECK_TRY(cudaFuncSetAttribute(spin, cudaFuncAttributeMaxDynamicSharedMemorySize, 1 << 20)), 1, hints, "larger than limit") \
    X(cooperative_too_large, CUCHECK_TRY(cudaLaunchCooperativeKernel(bounded, 100000, 64, nullptr)), 720, causes, "occupancy limit") \
    X(no_capture_to_end, cudaGraph_t graph; CUCHECK_TRY(cudaStreamEndCapture(new_stream(), &graph)), 401, causes, "not actively capturing") \
    X(broken_ptx, CUCHECK_TRY(cuModuleLoadData(&module, ptx("7.0", "nonsense"))), 218, causes, "JIT compilation failed") \
    X(ptx_too_new, CUCHECK_TRY(cuModuleLoadData(&module, ptx("99.0", "ret"))), 222, causes, "compiles PTX from CUDA") \
    X(driver_copy_past_end, CUCHECK_TRY(cuMemcpyHtoD(reinterpret_cast<CUdeviceptr>(buffer), host, 4096)), 1, causes, "larger than") \
    X(cublas_copy_past_end, CUCHECK_TRY(cublasSetVector(4096, 4, host, 1, buffer, 1)), 11, hints, "cuMemcpyHtoD (as in cudaMemcpy) returned") \
    X(cufft_plan_too_large, CUCHECK_TRY(cufftPlan1d(&plan, 1 << 27, CUFFT_Z2Z, 1000)), 5, hints, "cuMemAlloc (as in cudaMalloc) returned")
// clang-format on

CAUSES(CAUSE)

GPU_TEST(kernel_asked_for_by_plain_name)
{
    CUfunction function;
    small_buffer();
    CUCHECK(cuModuleLoadData(&module, ptx("7.0", "ret")));
    CUCHECK_TRY(cuModuleGetFunction(&function, module, "k"));
    assert_reported(500, hints, "mangled name");
}

GPU_TEST(odd_count_of_normal_values)
{
    curandGenerator_t generator;
    CUCHECK(curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_DEFAULT));
    CUCHECK_TRY(curandGenerateNormal(generator, small_buffer(), 3, 0, 1));
    assert_reported(105, hints, "even count");
    assert_contains(captured.text, "device:  0, ");
}

GPU_TEST(memory_full_behind_cublas)
{
    std::vector<void *> blocks;
    void *block = nullptr;
    for (size_t size = size_t{1} << 36; size >= 1 << 20; size /= 2)
        while (cudaMalloc(&block, size) == cudaSuccess)
            blocks.push_back(block);
    cudaGetLastError();
    cublasHandle_t handle;
    CUCHECK_TRY(cublasCreate(&handle));
    for (void *each : blocks)
        cudaFree(each);
    assert_contains(captured.causes, "MiB free of");
    assert_in_range(cucheck_report_number(cucheck_last_report(), CUCHECK_NUMBER_FREE_BYTES), 0,
                    64 << 20);
}

GPU_TEST(error_left_by_an_unchecked_call)
{
    void *memory = nullptr;
    cudaMalloc(&memory, size_t{1} << 42);
    assert_int_equal(CUCHECK_TRY_LAUNCH(spin<<<1, 1>>>(0)), cudaErrorMemoryAllocation);
    assert_int_equal(captured.count, 1);
    assert_contains(captured.text, "from an earlier call, found before spin");
    assert_contains(captured.hints, "cudaMalloc");
    assert_contains(captured.hints, "GiB free of");
}

GPU_TEST(a_thrown_launch_keeps_the_reason)
{
    std::string thrown;
    try {
        CUCHECK_THROW_LAUNCH(spin<<<1, 1500>>>(0));
    } catch (const cucheck::error &error) {
        thrown = error.what();
    }
    assert_contains(thrown.c_str(), "cause: CUDA's own reason: ");
    assert_contains(thrown.c_str(), "(1500,1,1)");
    CUCHECK_THROW_LAUNCH(spin<<<1, 1>>>(0));
    assert_int_equal(captured.count, 1);
}

GPU_TEST(another_librarys_check_leaves_the_last_error)
{
    cudaSetDevice(77);
    CUCHECK_TRY(cufftDestroy(12345));
    assert_int_equal(cudaGetLastError(), cudaErrorInvalidDevice);
}

GPU_TEST(thread_without_a_context)
{
    small_buffer();
    std::thread([] {
        CUdeviceptr memory;
        CUCHECK_TRY(cuMemAlloc(&memory, 8));
        CUcontext context = nullptr;
        cuCtxGetCurrent(&context);
        number = context != nullptr;
    }).join();
    assert_reported(201, causes, "context is current");
    assert_false(number); // diagnosis made none
}

GPU_TEST(inside_a_host_function)
{
    CUCHECK(cudaLaunchHostFunc(
        nullptr,
        [](void *) {
            void *memory = nullptr;
            CUCHECK_TRY(cudaMalloc(&memory, 8));
        },
        nullptr));
    CUCHECK(cudaDeviceSynchronize());
    assert_reported(800, causes, "inside a stream callback or host function");
}

GPU_TEST(capture_broken_by_an_unchecked_call)
{
    cudaStream_t stream = new_stream();
    cudaGraph_t graph;
    CUCHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    cudaStreamSynchronize(stream);
    CUCHECK_TRY(cudaStreamEndCapture(stream, &graph));
    assert_reported(901, causes, "invalidated by a prior");
    assert_contains(captured.hints, "cuStreamSynchronize");
}

GPU_TEST(cublas_synchronises_under_capture)
{
    cudaStream_t stream = new_stream();
    cublasHandle_t handle;
    cudaGraph_t graph;
    float result = 0;
    CUCHECK(cublasCreate(&handle));
    CUCHECK(cublasSetStream(handle, stream));
    CUCHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    CUCHECK_TRY(cublasSdot(handle, 4, small_buffer(), 1, small_buffer(), 1, &result));
    cudaStreamEndCapture(stream, &graph);
    cudaGetLastError();
    assert_reported(14, hints, "CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED");
}

GPU_TEST(diagnosis_leaves_a_capture_whole)
{
    cudaStream_t stream = new_stream();
    cudaGraph_t graph;
    load_spin();
    CUCHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    CUCHECK_LAUNCH(spin<<<1, 1, 0, stream>>>(0));
    CUCHECK_TRY(cudaSetDevice(77));
    CUCHECK_TRY(CUFFT_INTERNAL_ERROR); // these two make it probe the context and the memory
    CUCHECK_TRY(cudaErrorMemoryAllocation);
    assert_int_equal(captured.count, 3);
    assert_int_equal(cudaStreamEndCapture(stream, &graph), cudaSuccess);
}

GPU_TEST(diagnosis_does_not_synchronise)
{
    cudaStream_t stream = new_stream();
    load_spin();
    spin<<<1, 1, 0, stream>>>(500000000);
    CUCHECK_TRY(cudaErrorMemoryAllocation);
    assert_int_equal(CUCHECK_TRY(cudaStreamQuery(stream)), cudaErrorNotReady);
    assert_int_equal(captured.count, 1);
    CUCHECK(cudaStreamSynchronize(stream));
}

// Each of these leaves a misleading entry in the log, then fails without a reason of its own.

static void leave_copy_failure()
{
    assert_int_equal(cudaMemcpy(small_buffer(), host, 4096, to_device), cudaErrorInvalidValue);
    cudaGetLastError();
}

// A call through a pointer leaves no numbers, and the driver logs nothing of this one.
static cudaError_t (*volatile const unwrapped_copy_to_symbol)(const void *, const void *, size_t,
                                                              size_t,
                                                              cudaMemcpyKind) = cudaMemcpyToSymbol;

#define assert_no_cause(status)                   \
    do {                                          \
        assert_int_equal(captured.code, status);  \
        assert_string_equal(captured.causes, ""); \
    } while (0)

GPU_TEST(old_entry_with_the_same_status)
{
    leave_copy_failure();
    CUCHECK_TRY(unwrapped_copy_to_symbol(&device_symbol, host, 40, 0, to_device));
    assert_no_cause(1);
    leave_copy_failure();
    CUCHECK_TRY(cudaFree(host));
    assert_no_cause(1);
}

GPU_TEST(old_reason_of_the_runtime)
{
    cudaEvent_t event;
    cudaSetDevice(77);
    CUCHECK_TRY(cudaFree(host));
    assert_no_cause(1);
    cudaMalloc(static_cast<void **>(nullptr), 8);
    CUCHECK_TRY(cudaFree(host));
    assert_no_cause(1);
    cudaEventCreateWithFlags(&event, 99);
    CUCHECK_TRY(unwrapped_copy_to_symbol(&device_symbol, host, 40, 0, to_device));
    assert_no_cause(1);
}

GPU_TEST(another_threads_entry)
{
    small_buffer();
    std::thread([] { cudaMemcpy(small_buffer(), host, 4096, to_device); }).join();
    CUCHECK_TRY(unwrapped_copy_to_symbol(&device_symbol, host, 40, 0, to_device));
    assert_no_cause(1);
    assert_lacks(captured.text, "larger than");
}

GPU_TEST(entry_from_inside_an_earlier_library_call)
{
    cublasSetVector(4096, 4, host, 1, small_buffer(), 1);
    CUCHECK_TRY(cublasSscal(nullptr, 1, nullptr, nullptr, 1));
    assert_no_cause(CUBLAS_STATUS_NOT_INITIALIZED);
    cufftPlan1d(&plan, 1 << 27, CUFFT_Z2Z, 1000);
    CUCHECK_TRY(cufftPlan1d(&plan, 0, CUFFT_C2C, 1));
    assert_no_cause(CUFFT_INVALID_SIZE);
    assert_lacks(captured.text, "free of");
}

GPU_TEST(reason_at_the_end_of_a_full_log)
{
    for (int i = 0; i < 300; i++)
        spin<<<1, 2000>>>(0);
    cudaGetLastError();
    CUCHECK_TRY(cudaMemset(small_buffer(), 0, 4096));
    assert_reported(1, causes, "beyond allocation");
}

GPU_TEST(threads_failing_at_once_get_their_own_reasons)
{
    std::vector<std::thread> threads;
    int wrong[8] = {};
    load_spin();
    for (unsigned i = 0; i < 8; i++) {
        threads.emplace_back([i, &wrong] {
            const cucheck_sink quiet = {[](const cucheck_report *, void *) { return 0; }, nullptr};
            CUCHECK_SCOPED_SINK(quiet);
            char own[32];
            snprintf(own, sizeof own, "(%u,1,1)", 2000 + i);
            for (int round = 0; round < 1500; round++) {
                CUCHECK_TRY_LAUNCH(spin<<<1, 2000 + i>>>(0));
                // Under this load the log may have dropped the reason, but must not swap it.
                const char *const cause = cucheck_report_cause(cucheck_last_report(), 0);
                wrong[i] += cause && !strstr(cause, own);
            }
        });
    }
    for (unsigned i = 0; i < 8; i++) {
        threads[i].join();
        assert_int_equal(wrong[i], 0);
    }
}

int main()
{
#define LIST(name, ...) cmocka_unit_test(name),
    const CMUnitTest tests[] = {
        CAUSES(LIST) cmocka_unit_test(kernel_asked_for_by_plain_name),
        cmocka_unit_test(odd_count_of_normal_values),
        cmocka_unit_test(memory_full_behind_cublas),
        cmocka_unit_test(error_left_by_an_unchecked_call),
        cmocka_unit_test(a_thrown_launch_keeps_the_reason),
        cmocka_unit_test(another_librarys_check_leaves_the_last_error),
        cmocka_unit_test(thread_without_a_context),
        cmocka_unit_test(inside_a_host_function),
        cmocka_unit_test(capture_broken_by_an_unchecked_call),
        cmocka_unit_test(cublas_synchronises_under_capture),
        cmocka_unit_test(diagnosis_leaves_a_capture_whole),
        cmocka_unit_test(diagnosis_does_not_synchronise),
        cmocka_unit_test(old_entry_with_the_same_status),
        cmocka_unit_test(old_reason_of_the_runtime),
        cmocka_unit_test(another_threads_entry),
        cmocka_unit_test(entry_from_inside_an_earlier_library_call),
        cmocka_unit_test(reason_at_the_end_of_a_full_log),
        cmocka_unit_test(threads_failing_at_once_get_their_own_reasons),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
