/* The modern fake driver's modules, libraries and compiler. It does not look inside an image: any
 * name is a kernel's, with FAKE_MAX_WORDS parameters. */
#include "support/fake_driver.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters,readability-non-const-parameter,readability-inconsistent-declaration-parameter-name,performance-no-int-to-ptr)

enum { MAX_IMAGES = 16, MAX_KERNELS = 64 };

static struct loaded_kernel {
    struct CUfunc_st function;
    char symbol[64];
    CUlibrary library; /* it has one of these two */
    CUmodule module;
} kernels[MAX_KERNELS];

static void *new_image_handle(void)
{
    static uint64_t handles[MAX_IMAGES];
    static atomic_size_t count;
    return &handles[count++ % MAX_IMAGES];
}

static CUfunction add_kernel(const char *symbol, CUlibrary library, CUmodule module)
{
    static atomic_size_t count;
    const size_t place = count++;
    if (place >= MAX_KERNELS || strlen(symbol) >= sizeof kernels->symbol)
        abort();
    struct loaded_kernel *const kernel = &kernels[place];
    *kernel = (struct loaded_kernel){{kernel->symbol, FAKE_MAX_WORDS}, "", library, module};
    memcpy(kernel->symbol, symbol, strlen(symbol));
    return &kernel->function;
}

/* A kernel that a test has made up belongs to nothing. */
static const struct loaded_kernel *as_loaded(const void *handle)
{
    static const struct loaded_kernel made_up;
    return (uintptr_t)handle - (uintptr_t)kernels < sizeof kernels ? handle : &made_up;
}

CUlibrary fake_library_of(const void *kernel)
{
    return as_loaded(kernel)->library;
}

static bool is_ptx(const void *image)
{
    const char *const text = image;
    return text[0] == '/' || text[0] == '.' || text[0] == '\n';
}

CUresult cuModuleLoadData(CUmodule *module, const void *image)
{
    if (is_ptx(image) && !fake.compiled)
        return CUDA_ERROR_JIT_COMPILER_NOT_FOUND;
    *module = new_image_handle();
    return CUDA_SUCCESS;
}

CUresult cuModuleLoad(CUmodule *module, const char *path)
{
    *module = new_image_handle();
    return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name)
{
    *function = add_kernel(name, NULL, module);
    return CUDA_SUCCESS;
}

CUresult cuFuncGetModule(CUmodule *module, CUfunction function)
{
    *module = as_loaded(function)->module;
    return *module ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}

CUresult cuLibraryLoadData(CUlibrary *library, const void *image, CUjit_option *jit_options,
                           void **jit_values, unsigned jit_count, CUlibraryOption *options,
                           void **values, unsigned count)
{
    *library = new_image_handle();
    return CUDA_SUCCESS;
}

/* The small runtime has no library, and makes up its kernel. */
CUresult cuLibraryGetKernel(CUkernel *kernel, CUlibrary library, const char *name)
{
    if (library)
        *kernel = (CUkernel)add_kernel(name, library, NULL);
    return CUDA_SUCCESS;
}

CUresult cuKernelGetLibrary(CUlibrary *library, CUkernel kernel)
{
    *library = fake_library_of(kernel);
    return *library ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}

/* All names are of one variable. */
CUresult cuLibraryGetGlobal(CUdeviceptr *start, size_t *size, CUlibrary library, const char *name)
{
    static CUdeviceptr variable;
    *size = 1024;
    const CUresult status = variable ? CUDA_SUCCESS : cuMemAlloc(&variable, *size);
    *start = variable;
    return status;
}

CUresult cuLinkCreate(unsigned count, CUjit_option *options, void **values, CUlinkState *link)
{
    *link = (CUlinkState)&fake;
    return CUDA_SUCCESS;
}

CUresult cuLinkAddData(CUlinkState link, CUjitInputType type, void *image, size_t size,
                       const char *name, unsigned count, CUjit_option *options, void **values)
{
    return type == CU_JIT_INPUT_PTX && is_ptx(image) && fake.compiled
               ? CUDA_SUCCESS
               : fake_failure(CUDA_ERROR_NO_BINARY_FOR_GPU, __func__, NULL);
}

CUresult cuLinkComplete(CUlinkState link, void **cubin, size_t *size)
{
    *cubin = (void *)fake.compiled;
    *size = fake.compiled_size;
    return CUDA_SUCCESS;
}

CUresult cuLinkDestroy(CUlinkState link)
{
    return CUDA_SUCCESS;
}

// NOLINTEND(misc-unused-parameters,readability-non-const-parameter,readability-inconsistent-declaration-parameter-name,performance-no-int-to-ptr)
