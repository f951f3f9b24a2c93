#include "frameworks/library_kernels.h"

#include "util/text.h"

bool is_library_kernel(const char *symbol)
{
    static const char *const starts[] = {"_ZN3cub", "_ZN6thrust", "_ZN2at", "_ZN7cutlass",
                                         "_ZN13pytorch_flash", "nvjet_", "triton_", "cupy_"};
    static const char *const parts[] = {"cublas", "cudnn", "cusparse", "xmma", "regular_fft", "vector_fft"};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (starts_with(symbol, starts[i]))
            return true;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (strstr(symbol, parts[i]))
            return true;
    return false;
}
