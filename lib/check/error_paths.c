#include "check/error_paths.h"

#include "check/failure.h"
#include "diagnose/match/call_origin.h"
#include "report/plumbing.h"
#include "sink/log.h"

static void find_origin(const struct dump *dump, struct call_origin *origin)
{
    const struct call_place *const call = &dump->notice->call;
    char function[FUNCTION_NAME_SIZE];
    find_call_origin(dump->record, call->site,
                     FORMAT(function, "%.*s", FUNCTION_NAME_SIZE - 1, call->function), origin);
}

static bool is_requested(const struct dump *dump)
{
    char text[FAIL_REQUEST_SIZE];
    char function[FUNCTION_NAME_SIZE];
    char problem[FAIL_PROBLEM_SIZE];
    struct fail_request request;
    FORMAT(text, "%.*s", FAIL_REQUEST_SIZE - 1, dump->record->injection.request);
    FORMAT(function, "%.*s", FUNCTION_NAME_SIZE - 1, dump->notice->call.function);
    if (!parse_fail_request(text, STATUS_LOOKUP, &request, problem))
        return false;
    SCOPED_CALL_ORIGIN origin;
    find_origin(dump, &origin);
    for (size_t i = 0; i < request.position_count; i++)
        if (!passes_through(&origin, &request.positions[i]))
            return false;
    return requests_function(&request, function, origin.runtime_function);
}

/* Not to a sink of the user's: one is inside a call of CUDA, and the other after its destructor. */
static void report_to_log(struct failure failure)
{
    const cucheck_sink log = default_log_sink();
    failure.sink = &log;
    report_failure(&failure);
}

static void report_injection(struct dump *dump)
{
    SCOPED_CALL_ORIGIN origin;
    find_origin(dump, &origin);
    const cucheck_site site = {.size = sizeof site, .call = origin.function};
    report_to_log((struct failure){
        .site = &site,
        .library = starts_with(origin.function, "cuda") ? CUCHECK_LIB_CUDA : CUCHECK_LIB_DRIVER,
        .code = dump->notice->status,
        .seen = {.source = SOURCE_INJECTION, .dump = dump}});
}

static bool report_own_leak(struct dump *dump)
{
    SCOPED_CALL_ORIGIN origin;
    find_call_origin(dump->record, dump->notice->leak.site, "", &origin);
    const bool is_own =
        origin.first_own < origin.count && (!*origin.library || origin.is_for_program);
    if (is_own && !dump->notice->leak.is_excused)
        report_to_log((struct failure){.library = CUCHECK_LIB_SELF,
                                       .code = CUCHECK_ERROR_LEAK,
                                       .seen = {.source = SOURCE_LEAK, .dump = dump}});
    return is_own;
}

static void describe_frame(const cucheck_frame *frame, struct text *text)
{
    text_add(text, "{\"function\":");
    text_add_json(text, frame->function);
    text_add(text, ",\"file\":");
    text_add_json(text, frame->file);
    text_add(text, ",\"module\":");
    text_add_json(text, is_script_frame(frame) ? "" : frame->module);
    text_printf(text, ",\"line\":%d,\"offset\":%llu}", frame->line, frame->offset & INT64_MAX);
}

/* A program that is itself an installed package has no frame of the user's. */
static void describe_place(const struct dump *dump, struct text *text)
{
    SCOPED_CALL_ORIGIN origin;
    find_origin(dump, &origin);
    const bool has_own = origin.first_own < origin.count;
    text_add(text, "{\"function\":");
    text_add_json(text, origin.function);
    text_add(text, ",\"library\":");
    text_add_json(text, origin.library);
    text_add(text, ",\"frames\":[");
    const char *separator = "";
    for (size_t i = has_own ? origin.first_own : 0; i < origin.count; i++) {
        if (origin.frames[i].owner != (has_own ? OWNER_USER : OWNER_LIBRARY))
            continue;
        text_add(text, separator);
        describe_frame(&origin.frames[i].at, text);
        separator = ",";
    }
    text_add(text, "]}");
}

bool take_error_path_notice(struct dump *dump, struct text *answer)
{
    const enum notice_kind kind = dump->notice->kind;
    if (kind == NOTICE_INJECTED || kind == NOTICE_LEAK)
        set_last_report(NULL); /* so the command can tell if there is one */
    else if (kind != NOTICE_CANDIDATE && kind != NOTICE_PLACE)
        return false;
    if (!dump->record)
        return true;
    if (kind == NOTICE_INJECTED)
        report_injection(dump);
    else if (kind == NOTICE_PLACE)
        describe_place(dump, answer);
    else if (kind == NOTICE_LEAK ? report_own_leak(dump) : is_requested(dump))
        text_add(answer, "yes");
    return true;
}
