/* PyTorch and many others print only CUDA's message for a status. A few words of each identify it.
 */
#include "command.h"
#include "explain_scan.h"

struct phrase {
    int code;
    const char *words;
};

static const struct phrase runtime_phrases[] = {
    {700, "illegal memory access"},
    {710, "device-side assert"},
    {2, "out of memory"},
    {9, "invalid configuration"},
    {12, "invalid pitch"},
    {13, "invalid device symbol"},
    {17, "invalid device pointer"},
    {21, "invalid copy direction"},
    {34, "stub library"},
    {35, "driver version is insufficient"},
    {35, "found no nvidia driver"},
    {35, "driver on your system is too old"},
    {36, "not supported in the installed cuda driver"},
    {46, "busy or unavailable"},
    {98, "invalid device function"},
    {100, "no cuda-capable device"},
    {100, "no cuda gpus"},
    {101, "invalid device ordinal"},
    {200, "kernel image is invalid"},
    {300, "kernel image is invalid"},
    {201, "invalid device context"},
    {209, "no kernel image"},
    {214, "uncorrectable ecc"},
    {217, "peer access is not supported"},
    {218, "ptx jit compilation failed"},
    {220, "uncorrectable nvlink"},
    {222, "unsupported toolchain"},
    {304, "os call failed"},
    {400, "invalid resource handle"},
    {500, "named symbol not found"},
    {600, "device not ready"},
    {701, "too many resources requested"},
    {702, "launch timed out"},
    {704, "peer access is already enabled"},
    {709, "context is destroyed"},
    {714, "hardware stack error"},
    {715, "illegal instruction was"},
    {716, "misaligned address"},
    {717, "global/shared address space"},
    {718, "invalid program counter"},
    {53, "failure in prior launch"},
    {719, "unspecified launch failure"},
    {720, "too many blocks in cooperative"},
    {802, "system not yet initialized"},
    {803, "unsupported display driver"},
    {804, "forward compatibility was attempted"},
    {900, "when stream is capturing"},
    {901, "previous error during capture"},
    {906, "legacy stream depend"},
    {907, "last recorded in a capturing"},
    {4, "driver shutting down"},
    {3, "initialization error"},
    {3, "re-initialize cuda in forked"},
    {1, "invalid argument"},
    {999, "unknown error"},
};

static const struct phrase nccl_phrases[] = {
    {1, "unhandled cuda error"}, {2, "unhandled system error"}, {3, "internal error"},
    {4, "invalid argument"},     {5, "invalid usage"},          {6, "remote process exited"},
};

/* The first phrase that fits wins, with any after it that CUDA words the same. */
static bool visit_first(const struct phrase *phrases, size_t count, cucheck_library library,
                        const char *line, status_visitor *visit, void *data)
{
    size_t first = 0;
    while (first < count && !strcasestr(line, phrases[first].words))
        first++;
    for (size_t i = first; i < count && strcmp(phrases[i].words, phrases[first].words) == 0; i++)
        visit(library, phrases[i].code, data);
    return first < count;
}

bool find_phrase(const char *line, status_visitor *visit, void *data)
{
    return (strcasestr(line, "nccl") && visit_first(nccl_phrases, COUNT_OF(nccl_phrases),
                                                    CUCHECK_LIB_NCCL, line, visit, data)) ||
           visit_first(runtime_phrases, COUNT_OF(runtime_phrases), CUCHECK_LIB_CUDA, line, visit,
                       data);
}
