/* The hints of an account: what is likely, but was not observed. */
#include "summary/describe.h"

#include <signal.h>

static void hint(json_t *account, struct phrase text)
{
    json_array_append_new(json_object_get(account, "advice"), sentence(text));
}

static const char *host_of(const struct member *member)
{
    return member->main->host ? member->main->host : "its host";
}

static void advise_on_death(const struct member *member, json_t *account)
{
    const struct failed_call *const call = last_failed_call(member);
    if (member->ending == KILLED)
        hint(account,
             phrase("SIGKILL%s often comes from the host's OOM killer or from the scheduler: see "
                    "`dmesg -T` on %s, and the job's limits on memory and time",
                    member->ender->signal ? "" : ", which a shell gives as 137,", host_of(member)));
    else if (member->ending == VANISHED)
        hint(account,
             phrase("%sthe launcher's output should say how it ended; for SIGKILL, look for the "
                    "OOM killer in `dmesg -T` on %s",
                    member->main->uses_cuda ? "it did not call exit, and " : "", host_of(member)));
    else if (member->ending == TERMINATED || member->role == STOPPED)
        hint(account, phrase("the others seem to have had no signal by then: look for who sent it, "
                             "such as a scheduler that took %s back",
                             host_of(member)));
    else if (member->ending == EXITED_WELL)
        hint(account, phrase("it may have left while the others still needed it, as when it has "
                             "less data than they do"));
    else if (call && strstr(call->name, "OUT_OF_MEMORY"))
        hint(account,
             phrase("it probably ran out of GPU memory; its own output should have the error"));
    else
        hint(account,
             phrase("the reason should be in its own output, as a traceback or a last message"));
}

/* A rank that is elsewhere, while the subject gave up a wait that is not on record, as in gloo. */
static const struct member *find_latecomer(const struct analysis *analysis)
{
    const struct member *const subject = analysis->subject;
    const bool may_have_timed_out = subject->ending == EXITED || subject->ender->signal == SIGABRT;
    if (!may_have_timed_out || !has_only_died(subject) || last_failed_call(subject) ||
        !subject->is_still || !is_in_communication(subject))
        return NULL;
    for (size_t i = 0; i < analysis->members.count; i++) {
        const struct member *const member = member_at(&analysis->members, i);
        if (member->is_still && main_thread_of(member) && !is_in_communication(member))
            return member;
    }
    return NULL;
}

static void advise_on_failure(const struct analysis *analysis, json_t *account)
{
    const struct member *const subject = analysis->subject;
    const bool is_alone = analysis->members.count == 1;
    const struct member *const latecomer = find_latecomer(analysis);
    if (latecomer)
        hint(account, phrase("it seems to have waited for other ranks; if its own output shows a "
                             "timeout, see why %s did not come",
                             name_member(latecomer).text));
    else if (has_only_died(subject))
        advise_on_death(subject, account);
    else if (subject->role == VICTIM && subject->has_peer_error)
        hint(account, phrase("no rank here shows a failure of its own, so look at the network, and "
                             "at any rank that is not here"));
    else if (subject->role == VICTIM && subject->report->kind->is_about_nccl)
        hint(account,
             phrase("it seems to have waited in NCCL, so the fault may be another rank's"));
    else if (subject->report->kind->role == REPORT_ERROR && subject->ending == NO_END && !is_alone)
        hint(account, phrase("the log does not say whether the program handled this failure"));
}

static void advise_on_absence(const struct analysis *analysis, json_t *account)
{
    const struct member *const subject = analysis->subject;
    const struct phrase who = name_member(subject);
    if (subject->ending == EXITED_WELL && !subject->is_still)
        hint(account, phrase("%s may have had less data than the others, or have skipped the call",
                             who.text));
    else if (subject->main->state.waiting_in)
        hint(account,
             phrase("%s was itself waiting for its GPU: look at the work that it had queued",
                    who.text));
    else
        hint(account, phrase("see why %s did not get there: it may have skipped the call, or be "
                             "slow or stuck on the way",
                             who.text));
}

static void advise_on_finding(const struct analysis *analysis, json_t *account)
{
    const struct finding *const finding = analysis->findings.items[0];
    switch (finding->kind) {
    case MISMATCH:
        hint(account, phrase("the ranks of a group must make the same calls in the same order; one "
                             "of them may have skipped or added a call before this one"));
        break;
    case CROSSED:
        hint(account, phrase("use the two groups in the same order on every rank"));
        break;
    case BEHIND:
        hint(account, phrase("it may only be slow, with a time limit that is too short; or it may "
                             "be in a loop that the others have left"));
        break;
    case UNSEEN:
        if (!analysis->is_partial)
            hint(account, phrase("a rank has no state if it is making progress, is not watched, "
                                 "has NCCL linked statically, or died with its host"));
        break;
    case ALL_BEGAN:
        hint(account, phrase("look at the network, or for a stuck kernel that a rank queued before "
                             "it; NCCL_DEBUG=WARN shows NCCL's complaints"));
        if (!finding->operation)
            hint(account,
                 phrase("joining can also rightly take long, on a busy host or in a large job"));
        break;
    default:
        advise_on_absence(analysis, account);
    }
    if (finding->group->has_graphs)
        hint(account, phrase("some operations of this group run in CUDA graphs and are not "
                             "counted, so the numbers may be out of step"));
}

static void advise_on_verdict(const struct analysis *analysis, json_t *account)
{
    const struct member *const subject = analysis->subject;
    if (analysis->verdict == A_FAILURE)
        advise_on_failure(analysis, account);
    else if (analysis->verdict == A_FINDING)
        advise_on_finding(analysis, account);
    else if (analysis->verdict == A_CYCLE)
        hint(account, phrase("they seem to make their calls in different orders; every rank must "
                             "use the groups, and pair its sends and receives, in one order"));
    else if (analysis->verdict == ALL_STILL && analysis->members.count > 1 && !subject->is_still)
        advise_on_death(subject, account);
    else if (analysis->verdict == ALL_STILL &&
             json_array_size(json_object_get(account, "places")) > 1)
        hint(account, phrase("the others may be waiting for %s; or the job may only be slow",
                             name_member(subject).text));
    else if (analysis->verdict == ALL_STILL && !subject->main->state.waiting_in && !subject->report)
        hint(account, phrase("it may be stuck there, or only idle or slow"));
}

static void advise_on_silence(const struct analysis *analysis, json_t *account)
{
    const bool are_suspects = analysis->verdict == SUSPECTS;
    if (analysis->suspects.count && json_object_get(account, "no_end") &&
        (are_suspects || 2 * analysis->unended.count <= analysis->members.count))
        hint(account, phrase("a rank with no end is still running, was killed together with its "
                             "`cucheck run`, or lost its host%s",
                             are_suspects ? "; the others have ended, so look there first" : ""));
    if (analysis->silent_count && analysis->has_events)
        hint(account, phrase("a rank leaves nothing if it never started, was not under `cucheck "
                             "run --log`, or has its log elsewhere"));
    else if (analysis->silent_count && are_suspects)
        hint(account, phrase("a rank that is killed or stuck makes no report; `cucheck run --log "
                             "DIR` records those too"));
}

void advise(const struct analysis *analysis, const struct account_style *style, json_t *account)
{
    put(account, "advice", json_array());
    if (!has_trouble(analysis))
        return;
    advise_on_verdict(analysis, account);
    advise_on_silence(analysis, account);
    if (style->is_partial && style->log_folder)
        hint(account, phrase("other commands watch the other ranks: `cucheck summary %s` gives the "
                             "account of all",
                             style->log_folder));
    else if (style->is_partial)
        hint(account, phrase("other commands watch the other ranks: for an account of all, add "
                             "`--log DIR`, and then run `cucheck summary DIR`"));
}
