#include "report/format.h"

#include "report/fields.h"

enum { JSON_VERSION = 1 };

static void write_remarks(struct text *text, const struct remarks *remarks)
{
    text_add(text, "[");
    for (size_t i = 0; i < remarks->count; i++) {
        text_add(text, i ? "," : "");
        text_add_json(text, remarks->items[i].text);
    }
    text_add(text, "]");
}

static void write_trail(struct text *text, const struct trail *trail)
{
    text_add(text, "[");
    for (size_t i = 0; i < trail->count; i++) {
        const cucheck_frame *const frame = &trail->frames[i];
        text_add(text, i ? ",{\"function\":" : "{\"function\":");
        text_add_json(text, frame->function);
        text_add(text, ",\"file\":");
        text_add_json(text, frame->file);
        text_printf(text, ",\"line\":%d,\"module\":", frame->line);
        text_add_json(text, frame->module);
        text_printf(text, ",\"offset\":%llu,\"inlined\":%s}", frame->offset,
                    frame->inlined ? "true" : "false");
    }
    text_add(text, "]");
}

static void write_notes(struct text *text, const cucheck_report *report)
{
    text_add(text, "[");
    for (size_t i = 0; i < report->note_count; i++) {
        const struct note *const note = &report->notes[i];
        text_add(text, i ? ",{\"label\":" : "{\"label\":");
        text_add_json(text, note->shown.label);
        text_add(text, ",\"text\":");
        text_add_json(text, note->shown.text);
        text_add(text, ",\"backtrace\":");
        write_trail(text, &note->trail);
        text_add(text, note->trail.is_cut ? ",\"backtrace_cut\":true}" : "}");
    }
    text_add(text, "]");
}

static bool is_present(const struct field *field, const cucheck_report *report)
{
    if (field->flags & ALWAYS)
        return true;
    if (field->kind == FIELD_TEXT)
        return *field_text(field, report);
    return field->kind == FIELD_NOTES ? report->note_count > 0 : report->numbers[field->index] >= 0;
}

static void write_value(struct text *text, const struct field *field, const cucheck_report *report)
{
    const long long *const number = &report->numbers[field->index];
    switch (field->kind) {
    case FIELD_TEXT:
    case FIELD_DERIVED:
        text_add_json(text, field_text(field, report));
        break;
    case FIELD_CODE:
        text_printf(text, "%d", report->code);
        break;
    case FIELD_NUMBER:
    case FIELD_VERSION:
        text_printf(text, "%lld", *number > 0 ? *number : 0);
        break;
    case FIELD_TRIPLE:
        text_printf(text, "[%lld,%lld,%lld]", number[0], number[1], number[2]);
        break;
    case FIELD_TIME:
        text_add(text, "\"");
        format_time(*number, text);
        text_add(text, "\"");
        break;
    case FIELD_FLAG:
        text_add(text, "true");
        break;
    case FIELD_CAUSES:
    case FIELD_HINTS:
        write_remarks(text, field->kind == FIELD_CAUSES ? &report->causes : &report->hints);
        break;
    case FIELD_NOTES:
        write_notes(text, report);
        break;
    case FIELD_STACK:
        write_trail(text, &report->trail);
        break;
    }
}

void format_json(const cucheck_report *report, struct text *text)
{
    report_name_frames(report);
    text_printf(text, "{\"version\":%d", JSON_VERSION);
    for (const struct field *field = fields; field->json; field++) {
        if (!is_present(field, report))
            continue;
        text_printf(text, ",\"%s\":", field->json);
        write_value(text, field, report);
    }
    text_add(text, "}\n");
}
