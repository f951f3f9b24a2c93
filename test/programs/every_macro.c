/* Every public macro, for compile.sh to build as C, C++ and CUDA, in both include orders. */
#ifdef CUCHECK_FIRST
#include <cucheck.h>
#endif

#include "support/vendor_headers.h"

#include <cucheck.h>

static void work(void *data)
{
    (void)data;
}

static cudaError_t pass_on(cudaError_t status, int unused)
{
    (void)unused;
    return status;
}

#ifdef __CUDACC__
template <class Value, int Count>
__global__ void kernel(Value *, int)
{
}
#define LAUNCH kernel<float, 2><<<1, 2, 0, stream>>>(nullptr, 3)
#else
#define LAUNCH work(stream)
#endif

static int use_checks(cudaStream_t stream, int err, int status, int result)
{
    const cucheck_site site = CUCHECK_SITE("call", __FILE__, __LINE__, __func__);
    CUCHECK(pass_on(CUCHECK_TRY(cudaSetDevice(err)), status + result));
    CUCHECK(cuInit(0));
    CUCHECK_TRY(cufftDestroy(0));
    if (CUCHECK_TRY(cublasDestroy(NULL)))
        CUCHECK_CLEANUP(curandDestroyGenerator(NULL));
    else
        CUCHECK_LAUNCH(LAUNCH);
    CUCHECK_TRY_LAUNCH(LAUNCH);
    CUCHECK_MSG(cudaSetDevice(err), "no arguments");
    if (CUCHECK_TRY_MSG(pass_on(CUCHECK_TRY_MSG(cudaFree(NULL), "%d", err), 1), "%d of %s", status,
                        "x"))
        return 1;
#ifdef HAS_TOOLKIT_LIBRARIES
    nvrtcProgram program = NULL;
    nvJitLinkHandle link = NULL;
    CUCHECK_JIT(program, nvrtcCompileProgram(program, 0, NULL));
    CUCHECK_TRY_JIT(link, nvJitLinkComplete(link));
#endif
#ifdef HAS_NVML
    CUCHECK(nvmlShutdown());
#endif
    CUCHECK_CUDA(err);
    CUCHECK_DRIVER(cuInit(0));
    CUCHECK_CUFFT(status);
    CUCHECK_CUBLAS(result);
    CUCHECK_CURAND(0U);
    CUCHECK_AS(CUCHECK_LIB_NCCL, err);
    puts(CUCHECK_STRING(cudaGetLastError()));
    return CUCHECK_TRY_AS(CUCHECK_LIB_CUDNN, err) +
           cucheck_check(&site, CUCHECK_LIB_CUDA, err, 0, NULL, "%d", err);
}

static int use_timing(cudaStream_t stream)
{
    double ms = 0;
    cucheck_laps laps;
    cucheck_measure_result result;
    CUCHECK_SCOPED_SINK(cucheck_log_sink(NULL));
    CUCHECK_SCOPED_TIMER(timer, "label");
    CUCHECK_SCOPED_EVENT(event);
    CUCHECK(cucheck_timer_start(timer, stream));
    cucheck_timer_stop(timer);
    cucheck_timer_read(timer, &ms);
    cucheck_timer_poll(timer, &ms);
    cucheck_timer_laps(timer, &laps);
    cucheck_event_record(event, stream);
    cucheck_event_query(event);
    cucheck_event_wait(event);
    cucheck_stream_wait(stream, event);
    cucheck_event_elapsed(event, event, &ms);
    cucheck_measure(work, NULL, stream, NULL, &result);
    return cucheck_measure_print(stdout, "label", &result) + cucheck_doctor(NULL, NULL);
}

#ifdef __cplusplus
static const cudaError_t at_namespace_scope = CUCHECK_TRY(cudaSetDevice(0));

struct holder {
    ~holder() noexcept
    {
        CUCHECK_CLEANUP(cudaFree(nullptr));
    }
};

#if __cplusplus >= 201402L
constexpr int folded(cudaError_t status)
{
    CUCHECK(status);
    CUCHECK_THROW(status);
    return 1;
}
static_assert(folded(cudaSuccess) == 1, "a passing check is a constant expression");
#endif

inline void use_cpp(cudaStream_t stream)
{
    const holder held;
    CUCHECK_THROW(at_namespace_scope);
    CUCHECK_THROW_QUIET(at_namespace_scope);
    CUCHECK_THROW_LAUNCH(LAUNCH);
    cucheck_measure_result result = {};
    int runs = 0;
    cucheck_measure([&runs, &result]() mutable { return runs += result.batch; }, nullptr, nullptr,
                    &result);
    CUCHECK([] { return cudaSetDevice(0); }());
#if __cplusplus >= 201402L
    [](auto call) { CUCHECK(call(0)); }(cuInit);
#endif
}
#endif

int main(void)
{
    return use_checks(NULL, 0, 0, 0) + use_timing(NULL);
}
