/* The record of one failure. It has a fixed size, so that building it needs no memory. */
#ifndef REPORT_RECORD_H
#define REPORT_RECORD_H

#include "protocol/saved_stack.h"
#include "symbols/stack.h"
#include "util/text.h"

#include <cucheck/report.h>
#include <cucheck/site.h>

#include <limits.h>
#include <stdint.h>

enum {
    TEXT_FIELD_COUNT = CUCHECK_TEXT_CALLER + 1,
    NUMBER_FIELD_COUNT = CUCHECK_NUMBER_STACK_CUT + 1,
    MAX_REMARKS = 8,
    MAX_NOTES = 16,
    MAX_FRAMES = 96,
    MAX_NOTE_FRAMES = 16,
    BRIEF_NOTE_FRAMES = 2,
    ALL_NOTES_FRAMES = 6 * MAX_NOTE_FRAMES,
    MAX_STRING = 2048, /* longer strings are cut, and say so */
    REPORT_SPACE = 32768
};

enum origin {
    ORIGIN_CALL,         /* a checked call */
    ORIGIN_EARLIER_CALL, /* an unchecked one, noticed before a launch */
    ORIGIN_KERNEL,       /* a GPU core dump */
    ORIGIN_FAULT,        /* a fault on the GPU that left none */
    ORIGIN_TRACE,        /* the driver's log, as it is written */
    ORIGIN_INJECTION,    /* a call that is being made to fail */
    ORIGIN_LEAK,         /* the end of the process */
    ORIGIN_ACCESS,       /* work that touches memory too early */
    ORIGIN_UNREAD,       /* a call whose status the program never read */
    ORIGIN_PAST_CALL,    /* one that it may have handled */
    ORIGIN_REPEAT        /* the count of a folded failure */
};

/* Whose line leads the text of a report that has no line of the user's. */
enum guess { GUESS_SUSPECT, GUESS_COMPILED_LINE, GUESS_NOTHING };

struct remarks {
    size_t count;
    struct remark {
        const char *text;
        bool in_summary;
    } items[MAX_REMARKS];
};

/* A stack in a report: host addresses until someone asks, or frames from the start. */
struct trail {
    struct stack unnamed;
    struct saved_stack saved; /* in place of that */
    const char *kernel;       /* whose stub on the host is not worth a frame; or NULL */
    bool is_brief;
    cucheck_frame *frames;
    uint8_t *left_out; /* for each frame, the count of libraries' frames missing after it */
    size_t count;
    bool is_cut;
};

struct note {
    cucheck_note shown;
    struct trail trail;
};

struct report_room {
    size_t used;
    size_t frame_count;
    cucheck_frame frames[MAX_FRAMES + ALL_NOTES_FRAMES];
    uint8_t left_out[MAX_FRAMES + ALL_NOTES_FRAMES];
    char space[REPORT_SPACE];
};

struct cucheck_report {
    cucheck_library library;
    int code;
    enum origin origin;
    enum guess guess;
    const char *texts[TEXT_FIELD_COUNT];
    long long numbers[NUMBER_FIELD_COUNT];
    const char *legacy_line; /* what the old helper macro would have printed, or NULL */
    bool may_fold;
    bool is_counted;      /* by the log that its sink stands for */
    bool has_deadline;    /* a watched program waits for it, and did not ask to */
    uint64_t fingerprint; /* of what tells failures of one status at one site apart */
    struct report_room *room;
    struct remarks causes;
    struct remarks hints;
    struct trail trail;
    size_t note_count;
    struct note notes[MAX_NOTES];
};

struct roomy_report {
    cucheck_report report;
    struct report_room room;
};

/* A copy that outlives its original, and the thread that made that. */
struct lasting_report {
    cucheck_report report;
    struct report_room room;
    char host[HOST_NAME_MAX + 1];
};

/* `original` must have a room. Its frames are named first. */
void report_copy(struct lasting_report *copy, const cucheck_report *original);

/* Starts a report with its status, site, rough time and process. One with no `room` copies no
 * string, and can hold nothing that is formatted. */
void report_begin(cucheck_report *report, struct report_room *room, cucheck_library library,
                  int code, const cucheck_site *site);

/* These copy their strings. */
const char *report_keep(cucheck_report *report, const char *string);
void report_set_text(cucheck_report *report, cucheck_text_field field, const char *string);

/* A cause was observed. A lead is a hint that guesses at one, and a plain hint is advice. */
PRINTF_LIKE(2) void report_add_cause(cucheck_report *report, const char *format, ...);
PRINTF_LIKE(2) void report_add_lead(cucheck_report *report, const char *format, ...);
PRINTF_LIKE(2) void report_add_hint(cucheck_report *report, const char *format, ...);

/* `label` must last; `stack` may be NULL. */
void report_add_note(cucheck_report *report, const char *label, const char *text,
                     const struct stack *stack);

/* With a stack from the record, which must last until the frames are named. Returns NULL if there
 * is no room for the note. */
struct trail *report_add_saved_note(cucheck_report *report, const char *label, const char *text,
                                    struct saved_stack stack);

/* With frames that are named already. Call it before anything else is. */
void report_add_framed_note(cucheck_report *report, const char *label, const char *text,
                            const cucheck_frame *frames, size_t count);

/* Adds to the report's own stack, before anything is named. False once that is full. */
bool report_add_frame(cucheck_report *report, const cucheck_frame *frame);

/* Turns all addresses into frames, once. */
void report_name_frames(const cucheck_report *report);

#endif
