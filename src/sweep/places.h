/* The places of a run's calls or leaks. A place is one function, called through one chain of the
 * user's own frames. */
#ifndef SWEEP_PLACES_H
#define SWEEP_PLACES_H

#include "util/text.h"

#include <jansson.h>
#include <stdint.h>

struct place {
    json_t *fields;       /* as the observer wrote them */
    const char *function; /* these three lie in those */
    const char *library;  /* that made the call; or "" */
    const json_t *frames; /* innermost first */
    int kind;             /* enum call_kind; for a leak, enum leak_kind */
    long long count;
    bool has_run;
    uint64_t by_addresses; /* fingerprints of the frames */
    uint64_t by_lines;     /* the same for copies of a line, which a compiler makes freely */
};

struct places {
    size_t count;
    struct place *each; /* in the order of their first calls */
};

/* Adds the place of that event, or adds its field `counted` to the same place's count. */
void add_place(struct places *places, json_t *event, const char *counted);
void free_places(struct places *places);

/* The sum for that kind at those lines. */
long long count_at(const struct places *places, const struct place *like);

/* "solver.cu:42"; or "solver+0x1a2b" with no line, or if `as_address` says so. */
struct position_text {
    char text[320];
};
struct position_text position_of(const json_t *frame, bool as_address);

/* The innermost that has a line, or else the innermost; NULL if there is none. */
const json_t *leading_frame(const struct place *place);

#endif
