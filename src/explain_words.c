#include "explain_words.h"

#include "command.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <strings.h>

static bool is_word_character(char character)
{
    return isalnum((unsigned char)character) || character == '_';
}

/* A dot or a minus sign next to a digit stays, so that "12.4" and "-1" are not statuses 12 and 1.
 */
bool next_word(struct word *word)
{
    const char *start = word->end;
    while (*start && !is_word_character(*start) &&
           !(*start == '-' && isdigit((unsigned char)start[1])))
        start++;
    const char *end = start + (*start == '-');
    while (is_word_character(*end) ||
           (*end == '.' && isdigit((unsigned char)*start) && isdigit((unsigned char)end[1])))
        end++;
    const size_t length = end - start < WORD_SIZE ? (size_t)(end - start) : WORD_SIZE - 1;
    memcpy(word->text, start, length);
    word->text[length] = '\0';
    word->start = start;
    word->end = end;
    return end > start;
}

bool parse_code(const char *word, int base, int *code)
{
    char *end = NULL;
    errno = 0;
    /* Never octal: the samples print 700 as 0700. */
    const long value = strtol(word, &end, starts_in_any_case(word, "0x") ? 16 : base);
    *code = (int)value;
    return end != word && !*end && errno == 0 && value >= INT_MIN && value <= INT_MAX;
}

/* Right for letters, and harmless where a full comparison follows. */
static bool may_be_same_letter(char one, char other)
{
    const unsigned lower_case = 0x20;
    return ((unsigned char)one | lower_case) == ((unsigned char)other | lower_case);
}

/* Spares most words of a long log the comparisons with every library's name. */
static bool starts_like_library(const char *word)
{
    static const char starts[][3] = {"cu", "nc", "nv", "np", "dr", "ru"};
    for (size_t i = 0; *word && i < COUNT_OF(starts); i++)
        if (may_be_same_letter(word[0], starts[i][0]) && may_be_same_letter(word[1], starts[i][1]))
            return true;
    return false;
}

cucheck_library library_in(const char *word)
{
#define LIST_LIBRARY(unused, library, ...) library,
    static const cucheck_library libraries[] = { CUCHECK_EACH_LIBRARY_(LIST_LIBRARY, ) };
    if (!starts_like_library(word))
        return CUCHECK_LIB_INVALID;
    if (starts_in_any_case(word, "cuda"))
        return CUCHECK_LIB_CUDA;
    for (size_t i = 0; i < COUNT_OF(libraries); i++)
        if (starts_in_any_case(word, cucheck_library_name(libraries[i])))
            return libraries[i];
    if (strcasecmp(word, "driver") == 0 || starts_in_any_case(word, "curesult") ||
        strcasecmp(word, "nvcuda") == 0)
        return CUCHECK_LIB_DRIVER;
    if (strcasecmp(word, "runtime") == 0)
        return CUCHECK_LIB_CUDA;
    return starts_with(word, "cu") && isupper((unsigned char)word[2]) ? CUCHECK_LIB_DRIVER
                                                                      : CUCHECK_LIB_INVALID;
}

bool announces_code(const char *word)
{
    static const char *const endings[] = {"error",   "code",   "status", "result", "returned",
                                          "failure", "failed", "err",    "error_t"};
    const size_t length = strlen(word);
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        const size_t ending = strlen(endings[i]);
        if (length >= ending && may_be_same_letter(word[length - ending], *endings[i]) &&
            strcasecmp(word + length - ending, endings[i]) == 0)
            return true;
    }
    return false;
}

static bool is_among(const char *word, const char *const *list, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (may_be_same_letter(*word, *list[i]) && strcasecmp(word, list[i]) == 0)
            return true;
    return false;
}

/* cudaMalloc, cufftPlan1d and cuInit, or a macro such as CUDA_CHECK; but not cuda_kernels or cuDNN.
 */
static bool is_function(const char *word, cucheck_library library)
{
    const char *const name = cucheck_library_name(library);
    const char *const rest = word + (starts_in_any_case(word, "cuda") ? strlen("cuda")
                                     : starts_in_any_case(word, name) ? strlen(name)
                                                                      : strlen("cu"));
    if (strcasecmp(word, "driver") == 0 || strcasecmp(word, "runtime") == 0 ||
        strcasecmp(word, "nvcuda") == 0)
        return false;
    return (islower((unsigned char)word[0]) && isupper((unsigned char)*rest)) ||
           (*rest && (announces_code(rest) || strcasestr(rest, "check") ||
                      strcasestr(rest, "_call") || strcasestr(rest, "exception")));
}

static bool is_part_of_path(const struct word *word, const char *line)
{
    return (word->start > line && word->start[-1] == '/') || word->end[0] == '/' ||
           (word->end[0] == '.' && isalpha((unsigned char)word->end[1]) &&
            !isupper((unsigned char)word->end[1]));
}

const char *find_mention(const char *line)
{
    static const char *const names[] = {"cuda", "cupy", "thrust"};
    for (struct word word = {.end = line}; next_word(&word);)
        if (is_among(word.text, names, COUNT_OF(names)) &&
            (!is_part_of_path(&word, line) || strcmp(word.text, "cupy") == 0))
            return word.end;
    return "";
}

static bool is_checking_macro(const char *word)
{
    static const char *const macros[] = {"gpuassert", "gpuerrchk", "checkcudaerrors",
                                         "getlastcudaerror"};
    return is_among(word, macros, COUNT_OF(macros));
}

/* "Cuda Runtime (out of memory)" is TensorRT's form, and "Error [CUDA]: ..." Triton's. */
static bool opens_message(const struct word *word)
{
    return starts_with(word->start, "Cuda Runtime (") ||
           starts_with(word->start, "Cuda Driver (") || starts_with(word->start, "CUDA]: ");
}

/* What the line says that CUDA was doing: the last function named counts. */
static bool is_starting(const char *word, bool was_starting)
{
    static const char *const calls[] = {"cuInit", "cudaGetDeviceCount", "cuDeviceGetCount"};
    if (!islower((unsigned char)*word) || strcasestr(word, "error") || strcasestr(word, "success"))
        return was_starting;
    return is_among(word, calls, COUNT_OF(calls));
}

static cucheck_library library_outside_path(const struct word *word, const char *line)
{
    const cucheck_library library = library_in(word->text);
    return library != CUCHECK_LIB_INVALID && is_part_of_path(word, line) ? CUCHECK_LIB_INVALID
                                                                         : library;
}

/* The library that an "error" after this word would be about. `library` is the word's own, `found`
 * the one whose failure it shows, and `before` the answer for the word before. */
static cucheck_library library_named_after(const char *word, cucheck_library library,
                                           cucheck_library found, cucheck_library before)
{
    static const char *const fillers[] = {"runtime", "driver", "api",    "call", "kernel",
                                          "launch",  "warn",   "rt",     "init", "initialization",
                                          "library", "malloc", "unknown"};
    if (is_among(word, fillers, COUNT_OF(fillers)))
        return before == CUCHECK_LIB_CUDA && library == CUCHECK_LIB_DRIVER ? library : before;
    return strpbrk(word, "_0123456789") || found != CUCHECK_LIB_INVALID ? found : library;
}

/* A library that is built on another comes later in the enum. NVML is built on none. */
static bool outranks(cucheck_library library, cucheck_library other)
{
    return is_of_cuda(library) == is_of_cuda(other) ? library > other : is_of_cuda(library);
}

struct subject find_subject(const char *line)
{
    const char *recent[3] = {line, line, line}; /* as in "error 700 from cudaMemcpy" */
    struct subject subject = {CUCHECK_LIB_INVALID, line, false};
    cucheck_library named = CUCHECK_LIB_INVALID; /* just before, with only fillers since */
    struct word word = {.end = line};
    for (size_t count = 0; next_word(&word); count++) {
        const char *const from = recent[count % COUNT_OF(recent)];
        recent[count % COUNT_OF(recent)] = word.start;
        const cucheck_library library = library_outside_path(&word, line);
        cucheck_library found = CUCHECK_LIB_INVALID;
        if (library != CUCHECK_LIB_INVALID && is_function(word.text, library)) {
            found = library;
            subject.is_start = is_starting(word.text, subject.is_start);
        } else if (is_checking_macro(word.text) ||
                   (library == CUCHECK_LIB_CUDA && opens_message(&word))) {
            found = CUCHECK_LIB_CUDA;
        } else if (named != CUCHECK_LIB_INVALID && announces_code(word.text)) {
            found = named;
        } else if (named == CUCHECK_LIB_INVALID && library == CUCHECK_LIB_INVALID) {
            continue;
        }
        if (outranks(found, subject.library)) {
            subject.from = is_of_cuda(subject.library) ? subject.from : from;
            subject.library = found;
        }
        subject.is_start |= starts_in_any_case(word.start, "init fail") ||
                            starts_in_any_case(word.start, "initialization fail");

        named = library_named_after(word.text, library, found, named);
    }
    return subject;
}
