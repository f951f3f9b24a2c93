/* What --fail and CUCHECK_FAIL ask for: [FUNCTION][@PLACE]...[#NUMBER][+][=STATUS] */
#ifndef UTIL_FAIL_REQUEST_H
#define UTIL_FAIL_REQUEST_H

#include "util/fallible.h"
#include "util/text.h"

#include <cucheck/status.h>

#include <limits.h>
#include <stdint.h>

enum { FAIL_REQUEST_SIZE = 1024, MAX_POSITIONS = 8, FAIL_PROBLEM_SIZE = 400 };

/* A place in the program that the call's stack must pass through. */
struct position {
    enum { AT_LINE, AT_ADDRESS, IN_FUNCTION } kind;
    char name[NAME_MAX + 1]; /* of the source file, the module or the function */
    uint64_t number;         /* the line, or the offset in the module */
};

struct fail_request {
    unsigned kinds;                  /* a bit for each enum call_kind */
    const struct fallible *function; /* of the runtime; or NULL */
    char driver_function[48];        /* or "" */
    size_t position_count;
    struct position positions[MAX_POSITIONS];
    uint64_t number; /* among the calls that match, from 1 */
    bool fails_later_calls;
    int status; /* 0 for the one that fits the call */
};

/* cucheck_find_status and cucheck_classify, which lie above this folder. */
struct status_lookup {
    cucheck_library (*find)(const char *name, int *code);
    cucheck_class (*classify)(cucheck_library library, int code);
};
#define STATUS_LOOKUP ((struct status_lookup){cucheck_find_status, cucheck_classify})

/* Returns false, and says why in `problem`, if the text is malformed. */
bool parse_fail_request(const char *text, struct status_lookup statuses,
                        struct fail_request *request, char problem[FAIL_PROBLEM_SIZE]);

/* Does the request cover a call of that function of the driver? `caller` is the runtime's function
 * that is known to have made the call, or NULL. */
bool requests_function(const struct fail_request *request, const char *driver_function,
                       const struct fallible *caller);

/* For a request that made no call fail, in processes of which one had that many matching calls. */
void explain_unmatched_request(const struct fail_request *request, uint64_t matches,
                               struct text *text);

#endif
