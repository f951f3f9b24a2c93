#include "report/record.h"

#include "platform/process.h"

#include <errno.h>
#include <stdio.h>

static const char cut_mark[] = " [cut]";

static size_t room_for_string(const cucheck_report *report)
{
    const size_t room = REPORT_SPACE - report->used;
    return room < MAX_STRING ? room : MAX_STRING;
}

/* Claims the string of `length` bytes that was written, perhaps only in part, at the free space. */
static inline const char *claim(cucheck_report *report, size_t length, size_t room)
{
    char *const string = report->space + report->used;
    if (length >= room) {
        length = room - 1;
        memcpy(string + room - sizeof cut_mark, cut_mark, sizeof cut_mark);
    }
    string[length] = '\0';
    report->used += length + 1;
    return string;
}

const char *report_keep(cucheck_report *report, const char *string)
{
    const size_t room = room_for_string(report);
    if (!string || !*string || room < sizeof cut_mark)
        return "";
    char *const copy = report->space + report->used;
    const size_t length = strnlen(string, room);
    memcpy(copy, string, length);
    return claim(report, length, room);
}

const char *report_keep_formatted(cucheck_report *report, const char *format, va_list arguments)
{
    const size_t room = room_for_string(report);
    if (room < sizeof cut_mark)
        return "";
    const int length = vsnprintf(report->space + report->used, room, format, arguments);
    return length < 0 ? report_keep(report, format) : claim(report, (size_t)length, room);
}

void report_set_text(cucheck_report *report, cucheck_text_field field, const char *string)
{
    report->texts[field] = report_keep(report, string);
}

void report_begin(cucheck_report *report, cucheck_library library, int code,
                  const cucheck_site *site)
{
    report->library = library;
    report->code = code;
    report->origin = ORIGIN_CALL;
    report->causes.count = report->hints.count = report->frame_count = 0;
    report->unnamed.depth = report->used = 0;
    report->legacy_line = NULL;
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
    report->numbers[CUCHECK_NUMBER_TIME_US] = wall_clock_us();
    report->numbers[CUCHECK_NUMBER_PID] = identity->pid;
    report->numbers[CUCHECK_NUMBER_THREAD] = identity->thread;
    report->numbers[CUCHECK_NUMBER_RANK] = identity->rank;
    report->numbers[CUCHECK_NUMBER_COUNT] = 1;
    if (site->build_ & CUCHECK_BUILD_VERSION_MASK_)
        report->numbers[CUCHECK_NUMBER_RUNTIME_VERSION] =
            site->build_ & CUCHECK_BUILD_VERSION_MASK_;
}

__attribute__((format(printf, 3, 0))) static void
add_remark(cucheck_report *report, struct remarks *remarks, const char *format, va_list arguments)
{
    if (remarks->count < MAX_REMARKS)
        remarks->items[remarks->count++] = report_keep_formatted(report, format, arguments);
}

void report_add_cause(cucheck_report *report, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_remark(report, &report->causes, format, arguments);
    va_end(arguments);
}

void report_add_hint(cucheck_report *report, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_remark(report, &report->hints, format, arguments);
    va_end(arguments);
}

bool report_add_frame(cucheck_report *report, const cucheck_frame *frame)
{
    if (report->frame_count == MAX_FRAMES || room_for_string(report) < MAX_STRING)
        return false;
    cucheck_frame *const copy = &report->frames[report->frame_count++];
    *copy = *frame;
    copy->function = report_keep(report, frame->function);
    copy->file = report_keep(report, frame->file);
    copy->module = report_keep(report, frame->module);
    return true;
}

static bool add_host_frame(const cucheck_frame *frame, void *data)
{
    cucheck_report *const report = data;
    const bool in_our_header =
        strstr(frame->file, "cucheck/check.h") || strstr(frame->file, "cucheck/compat/");
    if (report->frame_count == 0 && in_our_header)
        return true;
    return report_add_frame(report, frame) && strcmp(frame->function, "main") != 0;
}

const cucheck_frame *cucheck_report_frame(const cucheck_report *report, size_t index)
{
    if (!report)
        return NULL;
    if (report->unnamed.depth) {
        /* Const to its readers, but no report is a const object, and each has one thread. */
        cucheck_report *const owned = (cucheck_report *)report;
        const int saved_errno = errno;
        stack_visit(&owned->unnamed, add_host_frame, owned);
        owned->unnamed.depth = 0;
        errno = saved_errno;
    }
    return index < report->frame_count ? &report->frames[index] : NULL;
}

cucheck_library cucheck_report_library(const cucheck_report *report)
{
    return report ? report->library : CUCHECK_LIB_INVALID;
}

int cucheck_report_code(const cucheck_report *report)
{
    return report ? report->code : 0;
}

const char *cucheck_report_text(const cucheck_report *report, cucheck_text_field field)
{
    return report && (size_t)field < TEXT_FIELD_COUNT ? report->texts[field] : "";
}

long long cucheck_report_number(const cucheck_report *report, cucheck_number_field field)
{
    return report && (size_t)field < NUMBER_FIELD_COUNT ? report->numbers[field] : -1;
}

const char *cucheck_report_cause(const cucheck_report *report, size_t index)
{
    return report && index < report->causes.count ? report->causes.items[index] : NULL;
}

const char *cucheck_report_hint(const cucheck_report *report, size_t index)
{
    return report && index < report->hints.count ? report->hints.items[index] : NULL;
}

size_t cucheck_format_report(const cucheck_report *report, cucheck_format format, char *buffer,
                             size_t size)
{
    struct text text = text_in(buffer, size);
    if (!report)
        return 0;
    if (format == CUCHECK_FORMAT_JSON)
        format_json(report, &text);
    else if (format == CUCHECK_FORMAT_LINE)
        format_summary(report, &text);
    else
        format_text(report, STYLE_PLAIN, &text);
    return text.length;
}
