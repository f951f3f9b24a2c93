#include "util/library_files.h"

#include "util/text.h"

bool is_in_library_header(const char *file)
{
    static const char *const folders[] = {
        "/include/c++/",      "/include/cccl/",   "/include/thrust/", "/include/cub/",
        "/include/cuda/std/", "/include/cuda/__", "/thrust/thrust/",  "/cub/cub/"};
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        if (strstr(file, folders[i]))
            return true;
    return false;
}

/* ab/cab….py, after a hash in base 32. */
bool is_inductor_file(const char *file)
{
    enum { NAME_LENGTH = 52 };
    const char *const name = file_name_of(file);
    return name[0] == 'c' && strspn(name, "abcdefghijklmnopqrstuvwxyz234567") == NAME_LENGTH &&
           strcmp(name + NAME_LENGTH, ".py") == 0;
}

bool is_in_python_package(const char *file)
{
    return strstr(file, "/site-packages/") || strstr(file, "/dist-packages/") ||
           strstr(file, "/lib/python3.") || strstr(file, "/lib64/python3.") ||
           starts_with(file, "<frozen ") || starts_with(file, "<eval_with_key>") ||
           is_inductor_file(file);
}

bool is_library_script(const char *file, const char *function)
{
    return is_in_python_package(file) ||
           (strcmp(file, "<string>") == 0 && strcmp(function, "<module>") != 0);
}

/* An atomicAdd, for one, is a function in a header of the toolkit's. */
static bool is_device_header(const char *file)
{
    static const char *const names[] = {
        "sm_",          "device_atomic_functions", "cuda_fp",        "cuda_bf16",
        "cuda_runtime", "cuda_device_runtime",     "cuda_awbarrier", "cuda_pipeline"};
    for (size_t i = 0; i < COUNT_OF(names) && strstr(file, "/include/"); i++)
        if (starts_with(file_name_of(file), names[i]))
            return true;
    return strstr(file, "/include/crt/");
}

bool is_library_file(const char *file)
{
    return is_in_library_header(file) || is_device_header(file) || is_in_python_package(file);
}
