/* NVML's messages, and the names that its bindings give its statuses. The messages are everyday
 * words, so each counts only as a whole, after a mention of NVML. */
#include "explain_kinds.h"

#include <ctype.h>

/* Those with a remedy for the machine are in explain_health.c. */
static const struct {
    int code;
    const char *words;
} messages[] = {
    {1, "uninitialized"},
    {2, "invalid argument"},
    {3, "not supported"},
    {5, "already initialized"},
    {6, "not found"},
    {7, "insufficient size"},
    {8, "insufficient external power"},
    {10, "timeout"},
    {11, "interrupt request issue"},
    {13, "function not found"},
    {14, "corrupted inforom"},
    {19, "in use by another client"},
    {20, "insufficient memory"},
    {21, "no data"},
    {22, "vgpu ecc not supported"},
    {23, "insufficient resources"},
    {24, "invalid frequency"},
    {25, "argument version mismatch"},
    {26, "requested functionality has been deprecated"},
    {27, "system is not in ready state"},
    {28, "no supported gpus were found"},
    {29, "resource not in correct state to perform requested operation"},
    {999, "unknown error"},
};

void add_nvml_keys(struct sieve *sieve)
{
    sieve_add(sieve, TABLE_FORMS, FORM_NVML, "nvml");
}

static bool visit_name(const struct scan *scan, const char *name)
{
    int code = 0;
    if (cucheck_find_status(name, &code) != CUCHECK_LIB_NVML)
        return false;
    visit_status(scan, CUCHECK_LIB_NVML, code);
    return true;
}

/* Python's "pynvml.NVMLError_NotSupported: Not Supported", but no source line that names it. */
static bool scan_exception(const struct scan *scan)
{
    static const char opening[] = "nvmlerror_";
    const char *const found = find_stated(scan, opening);
    struct word word = {.end = found ? scan->line + (found - scan->lower) + strlen(opening) : ""};
    if (!next_word(&word))
        return false;
    const bool is_first_of_query = scan->query && strchrnul(scan->line, ' ') >= word.end;
    if (!starts_with(word.end, ": ") && !is_first_of_query)
        return false;
    char name[2 * WORD_SIZE];
    struct text text = text_in(name, sizeof name);
    text_add(&text, "NVML_ERROR");
    for (const char *letter = word.text; *letter; letter++)
        text_printf(&text, "%s%c", isupper((unsigned char)*letter) ? "_" : "", *letter);
    return visit_name(scan, name);
}

/* Go's "ERROR_NOT_SUPPORTED", but not its source's "nvml.ERROR_NOT_SUPPORTED". */
static bool scan_short_name(const struct scan *scan)
{
    char name[2 * WORD_SIZE];
    for (struct word word = {.end = scan->line}; next_word(&word);)
        if (starts_with(word.text, "ERROR_") &&
            (word.start == scan->line || word.start[-1] != '.') &&
            visit_name(scan, FORMAT(name, "NVML_%s", word.text)))
            return true;
    return false;
}

static bool is_whole_message(const char *start, const char *words)
{
    if (!starts_with(start, words))
        return false;
    const char *const end = start + strlen(words);
    return !isalnum((unsigned char)end[strspn(end, " ")]) && *end != '_';
}

static bool scan_message_at(const struct scan *scan, const char *start)
{
    for (size_t row = 0; row < COUNT_OF(messages); row++) {
        if (is_whole_message(start, messages[row].words)) {
            visit_status(scan, CUCHECK_LIB_NVML, messages[row].code);
            return true;
        }
    }
    return false;
}

static bool scan_message(const struct scan *scan)
{
    const cucheck_library subject = scan->subject.library;
    if (is_of_cuda(subject))
        return false;
    const char *at = find_stated(scan, subject == CUCHECK_LIB_NVML ? "nvml" : "nvml: ");
    while (at && (at = strchr(at, ':'))) {
        at += 1 + strspn(at + 1, " '\"");
        if (scan_message_at(scan, at))
            return true;
    }
    return false;
}

bool scan_nvml(const struct scan *scan)
{
    return may_have(scan, FORM_NVML) &&
           (scan_exception(scan) || scan_short_name(scan) || scan_message(scan));
}
