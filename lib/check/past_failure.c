#include "check/past_failure.h"

#include "check/failure.h"
#include "diagnose/match/call_origin.h"
#include "diagnose/match/callers.h"
#include "report/plumbing.h"
#include "sink/log.h"

/* Not to a sink of the user's, which may be gone by the end of the process. */
static void report_call(struct dump *dump, const struct failed_call *call, const char *function,
                        enum source source)
{
    const cucheck_sink log = default_log_sink();
    const cucheck_site site = {.size = sizeof site, .call = function};
    const bool is_drivers = *function && !starts_with(function, "cuda");
    report_failure(&(struct failure){.site = &site,
                                     .library = is_drivers ? CUCHECK_LIB_DRIVER : CUCHECK_LIB_CUDA,
                                     .code = call->code,
                                     .sink = &log,
                                     .seen = {.source = source, .call = call, .dump = dump}});
}

/* The notice may be another process's, so its texts need not end. */
static struct failed_call call_of(const struct past_failure *failure)
{
    struct failed_call call = failure->call;
    call.function[sizeof call.function - 1] = call.reason[sizeof call.reason - 1] = '\0';
    if (call.argument_count > MAX_KNOWN_ARGUMENTS)
        call.argument_count = 0;
    return call;
}

/* A script's calls are made by its bindings, which check them. */
static bool is_programs_own(const struct call_origin *origin)
{
    return origin->first_own < origin->count && !*origin->library &&
           !is_script_frame(&origin->frames[origin->first_own].at);
}

/* A library that has gone on to launch has handled its failure, and a framework's lack of memory
 * has a report of its own. */
static bool may_explain_ending(const struct record *record, const struct past_failure *failure,
                               const struct call_origin *origin)
{
    return !*origin->library ||
           (failure->moment == moment_now(record) && !cache_at(record, failure->call.site));
}

static bool report_past_failure(struct dump *dump)
{
    const struct past_failure *const failure = &dump->notice->failure;
    const struct failed_call call = call_of(failure);
    char function[FUNCTION_NAME_SIZE];
    SCOPED_CALL_ORIGIN origin;
    find_call_origin(dump->record, call.site, call.function, &origin);
    const bool is_wanted = failure->verdict == FAILURE_WAS_LAST
                               ? may_explain_ending(dump->record, failure, &origin)
                               : is_programs_own(&origin);
    FORMAT(function, "%.*s", FUNCTION_NAME_SIZE - 1,
           *failure->runtime_function ? failure->runtime_function : origin.function);
    if (is_wanted)
        report_call(dump, &call, function, SOURCE_PAST_FAILURE);
    return is_wanted;
}

/* With no driver, or with the toolkit's stub, the runtime gives up before it makes any call. */
static int find_status_without_driver(void)
{
    struct machine machine;
    machine_examine(&machine);
    if (machine.driver_is_stub)
        return cudaErrorStubLibrary;
    return machine.driver_loads ? cudaSuccess : cudaErrorInsufficientDriver;
}

static bool report_no_start(struct dump *dump)
{
    struct failed_call call = call_of(&dump->notice->failure);
    if (!call.code)
        call.code = find_status_without_driver();
    call.is_recorded = false;
    if (call.code)
        report_call(dump, &call, call.function, SOURCE_NO_START);
    return call.code != 0;
}

bool take_past_failure_notice(struct dump *dump, struct text *answer)
{
    const enum notice_kind kind = dump->notice->kind;
    if (kind != NOTICE_PAST_FAILURE && kind != NOTICE_NO_START)
        return false;
    set_last_report(NULL); /* so the command can tell if there is one */
    if (kind == NOTICE_NO_START ? report_no_start(dump) : dump->record && report_past_failure(dump))
        text_add(answer, "yes");
    return true;
}
