#include "agent/host_watch/aborts.h"

#include "agent/host_watch/touches.h"
#include "intercept/call.h"
#include "intercept/imports.h"
#include "intercept/lookup.h"

#include <string.h>

static void (*report_others)(void);
static void (*next_abort)(void);
static void (*next_assert_fail)(const char *text, const char *file, unsigned line,
                                const char *function);

/* Inside a hooked call, this thread may hold the client's locks. */
static void report_before_dying(void)
{
    if (hooked_thread.call || hooked_thread.is_listening)
        return;
    report_early_reads(span_of(0, UINT64_MAX));
    if (report_others)
        report_others();
}

void call_before_abort(void (*report)(void))
{
    report_others = report;
}

static void programs_abort(void)
{
    report_before_dying();
    next_abort();
}

static void programs_assert_fail(const char *text, const char *file, unsigned line,
                                 const char *function)
{
    report_before_dying();
    next_assert_fail(text, file, line, function);
}

void prepare_aborts(void)
{
    next_abort = __extension__(__typeof__(next_abort)) find_definition("abort");
    next_assert_fail = __extension__(__typeof__(next_assert_fail)) find_definition("__assert_fail");
}

void *choose_abort_import(const char *symbol, void *bound)
{
    if (next_abort && strcmp(symbol, "abort") == 0)
        return REPLACING(abort, programs_abort);
    if (next_assert_fail && strcmp(symbol, "__assert_fail") == 0)
        return REPLACING(assert_fail, programs_assert_fail);
    return NULL;
}
