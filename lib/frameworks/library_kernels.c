#include "frameworks/library_kernels.h"

#include "util/text.h"

static bool starts_with_any(const char *text, const char *const *starts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (starts_with(text, starts[i]))
            return true;
    return false;
}

bool is_library_kernel(const char *symbol, const char *module)
{
    static const char *const modules[] = {"libtorch",  "libcublas",   "libcudnn",    "libcufft",
                                          "libcurand", "libcusparse", "libcusolver", "libnpp"};
    /* These are in headers, or are compiled as the program runs. */
    static const char *const symbols[] = {"_ZN3cub", "_ZN6thrust", "_ZN7cutlass", "triton_",
                                          "cupy_"};
    return starts_with_any(file_name_of(module), modules, COUNT_OF(modules)) ||
           starts_with_any(symbol, symbols, COUNT_OF(symbols));
}
