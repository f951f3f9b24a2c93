/* error_paths CASE: programs with good and bad error paths, for the modern fake driver. A comment
 * of the form "line: NAME" marks a line for the tests. */
#include "support/cases.h"
#include "support/fake_driver.h"

#include <cublas_v2.h>
#include <cucheck.h>
#include <cuda_runtime_api.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

// NOLINTBEGIN(performance-no-int-to-ptr,clang-analyzer-core.NullDereference)

static int exit_status;
static char host[64];
static struct CUfunc_st kernel = {"_Z4fillv", 0};

#define LAUNCH(stream) cuLaunchKernel(&kernel, 1, 1, 1, 1, 1, 1, 0, stream, NULL, NULL)

static bool has_failed(CUresult status)
{
    if (status) {
        fprintf(stderr, "status %d\n", status);
        exit_status = 1;
    }
    return status != CUDA_SUCCESS;
}

static void checked(void)
{
    void *first = NULL;
    void *second = NULL;
    CUstream stream;
    CUevent event;
    fake.lacks_context = true;
    CUCHECK(cudaMalloc(&first, 64));                                   // line: first
    CUCHECK(cudaMalloc(&second, 64));                                  // line: second
    CUCHECK(cuStreamCreate(&stream, 0));                               // line: stream
    CUCHECK(cuEventCreate(&event, 0));                                 // line: event
    CUCHECK(cudaMemcpyToSymbol(first, host, 8, 0, cudaMemcpyDefault)); // line: symbol
    CUCHECK(cudaMemcpy(first, host, 8, cudaMemcpyDefault));            // line: copy
    CUCHECK(LAUNCH(stream));                                           // line: launch
    CUCHECK(cuCtxSynchronize());                                       // line: wait
    CUCHECK(cuEventDestroy(event));
    CUCHECK(cuStreamDestroy(stream));
    CUCHECK(cuMemFree((CUdeviceptr)first));
    CUCHECK(cuMemFree((CUdeviceptr)second));
}

static void statuses(void)
{
    const size_t before = fake.free_bytes;
    for (int i = 0; i < 4; i++) {
        CUdeviceptr memory = 0;
        printf("%d ", cuMemAlloc(&memory, 1));
    }
    printf("took %zu\n", before - fake.free_bytes);
}

static void after_fault(void)
{
    CUdeviceptr memory = 0;
    cublasHandle_t handle = NULL;
    cuInit(0);
    printf("%d ", LAUNCH(NULL));
    printf("%d ", cuCtxSynchronize());
    printf("%d ", cuMemAlloc(&memory, 1));
    printf("%d ", cuDevicePrimaryCtxReset(0));
    printf("%d launched %d\n", cuMemAlloc(&memory, 1), fake.has_launched);
    CUCHECK_TRY(cublasCreate(&handle));
}

static void captured(void)
{
    CUstream stream;
    CUgraph graph;
    CUgraphExec runnable;
    CUCHECK(cuStreamCreate(&stream, 0));
    CUCHECK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    CUCHECK(LAUNCH(stream));
    CUCHECK(cuStreamEndCapture(stream, &graph));      // line: graph
    CUCHECK(cuGraphInstantiate(&runnable, graph, 0)); // line: runnable
    CUCHECK(cuGraphLaunch(runnable, stream));         // line: graph_launch
    CUCHECK(cuCtxSynchronize());
    if (getenv("FORGETS"))
        return;
    CUCHECK(cuGraphExecDestroy(runnable));
    CUCHECK(cuGraphDestroy(graph));
    CUCHECK(cuStreamDestroy(stream));
}

static void then_really_fails(void)
{
    CUdeviceptr memory = 0;
    LAUNCH(NULL);
    cuMemAlloc(&memory, 64);
    CUCHECK_TRY(cuMemAlloc(&memory, (size_t)1 << 50U));
}

/* As the runtime refuses a call, without the driver. */
static cudaError_t cudaSetDeviceFlags_(void)
{
    return cudaErrorInvalidValue;
}

static void then_is_refused(void)
{
    cuMemcpyHtoD(0, host, 8);
#define cudaSetDeviceFlags(flags) cudaSetDeviceFlags_()
    CUCHECK_TRY(cudaSetDeviceFlags(99));
}

static void with_cublas(void)
{
    cublasHandle_t handle = NULL;
    CUCHECK(cublasCreate(&handle));
    CUCHECK(cublasSscal(handle, getenv("IS_WRONG") ? -1 : 1, NULL, NULL, 1));
    CUCHECK(cuCtxSynchronize());
}

static void ignores_cublas(void)
{
    cublasHandle_t handle = NULL;
    cublasCreate(&handle);
    cublasSscal(handle, 1, NULL, NULL, 1);
    CUCHECK(cuCtxSynchronize());
}

static void *copy_often(void *failures)
{
    for (int i = 0; i < 200; i++) {
        CUdeviceptr memory = 0;
        *(_Atomic int *)failures += cuMemcpyDtoH(host, memory, 0) != CUDA_SUCCESS;
    }
    return NULL;
}

static void threads(void)
{
    _Atomic int failures = 0;
    pthread_t each[4];
    cuCtxSynchronize();
    for (size_t i = 0; i < 4; i++)
        pthread_create(&each[i], NULL, copy_often, (void *)&failures);
    for (size_t i = 0; i < 4; i++)
        pthread_join(each[i], NULL);
    printf("%d failed\n", failures);
}

static CUresult make_buffer(CUdeviceptr *memory)
{
    return cuMemAlloc(memory, 1 << 20); // line: wrapper
}

static void leaks_on_error(void)
{
    CUdeviceptr first = 0;
    CUdeviceptr second = 0;
    if (has_failed(make_buffer(&first))) // line: kept
        return;
    if (has_failed(make_buffer(&second))) // line: leaking
        return;
    cuMemFree(first);
    cuMemFree(second);
}

static void leaks_in_loop(void)
{
    CUdeviceptr each[3];
    for (size_t i = 0; i < 3; i++)
        if (has_failed(cuMemAlloc(&each[i], 64)))
            return;
    for (size_t i = 0; i < 3; i++)
        cuMemFree(each[i]);
}

static void always_leaks(void)
{
    CUdeviceptr memory = 0;
    CUevent event;
    for (size_t i = 0; i < 3; i++)
        if (has_failed(cuMemAlloc(&memory, 1 << 20))) // line: thrice
            return;
    has_failed(cuEventCreate(&event, 0)); // line: lost_event
}

static CUdeviceptr global;

static void free_global(void)
{
    if (global)
        cuMemFree(global);
}

__attribute__((destructor)) static void at_the_very_end(void)
{
    free_global();
}

static void end_context(void)
{
    cuDevicePrimaryCtxReset(0);
}

static void with_context(void)
{
    CUcontext context;
    CUdeviceptr memory = 0;
    cuDevicePrimaryCtxRetain(&context, 0);
    cuMemAlloc(&memory, 64);
}

static void forks(void)
{
    cuMemAlloc(&global, 64);
    if (fork() == 0) {
        global = 0;
        exit(0);
    }
    wait(NULL);
}

static void retries(void)
{
    CUdeviceptr memory = 0;
    for (size_t size = 1024; cuMemAlloc(&memory, size) != CUDA_SUCCESS;)
        size /= 2;
    cuMemFree(memory);
}

static void falls_back(void)
{
    if (cuMemAlloc(&global, 64) == CUDA_SUCCESS)
        CUCHECK(cuMemcpyHtoD(global, host, 8));
    puts("sum 42");
}

static void gives_up_silently(void)
{
    if (cuMemAlloc(&global, 64) != CUDA_SUCCESS)
        return;
    CUCHECK(cuMemcpyHtoD(global, host, 8));
    puts("sum 42");
}

static void checks_nothing(void)
{
    cuMemAlloc(&global, 64);
    cuMemcpyHtoD(global, host, 8);
    LAUNCH(NULL);
    cuCtxSynchronize();
    printf("done in %d.%d ms\n", getpid(), getpid());
}

static void checks_only_results(void)
{
    LAUNCH(NULL);
    CUCHECK(cuMemcpyDtoH(host, 0, 0));
    exit_status = !fake.has_launched;
    puts(exit_status ? "WRONG" : "right");
}

static void crashes(void)
{
    CUevent event = NULL;
    cuEventCreate(&event, 0);
    event->awaited = 0;
    cuEventDestroy(event);
}

static void aborts(const char *words)
{
    if (cuMemAlloc(&global, 64) != CUDA_SUCCESS) {
        fprintf(stderr, "%s\n", words);
        abort();
    }
}

static void hangs(void)
{
    if (cuMemAlloc(&global, 64) != CUDA_SUCCESS)
        for (;;)
            puts("waiting");
}

static void differs(void)
{
    CUevent event;
    if (access("has_run", F_OK) != 0 && cuEventCreate(&event, 0) == CUDA_SUCCESS)
        cuEventDestroy(event);
    fclose(fopen("has_run", "w"));
    CUCHECK(cuMemAlloc(&global, 64));
}

#define CASES(X)                                                                 \
    X(frees_late, cuMemAlloc(&global, 64))                                       \
    X(resets, with_context(); end_context())                                     \
    X(is_reset_at_exit, atexit(end_context); with_context())                     \
    X(gives_up, always_leaks(); exit(3))                                         \
    X(exits_well, always_leaks(); exit(0))                                       \
    X(frees_wrongly, CUdeviceptr at = 0; cuMemAlloc(&at, 64); cuMemFree(at + 8)) \
    X(checks_and_aborts, aborts("CUDA error: out of memory"))                    \
    X(throws, aborts("terminate called: out of memory"))                         \
    X(asserts, aborts("Assertion failed\033[2J"))                                \
    X(calls_nothing, (void)0)
CASES(DEFINE_CASE)

int main(int argc, char **argv)
{
#define NAMED(name) {#name, name},
    /* clang-format off */
    static const struct named_case cases[] = {
        NAMED(checked) NAMED(statuses) NAMED(after_fault) NAMED(captured) NAMED(then_really_fails)
        NAMED(then_is_refused) NAMED(with_cublas) NAMED(ignores_cublas) NAMED(threads)
        NAMED(leaks_on_error) NAMED(leaks_in_loop) NAMED(always_leaks) NAMED(forks) NAMED(retries)
        NAMED(falls_back) NAMED(gives_up_silently) NAMED(checks_nothing) NAMED(checks_only_results)
        NAMED(crashes) NAMED(hangs) NAMED(differs) CASES(LIST_CASE)};
    /* clang-format on */
    for (size_t i = 0; argc > 1 && i < sizeof cases / sizeof *cases; i++) {
        if (strcmp(argv[1], cases[i].name) == 0) {
            cases[i].run();
            return exit_status;
        }
    }
    return 99;
}

// NOLINTEND(performance-no-int-to-ptr,clang-analyzer-core.NullDereference)
