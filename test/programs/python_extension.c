/* What a framework's extension does, for ctypes and the modern fake driver. */
#include "support/fake_driver.h"

#include <stdbool.h>
#include <stdint.h>

// NOLINTBEGIN(readability-identifier-naming): Python's names
extern void *PyExc_RuntimeError;
void PyErr_SetString(void *type, const char *text);
// NOLINTEND(readability-identifier-naming)

void start(void);
void launch(const char *symbol, bool faults);
void overrun(void);
int finish(void);
void raise_error(const char *text);

static CUdeviceptr sums, table;

/* The addresses are those in test/dumps/one_too_far.nvcudmp. */
void start(void)
{
    CUcontext context;
    cuDevicePrimaryCtxRetain(&context, 0);
    fake.has_launched = true;
    fake.next_address = 0x7f0ba9e00000;
    cuMemAlloc(&sums, 1024);
    fake.next_address = 0x7f0b7c000000;
    cuMemAlloc(&table, 1 << 28);
}

void launch(const char *symbol, bool faults)
{
    static struct CUfunc_st kernels[64];
    static size_t count;
    struct CUfunc_st *const kernel = &kernels[count++ % 64];
    uint64_t size = 1 << 26;
    void *arguments[] = {&sums, &table, &size};
    *kernel = (struct CUfunc_st){symbol, 3};
    fake.next_launch_faults = faults;
    cuLaunchKernel(kernel, 8, 1, 1, 256, 1, 1, 0, NULL, arguments, NULL);
}

void overrun(void)
{
    launch("_Z8add_rowsPfPKfl", true);
}

int finish(void)
{
    return (int)cuCtxSynchronize();
}

void raise_error(const char *text)
{
    PyErr_SetString(PyExc_RuntimeError, text);
}
