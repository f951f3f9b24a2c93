/* A report as a compiler would write it: one line for grep and editors, then evidence, then advice.
 */
#include "report/format.h"

#include "report/fields.h"
#include "report/plumbing.h"
#include "report/stack_lines.h"
#include "util/short_name.h"

struct writer {
    const cucheck_report *report;
    struct text *text;
    enum text_style style;
    int label_width;
    const char *open_label;    /* of the line being written */
    const cucheck_frame *lead; /* the user's line, where the report's own is a library's */
    bool is_lead_a_guess;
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

static void find_lead(struct writer *out)
{
    const cucheck_report *const report = out->report;
    const char *const file = report->texts[CUCHECK_TEXT_FILE];
    if ((report->origin != ORIGIN_KERNEL && report->origin != ORIGIN_TRACE &&
         report->origin != ORIGIN_FAULT) ||
        (*file && !is_library_file(file)))
        return;
    report_name_frames(report);
    out->lead = report->origin == ORIGIN_TRACE ? first_own_frame(&report->trail)
                                               : launching_frame(report, "launched");
    const cucheck_frame *const suspect =
        launching_frame(report, report->guess == GUESS_COMPILED_LINE ? "compiled" : "suspect");
    out->is_lead_a_guess =
        !out->lead && report->guess != GUESS_NOTHING && suspect && is_script_frame(suspect);
    if (out->is_lead_a_guess)
        out->lead = suspect;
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
        [ORIGIN_FAULT] = {"error", ""},
        [ORIGIN_TRACE] = {"trace", " from "},
        [ORIGIN_INJECTION] = {"note", " injected into "},
        [ORIGIN_LEAK] = {"error", ""},
        [ORIGIN_ACCESS] = {"error", " in kernel "},
        [ORIGIN_UNREAD] = {"error", " never read from "},
        [ORIGIN_PAST_CALL] = {"note", " from "},
        [ORIGIN_REPEAT] = {"note", " from "},
    };
    const cucheck_report *const report = out->report;
    const char *const file = out->lead ? out->lead->file : report->texts[CUCHECK_TEXT_FILE];
    const long long line = out->lead ? out->lead->line : report->numbers[CUCHECK_NUMBER_LINE];
    const bool is_kernels = report->origin == ORIGIN_KERNEL || report->origin == ORIGIN_ACCESS;
    const char *const subject = report->texts[is_kernels ? CUCHECK_TEXT_KERNEL : CUCHECK_TEXT_CALL];

    colour(out, bold);
    write_place(out->text, *file ? file : "cucheck", *file ? line : 0);
    text_add(out->text, ": ");
    colour(out, strcmp(words[report->origin].severity, "note") == 0 ? cyan : red);
    text_printf(out->text, "%s:", words[report->origin].severity);
    colour(out, normal);
    text_add(out->text, " ");
    text_add_plain(out->text, cucheck_library_name(report->library));
    text_add(out->text, ": ");
    text_add_plain(out->text, cucheck_name(report->library, report->code));
    text_printf(out->text, " (%d)", report->code);
    if (*subject) {
        text_add(out->text, words[report->origin].relation);
        (is_kernels ? add_short_name : text_add_plain)(out->text, subject);
    }
    if (out->is_lead_a_guess)
        text_add(out->text, "; this line is only the first suspect");
    if (report->numbers[CUCHECK_NUMBER_COUNT] > 1)
        text_printf(out->text, ", %lld times so far in process %lld",
                    report->numbers[CUCHECK_NUMBER_COUNT], report->numbers[CUCHECK_NUMBER_PID]);
}

static bool is_one_line(const struct writer *out)
{
    return out->style == STYLE_ONE_LINE || out->style == STYLE_SUMMARY;
}

/* An empty label continues the line above. */
static void begin_line(struct writer *out, const char *label)
{
    out->open_label = label;
    if (is_one_line(out)) {
        text_printf(out->text, "; %s%s", label, *label ? ": " : "");
        return;
    }
    text_add(out->text, "\n  ");
    colour(out, cyan);
    text_printf(out->text, "%s%-*s", label, out->label_width - (int)strlen(label),
                *label ? ":" : "");
    colour(out, normal);
}

/* Starts the field's line, or goes on in it after a comma. */
static struct text *begin_item(struct writer *out, const struct field *field)
{
    if (strcmp(out->open_label, field->label) == 0)
        text_add(out->text, ", ");
    else
        begin_line(out, field->label);
    text_add(out->text, field->prefix);
    return out->text;
}

static void write_remarks(struct writer *out, const char *label, const struct remarks *remarks)
{
    for (size_t i = 0; i < remarks->count; i++) {
        if (out->style == STYLE_SUMMARY && !remarks->items[i].in_summary)
            continue;
        begin_line(out, label);
        text_add_plain(out->text, remarks->items[i].text);
    }
}

static void write_frame(struct text *text, const cucheck_frame *frame)
{
    add_short_name(text, *frame->function ? frame->function : "??");
    text_add(text, " (");
    if (*frame->file) {
        write_place(text, frame->file, frame->line);
    } else {
        text_add_plain(text, frame->module);
        text_printf(text, "+0x%llx", frame->offset);
    }
    text_add(text, frame->inlined ? ", inlined)" : ")");
}

static void write_gap(struct text *text, struct stretch stretch)
{
    if (stretch.shown == 0 || !stretch.is_repeat)
        text_printf(text, "[%zu frames of libraries]", stretch.hidden + stretch.missing);
    else if (stretch.shown == 1)
        text_printf(text, "[that frame %zu more times]", stretch.hidden);
    else
        text_printf(text, "[those %zu frames %zu more times]", stretch.shown,
                    stretch.hidden / stretch.shown);
}

static void write_trail(struct writer *out, const char *label, const struct trail *trail)
{
    for (size_t at = 0; at < trail->count;) {
        const struct stretch stretch = next_stretch(trail, at);
        for (size_t i = 0; i < stretch.shown + (stretch.hidden > 0); i++, label = "") {
            begin_line(out, label);
            if (i < stretch.shown)
                write_frame(out->text, &trail->frames[at + i]);
            else
                write_gap(out->text, stretch);
        }
        at += stretch.shown + stretch.hidden;
    }
    if (trail->is_cut && !trail->is_brief) {
        begin_line(out, label);
        text_add(out->text, "[cut: the stack goes on]");
    }
}

/* A compiler's log keeps its lines, each indented so that none can pass for a report. */
static void write_log(struct writer *out, const char *label, const char *log)
{
    char line[MAX_STRING];
    for (size_t length; *log; log += length + (log[length] == '\n')) {
        length = strcspn(log, "\n");
        if (length == 0)
            continue;
        FORMAT(line, "%.*s", (int)(length - (log[length - 1] == '\r')), log);
        for (char *tab = line; (tab = strchr(tab, '\t'));)
            *tab = ' ';
        begin_line(out, label);
        text_add_plain(out->text, line);
        label = "";
    }
}

static void write_notes(struct writer *out)
{
    for (size_t i = 0; i < out->report->note_count; i++) {
        const struct note *const note = &out->report->notes[i];
        if (strcmp(note->shown.label, "log") == 0) {
            write_log(out, note->shown.label, note->shown.text);
        } else if (*note->shown.text) {
            begin_line(out, note->shown.label);
            text_add_plain(out->text, note->shown.text);
        }
        write_trail(out, *note->shown.text ? "" : note->shown.label, &note->trail);
    }
}

static void write_number(struct writer *out, const struct field *field)
{
    const long long *const number = &out->report->numbers[field->index];
    if (*number < 0 || (field->kind == FIELD_VERSION && *number == 0))
        return;
    struct text *const text = begin_item(out, field);
    if (field->kind == FIELD_VERSION)
        text_printf(text, "CUDA %d.%d", MAJOR_MINOR(*number));
    else if (field->kind == FIELD_TRIPLE)
        text_printf(text, "(%lld,%lld,%lld)", number[0], number[1], number[2]);
    else if (field->kind == FIELD_TIME)
        format_time(*number, text);
    else
        text_printf(text, "%lld", *number);
}

static void write_field(struct writer *out, const struct field *field)
{
    const cucheck_report *const report = out->report;
    switch (field->kind) {
    case FIELD_TEXT:
    case FIELD_DERIVED:
        if (*field_text(field, report))
            text_add_plain(begin_item(out, field), field_text(field, report));
        break;
    case FIELD_CAUSES:
    case FIELD_HINTS:
        write_remarks(out, field->label,
                      field->kind == FIELD_CAUSES ? &report->causes : &report->hints);
        break;
    case FIELD_NOTES:
        write_notes(out);
        break;
    case FIELD_STACK:
        write_trail(out, field->label, &report->trail);
        break;
    default:
        write_number(out, field);
    }
}

static bool is_shown(const struct writer *out, const struct field *field)
{
    if (out->lead && field->kind == FIELD_TEXT && field->index == CUCHECK_TEXT_SOURCE)
        return false; /* it is not the first line's */
    return field->label && (out->style != STYLE_SUMMARY || (field->flags & IN_SUMMARY)) &&
           (out->report->origin != ORIGIN_REPEAT || (field->flags & IN_REPEAT)) &&
           (out->report->numbers[CUCHECK_NUMBER_DEVICE] >= 0 || !(field->flags & WITH_DEVICE));
}

void format_text(const cucheck_report *report, enum text_style style, struct text *text)
{
    struct writer out = {report, text, style, (int)strlen("meaning: "), "", NULL, false};
    find_lead(&out);
    for (size_t i = 0; i < report->note_count; i++) {
        const int width = (int)(strlen(report->notes[i].shown.label) + strlen(": "));
        out.label_width = width > out.label_width ? width : out.label_width;
    }
    if (style != STYLE_SUMMARY)
        report_name_frames(report);
    write_headline(&out);
    for (const struct field *field = fields; field->json; field++)
        if (is_shown(&out, field))
            write_field(&out, field);
    if (!is_one_line(&out))
        text_add(text, "\n");
}
