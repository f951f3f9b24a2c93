#include "agent/code/decompress.h"

#include "os/thread.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>

struct job {
    enum compression compression;
    const void *packed;
    size_t packed_size;
    void *result;
    size_t size;
    bool is_done;
};

/* The library is closed again, or it would stand in for a copy that the program ships. */
static void run_job(void *given)
{
    typedef size_t zstd_function(void *to, size_t room, const void *from, size_t size);
    typedef int lz4_function(const void *from, void *to, int size, int room);
    struct job *const job = given;
    const bool is_zstd = job->compression == ZSTANDARD;
    void *const library = dlopen(is_zstd ? "libzstd.so.1" : "liblz4.so.1", RTLD_LAZY);
    if (!library)
        return;
    void *const function = dlsym(library, is_zstd ? "ZSTD_decompress" : "LZ4_decompress_safe");
    if (function && is_zstd)
        job->is_done = (__extension__(zstd_function *) function)(
                           job->result, job->size, job->packed, job->packed_size) == job->size;
    else if (function)
        job->is_done = (__extension__(lz4_function *) function)(job->packed, job->result,
                                                                (int)job->packed_size,
                                                                (int)job->size) == (int)job->size;
    dlclose(library);
}

void *decompress(enum compression compression, const void *packed, size_t packed_size, size_t size)
{
    struct job job = {compression, packed, packed_size, NULL, size, false};
    job.result = size && size <= INT_MAX && packed_size <= INT_MAX ? malloc(size) : NULL;
    if (job.result)
        run_aside(run_job, &job);
    if (job.is_done)
        return job.result;
    free(job.result);
    return NULL;
}
