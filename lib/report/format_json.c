/* Users store these objects: a field may be added, but never renamed, retyped or removed. */
#include "report/record.h"

enum { JSON_VERSION = 1 };

static void write_string(struct text *text, const char *name, const char *value)
{
    text_printf(text, ",\"%s\":", name);
    text_add_json(text, value);
}

static void write_remarks(struct text *text, const char *name, const struct remarks *remarks)
{
    text_printf(text, ",\"%s\":[", name);
    for (size_t i = 0; i < remarks->count; i++) {
        text_add(text, i ? "," : "");
        text_add_json(text, remarks->items[i]);
    }
    text_add(text, "]");
}

static void write_optional_fields(const cucheck_report *report, struct text *text)
{
    static const char *const texts[TEXT_FIELD_COUNT] = {
        [CUCHECK_TEXT_MESSAGE] = "message",         [CUCHECK_TEXT_HOST] = "host",
        [CUCHECK_TEXT_DEVICE_NAME] = "device_name", [CUCHECK_TEXT_EARLIER] = "earlier",
        [CUCHECK_TEXT_KERNEL] = "kernel",           [CUCHECK_TEXT_SOURCE] = "source",
        [CUCHECK_TEXT_CALLER] = "caller",
    };
    static const char *const numbers[NUMBER_FIELD_COUNT] = {
        [CUCHECK_NUMBER_PID] = "pid",
        [CUCHECK_NUMBER_THREAD] = "thread",
        [CUCHECK_NUMBER_RANK] = "rank",
        [CUCHECK_NUMBER_COUNT] = "count",
        [CUCHECK_NUMBER_DEVICE] = "device",
        [CUCHECK_NUMBER_DEVICE_SM] = "device_sm",
        [CUCHECK_NUMBER_DRIVER_VERSION] = "driver_version",
        [CUCHECK_NUMBER_RUNTIME_VERSION] = "runtime_version",
        [CUCHECK_NUMBER_FREE_BYTES] = "free_bytes",
        [CUCHECK_NUMBER_TOTAL_BYTES] = "total_bytes",
        [CUCHECK_NUMBER_CONTEXT_FAULT] = "context_fault",
        [CUCHECK_NUMBER_KERNEL_OFFSET] = "kernel_offset",
        [CUCHECK_NUMBER_GRID_DIM_X] = "grid_dim",
        [CUCHECK_NUMBER_BLOCK_DIM_X] = "block_dim",
        [CUCHECK_NUMBER_BLOCK_IDX_X] = "block_idx",
        [CUCHECK_NUMBER_THREAD_IDX_X] = "thread_idx",
    };
    for (size_t i = 0; i < TEXT_FIELD_COUNT; i++)
        if (texts[i] && *report->texts[i])
            write_string(text, texts[i], report->texts[i]);
    for (size_t i = 0; i < NUMBER_FIELD_COUNT; i++) {
        const long long *const value = &report->numbers[i];
        if (!numbers[i] || *value < 0)
            continue;
        if (i >= CUCHECK_NUMBER_GRID_DIM_X && i <= CUCHECK_NUMBER_THREAD_IDX_X)
            text_printf(text, ",\"%s\":[%lld,%lld,%lld]", numbers[i], value[0], value[1], value[2]);
        else
            text_printf(text, ",\"%s\":%lld", numbers[i], *value);
    }
}

static void write_backtrace(const cucheck_report *report, struct text *text)
{
    text_add(text, ",\"backtrace\":[");
    const cucheck_frame *frame;
    for (size_t i = 0; (frame = cucheck_report_frame(report, i)); i++) {
        text_add(text, i ? ",{\"function\":" : "{\"function\":");
        text_add_json(text, frame->function);
        write_string(text, "file", frame->file);
        text_printf(text, ",\"line\":%d", frame->line);
        write_string(text, "module", frame->module);
        text_printf(text, ",\"offset\":%llu,\"inlined\":%s}", frame->offset,
                    frame->inlined ? "true" : "false");
    }
    text_add(text, "]");
}

void format_json(const cucheck_report *report, struct text *text)
{
    static const char *const origins[] = {
        [ORIGIN_CALL] = "call",     [ORIGIN_EARLIER_CALL] = "earlier_call",
        [ORIGIN_KERNEL] = "kernel", [ORIGIN_TRACE] = "trace",
        [ORIGIN_REPEAT] = "repeat",
    };
    const long long line = report->numbers[CUCHECK_NUMBER_LINE];
    text_printf(text, "{\"version\":%d", JSON_VERSION);
    write_string(text, "origin", origins[report->origin]);
    write_string(text, "library", cucheck_library_name(report->library));
    text_printf(text, ",\"code\":%d", report->code);
    write_string(text, "name", cucheck_name(report->library, report->code));
    write_string(text, "class",
                 cucheck_class_name(cucheck_classify(report->library, report->code)));
    write_string(text, "description", cucheck_description(report->library, report->code));
    write_string(text, "call", report->texts[CUCHECK_TEXT_CALL]);
    write_string(text, "file", report->texts[CUCHECK_TEXT_FILE]);
    text_printf(text, ",\"line\":%lld", line > 0 ? line : 0);
    write_string(text, "function", report->texts[CUCHECK_TEXT_FUNCTION]);
    write_remarks(text, "causes", &report->causes);
    write_remarks(text, "hints", &report->hints);
    text_add(text, ",\"time\":\"");
    format_time(report, text);
    text_add(text, "\"");
    write_optional_fields(report, text);
    write_backtrace(report, text);
    text_add(text, "}\n");
}
