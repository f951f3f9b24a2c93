#include "report/record.h"

#include "os/clock.h"
#include "os/process.h"

#include <stdarg.h>
#include <stdio.h>

static const char cut_mark[] = " [cut]";

static size_t room_for_string(const cucheck_report *report)
{
    const size_t room = report->room ? REPORT_SPACE - report->room->used : 0;
    return room < MAX_STRING ? room : MAX_STRING;
}

/* Claims the string of `length` bytes that was written, perhaps only in part, at the free space. */
static inline const char *claim(struct report_room *room, size_t length, size_t limit)
{
    char *const string = room->space + room->used;
    if (length >= limit) {
        length = limit - 1;
        memcpy(string + limit - sizeof cut_mark, cut_mark, sizeof cut_mark);
    }
    string[length] = '\0';
    room->used += length + 1;
    return string;
}

const char *report_keep(cucheck_report *report, const char *string)
{
    if (!string || !*string)
        return "";
    if (!report->room)
        return string;
    const size_t limit = room_for_string(report);
    if (limit < sizeof cut_mark)
        return "";
    const size_t length = strnlen(string, limit);
    memcpy(report->room->space + report->room->used, string, length);
    return claim(report->room, length, limit);
}

void report_set_text(cucheck_report *report, cucheck_text_field field, const char *string)
{
    report->texts[field] = report_keep(report, string);
}

static void clear_trail(struct trail *trail)
{
    trail->unnamed.depth = trail->count = 0;
    trail->saved.frames = 0;
    trail->kernel = NULL;
    trail->is_cut = trail->is_brief = false;
}

void report_begin(cucheck_report *report, struct report_room *room, cucheck_library library,
                  int code, const cucheck_site *site)
{
    if (room)
        room->used = room->frame_count = 0;
    report->room = room;
    report->library = library;
    report->code = code;
    report->origin = ORIGIN_CALL;
    report->guess = GUESS_SUSPECT;
    report->causes.count = report->hints.count = report->note_count = 0;
    report->legacy_line = NULL;
    report->may_fold = report->is_counted = report->has_deadline = false;
    report->fingerprint = 0;
    clear_trail(&report->trail);
    for (size_t i = 0; i < TEXT_FIELD_COUNT; i++)
        report->texts[i] = "";
    for (size_t i = 0; i < NUMBER_FIELD_COUNT; i++)
        report->numbers[i] = -1;

    const struct identity *const identity = process_identity();
    report_set_text(report, CUCHECK_TEXT_CALL, site->call);
    report_set_text(report, CUCHECK_TEXT_FILE, site->file);
    report_set_text(report, CUCHECK_TEXT_FUNCTION, site->function);
    report->texts[CUCHECK_TEXT_HOST] = identity->host; /* lasts as long as the thread's reports */
    report->numbers[CUCHECK_NUMBER_LINE] = site->line > 0 ? site->line : -1;
    report->numbers[CUCHECK_NUMBER_TIME_US] = rough_wall_clock_us();
    report->numbers[CUCHECK_NUMBER_PID] = identity->pid;
    report->numbers[CUCHECK_NUMBER_THREAD] = identity->thread;
    report->numbers[CUCHECK_NUMBER_RANK] = identity->rank;
    report->numbers[CUCHECK_NUMBER_COUNT] = 1;
    if (site->build_ & CUCHECK_BUILD_VERSION_MASK_)
        report->numbers[CUCHECK_NUMBER_RUNTIME_VERSION] =
            site->build_ & CUCHECK_BUILD_VERSION_MASK_;
}

__attribute__((format(printf, 4, 0))) static void add_remark(cucheck_report *report,
                                                             struct remarks *remarks,
                                                             bool in_summary, const char *format,
                                                             va_list arguments)
{
    const size_t limit = room_for_string(report);
    if (remarks->count == MAX_REMARKS || limit < sizeof cut_mark)
        return;
    struct report_room *const room = report->room;
    const int length = vsnprintf(room->space + room->used, limit, format, arguments);
    remarks->items[remarks->count++] = (struct remark){
        length < 0 ? report_keep(report, format) : claim(room, (size_t)length, limit), in_summary};
}

#define DEFINE_ADDER(name, remarks, in_summary)                              \
    void name(cucheck_report *report, const char *format, ...)               \
    {                                                                        \
        va_list arguments;                                                   \
        va_start(arguments, format);                                         \
        add_remark(report, &report->remarks, in_summary, format, arguments); \
        va_end(arguments);                                                   \
    }
DEFINE_ADDER(report_add_cause, causes, true)
DEFINE_ADDER(report_add_lead, hints, true)
DEFINE_ADDER(report_add_hint, hints, false)

void report_add_note(cucheck_report *report, const char *label, const char *text,
                     const struct stack *stack)
{
    if (report->note_count == MAX_NOTES)
        return;
    struct note *const note = &report->notes[report->note_count++];
    note->shown = (cucheck_note){label, report_keep(report, text), 0};
    clear_trail(&note->trail);
    if (stack)
        note->trail.unnamed = *stack;
}

struct trail *report_add_saved_note(cucheck_report *report, const char *label, const char *text,
                                    struct saved_stack stack)
{
    if (report->note_count == MAX_NOTES)
        return NULL;
    report_add_note(report, label, text, NULL);
    struct trail *const trail = &report->notes[report->note_count - 1].trail;
    trail->saved = stack;
    return trail;
}
