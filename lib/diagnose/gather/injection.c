/* A program may ignore an injected failure and then have a real one, with the same status. */
#include "diagnose/gather/injection.h"

#include "diagnose/match/call.h"
#include "diagnose/match/call_origin.h"
#include "os/clock.h"
#include "status/table.h"

/* A library may have much to undo before it returns. */
enum { MAX_AGE_IN_LIBRARY_MS = 1000 };

struct comparison {
    const struct facts *facts;
    const struct injection *injection;
    long long age_ms;
    bool is_at_check; /* the injected call was made at the check's line, or by its function */
};

static bool is_made_by_check(const struct call_origin *origin, const struct facts *facts,
                             const cucheck_site *site)
{
    struct position line = {AT_LINE, "", site->line > 0 ? (uint64_t)site->line : 0};
    struct position function = {IN_FUNCTION, "", 0};
    FORMAT(line.name, "%s", site->file ? file_name_of(site->file) : "");
    FORMAT(function.name, "%s", facts->text.function);
    return passes_through(origin, &line) ||
           (!facts->text.is_cuda && passes_through(origin, &function));
}

/* Of a function that has no hook. */
static bool has_later_logged_twin(const struct comparison *it)
{
    const struct driver_log *const log = it->facts->log;
    for (size_t i = 0; i < log->count; i++)
        if (!log->failures[i].is_recorded && log->failures[i].code == it->injection->status &&
            log->failures[i].age_ms <= it->age_ms)
            return true;
    return false;
}

/* The runtime refuses some calls itself, which the agent does not hear. */
static enum injection_link link_to_cuda_status(const struct comparison *it)
{
    const struct facts *const facts = it->facts;
    if (facts->code != it->injection->status || has_later_logged_twin(it))
        return NOT_INJECTED;
    const bool is_near = it->is_at_check || it->age_ms <= MAX_AGE_MS;
    if (is_left_over(facts))
        return INJECTED;
    if (!facts->text.is_cuda)
        return is_near ? INJECTED : MAYBE_INJECTED;
    const struct fallible *const named = find_runtime_function(facts->text.function);
    const struct fallible *const checked = named ? named : find_caller_of(facts->text.function);
    const struct fallible *const injected = find_caller_of(facts->injection.call.function);
    if (!checked || !injected || checked->kind != injected->kind)
        return NOT_INJECTED;
    return is_near ? INJECTED : NOT_INJECTED;
}

static enum injection_link link_to_library_status(const struct comparison *it)
{
    const enum library_kind kind = traits_of(it->facts->library)->kind;
    if (kind == OFF_THE_GPU || it->age_ms > MAX_AGE_IN_LIBRARY_MS)
        return NOT_INJECTED;
    if (it->is_at_check)
        return INJECTED;
    return it->facts->is_vague ? MAYBE_INJECTED : NOT_INJECTED;
}

static enum injection_link link_to_fault(const struct facts *facts, int fault)
{
    const bool is_its_status =
        is_cuda_status(facts->library)
            ? facts->code == fault || facts->code == CUDA_ERROR_DEVICE_UNAVAILABLE
            : facts->is_vague;
    return is_its_status ? INJECTED : NOT_INJECTED;
}

static enum injection_link find_link(const struct comparison *it)
{
    const struct facts *const facts = it->facts;
    const struct injection *const injection = it->injection;
    if (facts->source == SOURCE_INJECTION)
        return INJECTED;
    if (facts->source == SOURCE_PAST_FAILURE)
        return facts->past_failure->is_injected ? INJECTED : NOT_INJECTED;
    if (facts->source == SOURCE_SHORTAGE)
        return injection->status == CUDA_ERROR_OUT_OF_MEMORY && !injection->has_real_twin &&
                       facts->view.record->shortage.was_refused
                   ? INJECTED
                   : NOT_INJECTED;
    if (is_fault(injection->status))
        return link_to_fault(facts, injection->status);
    if (injection->has_real_twin)
        return NOT_INJECTED;
    return is_cuda_status(facts->library) ? link_to_cuda_status(it) : link_to_library_status(it);
}

void gather_injection(struct facts *facts, const cucheck_site *site)
{
    const struct record *const record = facts->view.record;
    const enum source source = facts->source;
    if (!record || !record->injection.status ||
        (source != SOURCE_CHECK && source != SOURCE_OWN_CALL && source != SOURCE_SHORTAGE &&
         source != SOURCE_INJECTION && source != SOURCE_PAST_FAILURE))
        return;
    const struct injection *const injection = &record->injection;
    struct injection_facts *const found = &facts->injection;
    const long long age_ms = (long long)monotonic_ms() - injection->latest_ms;
    found->status = injection->status;
    found->call = injection->latest;
    found->call.function[sizeof found->call.function - 1] = '\0';
    SCOPED_CALL_ORIGIN origin;
    find_call_origin(record, found->call.site, found->call.function, &origin);
    FORMAT(found->function, "%s", origin.function);
    found->link = find_link(
        &(struct comparison){facts, injection, age_ms, is_made_by_check(&origin, facts, site)});
}
