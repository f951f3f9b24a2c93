/* The rules. Each is pure, and returns true if it has settled the matter, advice included.
 *
 * A cause may rest on `facts->call`, a probe, a dump or the record. Whatever rests on
 * `facts->suspect`, `facts->text` or a name is a lead or a hint. */
#ifndef DIAGNOSE_RULES_RULES_H
#define DIAGNOSE_RULES_RULES_H

#include "cuda/types.h"
#include "diagnose/facts.h"
#include "diagnose/match/call.h"
#include "report/record.h"
#include "status/table.h"

typedef bool rule(const struct facts *facts, cucheck_report *report);

void apply_rules(const struct facts *facts, cucheck_report *report);

/* injection.c and leak.c */
rule rule_injected, rule_leak;

/* race.c and unwritten.c */
rule rule_race, rule_unwritten;

/* past_failure.c */
rule rule_past_failure, rule_outdated_record;

/* refusal.c */
rule rule_refusal;

/* dump.c */
rule rule_kernel_fault, rule_lost_dump;

/* access.c and suspects.c, for those two. They return true if they have advised. */
rule explain_access, name_suspects;

/* slack.c and hang.c */
rule rule_damaged_slack, rule_hang;

/* pointer.c, handle.c and limit.c */
rule rule_negative_size, rule_bad_free, rule_bad_copy, rule_touched_by_host;
rule rule_dead_handle, rule_untimed_event, rule_mixed_contexts, rule_capture_in_the_way;
rule rule_kernel_limits;

/* context.c */
rule rule_start_failure, rule_host_callback, rule_poisoned_context, rule_wrong_context;

/* memory.c and shortage.c */
rule rule_out_of_memory, rule_shortage;

/* call.c */
rule rule_left_by_earlier_call, rule_recorded_call, rule_logged_reason, rule_broken_capture,
    rule_made_by_library, rule_bad_device_number, rule_mixed_libraries;

/* reason.c */
rule rule_vendor_reason;

/* missing_reason.c */
rule rule_missing_reason;

/* health.c, after whichever rule has settled the matter */
void add_health(const struct facts *facts, cucheck_report *report);

/* code.c */
rule rule_no_code_for_device, rule_ptx_too_new;

/* advice.c */
rule rule_advice_for_function, rule_advice_for_library, rule_advice_for_status;

static inline bool is_status(const struct facts *facts, int code)
{
    return is_cuda_status(facts->library) && facts->code == code;
}

#endif
