/* Who made a recorded call, and by which name, going by the names in its stack. */
#ifndef DIAGNOSE_MATCH_CALL_ORIGIN_H
#define DIAGNOSE_MATCH_CALL_ORIGIN_H

#include "protocol/frame_owner.h"
#include "record/reading.h"

#include <cucheck/report.h>

struct call_origin {
    char function[FUNCTION_NAME_SIZE];       /* as its caller knows it */
    const struct fallible *runtime_function; /* NULL unless the stack names one */
    char library[64];    /* the function or the file of the library that made the call; or "" */
    bool is_for_program; /* that library is libcucheck, whose objects are its caller's to free */
    size_t first_own;    /* the user's innermost frame; `count` if there is none */
    size_t count;
    struct owned_frame {
        cucheck_frame at;
        enum frame_owner owner;
    } * frames;
};

/* `driver_function` may be "". With no memory, there are no frames. */
void find_call_origin(const struct record *record, uint32_t site, const char *driver_function,
                      struct call_origin *origin);
void free_call_origin(struct call_origin *origin);
#define SCOPED_CALL_ORIGIN __attribute__((cleanup(free_call_origin))) struct call_origin

bool passes_through(const struct call_origin *origin, const struct position *position);

#endif
