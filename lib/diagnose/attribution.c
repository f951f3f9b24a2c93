/* The log also holds old failures, unchecked ones, and ones that a library handled. An entry is
 * this call's only if its thread, age, status and function all agree with the call. */
#include "diagnose/facts.h"

#include "platform/driver.h"

#include <cucheck/check.h>

#include <ctype.h>

/* Leaves a library time to clean up between its inner failure and its return. */
enum { MAX_AGE_MS = 100 };

/* Runtime functions whose driver call has another name; most differ only in the prefix. Functions
 * that can fail without a line in the log, such as cudaMemcpyToSymbol, must stay out. */
static const struct {
    const char *runtime;
    const char *driver;
} twins[] = {
    {"cudaMalloc", "cuMemAlloc"},
    {"cudaMallocAsync", "cuMemAllocAsync"},
    {"cudaMallocManaged", "cuMemAllocManaged"},
    {"cudaMallocPitch", "cuMemAllocPitch"},
    {"cudaMallocHost", "cuMemHostAlloc"},
    {"cudaHostAlloc", "cuMemHostAlloc"},
    {"cudaHostRegister", "cuMemHostRegister"},
    {"cudaHostUnregister", "cuMemHostUnregister"},
    {"cudaFree", "cuMemFree"},
    {"cudaFreeAsync", "cuMemFreeAsync"},
    {"cudaFreeHost", "cuMemFreeHost"},
    {"cudaMemcpy", "cuMemcpyHtoD"},
    {"cudaMemcpy", "cuMemcpyDtoH"},
    {"cudaMemcpy", "cuMemcpyDtoD"},
    {"cudaMemcpyAsync", "cuMemcpyHtoDAsync"},
    {"cudaMemcpyAsync", "cuMemcpyDtoHAsync"},
    {"cudaMemcpyAsync", "cuMemcpyDtoDAsync"},
    {"cudaMemset", "cuMemsetD8"},
    {"cudaMemsetAsync", "cuMemsetD8Async"},
    {"cudaDeviceSynchronize", "cuCtxSynchronize"},
    {"cudaDeviceSetLimit", "cuCtxSetLimit"},
    {"cudaDeviceEnablePeerAccess", "cuCtxEnablePeerAccess"},
    {"cudaStreamCreateWithFlags", "cuStreamCreate"},
    {"cudaFuncSetAttribute", "cuKernelSetAttribute"},
};

const char *runtime_twin(const char *driver_function)
{
    for (size_t i = 0; i < COUNT_OF(twins); i++)
        if (strcmp(twins[i].driver, driver_function) == 0)
            return twins[i].runtime;
    return NULL;
}

static bool is_name_character(char character)
{
    return isalnum((unsigned char)character) || character == '_';
}

void called_function(const char *call, char *name, size_t size)
{
    name[0] = '\0';
    for (const char *at = call; *at && *at != '"';) {
        const char *end = at;
        while (is_name_character(*end))
            end++;
        const char next = end[strspn(end, " ")];
        if (end > at && (next == '(' || next == '<')) {
            const size_t length = (size_t)(end - at);
            const size_t stem = starts_with(at, "cu") ? strcspn(at, "_") : length;
            format_into(name, size, "%.*s", (int)(stem < length ? stem : length), at);
            return;
        }
        at = end > at ? end : at + 1;
    }
}

bool is_launch(const struct logged_failure *failure)
{
    /* A kernel is loaded by its first launch. */
    return starts_with(failure->function, "cuLaunch") ||
           strcmp(failure->function, "cuLibraryGetKernel") == 0;
}

bool hides_cuda_failure(cucheck_library library, int code)
{
    const int nccl_unhandled_cuda_error = 1;
    if (library == CUCHECK_LIB_NCCL)
        return code == nccl_unhandled_cuda_error;
    if (library < CUCHECK_LIB_CUFFT || library > CUCHECK_LIB_CUDNN)
        return false;
    const cucheck_class status_class = cucheck_classify(library, code);
    return status_class == CUCHECK_CLASS_SETUP || status_class == CUCHECK_CLASS_OUT_OF_MEMORY ||
           status_class == CUCHECK_CLASS_EXECUTION || status_class == CUCHECK_CLASS_INTERNAL;
}

static bool makes_driver_call(const char *called, const char *function)
{
    if (strcmp(called, function) == 0 ||
        (starts_with(called, "cuda") && starts_with(function, "cu") &&
         strcmp(called + strlen("cuda"), function + strlen("cu")) == 0))
        return true;
    for (size_t i = 0; i < COUNT_OF(twins); i++)
        if (strcmp(twins[i].runtime, called) == 0 && strcmp(twins[i].driver, function) == 0)
            return true;
    return false;
}

/* The runtime's own refusals name no function, so only their subject ties them to a call. */
static bool fits_refusal(const char *called, const struct logged_failure *failure)
{
    if (failure->code == CU_INVALID_DEVICE)
        return strstr(called, "Device") != NULL;
    if (strstr(failure->reason, "flags"))
        return strstr(called, "WithFlags") != NULL;
    return starts_with(failure->reason, "devPtr ") && starts_with(called, "cudaMalloc");
}

static enum attribution attribute_to_cuda_call(const struct facts *facts,
                                               const cucheck_report *report, const char *called,
                                               const struct logged_failure *failure)
{
    if (failure->code != report->code)
        return NOT_THIS_CALL;
    bool fits;
    if ((facts->flags & CUCHECK_FLAG_AFTER_LAUNCH_) || starts_with(called, "cudaLaunch"))
        fits = is_launch(failure);
    else if (failure->function[0])
        fits = makes_driver_call(called, failure->function);
    else
        fits = fits_refusal(called, failure);
    return fits ? THIS_CALL : PERHAPS_THIS_CALL;
}

/* Libraries try calls that may fail and carry on, so only a failure that fits the status counts. */
static bool explains_status(const struct logged_failure *failure, const cucheck_report *report)
{
    const char *const name = cucheck_name(report->library, report->code);
    const cucheck_class status_class = cucheck_classify(report->library, report->code);
    if (strstr(name, "MAPPING_ERROR"))
        return starts_with(failure->function, "cuMemcpy");
    if (failure->code == CU_OUT_OF_MEMORY)
        return status_class != CUCHECK_CLASS_SETUP ||
               strstr(report->texts[CUCHECK_TEXT_CALL], "Create");
    if (status_class == CUCHECK_CLASS_SETUP)
        return false;
    if (failure->code >= CU_CAPTURE_UNSUPPORTED && failure->code <= CU_CAPTURE_LAST)
        return true;
    return status_class == CUCHECK_CLASS_EXECUTION && is_launch(failure);
}

static enum attribution attribute_to_library_call(const struct facts *facts,
                                                  const cucheck_report *report, const char *called,
                                                  const struct logged_failure *failure)
{
    static const char *const prefixes[] = {
        [CUCHECK_LIB_CUFFT] = "cufft",       [CUCHECK_LIB_CUBLAS] = "cublas",
        [CUCHECK_LIB_CURAND] = "curand",     [CUCHECK_LIB_CUSOLVER] = "cusolver",
        [CUCHECK_LIB_CUSPARSE] = "cusparse", [CUCHECK_LIB_CUDNN] = "cudnn",
        [CUCHECK_LIB_NCCL] = "nccl",
    };
    if (!hides_cuda_failure(report->library, report->code))
        return NOT_THIS_CALL;
    /* Libraries have runtimes of their own: an error that the caller's holds is the caller's. */
    const bool callers_own = failure->code == facts->last_error;
    return !callers_own && starts_with(called, prefixes[report->library]) &&
                   explains_status(failure, report)
               ? THIS_CALL
               : PERHAPS_THIS_CALL;
}

enum attribution attribute_latest(const struct facts *facts, const cucheck_report *report)
{
    if (facts->log.count == 0)
        return NOT_THIS_CALL;
    const struct logged_failure *const failure = &facts->log.failures[facts->log.count - 1];
    if (failure->age_ms > MAX_AGE_MS)
        return NOT_THIS_CALL;
    char called[64];
    called_function(report->texts[CUCHECK_TEXT_CALL], called, sizeof called);
    return is_cuda_status(report->library)
               ? attribute_to_cuda_call(facts, report, called, failure)
               : attribute_to_library_call(facts, report, called, failure);
}
