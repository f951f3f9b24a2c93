#include "diagnose/rules/rules.h"

/* Root problems first, and advice last. */
static rule *const rules[] = {
    rule_past_failure,
    rule_injected,
    rule_leak,
    rule_kernel_fault,
    rule_lost_dump,
    rule_damaged_slack,
    rule_race,
    rule_unwritten,
    rule_hang,
    rule_shortage,
    rule_start_failure,
    rule_host_callback,
    rule_poisoned_context,
    rule_left_by_earlier_call,
    rule_refusal,
    rule_vendor_reason,
    rule_logged_reason,
    rule_recorded_call,
    rule_outdated_record,
    rule_made_by_library,
    rule_dead_handle,
    rule_touched_by_host,
    rule_negative_size,
    rule_bad_free,
    rule_bad_copy,
    rule_untimed_event,
    rule_mixed_contexts,
    rule_capture_in_the_way,
    rule_kernel_limits,
    rule_out_of_memory,
    rule_broken_capture,
    rule_ptx_too_new,
    rule_no_code_for_device,
    rule_bad_device_number,
    rule_mixed_libraries,
    rule_advice_for_function,
    rule_advice_for_library,
    rule_wrong_context,
    rule_missing_reason,
    rule_advice_for_status,
};

void apply_rules(const struct facts *facts, cucheck_report *report)
{
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        if (rules[i](facts, report))
            break;
    add_health(facts, report);
}
