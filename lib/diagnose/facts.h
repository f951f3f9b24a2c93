/* What was observed about a failure. Every source yields these, and the rules read nothing else. */
#ifndef DIAGNOSE_FACTS_H
#define DIAGNOSE_FACTS_H

#include "cuda/device_state.h"
#include "cuda/types.h"
#include "diagnose/gather/check_text.h"
#include "diagnose/gather/driver_log.h"
#include "diagnose/gather/health.h"
#include "diagnose/gather/machine.h"
#include "diagnose/gather/refusal.h"
#include "dump/fault_snapshot.h"
#include "dump/hang_snapshot.h"
#include "protocol/notice.h"
#include "record/reading.h"
#include "util/twins.h"

#include <cucheck/status.h>

/* Leaves a library time to clean up between its inner failure and its return. */
enum { MAX_AGE_MS = 100 };

enum source {
    SOURCE_CHECK,
    SOURCE_OWN_CALL, /* of a timer, or another of the library's functions */
    SOURCE_TRACE,
    SOURCE_DUMP,
    SOURCE_LOST_DUMP, /* a fault that left no dump to read */
    SOURCE_CRASH,     /* of the CPU */
    SOURCE_DAMAGE,    /* to a guarded buffer's slack */
    SOURCE_ACCESS,    /* a race, or a read of unwritten memory */
    SOURCE_SHORTAGE,  /* of memory, in a framework */
    SOURCE_HANG,
    SOURCE_INJECTION,
    SOURCE_LEAK,
    SOURCE_PAST_FAILURE, /* of a call that no check has seen */
    SOURCE_NO_START,     /* of CUDA, in a strict run */
    SOURCE_FILE          /* that could not be read */
};

struct dump_facts {
    const struct fault *fault;             /* NULL for other sources */
    const struct fault_snapshot *snapshot; /* NULL too with no memory for it */
    const char *kernel;
    bool has_block;
    bool has_line;
    const struct fault_notice *lost; /* for SOURCE_LOST_DUMP */
    const char *problem;             /* with its file, if it has one */
    struct page_fault page_fault;
    bool is_hurried;            /* so it has only the faulting instruction */
    struct assertion assertion; /* empty unless the fault is one, and its text was heard */
    unsigned char element_sizes[MAX_PARAMETERS]; /* of a Triton kernel's pointers; 0 if unknown */
};

/* What a vendor library itself had to say. */
struct vendor_reason {
    const char *speaker; /* NULL if none did */
    const char *text;
    bool is_this_calls; /* else it may be an earlier call's */
    bool is_log;        /* a compiler's, of many lines */
    bool needs_setting; /* the library prints its reasons, and nothing keeps them */
};

/* How this failure stands to the one that was injected. */
enum injection_link { NOT_INJECTED, MAYBE_INJECTED, INJECTED };

struct injection_facts {
    enum injection_link link;
    int status;
    struct call_place call;
    char function[FUNCTION_NAME_SIZE]; /* as its caller knows it */
};

/* Numbers that are unknown are -1, and pointers NULL. */
struct facts {
    enum source source;
    cucheck_library library;
    int code;
    bool is_vague;      /* the status hides which CUDA call failed */
    bool before_launch; /* it is the last error, read by a launch check */
    bool after_launch;

    const struct failed_call *call;    /* the very call that failed */
    const struct failed_call *suspect; /* or a recent failure in the log, which may be that call */
    const struct driver_log *log;      /* this thread's failures since its previous report */
    const char *caller;                /* the module that made the call, under tracing */
    struct vendor_reason reason;
    struct refused_call refusal;
    struct check_text text; /* for hints only */

    int runtime_version;       /* of the checking file */
    const char *architectures; /* of the checking file, as "750,900"; may be "" */
    int driver_version;
    int device_count;
    int device_sm;
    int context_status; /* what a harmless call gets now */
    bool launches_block;
    bool is_kernel_reported; /* this process's faulting kernel has had a report of its own */

    bool has_memory;
    size_t free_bytes;
    size_t total_bytes;
    struct address_space addresses;

    int start_status;              /* why CUDA did not start; 0 if it did, or was not tried */
    const struct machine *machine; /* set with it */
    const struct cuda_libraries *libraries;
    const struct health *health; /* only for a status that hardware can cause */
    struct dump_facts dump;
    const struct crash *crash;
    const struct damage *damage;
    const struct race *race;
    const struct unwritten_use *unwritten;
    const struct leak *leak;
    const struct past_failure *past_failure;
    struct injection_facts injection;
    const struct hang *hang; /* NULL too for a dump that a user names */
    const struct hang_snapshot *hang_snapshot;
    struct record_view view;
    int device;
    enum memory_kind memory_kind; /* of that device, for a status that may mean a lack of it */
};

static inline bool is_fault(int code)
{
    return cucheck_classify(CUCHECK_LIB_DRIVER, code) == CUCHECK_CLASS_CONTEXT_FATAL;
}

/* A dump on request ends the context with the vaguest status. */
static inline bool may_be_on_request(const struct fault_notice *notice)
{
    return notice->may_be_requested && notice->has_begun &&
           (notice->status == 0 || notice->status == cudaErrorLaunchFailure) &&
           !notice->page_fault.size;
}

static inline bool is_nearly_full(const struct facts *facts)
{
    return facts->has_memory && facts->free_bytes < (size_t)64 << 20U;
}

/* Sets `call` or `suspect` from `log` and `text`. */
void attribute_log(struct facts *facts);

bool is_launch(const struct failed_call *call);

#endif
