#include "report/fields.h"

#include "os/turn.h"

#include <time.h>

/* Users store the JSON: a row may be added, but never renamed, retyped or removed. */
/* clang-format off */
const struct field fields[] = {
    {"origin",          FIELD_DERIVED, DERIVED_ORIGIN,                 ALWAYS,      NULL,      ""},
    {"library",         FIELD_DERIVED, DERIVED_LIBRARY,                ALWAYS,      NULL,      ""},
    {"code",            FIELD_CODE,    0,                              ALWAYS,      NULL,      ""},
    {"name",            FIELD_DERIVED, DERIVED_NAME,                   ALWAYS,      NULL,      ""},
    {"class",           FIELD_DERIVED, DERIVED_CLASS,                  ALWAYS,      NULL,      ""},
    {"call",            FIELD_TEXT,    CUCHECK_TEXT_CALL,              ALWAYS,      NULL,      ""},
    {"file",            FIELD_TEXT,    CUCHECK_TEXT_FILE,              ALWAYS,      NULL,      ""},
    {"line",            FIELD_NUMBER,  CUCHECK_NUMBER_LINE,            ALWAYS,      NULL,      ""},
    {"function",        FIELD_TEXT,    CUCHECK_TEXT_FUNCTION,          ALWAYS,      NULL,      ""},
    {"count",           FIELD_NUMBER,  CUCHECK_NUMBER_COUNT,           ALWAYS,      NULL,      ""},
    {"kernel",          FIELD_TEXT,    CUCHECK_TEXT_KERNEL,            0,           NULL,      ""},
    {"kernel_offset",   FIELD_NUMBER,  CUCHECK_NUMBER_KERNEL_OFFSET,   0,           NULL,      ""},
    {"context_fault",   FIELD_NUMBER,  CUCHECK_NUMBER_CONTEXT_FAULT,   0,           NULL,      ""},
    {"free_bytes",      FIELD_NUMBER,  CUCHECK_NUMBER_FREE_BYTES,      0,           NULL,      ""},
    {"total_bytes",     FIELD_NUMBER,  CUCHECK_NUMBER_TOTAL_BYTES,     0,           NULL,      ""},
    {"source",          FIELD_TEXT,    CUCHECK_TEXT_SOURCE,            0,           "source",  ""},
    {"description",     FIELD_DERIVED, DERIVED_DESCRIPTION,   ALWAYS | IN_SUMMARY,  "meaning", ""},
    {"message",         FIELD_TEXT,    CUCHECK_TEXT_MESSAGE,  IN_SUMMARY | IN_REPEAT, "message", ""},
    {"causes",          FIELD_CAUSES,  0,                     ALWAYS | IN_SUMMARY,  "cause",   ""},
    {"caller",          FIELD_TEXT,    CUCHECK_TEXT_CALLER,            0,           "made by", ""},
    {"earlier",         FIELD_TEXT,    CUCHECK_TEXT_EARLIER,           0,           "earlier", ""},
    {"notes",           FIELD_NOTES,   0,                              0,           "",        ""},
    {"grid_dim",        FIELD_TRIPLE,  CUCHECK_NUMBER_GRID_DIM_X,      0,           "launch",  "gridDim "},
    {"block_dim",       FIELD_TRIPLE,  CUCHECK_NUMBER_BLOCK_DIM_X,     0,           "launch",  "blockDim "},
    {"block_idx",       FIELD_TRIPLE,  CUCHECK_NUMBER_BLOCK_IDX_X,     0,           "launch",  "blockIdx "},
    {"thread_idx",      FIELD_TRIPLE,  CUCHECK_NUMBER_THREAD_IDX_X,    0,           "launch",  "threadIdx "},
    {"hints",           FIELD_HINTS,   0,                     ALWAYS | IN_SUMMARY,  "hint",    ""},
    {"device",          FIELD_NUMBER,  CUCHECK_NUMBER_DEVICE,          WITH_DEVICE, "device",  ""},
    {"device_name",     FIELD_TEXT,    CUCHECK_TEXT_DEVICE_NAME,       WITH_DEVICE, "device",  ""},
    {"device_sm",       FIELD_NUMBER,  CUCHECK_NUMBER_DEVICE_SM,       WITH_DEVICE, "device",  "sm_"},
    {"driver_version",  FIELD_VERSION, CUCHECK_NUMBER_DRIVER_VERSION,  WITH_DEVICE, "device",  "driver for "},
    {"runtime_version", FIELD_VERSION, CUCHECK_NUMBER_RUNTIME_VERSION, WITH_DEVICE, "device",  "built with "},
    {"host",            FIELD_TEXT,    CUCHECK_TEXT_HOST,              0,           "process", ""},
    {"rank",            FIELD_NUMBER,  CUCHECK_NUMBER_RANK,            0,           "process", "rank "},
    {"pid",             FIELD_NUMBER,  CUCHECK_NUMBER_PID,             0,           "process", "pid "},
    {"thread",          FIELD_NUMBER,  CUCHECK_NUMBER_THREAD,          0,           "process", "thread "},
    {"time",            FIELD_TIME,    CUCHECK_NUMBER_TIME_US,         ALWAYS,      "process", ""},
    {"backtrace",       FIELD_STACK,   0,                              ALWAYS,      "stack",   ""},
    {"backtrace_cut",   FIELD_FLAG,    CUCHECK_NUMBER_STACK_CUT,       0,           NULL,      ""},
    {0},
};
/* clang-format on */

const char *field_text(const struct field *field, const cucheck_report *report)
{
    static const char *const origins[] = {
        [ORIGIN_CALL] = "call",           [ORIGIN_EARLIER_CALL] = "earlier_call",
        [ORIGIN_KERNEL] = "kernel",       [ORIGIN_TRACE] = "trace",
        [ORIGIN_REPEAT] = "repeat",       [ORIGIN_FAULT] = "fault",
        [ORIGIN_INJECTION] = "injection", [ORIGIN_LEAK] = "leak",
        [ORIGIN_UNREAD] = "unread",       [ORIGIN_PAST_CALL] = "past_call",
        [ORIGIN_ACCESS] = "access",
    };
    if (field->kind == FIELD_TEXT)
        return report->texts[field->index];
    switch ((enum derived)field->index) {
    case DERIVED_ORIGIN:
        return origins[report->origin];
    case DERIVED_LIBRARY:
        return cucheck_library_name(report->library);
    case DERIVED_NAME:
        return cucheck_name(report->library, report->code);
    case DERIVED_CLASS:
        return cucheck_class_name(cucheck_classify(report->library, report->code));
    case DERIVED_DESCRIPTION:
        return cucheck_description(report->library, report->code);
    }
    return "";
}

void format_time(long long us, struct text *text)
{
    const time_t seconds = us / 1000000;
    struct tm utc = {0};
    hold_off_fork();
    gmtime_r(&seconds, &utc);
    allow_fork();
    text_printf(text, "%04d-%02d-%02dT%02d:%02d:%02d.%06lldZ", utc.tm_year + 1900, utc.tm_mon + 1,
                utc.tm_mday, utc.tm_hour, utc.tm_min, utc.tm_sec, us % 1000000);
}
