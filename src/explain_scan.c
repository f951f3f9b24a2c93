/* In one line, a name is trusted over a message, and a message over a number: old logs number the
 * runtime's statuses differently. */
#include "explain_scan.h"

#include "command.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <strings.h>

enum { WORD_SIZE = 80 };

/* Drops colour codes and NUL bytes, and leaves one space for any run of white space. Carriage
 * returns stay: in a log with a progress bar, they end lines. */
static void clean(char *line, size_t length)
{
    size_t kept = 0;
    for (size_t i = 0; i < length; i++) {
        const bool no_break_space = starts_with(line + i, "\xc2\xa0");
        if (line[i] == '\033' && line[i + 1] == '[')
            i += 2 + strspn(line + i + 2, "0123456789;");
        else if (line[i] && !no_break_space && !isblank((unsigned char)line[i]))
            line[kept++] = line[i];
        else if (line[i] && kept && line[kept - 1] != ' ')
            line[kept++] = ' ';
        i += no_break_space;
    }
    line[kept] = '\0';
}

static bool is_word_character(char character)
{
    return isalnum((unsigned char)character) || character == '_';
}

/* A dot or a minus sign next to a digit stays, so that "12.4" and "-1" are not statuses 12 and 1.
 */
static bool next_word(const char **at, char word[WORD_SIZE])
{
    const char *start = *at;
    while (*start && !is_word_character(*start) &&
           !(*start == '-' && isdigit((unsigned char)start[1])))
        start++;
    const char *end = start + (*start == '-');
    while (is_word_character(*end) ||
           (*end == '.' && isdigit((unsigned char)*start) && isdigit((unsigned char)end[1])))
        end++;
    struct text text = text_in(word, WORD_SIZE);
    text_add_bytes(&text, start, (size_t)(end - start));
    *at = end;
    return end > start;
}

static bool parse_code(const char *word, int base, int *code)
{
    char *end = NULL;
    errno = 0;
    /* Never octal: the samples print 700 as 0700. */
    const long value = strtol(word, &end, strncasecmp(word, "0x", 2) == 0 ? 16 : base);
    *code = (int)value;
    return end != word && !*end && errno == 0 && value >= INT_MIN && value <= INT_MAX;
}

static bool starts_in_any_case(const char *word, const char *prefix)
{
    return strncasecmp(word, prefix, strlen(prefix)) == 0;
}

/* The library that a word names, or whose function it is. */
static cucheck_library library_in(const char *word)
{
#define LIST_LIBRARY(unused, library, ...) library,
    static const cucheck_library libraries[] = { CUCHECK_EACH_LIBRARY_(LIST_LIBRARY, ) };
    for (size_t i = 0; i < COUNT_OF(libraries); i++)
        if (starts_in_any_case(word, cucheck_library_name(libraries[i])))
            return libraries[i];
    if (starts_in_any_case(word, "driver") || starts_in_any_case(word, "curesult"))
        return CUCHECK_LIB_DRIVER;
    if (starts_in_any_case(word, "cuda") || strcasecmp(word, "runtime") == 0)
        return CUCHECK_LIB_CUDA;
    return starts_with(word, "cu") && isupper((unsigned char)word[2]) ? CUCHECK_LIB_DRIVER
                                                                      : CUCHECK_LIB_INVALID;
}

static bool announces_code(const char *word)
{
    static const char *const endings[] = {"error",   "code",   "status", "result", "returned",
                                          "failure", "failed", "with",   "err",    "error_t"};
    const size_t length = strlen(word);
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        const size_t ending = strlen(endings[i]);
        if (length >= ending && strcasecmp(word + length - ending, endings[i]) == 0)
            return true;
    }
    return false;
}

struct scan {
    const char *line;
    bool query;
    status_visitor *visit;
    void *data;
};

/* "700", "cufft 0x8", "cuda error 700 719", "700 cudaErrorAssert": nothing but statuses. */
static bool scan_bare(const struct scan *scan)
{
    char word[WORD_SIZE];
    int code = 0;
    bool any = false;
    cucheck_library library = CUCHECK_LIB_INVALID;
    for (const char *at = scan->line; next_word(&at, word);) {
        if (parse_code(word, 10, &code) || cucheck_find_status(word, NULL) != CUCHECK_LIB_INVALID)
            any = true;
        else if (library_in(word) == CUCHECK_LIB_INVALID && !announces_code(word))
            return false;
        else if (library == CUCHECK_LIB_INVALID)
            library = library_in(word); /* it may follow its number */
    }
    for (const char *at = scan->line; next_word(&at, word);) {
        const cucheck_library named = cucheck_find_status(word, &code);
        if (named != CUCHECK_LIB_INVALID)
            scan->visit(named, code, scan->data);
        else if (parse_code(word, 10, &code))
            scan->visit(library, code, scan->data);
        else if (library_in(word) != CUCHECK_LIB_INVALID)
            library = library_in(word);
    }
    return any;
}

/* Spares most words of a long log the search through every table. */
static bool may_be_name(const char *word)
{
    return strlen(word) >= strlen("NPP_ERROR") &&
           (library_in(word) != CUCHECK_LIB_INVALID || strncasecmp(word, "cucheck_", 8) == 0 ||
            strncasecmp(word, "npp_", 4) == 0 || strncasecmp(word, "nvjpeg_", 7) == 0);
}

static bool scan_names(const struct scan *scan)
{
    char word[WORD_SIZE];
    bool any = false;
    for (const char *at = scan->line; next_word(&at, word);) {
        int code = 0;
        const cucheck_library library =
            may_be_name(word) ? cucheck_find_status(word, &code) : CUCHECK_LIB_INVALID;
        /* Success appears in the text of checks, as in "status == cudaSuccess". */
        if (library != CUCHECK_LIB_INVALID && code != 0) {
            scan->visit(library, code, scan->data);
            any = true;
        }
    }
    return any;
}

static bool scan_phrases(const struct scan *scan)
{
    const char *const line = scan->line;
    const bool about_cuda = strcasestr(line, "cuda") || strcasestr(line, "gpu") ||
                            strcasestr(line, "nvidia") || strcasestr(line, "nccl");
    return (scan->query || about_cuda) && find_phrase(line, scan->visit, scan->data);
}

static void scan_numbers(const struct scan *scan)
{
    char word[WORD_SIZE];
    cucheck_library library =
        strcasestr(scan->line, "cuda") ? CUCHECK_LIB_CUDA : CUCHECK_LIB_INVALID;
    for (const char *at = scan->line; next_word(&at, word);) {
        /* "driver" and "runtime" are everyday words; they count only beside "cuda". */
        const bool everyday =
            strcasecmp(word, "runtime") == 0 || strncasecmp(word, "driver", 6) == 0;
        if (library_in(word) > library && (!everyday || library != CUCHECK_LIB_INVALID))
            library = library_in(word);
    }
    /* CU_SAFE_CALL prints hexadecimal, with nothing to mark it. */
    const int base =
        strstr(scan->line, "Cuda driver error ") && strstr(scan->line, " in file '") ? 16 : 10;
    bool announced = false;
    bool about_exit = false; /* "exit code 1" is a process's */
    for (const char *at = scan->line; library != CUCHECK_LIB_INVALID && next_word(&at, word);) {
        int code = 0;
        if (announced && parse_code(word, base, &code) && code != 0)
            scan->visit(library, code, scan->data);
        about_exit |= strncasecmp(word, "exit", 4) == 0;
        announced = announces_code(word) && !about_exit;
    }
}

void scan_line(char *line, size_t length, bool query, status_visitor *visit, void *data)
{
    clean(line, length);
    char *rest = NULL;
    const char *part = strtok_r(line, "\r\n", &rest);
    query = query && (!part || !rest[strspn(rest, " \r\n")]);
    for (; part; part = strtok_r(NULL, "\r\n", &rest)) {
        const struct scan scan = {part, query, visit, data};
        if (!(query && scan_bare(&scan)) && !scan_names(&scan) && !scan_phrases(&scan))
            scan_numbers(&scan);
    }
}
