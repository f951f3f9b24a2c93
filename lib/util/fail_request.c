#include "util/fail_request.h"

#include <cuda.h>

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { ALL_BUT_WAITS = ((1U << CALL_KIND_COUNT) - 1) & ~(1U << CALL_WAIT) };

struct parser {
    struct fail_request *request;
    struct status_lookup statuses;
    char *problem;
    bool wants_fault;
};

PRINTF_LIKE(2) static bool refuse(const struct parser *parser, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(parser->problem, FAIL_PROBLEM_SIZE, format, arguments);
    va_end(arguments);
    return false;
}

static char *trim(char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    for (char *end = text + strlen(text); end > text && isspace((unsigned char)end[-1]);)
        *--end = '\0';
    return text;
}

/* Cuts off what follows the last `mark`, unless that is still a part of a place. */
static char *cut_suffix(char *text, char mark)
{
    char *const found = strrchr(text, mark);
    if (!found || strpbrk(found, ":@"))
        return NULL;
    *found = '\0';
    return trim(found + 1);
}

static bool read_number(const char *text, int base, uint64_t *number)
{
    char *end = NULL;
    errno = 0;
    *number = strtoull(text, &end, base);
    return isdigit((unsigned char)*text) && !*end && errno == 0;
}

static bool is_number(const char *text)
{
    text += *text == '-';
    return *text && !text[strspn(text, "0123456789")];
}

static bool take_number(const struct parser *parser, const char *text)
{
    if (parser->request->number)
        return refuse(parser, "it gives the call's number twice");
    if (!read_number(text, 10, &parser->request->number) || parser->request->number == 0)
        return refuse(parser, "\"%.60s\" is no number of a call; the first call is 1", text);
    return true;
}

static bool take_status(const struct parser *parser, const char *text)
{
    uint64_t number = 0;
    int code = 0;
    if (read_number(text, 10, &number) && number <= INT_MAX) {
        code = (int)number;
    } else {
        const cucheck_library library = parser->statuses.find(text, &code);
        if (library != CUCHECK_LIB_CUDA && library != CUCHECK_LIB_DRIVER)
            return refuse(parser, "\"%.60s\" is no status of the CUDA runtime or driver", text);
    }
    const cucheck_class status_class = parser->statuses.classify(CUCHECK_LIB_DRIVER, code);
    if (status_class == CUCHECK_CLASS_NOT_A_FAILURE)
        return refuse(parser, "the status %.60s is no failure", text);
    if (status_class == CUCHECK_CLASS_UNKNOWN)
        return refuse(parser, "failures are injected into the driver, which has no status %.60s",
                      text);
    if (parser->wants_fault && status_class != CUCHECK_CLASS_CONTEXT_FATAL)
        return refuse(parser, "%.60s is no status of a fault, as cudaErrorIllegalAddress is", text);
    parser->request->status = code;
    return true;
}

static bool take_kind(struct parser *parser, const char *word)
{
    static const struct {
        const char *word;
        unsigned kinds;
    } words[] = {{"any", ALL_BUT_WAITS},        {"allocation", 1U << CALL_ALLOCATION},
                 {"stream", 1U << CALL_STREAM}, {"event", 1U << CALL_EVENT},
                 {"graph", 1U << CALL_GRAPH},   {"launch", 1U << CALL_LAUNCH},
                 {"copy", 1U << CALL_COPY},     {"wait", 1U << CALL_WAIT},
                 {"fault", 1U << CALL_LAUNCH}};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (strcasecmp(word, words[i].word) == 0) {
            parser->request->kinds = words[i].kinds;
            parser->wants_fault = strcasecmp(word, "fault") == 0;
            return true;
        }
    }
    return false;
}

static bool take_function(struct parser *parser, const char *text, size_t length)
{
    struct fail_request *const request = parser->request;
    char room[64];
    FORMAT(room, "%.*s", (int)length, text);
    char *const name = trim(room);
    char *const suffix = strchr(name, '_');
    if (suffix && (starts_in_any_case(suffix, "_v") || starts_in_any_case(suffix, "_pt")))
        *suffix = '\0';
    request->function = find_runtime_function(name);
    const struct fallible *const found =
        request->function ? request->function : find_caller_of(name);
    if (!found)
        return take_kind(parser, name);
    request->kinds = 1U << found->kind;
    if (!request->function)
        FORMAT(request->driver_function, "%s", name);
    return true;
}

static bool take_position(const struct parser *parser, char *text)
{
    struct fail_request *const request = parser->request;
    if (request->position_count == MAX_POSITIONS)
        return refuse(parser, "it has more than %d places", MAX_POSITIONS);
    struct position *const position = &request->positions[request->position_count++];
    char *const colon = strrchr(text, ':');
    char *const plus = strrchr(text, '+');
    position->kind = IN_FUNCTION;
    if (colon && (colon == text || colon[-1] != ':')) {
        position->kind = AT_LINE;
        *colon = '\0';
        if (!read_number(trim(colon + 1), 10, &position->number) || position->number == 0)
            return refuse(parser, "\"%.60s\" is no number of a line", trim(colon + 1));
        if (strrchr(text, ':') && is_number(strrchr(text, ':') + 1))
            return refuse(parser, "a place is FILE:LINE, and a call's number follows it after a #");
    } else if (plus && starts_in_any_case(plus, "+0x")) {
        position->kind = AT_ADDRESS;
        *plus = '\0';
        if (!read_number(plus + 1, 16, &position->number))
            return refuse(parser, "\"%.60s\" is no offset", plus + 1);
    }
    if (!copy_trimmed(position->name, sizeof position->name, text))
        return refuse(parser, "the name of a place is longer than %d bytes", NAME_MAX);
    if (!*position->name)
        return refuse(parser, "a place is FILE:LINE, or the name of a function");
    return true;
}

static bool take_part(const struct parser *parser, char *text)
{
    text = trim(text);
    return is_number(text) ? take_number(parser, text) : take_position(parser, text);
}

/* The part before the first @. */
static bool take_head(struct parser *parser, char *text)
{
    const size_t length = strcspn(text, ":");
    if (!*text)
        return true;
    if (take_function(parser, text, length))
        return !text[length] || take_part(parser, text + length + 1);
    const bool is_file = memchr(text, '.', length) || memchr(text, '/', length);
    if (is_number(text) || (is_file && text[length]) || strcasestr(text, "+0x"))
        return take_part(parser, text);
    if (is_file)
        return refuse(parser, "a file needs a line, as in %.100s:42", text);
    text[length] = '\0';
    return refuse(parser,
                  "\"%.60s\" is no function that can be made to fail: name one that allocates, "
                  "launches, copies, waits, or makes a stream, an event or a graph; for a call "
                  "inside another function, write any@%.60s",
                  text, text);
}

bool parse_fail_request(const char *text, struct status_lookup statuses,
                        struct fail_request *request, char problem[FAIL_PROBLEM_SIZE])
{
    struct parser parser = {request, statuses, problem, false};
    char room[FAIL_REQUEST_SIZE];
    *request = (struct fail_request){.kinds = ALL_BUT_WAITS};
    *problem = '\0';
    if (!copy_trimmed(room, sizeof room, text))
        return refuse(&parser, "it is longer than %d bytes", FAIL_REQUEST_SIZE - 1);
    const char *const status = cut_suffix(room, '=');
    const size_t length = strlen(trim(room));
    request->fails_later_calls = length && room[length - 1] == '+';
    room[length - request->fails_later_calls] = '\0';
    const char *const number = cut_suffix(room, '#');
    if (!*trim(room) && !number)
        return refuse(&parser, "it names no call, as cudaMalloc#2 or solver.cu:42 would");

    char *rest = room;
    if (!take_head(&parser, trim(strsep(&rest, "@"))))
        return false;
    while (rest)
        if (!take_part(&parser, strsep(&rest, "@")))
            return false;
    if ((number && !take_number(&parser, number)) || (status && !take_status(&parser, status)))
        return false;
    if (!request->number)
        request->number = 1;
    if (parser.wants_fault && !request->status)
        request->status = CUDA_ERROR_ILLEGAL_ADDRESS;
    return true;
}

bool requests_function(const struct fail_request *request, const char *driver_function,
                       const struct fallible *caller)
{
    const struct fallible *const usual = find_caller_of(driver_function);
    if (!usual || !(request->kinds & 1U << usual->kind))
        return false;
    if (*request->driver_function)
        return strcasecmp(request->driver_function, driver_function) == 0;
    if (!request->function)
        return true;
    return caller ? caller == request->function : may_call(request->function, driver_function);
}

void explain_unmatched_request(const struct fail_request *request, uint64_t matches,
                               struct text *text)
{
    bool has_line = false;
    for (size_t i = 0; i < request->position_count; i++)
        has_line |= request->positions[i].kind == AT_LINE;
    if (matches)
        text_printf(text, "it asks for call %" PRIu64 ", and only %" PRIu64 " matched",
                    request->number, matches);
    else
        text_printf(text, "no call matched it%s; `cucheck sweep` lists the calls",
                    has_line ? ", and a line is found only in code that was built with -g" : "");
}
