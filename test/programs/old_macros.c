/* Each drop-in check, failing, by name. Built as C, C++ and CUDA; the vendor headers come last. */
#define Status int /* as X11 does, in every OpenGL sample */

#include <cutil_inline.h>
#include <helper_cuda.h>
#include <helper_cuda_drvapi.h>
#include <helper_timer.h>

#include <cublas_v2.h>

/* Programs have a `check` of their own. */
static int check;

#define WHEN(name) if (strcmp(argv[1], #name) == 0)

int main(int argc, char **argv)
{
    const cudaError_t runtime = cudaErrorInvalidValue;
    const CUresult driver = CUDA_ERROR_ILLEGAL_ADDRESS;
    const cublasStatus_t blas = CUBLAS_STATUS_INVALID_VALUE;
    const cufftResult fft = CUFFT_INVALID_SIZE;
    /* clang-format off */
#line 1 "old.cu"
    WHEN(samples) { checkCudaErrors(runtime); }
    WHEN(blas) { checkCudaErrors(blas); }
    WHEN(get_last) { getLastCudaError("note"); }
    WHEN(print_last) { printLastCudaError("note"); }
    WHEN(safe) CUDA_SAFE_CALL(runtime)
    WHEN(safe_sync) CUDA_SAFE_THREAD_SYNC();
    WHEN(cu) CU_SAFE_CALL(driver);
    WHEN(fft) CUFFT_SAFE_CALL(fft)
    WHEN(cut) CUT_SAFE_CALL(cutStartTimer(0));
    WHEN(cut_check) CUT_CHECK_ERROR("note");
    WHEN(inline) { cutilSafeCall(runtime); }
    WHEN(no_sync) { cutilSafeCallNoSync(runtime); }
    WHEN(message) { cutilCheckMsg("note"); }
    WHEN(inline_fft) { cufftSafeCall(fft); }
    WHEN(inline_driver) { cutilDrvSafeCall(driver); }
    WHEN(init) CUT_DEVICE_INIT();
    WHEN(init_from) CUT_DEVICE_INIT(argc, argv);
    WHEN(find) findCudaDevice(argc, (const char **)argv);
    WHEN(retired) return cudaThreadSynchronize() == cudaThreadExit();
    /* clang-format on */
    CUT_CONDITION(check++ == 0);
    CUT_EXIT(argc, argv);
}
