/* The steps of a diagnosis, in order. */
#include "diagnose/diagnose.h"

#include "diagnose/gather/injection.h"
#include "diagnose/gather/probe.h"
#include "diagnose/gather/record.h"
#include "diagnose/gather/script_place.h"
#include "diagnose/gather/triton.h"
#include "diagnose/rules/rules.h"
#include "util/hash.h"

#include <cucheck/check.h>

#include <stdlib.h>

/* A trace runs inside the driver, a dump is another context's, and compilers and registered
 * libraries may never touch the GPU. */
static bool may_probe(const struct facts *facts)
{
    return (facts->source == SOURCE_CHECK || facts->source == SOURCE_OWN_CALL) &&
           traits_of(facts->library)->kind != OFF_THE_GPU;
}

static uint64_t fingerprint(const struct diagnosis *diagnosis)
{
    const struct facts *const facts = &diagnosis->facts;
    const struct failed_call *const call = facts->call ? facts->call : facts->suspect;
    const struct stack *const stack = diagnosis->seen->stack;
    uint64_t hash = hash_number((uintptr_t)diagnosis->context, (unsigned)facts->context_status);
    hash = hash_number(hash, is_nearly_full(facts));
    /* In a poisoned context, every call fails for the one reason. */
    if (call && !is_fault(facts->context_status))
        hash = hash_string(hash_string(hash_number(hash, (unsigned)call->code), call->function),
                           call->reason);
    if (call && call->is_recorded)
        hash = hash_number(hash, hash_mistake(facts->view.record, call));
    for (size_t i = 0; stack && i < stack->depth; i++)
        hash = hash_number(hash, (uintptr_t)stack->addresses[i]);
    return hash;
}

static const struct facts no_facts = {
    .device = -1, .driver_version = -1, .device_count = -1, .device_sm = -1, .context_status = -1};

uint64_t diagnosis_begin(struct diagnosis *diagnosis, const struct observation *seen,
                         const cucheck_site *site, unsigned flags, const cucheck_report *report)
{
    diagnosis->seen = seen;
    diagnosis->site = site;
    diagnosis->driver = NULL;
    diagnosis->driver_state = CUDA_ERROR_NOT_INITIALIZED;
    diagnosis->has_asked_driver = false;
    diagnosis->context = NULL;
    diagnosis->log.count = 0;
    struct facts *const facts = &diagnosis->facts;
    *facts = no_facts;
    facts->source = seen->source;
    facts->library = report->library;
    facts->code = report->code;
    facts->is_vague = is_vague(report->library, report->code);
    facts->before_launch = flags & CUCHECK_FLAG_BEFORE_LAUNCH_;
    facts->after_launch = flags & CUCHECK_FLAG_AFTER_LAUNCH_;
    facts->call = seen->call;
    if (seen->source == SOURCE_PAST_FAILURE)
        facts->past_failure = &seen->dump->notice->failure;
    facts->log = &diagnosis->log;
    facts->view.record = seen->dump ? seen->dump->record : own_record();
    facts->runtime_version = (int)report->numbers[CUCHECK_NUMBER_RUNTIME_VERSION];
    facts->architectures = site->architectures_ ? site->architectures_ : "";
    gather_reason(facts, report->texts[CUCHECK_TEXT_CALL], &diagnosis->reason);
    if (facts->source == SOURCE_CHECK)
        facts->refusal = take_refusal(facts->library, facts->code);
    const bool has_facts = !may_probe(facts) || probe_quickly(diagnosis, report);
    const uint64_t hash = (has_facts ? fingerprint(diagnosis) : 0) + facts->before_launch;
    return facts->reason.speaker ? hash_string(hash, facts->reason.text) : hash;
}

void diagnosis_end(struct diagnosis *diagnosis)
{
    free(diagnosis->reason.log);
}

/* A dump that names a kernel's own exception needs none of this, and may be another machine's. */
static struct health *gather_health(const struct diagnosis *diagnosis)
{
    const long long recent_s = 600;
    const struct facts *const facts = &diagnosis->facts;
    const bool is_live = (may_probe(facts) || facts->source == SOURCE_LOST_DUMP) &&
                         facts->injection.link != INJECTED;
    const bool is_suspect = (is_cuda_status(facts->library) && may_be_hardware(facts->code)) ||
                            (facts->is_vague && may_be_hardware(facts->context_status));
    struct health *const health =
        is_live && is_suspect && has_memory_to_spare() ? malloc(sizeof *health) : NULL;
    if (health)
        examine_health(health, diagnosis->driver, diagnosis->driver ? facts->device : -1, recent_s);
    return health;
}

static bool is_watchers_finding(const struct facts *facts)
{
    return facts->source == SOURCE_DAMAGE || facts->source == SOURCE_HANG ||
           facts->source == SOURCE_ACCESS;
}

void diagnosis_finish(struct diagnosis *diagnosis, cucheck_report *report)
{
    struct facts *const facts = &diagnosis->facts;
    read_check_text(report->texts[CUCHECK_TEXT_CALL], &facts->text);
    gather_injection(facts, diagnosis->site);
    if (may_probe(facts)) {
        probe_fully(diagnosis, report);
        add_texture_limits(&facts->refusal, diagnosis->driver, facts->device);
    } else if (facts->source == SOURCE_DUMP || facts->source == SOURCE_LOST_DUMP) {
        report->origin = facts->source == SOURCE_DUMP ? ORIGIN_KERNEL : ORIGIN_FAULT;
        gather_from_dump(diagnosis->seen->dump, report, &facts->dump);
        gather_from_triton(diagnosis->seen->dump, &facts->dump);
    } else if (facts->source == SOURCE_CRASH) {
        gather_from_crash(diagnosis->seen->dump, report, facts);
    } else if (facts->source == SOURCE_SHORTAGE) {
        gather_from_shortage(diagnosis->seen->dump, report);
    } else if (facts->source == SOURCE_INJECTION || facts->source == SOURCE_LEAK) {
        gather_from_error_path(diagnosis->seen->dump, report, facts);
    } else if (facts->source == SOURCE_PAST_FAILURE) {
        gather_from_past_failure(diagnosis->seen->dump, report);
    } else if (facts->source == SOURCE_NO_START) {
        gather_from_no_start(diagnosis, report);
    } else if (is_watchers_finding(facts)) {
        gather_from_watcher(diagnosis->seen->dump, report, facts);
    } else if (facts->source == SOURCE_TRACE) {
        gather_from_trace(diagnosis, report);
    }
    if (facts->before_launch && !facts->start_status)
        report->origin = ORIGIN_EARLIER_CALL;
    gather_from_record(facts, diagnosis->site, (int)report->numbers[CUCHECK_NUMBER_PID]);
    attribute_reason(facts, diagnosis->site, &diagnosis->reason);
    struct health *const health = gather_health(diagnosis);
    facts->health = health;
    apply_rules(facts, report);
    if (is_watchers_finding(facts))
        place_at_first_note(report);
    else if (facts->source == SOURCE_DUMP || facts->source == SOURCE_LOST_DUMP)
        place_in_script(facts, report);
    free(health);
    close_view(&facts->view);
}
