/* A report as a compiler would write it: one line for grep and editors, then evidence, then advice.
 */
#include "report/record.h"

#include "platform/lock.h"

#include <time.h>

struct writer {
    const cucheck_report *report;
    struct text *text;
    enum text_style style;
};

static const char bold[] = "\033[1m";
static const char red[] = "\033[1;31m";
static const char cyan[] = "\033[36m";
static const char normal[] = "\033[0m";

static void colour(const struct writer *out, const char *code)
{
    if (out->style == STYLE_COLOUR)
        text_add(out->text, code);
}

static void write_place(struct text *text, const char *file, long long line)
{
    text_add_plain(text, file);
    if (line > 0)
        text_printf(text, ":%lld", line);
}

static void write_headline(const struct writer *out)
{
    static const struct {
        const char *severity;
        const char *relation;
    } words[] = {
        [ORIGIN_CALL] = {"error", " from "},
        [ORIGIN_EARLIER_CALL] = {"error", " from an earlier call, found before "},
        [ORIGIN_KERNEL] = {"error", " in kernel "},
        [ORIGIN_TRACE] = {"trace", " from "},
        [ORIGIN_REPEAT] = {"note", " from "},
    };
    const cucheck_report *const report = out->report;
    const char *const file = report->texts[CUCHECK_TEXT_FILE];
    const char *const subject =
        report->texts[report->origin == ORIGIN_KERNEL ? CUCHECK_TEXT_KERNEL : CUCHECK_TEXT_CALL];

    colour(out, bold);
    write_place(out->text, *file ? file : "cucheck",
                *file ? report->numbers[CUCHECK_NUMBER_LINE] : 0);
    text_add(out->text, ": ");
    colour(out, report->origin == ORIGIN_REPEAT ? cyan : red);
    text_printf(out->text, "%s:", words[report->origin].severity);
    colour(out, normal);
    text_add(out->text, " ");
    text_add_plain(out->text, cucheck_library_name(report->library));
    text_add(out->text, ": ");
    text_add_plain(out->text, cucheck_name(report->library, report->code));
    text_printf(out->text, " (%d)", report->code);
    if (*subject) {
        text_add(out->text, words[report->origin].relation);
        text_add_plain(out->text, subject);
    }
    if (report->numbers[CUCHECK_NUMBER_COUNT] > 1)
        text_printf(out->text, ", %lld times so far in process %lld",
                    report->numbers[CUCHECK_NUMBER_COUNT], report->numbers[CUCHECK_NUMBER_PID]);
}

static void begin_line(const struct writer *out, const char *label)
{
    if (out->style == STYLE_ONE_LINE) {
        text_printf(out->text, "; %s%s", label, *label ? " " : "");
        return;
    }
    text_add(out->text, "\n  ");
    colour(out, cyan);
    text_printf(out->text, "%-9s", label);
    colour(out, normal);
}

static void write_line(const struct writer *out, const char *label, const char *value)
{
    if (!*value)
        return;
    begin_line(out, label);
    text_add_plain(out->text, value);
}

static void write_remarks(const struct writer *out, const char *label,
                          const struct remarks *remarks)
{
    for (size_t i = 0; i < remarks->count; i++)
        write_line(out, label, remarks->items[i]);
}

static void write_meaning(const struct writer *out)
{
    const cucheck_report *const report = out->report;
    write_line(out, "meaning:", cucheck_description(report->library, report->code));
    write_line(out, "message:", report->texts[CUCHECK_TEXT_MESSAGE]);
    write_remarks(out, "cause:", &report->causes);
}

/* A line of comma-separated items, whose label appears only if it has any. */
struct list {
    const struct writer *out;
    const char *label;
    bool begun;
};

static struct text *next_item(struct list *list)
{
    if (list->begun)
        text_add(list->out->text, ", ");
    else
        begin_line(list->out, list->label);
    list->begun = true;
    return list->out->text;
}

static void list_number(struct list *list, const char *name, cucheck_number_field field)
{
    if (list->out->report->numbers[field] >= 0)
        text_printf(next_item(list), "%s%lld", name, list->out->report->numbers[field]);
}

static void list_text(struct list *list, cucheck_text_field field)
{
    if (*list->out->report->texts[field])
        text_add_plain(next_item(list), list->out->report->texts[field]);
}

static void list_version(struct list *list, const char *name, cucheck_number_field field)
{
    const long long version = list->out->report->numbers[field];
    if (version > 0)
        text_printf(next_item(list), "%s CUDA %lld.%lld", name, version / 1000,
                    version % 1000 / 10);
}

static void list_triple(struct list *list, const char *name, cucheck_number_field x)
{
    const long long *const triple = &list->out->report->numbers[x];
    if (triple[0] >= 0)
        text_printf(next_item(list), "%s (%lld,%lld,%lld)", name, triple[0], triple[1], triple[2]);
}

static void write_launch(const struct writer *out)
{
    struct list list = {out, "launch:", false};
    list_triple(&list, "gridDim", CUCHECK_NUMBER_GRID_DIM_X);
    list_triple(&list, "blockDim", CUCHECK_NUMBER_BLOCK_DIM_X);
    list_triple(&list, "blockIdx", CUCHECK_NUMBER_BLOCK_IDX_X);
    list_triple(&list, "threadIdx", CUCHECK_NUMBER_THREAD_IDX_X);
}

static void write_device(const struct writer *out)
{
    const long long *const numbers = out->report->numbers;
    if (numbers[CUCHECK_NUMBER_DEVICE] < 0)
        return;
    struct list list = {out, "device:", false};
    list_number(&list, "", CUCHECK_NUMBER_DEVICE);
    list_text(&list, CUCHECK_TEXT_DEVICE_NAME);
    list_number(&list, "sm_", CUCHECK_NUMBER_DEVICE_SM);
    list_version(&list, "driver for", CUCHECK_NUMBER_DRIVER_VERSION);
    list_version(&list, "built with", CUCHECK_NUMBER_RUNTIME_VERSION);
}

void format_time(const cucheck_report *report, struct text *text)
{
    const long long us = report->numbers[CUCHECK_NUMBER_TIME_US];
    const time_t seconds = us / 1000000;
    struct tm utc = {0};
    library_lock(); /* gmtime_r has a lock of its own, which a fork must not inherit */
    gmtime_r(&seconds, &utc);
    library_unlock();
    text_printf(text, "%04d-%02d-%02dT%02d:%02d:%02d.%06lldZ", utc.tm_year + 1900, utc.tm_mon + 1,
                utc.tm_mday, utc.tm_hour, utc.tm_min, utc.tm_sec, us % 1000000);
}

static void write_process(const struct writer *out)
{
    struct list list = {out, "process:", false};
    list_text(&list, CUCHECK_TEXT_HOST);
    list_number(&list, "rank ", CUCHECK_NUMBER_RANK);
    list_number(&list, "pid ", CUCHECK_NUMBER_PID);
    list_number(&list, "thread ", CUCHECK_NUMBER_THREAD);
    format_time(out->report, next_item(&list));
}

static void write_stack(const struct writer *out)
{
    const cucheck_frame *frame;
    for (size_t i = 0; (frame = cucheck_report_frame(out->report, i)); i++) {
        begin_line(out, i == 0 ? "stack:" : "");
        text_add_plain(out->text, *frame->function ? frame->function : "??");
        text_add(out->text, " (");
        if (*frame->file) {
            write_place(out->text, frame->file, frame->line);
        } else {
            text_add_plain(out->text, frame->module);
            text_printf(out->text, "+0x%llx", frame->offset);
        }
        text_add(out->text, frame->inlined ? ", inlined)" : ")");
    }
}

void format_text(const cucheck_report *report, enum text_style style, struct text *text)
{
    const struct writer out = {report, text, style};
    write_headline(&out);
    if (report->origin != ORIGIN_REPEAT) {
        write_line(&out, "source:", report->texts[CUCHECK_TEXT_SOURCE]);
        write_meaning(&out);
        write_line(&out, "made by:", report->texts[CUCHECK_TEXT_CALLER]);
        write_line(&out, "earlier:", report->texts[CUCHECK_TEXT_EARLIER]);
        write_launch(&out);
        write_remarks(&out, "hint:", &report->hints);
        write_device(&out);
        write_process(&out);
        write_stack(&out);
    }
    if (style != STYLE_ONE_LINE)
        text_add(text, "\n");
}

void format_summary(const cucheck_report *report, struct text *text)
{
    const struct writer out = {report, text, STYLE_ONE_LINE};
    write_headline(&out);
    write_meaning(&out);
}
