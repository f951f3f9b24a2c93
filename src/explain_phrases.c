/* PyTorch and many others print only a library's message for a status. A few words identify it. */
#include "explain_kinds.h"

#include <ctype.h>
#include <strings.h>

/* The first row that fits is taken. */
static const struct phrase {
    cucheck_library library;
    int code;
    enum {
        TELLING,  /* nothing else has these words */
        OWN,      /* they count in a line about a failure of that very library */
        EVERYDAY, /* they count in a line about any failure of CUDA's */
        AS_SPELT  /* the same, but only in lower case: strerror's have a capital */
    } kind;
    const char *words;
} phrases[] = {
    {CUCHECK_LIB_NCCL, 1, TELLING, "unhandled cuda error"},
    {CUCHECK_LIB_NVRTC, 5, TELLING, "nvrtc: error: invalid value for"},
    {CUCHECK_LIB_NVRTC, 5, TELLING, "nvrtc: error: unrecognized option"},
    {CUCHECK_LIB_NVRTC, 7, TELLING, "failed to open libnvrtc-builtins"},
    {CUCHECK_LIB_CUBLAS, 7, TELLING, "unsupported value or parameter was passed"},
    {CUCHECK_LIB_CUBLAS, 8, TELLING, "architectural feature absent"},
    {CUCHECK_LIB_CUBLAS, 11, TELLING, "access to gpu memory space failed"},
    {CUCHECK_LIB_CUBLAS, 13, TELLING, "function failed to launch on the gpu"},
    /* JAX has words of its own for these. */
    {CUCHECK_LIB_CUSOLVER, 1, TELLING, "cusolver has not been initialized"},
    {CUCHECK_LIB_CUSOLVER, 2, TELLING, "cusolver allocation failed"},
    {CUCHECK_LIB_CUSOLVER, 3, TELLING, "cusolver invalid value"},
    {CUCHECK_LIB_CUSOLVER, 6, TELLING, "cusolver execution failed"},
    {CUCHECK_LIB_CUSOLVER, 7, TELLING, "cusolver internal error"},
    {CUCHECK_LIB_CUBLAS, 1, TELLING, "cublas has not been initialized"},
    {CUCHECK_LIB_CUBLAS, 13, TELLING, "cublas execution failed"},
    {CUCHECK_LIB_CUBLAS, 14, TELLING, "cublas internal error"},

    {CUCHECK_LIB_CUDA, 700, TELLING, "illegal memory access was encountered"},
    {CUCHECK_LIB_CUDA, 710, TELLING, "device-side assert"},
    {CUCHECK_LIB_CUDA, 2, TELLING, "cuda out of memory"},
    {CUCHECK_LIB_CUDA, 2, TELLING, "gpu out of memory"},
    {CUCHECK_LIB_CUDA, 9, TELLING, "invalid configuration argument"},
    {CUCHECK_LIB_CUDA, 13, TELLING, "invalid device symbol"},
    {CUCHECK_LIB_CUDA, 21, TELLING, "invalid copy direction"},
    {CUCHECK_LIB_CUDA, 34, TELLING, "driver is a stub library"},
    {CUCHECK_LIB_CUDA, 35, TELLING, "driver version is insufficient"},
    {CUCHECK_LIB_CUDA, 35, TELLING, "found no nvidia driver"},
    {CUCHECK_LIB_CUDA, 35, TELLING, "driver on your system is too old"},
    {CUCHECK_LIB_CUDA, 36, TELLING, "not supported in the installed cuda driver"},
    {CUCHECK_LIB_CUDA, 46, TELLING, "is/are busy or unavailable"},
    {CUCHECK_LIB_CUDA, 46, TELLING, "devices are busy or unavailable"},
    {CUCHECK_LIB_CUDA, 98, TELLING, "invalid device function"},
    {CUCHECK_LIB_CUDA, 100, TELLING, "no cuda-capable device"},
    {CUCHECK_LIB_CUDA, 100, TELLING, "no cuda gpus"},
    {CUCHECK_LIB_CUDA, 101, TELLING, "invalid device ordinal"},
    {CUCHECK_LIB_CUDA, 200, TELLING, "kernel image is invalid"},
    {CUCHECK_LIB_CUDA, 209, TELLING, "no kernel image"},
    {CUCHECK_LIB_CUDA, 214, TELLING, "uncorrectable ecc error encountered"},
    {CUCHECK_LIB_CUDA, 217, TELLING, "peer access is not supported"},
    {CUCHECK_LIB_CUDA, 218, TELLING, "ptx jit compilation failed"},
    {CUCHECK_LIB_CUDA, 220, TELLING, "uncorrectable nvlink"},
    {CUCHECK_LIB_CUDA, 222, TELLING, "compiled with an unsupported toolchain"},
    {CUCHECK_LIB_CUDA, 500, TELLING, "named symbol not found"},
    {CUCHECK_LIB_CUDA, 701, TELLING, "too many resources requested for launch"},
    {CUCHECK_LIB_CUDA, 702, TELLING, "launch timed out and was terminated"},
    {CUCHECK_LIB_CUDA, 704, TELLING, "peer access is already enabled"},
    {CUCHECK_LIB_CUDA, 714, TELLING, "hardware stack error"},
    {CUCHECK_LIB_CUDA, 715, TELLING, "illegal instruction was encountered"},
    {CUCHECK_LIB_CUDA, 717, TELLING, "global/shared address space"},
    {CUCHECK_LIB_CUDA, 53, TELLING, "failure in prior launch"},
    {CUCHECK_LIB_CUDA, 719, TELLING, "unspecified launch failure"},
    {CUCHECK_LIB_CUDA, 720, TELLING, "too many blocks in cooperative"},
    {CUCHECK_LIB_CUDA, 803, TELLING, "unsupported display driver"},
    {CUCHECK_LIB_CUDA, 804, TELLING, "forward compatibility was attempted"},
    {CUCHECK_LIB_CUDA, 900, TELLING, "when stream is capturing"},
    {CUCHECK_LIB_CUDA, 901, TELLING, "previous error during capture"},
    {CUCHECK_LIB_CUDA, 906, TELLING, "legacy stream depend"},
    {CUCHECK_LIB_CUDA, 907, TELLING, "last recorded in a capturing"},
    {CUCHECK_LIB_CUDA, 3, TELLING, "re-initialize cuda in forked"},
    {CUCHECK_LIB_CUDA, 700, TELLING, "warp illegal address"},
    {CUCHECK_LIB_CUDA, 2, TELLING,
     "out of memory error on gpu|out of gpu memory|gpu ran out of memory"},
    {CUCHECK_LIB_CUDA, 102, TELLING, "valid grid license"},
    {CUCHECK_LIB_CUDA, 205, TELLING, "mapping of buffer object failed"},
    {CUCHECK_LIB_CUDA, 206, TELLING, "unmapping of buffer object failed"},
    {CUCHECK_LIB_CUDA, 219, TELLING, "invalid opengl or directx context"},
    {CUCHECK_LIB_CUDA, 221, TELLING, "ptx jit compiler library not found"},
    {CUCHECK_LIB_CUDA, 223, TELLING, "ptx jit compilation was disabled"},
    {CUCHECK_LIB_CUDA, 226, TELLING, "peer gpu memory over nvlink"},
    {CUCHECK_LIB_CUDA, 304, TELLING, "os call failed or operation not supported"},
    {CUCHECK_LIB_CUDA, 52, TELLING, "__global__ function call is not configured"},
    {CUCHECK_LIB_CUDA, 705, TELLING, "peer access has not been enabled"},
    {CUCHECK_LIB_CUDA, 708, TELLING, "cannot set while device is active"},
    {CUCHECK_LIB_CUDA, 711, TELLING, "peer mapping resources exhausted"},
    {CUCHECK_LIB_CUDA, 712, TELLING, "requested memory range is already mapped"},
    {CUCHECK_LIB_CUDA, 713, TELLING, "correspond to a registered memory region"},
    {CUCHECK_LIB_CUDA, 721, TELLING, "tensor memory not completely freed"},
    {CUCHECK_LIB_CUDA, 805, TELLING, "mps client failed to connect"},
    {CUCHECK_LIB_CUDA, 806, TELLING, "between the mps server and the mps client"},
    {CUCHECK_LIB_CUDA, 807, TELLING, "mps server is not ready"},
    {CUCHECK_LIB_CUDA, 808, TELLING, "required to create mps client"},
    {CUCHECK_LIB_CUDA, 809, TELLING, "required to support device connections"},
    {CUCHECK_LIB_CUDA, 810, TELLING, "mps client has been terminated"},
    {CUCHECK_LIB_CUDA, 902, TELLING, "merge of separate capture sequences"},
    {CUCHECK_LIB_CUDA, 903, TELLING, "capture was not ended in the same stream"},
    {CUCHECK_LIB_CUDA, 904, TELLING, "capturing stream has unjoined work"},
    {CUCHECK_LIB_CUDA, 905, TELLING, "dependency created on uncaptured work"},
    {CUCHECK_LIB_CUDA, 908, TELLING, "thread-local capture sequence"},
    {CUCHECK_LIB_CUDA, 910, TELLING, "graph update was not performed"},
    {CUCHECK_LIB_CUDA, 912, TELLING, "due to cluster misconfiguration"},
    {CUCHECK_LIB_CUDA, 100, TELLING, "no visible gpu devices"},

    {CUCHECK_LIB_NCCL, 2, TELLING, "unhandled system error"},
    {CUCHECK_LIB_NCCL, 6, TELLING, "remote process exited or there was a network error"},
    {CUCHECK_LIB_NCCL, 6, OWN, "remote process exited"},
    {CUCHECK_LIB_NCCL, 3, OWN, "internal error"},
    {CUCHECK_LIB_NCCL, 4, OWN, "invalid argument"},
    {CUCHECK_LIB_NCCL, 5, OWN, "invalid usage"},
    {CUCHECK_LIB_CUSPARSE, 1, OWN, "initialization error"},
    {CUCHECK_LIB_CUSPARSE, 2, OWN, "out of memory"},
    {CUCHECK_LIB_CUSPARSE, 3, OWN, "invalid value"},
    {CUCHECK_LIB_CUSPARSE, 4, OWN, "architecture mismatch"},
    {CUCHECK_LIB_CUSPARSE, 5, OWN, "texture memory mapping error"},
    {CUCHECK_LIB_CUSPARSE, 6, OWN, "kernel launch failure"},
    {CUCHECK_LIB_CUSPARSE, 7, OWN, "internal error"},
    {CUCHECK_LIB_CUSPARSE, 8, OWN, "matrix type not supported"},
    {CUCHECK_LIB_CUSPARSE, 9, OWN, "zero pivot"},
    {CUCHECK_LIB_CUSPARSE, 10, OWN, "operation not supported"},
    {CUCHECK_LIB_CUSPARSE, 11, OWN, "insufficient resources"},

    {CUCHECK_LIB_CUBLAS, 1, EVERYDAY, "the library was not initialized"},
    {CUCHECK_LIB_CUBLAS, 3, EVERYDAY, "the resource allocation failed"},
    {CUCHECK_LIB_CUBLAS, 14, EVERYDAY, "an internal operation failed"},
    {CUCHECK_LIB_CUBLAS, 15, EVERYDAY, "the requested functionality is not supported"},
    {CUCHECK_LIB_CUDA, 18, EVERYDAY, "invalid texture reference"},
    {CUCHECK_LIB_CUDA, 20, EVERYDAY, "invalid channel descriptor"},
    {CUCHECK_LIB_CUDA, 49, EVERYDAY, "incompatible driver context"},
    {CUCHECK_LIB_CUDA, 208, EVERYDAY, "resource already mapped"},
    {CUCHECK_LIB_CUDA, 215, EVERYDAY, "limit is not supported on this architecture"},
    {CUCHECK_LIB_CUDA, 216, EVERYDAY, "exclusive-thread device already in use"},
    {CUCHECK_LIB_CUDA, 302, EVERYDAY, "shared object symbol not found"},
    {CUCHECK_LIB_CUDA, 303, EVERYDAY, "shared object initialization failed"},
    {CUCHECK_LIB_CUDA, 401, EVERYDAY, "cannot be performed in the present state"},
    {CUCHECK_LIB_CUDA, 700, EVERYDAY, "illegal memory access"},
    {CUCHECK_LIB_CUDA, 2, EVERYDAY, "out of memory"},
    {CUCHECK_LIB_CUDA, 9, EVERYDAY, "invalid configuration"},
    {CUCHECK_LIB_CUDA, 12, EVERYDAY, "invalid pitch"},
    {CUCHECK_LIB_CUDA, 17, EVERYDAY, "invalid device pointer"},
    {CUCHECK_LIB_CUDA, 46, EVERYDAY, "busy or unavailable"},
    {CUCHECK_LIB_CUDA, 201, EVERYDAY, "invalid device context"},
    {CUCHECK_LIB_CUDA, 304, EVERYDAY, "os call failed"},
    {CUCHECK_LIB_CUDA, 400, EVERYDAY, "invalid resource handle"},
    {CUCHECK_LIB_CUDA, 600, EVERYDAY, "device not ready"},
    {CUCHECK_LIB_CUDA, 701, EVERYDAY, "too many resources requested"},
    {CUCHECK_LIB_CUDA, 702, EVERYDAY, "launch timed out"},
    {CUCHECK_LIB_CUDA, 709, EVERYDAY, "context is destroyed"},
    {CUCHECK_LIB_CUDA, 716, EVERYDAY, "misaligned address"},
    {CUCHECK_LIB_CUDA, 718, EVERYDAY, "invalid program counter"},
    {CUCHECK_LIB_CUDA, 802, EVERYDAY, "system not yet initialized"},
    {CUCHECK_LIB_CUDA, 4, EVERYDAY, "driver shutting down"},
    {CUCHECK_LIB_CUDA, 3, EVERYDAY, "initialization error"},
    {CUCHECK_LIB_CUDA, 1, EVERYDAY, "invalid argument"},
    {CUCHECK_LIB_CUDA, 800, AS_SPELT, "operation not permitted"},
    {CUCHECK_LIB_CUDA, 801, AS_SPELT, "operation not supported"},
    {CUCHECK_LIB_CUDA, 301, AS_SPELT, "file not found"},
    {CUCHECK_LIB_CUDA, 999, EVERYDAY, "unknown error"},
};

void add_phrase_keys(struct sieve *sieve)
{
    for (size_t row = 0; row < COUNT_OF(phrases); row++)
        sieve_add(sieve, TABLE_PHRASES, row, phrases[row].words);
}

/* Nothing but the message, with an article or a full stop at most. */
static bool is_whole_query(const struct scan *scan, const char *words)
{
    const size_t slack = 6;
    return scan->query && strnlen(scan->line, WORD_SIZE) <= strlen(words) + slack;
}

/* A plural is the same message, but "device-side assertions" is not "device-side assert". */
static bool ends_word(const char *found, const char *words)
{
    const char *const end = found + strlen(words);
    return strchr(words, '|') || !isalpha((unsigned char)end[*end == 's']);
}

/* NCCL passes on the runtime's messages too, behind these words. */
static bool is_passed_on(const struct scan *scan, const struct phrase *phrase)
{
    return phrase->library == CUCHECK_LIB_NCCL && find_any(scan->lower, "cuda failure|cuda error");
}

/* A place in a .cu file shows it too, unless it is a compiler's. */
static bool is_about_cuda(const struct scan *scan)
{
    const char *const lower = scan->lower;
    return is_of_cuda(scan->subject.library) || strstr(lower, "gpu error") ||
           (strstr(lower, " in file ") && strstr(lower, ".cu")) ||
           (find_any(lower, ".cu:|.cu(") && !find_any(lower, ": error: |: warning"));
}

static bool fits(const struct scan *scan, const struct phrase *phrase)
{
    if (phrase->kind == OWN &&
        (scan->subject.library != phrase->library || is_passed_on(scan, phrase)))
        return false;
    const char *const found = find_stated(scan, phrase->words);
    if (!found || !ends_word(found, phrase->words))
        return false;
    if (phrase->kind == TELLING || phrase->kind == OWN || is_whole_query(scan, phrase->words))
        return true;
    if (phrase->kind == AS_SPELT)
        return strstr(scan->line, phrase->words) && is_about_cuda(scan);
    if (is_about_cuda(scan))
        return true;
    /* After a mere mention of CUDA, the words must be as CUDA spells them. */
    const bool is_of_memory = strcmp(phrase->words, "out of memory") == 0;
    return (is_of_memory ? strcasestr : strstr)(find_mention(scan->line), phrase->words);
}

/* Some programs spell out the driver's name for a status: "CUDA error: Illegal address in ...". */
static bool scan_spelt_name(const struct scan *scan)
{
    static const char opening[] = "cuda error: ";
    const char *const start = strstr(scan->lower, opening);
    if (!start)
        return false;
    char name[WORD_SIZE];
    struct text text = text_in(name, sizeof name);
    struct word word = {.end = start + strlen(opening)};
    int code = 0;
    text_add(&text, "CUDA_ERROR");
    while (text.length < sizeof name && next_word(&word) && strcasecmp(word.text, "in") != 0 &&
           strcasecmp(word.text, "at") != 0) {
        text_printf(&text, "_%s", word.text);
        if (*word.end != ' ')
            break;
    }
    if (cucheck_find_status(name, &code) != CUCHECK_LIB_DRIVER)
        return false;
    visit_status(
        scan, scan->subject.library == CUCHECK_LIB_DRIVER ? CUCHECK_LIB_DRIVER : CUCHECK_LIB_CUDA,
        code);
    return true;
}

bool scan_phrases(const struct scan *scan)
{
    enum { INVALID_IMAGE = 200, INVALID_SOURCE = 300 }; /* CUDA words these two the same */
    for (size_t row = 0; next_hit(&scan->hits, TABLE_PHRASES, &row); row++) {
        const struct phrase *const phrase = &phrases[row];
        if (!fits(scan, phrase))
            continue;
        visit_status(scan, phrase->library, phrase->code);
        if (phrase->code == INVALID_IMAGE)
            visit_status(scan, phrase->library, INVALID_SOURCE);
        return true;
    }
    return scan->subject.library != CUCHECK_LIB_INVALID && scan_spelt_name(scan);
}
