/* A driver that answers as a real one does when healthy, full, poisoned or reset. A test can also
 * make any call run out of memory. It is built twice: fake/ is a driver of CUDA 12.4, with no log,
 * and modern/ one of CUDA 13.0. */
#ifndef FAKE_DRIVER_H
#define FAKE_DRIVER_H

#include <cuda.h>

#include <stdbool.h>
#include <stddef.h>

struct fake_driver {
    CUresult init_status; /* what cuInit gives; other calls then find the driver not initialised */
    bool has_launched;    /* with FAKE_DUMP set, the first launch stands for cuInit */
    bool poisoned;
    bool gpu_is_behind; /* events recorded now stay pending until something waits */
    size_t free_bytes;
    unsigned long long context_id; /* a reset changes it */
    int fail_in;                   /* the call this many from now runs out of memory; 0 for none */
    int live_events;
    int waits;
    float lap_ms;
    int log_reads;
    CUdeviceptr next_address; /* for the next buffer, unless it is 0 */
    bool next_launch_faults;
    int writes;       /* on a stream that has no other work */
    int early_starts; /* of kernels, before the one in front had ended */
    bool reads_host_memory;
    bool has_short_queue; /* all slow work and its writes share one hardware queue */
    int queries;
    CUstreamCaptureMode capture_mode;
    _Atomic bool is_slow;         /* work that is queued now is done only by fake_finish_work */
    CUdeviceptr faulting_address; /* which the next fault wrote to */
    bool lacks_context;           /* so cuMemAlloc fails, as the runtime's first call does */
    int architecture;             /* as 90 for sm_90; 0 for one that is newer than any table */
    bool moves_bytes;             /* see fake_bytes.c; set it before the first allocation */
    void (*run_kernel)(void);     /* plays the next launch, before its call returns */
    const void *compiled;         /* the cubin that any PTX compiles to, if there is a compiler */
    size_t compiled_size;
};

extern struct fake_driver fake;

struct CUfunc_st {
    const char *symbol;
    size_t word_count; /* each parameter has 8 bytes */
};

struct CUevent_st {
    int waits_at_record;     /* -1: finished */
    unsigned captured_nodes; /* a bit for each that it follows */
    size_t awaited;          /* as in fake_streams.h */
    CUgraph capture;
};

enum { FAKE_MAX_NODES = 8, FAKE_MAX_WORDS = 4 };

struct CUgraph_st {
    size_t count;
    struct CUgraphNode_st {
        CUDA_KERNEL_NODE_PARAMS launch; /* with no `func`, the node is a copy */
        CUDA_MEMCPY3D copy;
        void *arguments[FAKE_MAX_WORDS]; /* these two hold those of a captured launch */
        uint64_t words[FAKE_MAX_WORDS];
        unsigned dependencies; /* a bit for each node */
    } nodes[FAKE_MAX_NODES];
};

enum { FAKE_FAULT = 666 }; /* see fake_faults.c */

/* Logs a failure of `function` as the driver does, and returns `status`. `reason` may be NULL. */
CUresult fake_failure(CUresult status, const char *function, const char *reason);

/* fake_log.c. The runtime writes its own refusals there too. */
void fake_log_line(const char *text);

/* fake_contexts.c. The headers of CUDA 13 no longer declare the second. */
CUcontext fake_current_context(void);
#if CUDA_VERSION >= 13000
CUresult cuCtxCreate_v2(CUcontext *context, unsigned flags, CUdevice device);
#endif

/* fake_bytes.c. Where the GPU finds the bytes at that address. */
void *fake_gpu_view(CUdeviceptr address);

/* fake_code.c. NULL unless it is a CUkernel. */
CUlibrary fake_library_of(const void *kernel);

/* fake_streams.c */
void fake_record_event(CUevent event, CUstream handle);

/* fake_progress.c */
bool fake_has_finished(size_t awaited);
bool fake_finish_work(void); /* one piece; false if there is none */

/* fake_page_faults.c */
void fake_open_memory_driver(void);
void fake_list_page_fault(void);

#endif
