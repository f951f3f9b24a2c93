/* FILE:LINE: FUNCTION: block: [0,0,0], thread: [7,0,0] Assertion `CONDITION` failed. */
#include "agent/fault/assert_text.h"

#include "util/text.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

static const char condition_mark[] = "] Assertion `";

static struct assertion first;
static _Atomic enum { UNHEARD, BEING_KEPT, KEPT } state;

static void read_place(const char *line, struct assertion *assertion)
{
    const char *const block = strstr(line, ": block: [");
    for (const char *colon = line; block && (colon = strchr(colon, ':')) < block; colon++) {
        char *rest;
        const long number = strtol(colon + 1, &rest, 10);
        if (rest == colon + 1 || rest == block || !starts_with(rest, ": "))
            continue;
        FORMAT(assertion->file, "%.*s", (int)(colon - line), line);
        FORMAT(assertion->function, "%.*s", (int)(block - rest - 2), rest + 2);
        assertion->line = (int)number;
        return;
    }
}

static void keep(const char *line, const char *last_piece)
{
    __typeof__(+state) expected = UNHEARD;
    const char *condition = strstr(last_piece, condition_mark);
    if (!condition || !atomic_compare_exchange_strong(&state, &expected, BEING_KEPT))
        return;
    condition += strlen(condition_mark);
    const char *const end = strstr(condition, "` failed.\n");
    first = (struct assertion){0};
    read_place(line, &first);
    FORMAT(first.condition, "%.*s", (int)(end ? (size_t)(end - condition) : strlen(condition)),
           condition);
    state = KEPT;
}

bool hear_assert_piece(const char *format, va_list arguments)
{
    static _Thread_local char line[3 * ASSERTION_TEXT_SIZE];
    const bool has_condition = strstr(format, condition_mark);
    char piece[ASSERTION_TEXT_SIZE];
    va_list copy;
    va_copy(copy, arguments);
    vsnprintf(piece, sizeof piece, format, copy);
    va_end(copy);
    const size_t length = strlen(line);
    format_into(line + length, sizeof line - length, "%s", piece);
    if (has_condition)
        keep(line, piece);
    if (has_condition || strchr(piece, '\n'))
        line[0] = '\0';
    return has_condition;
}

struct assertion heard_assertion(void)
{
    return state == KEPT ? first : (struct assertion){0};
}

void forget_assertion(void)
{
    state = UNHEARD;
}
