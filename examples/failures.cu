// Real mistakes and their reports: first through a sink of our own, then through the default log.
#include <cublas_v2.h>
#include <cucheck.h>
#include <cufft.h>
#include <curand.h>

static __global__ void store(float *values, size_t index)
{
    values[index] = 1;
}

static int print_one_line(const cucheck_report *report, void *count)
{
    char line[1024];
    cucheck_format_report(report, CUCHECK_FORMAT_LINE, line, sizeof line);
    printf("[%d] %s\n", ++*static_cast<int *>(count), line);
    return 0;
}

static void make_recoverable_mistakes(float *values)
{
    int count = 0;
    const cucheck_sink sink = {print_one_line, &count};
    CUCHECK_SCOPED_SINK(sink);

    static float too_many[1 << 20];
    CUCHECK_TRY(cudaMemcpy(values, too_many, sizeof too_many, cudaMemcpyHostToDevice));
    CUCHECK_TRY_LAUNCH(store<<<1, 2048>>>(values, 0));

    cufftHandle plan;
    CUCHECK_TRY(cufftPlan1d(&plan, 1 << 27, CUFFT_Z2Z, 1000));
    CUCHECK_TRY(cublasSetVector(1 << 20, sizeof(float), too_many, 1, values, 1));

    curandGenerator_t generator;
    CUCHECK(curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_DEFAULT));
    CUCHECK_TRY(curandGenerateNormal(generator, values, 3, 0, 1));
    CUCHECK(curandDestroyGenerator(generator));
}

int main()
{
    float *values = nullptr;
    CUCHECK(cudaMalloc(&values, 256 * sizeof(float)));
    make_recoverable_mistakes(values);
    fflush(stdout);

    // A kernel's fault surfaces at a later call. `cucheck run ./failures` names the kernel's line.
    CUCHECK_LAUNCH(store<<<1, 1>>>(values, size_t{1} << 40));
    cudaDeviceSynchronize();
    cublasHandle_t cublas;
    return CUCHECK_TRY(cublasCreate(&cublas)) ? 0 : 1;
}
