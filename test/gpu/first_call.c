/* A timer as the program's first CUDA call; built once for each way of linking CUDA. */
#include <cucheck.h>

#include <unistd.h>

#ifdef DRIVER_ONLY
#include <cuda.h>
#define launch_host_function cuLaunchHostFunc
#else
#include <cuda_runtime_api.h>
#define launch_host_function cudaLaunchHostFunc
#endif

static void nap(void *unused)
{
    (void)unused;
    usleep(50000);
}

int main(void)
{
    double ms = 0;
    CUCHECK_SCOPED_TIMER(timer, "first call");
    CUCHECK(cucheck_timer_start(timer, NULL));
    CUCHECK(launch_host_function(NULL, nap, NULL));
    CUCHECK(cucheck_timer_stop(timer));
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
    /* The legacy stream would time the nap too, but cannot be captured. */
    cudaGraph_t graph;
    size_t nodes = 0;
    CUCHECK_SCOPED_TIMER(captured, NULL);
    CUCHECK(cudaStreamBeginCapture(NULL, cudaStreamCaptureModeGlobal));
    CUCHECK(cucheck_timer_start(captured, NULL));
    CUCHECK(cucheck_timer_stop(captured));
    CUCHECK(cudaStreamEndCapture(NULL, &graph));
    CUCHECK(cudaGraphGetNodes(graph, NULL, &nodes));
    if (nodes != 2)
        return 3;
#endif
    CUCHECK(cucheck_timer_read(timer, &ms));
    printf("%.1f ms\n", ms);
    return ms > 49 && ms < 500 ? 0 : 2;
}
