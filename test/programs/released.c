/* A program of release 1.0, which prints a report of every origin and with every field. It needs
 * the modern fake driver, CUCHECK_TRACE=1 and CUCHECK_FORMAT=json. What that release printed is in
 * test/abi/reports-v1.jsonl. */
#include "support/fake_driver.h"

#include <cucheck.h>

static void check(const char *call, int line, cucheck_library library, int code)
{
    cucheck_site site = CUCHECK_SITE(call, "main.c", line, "step");
    site.build_ = 13000;
    cucheck_check(&site, library, code, 0, NULL, "in batch %d", 7);
}

int main(int argc, char **argv)
{
    for (int i = 0; i < 3; i++)
        check("cufftDestroy(plan)", 4, CUCHECK_LIB_CUFFT, 1);
    fake.free_bytes = 2 << 20;
    check("cublasCreate(&handle)", 5, CUCHECK_LIB_CUBLAS, 3);
    fake_failure(CUDA_ERROR_INVALID_VALUE, "cuMemFree_v2", NULL);
    const cucheck_site launch = CUCHECK_SITE("k<<<1, 1>>>()", "main.c", 6, "step");
    cucheck_report_(&launch, 1, CUCHECK_HOW_(CUCHECK_FLAG_BEFORE_LAUNCH_) | CUCHECK_LIB_CUDA, NULL);
    fake.poisoned = true;
    check("cudaDeviceSynchronize()", 7, CUCHECK_LIB_CUDA, 700);
    return argc == 2 ? (int)cucheck_report_dump(argv[1], 100, 3, NULL) : 2;
}
