/* Statuses that a line gives by name or by number. */
#include "explain_kinds.h"

#include <ctype.h>
#include <strings.h>

void add_status_keys(struct sieve *sieve)
{
    sieve_add(sieve, TABLE_FORMS, FORM_NAME,
              "cudaerror|cuda_error|_status_|cufft_|nvrtc_error|nvjitlink_error|npp_|cucheck_|"
              "nvml_error_|ncclunh|ncclsys|ncclint|ncclinv|ncclrem|ncclinp|nccltim");
    sieve_add(sieve, TABLE_FORMS, FORM_NUMBER,
              "error|code|status|result|returned|fail|err |err:|err=|err(");
}

/* "700", "cufft 0x8", "cuda error 700 719", "700 cudaErrorAssert": nothing but statuses. */
bool scan_bare(const struct scan *scan)
{
    int code = 0;
    bool any = false;
    cucheck_library library = CUCHECK_LIB_INVALID;
    if (!scan->query)
        return false;
    for (struct word word = {.end = scan->line}; next_word(&word);) {
        if (parse_code(word.text, 10, &code) ||
            cucheck_find_status(word.text, NULL) != CUCHECK_LIB_INVALID)
            any = true;
        else if (library_in(word.text) == CUCHECK_LIB_INVALID && !announces_code(word.text))
            return false;
        else if (library == CUCHECK_LIB_INVALID)
            library = library_in(word.text); /* it may follow its number */
        if (strchr(word.text, '_') && cucheck_find_status(word.text, NULL) == CUCHECK_LIB_INVALID &&
            scan->subject.library == CUCHECK_LIB_INVALID && !announces_code(word.text))
            return false;
    }
    for (struct word word = {.end = scan->line}; next_word(&word);) {
        const cucheck_library named = cucheck_find_status(word.text, &code);
        if (named != CUCHECK_LIB_INVALID)
            visit_status(scan, named, code);
        else if (parse_code(word.text, 10, &code))
            visit_status(scan, library, code);
        else if (library_in(word.text) != CUCHECK_LIB_INVALID)
            library = library_in(word.text);
    }
    return any;
}

/* Spares most words the search through every table. */
static bool may_be_name(const char *word)
{
    return library_in(word) != CUCHECK_LIB_INVALID
               ? strchr(word, '_') || strcasestr(word, "error") || starts_in_any_case(word, "nccl")
               : starts_in_any_case(word, "cucheck_") || starts_in_any_case(word, "npp_") ||
                     starts_in_any_case(word, "nvjpeg_");
}

/* As in the source lines that compilers and tracebacks quote: "if (status != cudaErrorNotReady)".
 */
static bool is_compared(const struct word *word, const char *line)
{
    static const char *const openings[] = {"== ", "!= ", "case "};
    for (size_t i = 0; i < COUNT_OF(openings); i++) {
        const size_t length = strlen(openings[i]);
        if ((size_t)(word->start - line) >= length &&
            starts_with(word->start - length, openings[i]))
            return true;
    }
    return false;
}

bool scan_names(const struct scan *scan)
{
    bool any = false;
    if (!may_have(scan, FORM_NAME))
        return false;
    for (struct word word = {.end = scan->line}; next_word(&word);) {
        int code = 0;
        const cucheck_library library =
            may_be_name(word.text) ? cucheck_find_status(word.text, &code) : CUCHECK_LIB_INVALID;
        /* Success appears in the text of checks, as in "cudaSuccess == status". */
        if (library != CUCHECK_LIB_INVALID && code != 0 && !is_compared(&word, scan->line)) {
            visit_status(scan, library, code);
            any = true;
        }
    }
    return any;
}

/* Not a part of a date, a time or a share. */
static bool stands_alone(const struct word *number)
{
    const char *const end = number->end;
    return *end != '%' && !(*end && strchr("-:/,", *end) && isdigit((unsigned char)end[1]));
}

static bool is_others_code(const char *word)
{
    static const char *const starts[] = {"exit", "errno", "http", "signal", "subprocess", "make"};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (tolower((unsigned char)*word) == *starts[i] && starts_in_any_case(word, starts[i]))
            return true;
    return false;
}

/* TensorRT numbers its own kinds of error: "Error Code 1: Cuda Runtime (...)". */
static bool is_tensorrt_code(const struct word *number, const char *line)
{
    static const char opening[] = "Error Code ";
    const size_t length = strlen(opening);
    return (size_t)(number->start - line) >= length &&
           starts_with(number->start - length, opening) && starts_with(number->end, ": ") &&
           isupper((unsigned char)number->end[2]);
}

/* "700 MiB" */
static bool has_unit(const struct word *number)
{
    static const char *const units[] = {" bytes", " KB",   " KiB",    " MB",       " MiB",
                                        " GB",    " GiB",  " times",  " device",   " devices",
                                        " GPU",   " GPUs", " errors", " elements", " ms"};
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (starts_with(number->end, units[i]) &&
            !isalpha((unsigned char)number->end[strlen(units[i])]))
            return true;
    return false;
}

/* "400 recording event '0x1000'", where only the object shows that the number is CUDA's. */
static bool is_failed_action(const struct scan *scan, const char *digits, int *code)
{
    struct word word = {.end = digits};
    if (!isdigit((unsigned char)*digits) || !next_word(&word) || !parse_code(word.text, 10, code) ||
        *code == 0 || !next_word(&word) || !starts_with(word.end - strlen("ing"), "ing ") ||
        !next_word(&word))
        return false;
    const bool is_cuda_object =
        strcmp(word.text, "event") == 0 || strcmp(word.text, "stream") == 0 ||
        strcmp(word.text, "module") == 0 || strcmp(word.text, "kernel") == 0;
    return is_cuda_object &&
           (starts_with(word.end, " '0") || find_any(scan->lower, "(cuda)|myelin"));
}

static bool scan_failed_action(const struct scan *scan)
{
    static const char opening[] = "Error ";
    int code = 0;
    for (const char *at = scan->line; (at = strstr(at, opening)); at++) {
        if (is_failed_action(scan, at + strlen(opening), &code)) {
            visit_status(scan, CUCHECK_LIB_CUDA, code);
            return true;
        }
    }
    return false;
}

/* TensorRT 7 and older: "Cuda Error in allocate: 2". CUDA 10.1 renumbered most statuses below 100,
 * and such a log may be from either side of it. */
static bool scan_error_in_function(const struct scan *scan)
{
    enum { OUT_OF_MEMORY = 2, OLD_DRIVER = 35, FIRST_NEW_NUMBER = 100 };
    static const char opening[] = "Cuda Error in ";
    const char *const start = strstr(scan->line, opening);
    const char *const space = start ? strchr(start + strlen(opening), ' ') : NULL;
    struct word number = {.end = space};
    int code = 0;
    if (!space || space[-1] != ':' || !next_word(&number) || !parse_code(number.text, 10, &code) ||
        (code != OUT_OF_MEMORY && code != OLD_DRIVER && code < FIRST_NEW_NUMBER))
        return false;
    visit_status(scan, CUCHECK_LIB_CUDA, code);
    return true;
}

/* With `only_known`, passes over numbers that are no status now. */
bool scan_numbers(const struct scan *scan, bool only_known)
{
    const cucheck_library library = scan->subject.library;
    if (!may_have(scan, FORM_NUMBER))
        return false;
    if (scan_failed_action(scan) || scan_error_in_function(scan))
        return true;
    if (library == CUCHECK_LIB_INVALID)
        return false;
    /* CU_SAFE_CALL prints hexadecimal, with nothing to mark it. */
    const int base =
        strstr(scan->line, "Cuda driver error ") && strstr(scan->line, " in file '") ? 16 : 10;
    bool announced = false;
    bool any = false;
    for (struct word word = {.end = scan->subject.from};
         next_word(&word) && !is_others_code(word.text);) {
        int code = 0;
        if (announced && parse_code(word.text, base, &code) && code != 0 && stands_alone(&word) &&
            !has_unit(&word) && !is_tensorrt_code(&word, scan->line) &&
            (!only_known || cucheck_classify(library, code) != CUCHECK_CLASS_UNKNOWN)) {
            visit_status(scan, library, code);
            any = true;
        }
        announced = announces_code(word.text) || (announced && strcasecmp(word.text, "with") == 0);
        /* Ollama's words for a failure of cuCtxCreate. */
        if (announced && starts_with(word.end, " to get device context"))
            word.end += strlen(" to get device context");
    }
    return any;
}
