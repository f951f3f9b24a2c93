/* The first line of an account, and the fields that make it a report. */
#include "summary/describe.h"

#include <cucheck.h>

static const char *const verdict_names[] = {
    [A_FAILURE] = "failure", [A_FINDING] = "collective", [A_CYCLE] = "cycle",
    [SUSPECTS] = "silence",  [ALL_STILL] = "standstill", [CANCELLED] = "cancelled",
    [RUNNING] = "running",   [HEALTHY] = "healthy"};

static void add_note(json_t *account, const char *label, struct phrase text)
{
    json_array_append_new(
        json_object_get(account, "notes"),
        json_pack("{ss so s[]}", "label", label, "text", sentence(text), "backtrace"));
}

static void put_default_fields(const struct analysis *analysis, json_t *account)
{
    const struct process *const ender =
        analysis->verdict == A_FAILURE ? analysis->subject->ender : NULL;
    const int code = !ender ? 0 : ender->signal ? ender->signal : ender->exit_status;
    const cucheck_class class =
        has_trouble(analysis) ? CUCHECK_CLASS_EXECUTION : CUCHECK_CLASS_NOT_A_FAILURE;
    json_object_update_new(
        account,
        json_pack("{si ss ss si ss ss ss ss si ss si ss s[] s[] s[] s[] so}", "version", 1,
                  "origin", "summary", "library", "job", "code", code > 0 ? code : 0, "name",
                  verdict_names[analysis->verdict], "class", cucheck_class_name(class), "call", "",
                  "file", "", "line", 0, "function", "", "count", 1, "description", "", "causes",
                  "hints", "notes", "backtrace", "time", json_time(analysis->attempt->last_seen)));
}

/* A field of the wrong type must not make the account an invalid report. */
static void copy_report(const struct member *subject, json_t *account)
{
    const struct sample *const sample = sample_of(subject->reporter, subject->report);
    json_t *const report = must_have(json_loads(sample->json, JSON_ALLOW_NUL, NULL));
    static const char *const kept[] = {"version", "origin", "host",   "pid",
                                       "rank",    "thread", "device", "device_name"};
    const bool is_own = sample->process == subject->reporter;
    const char *name;
    json_t *value;
    for (size_t i = 0; i < (is_own ? 2 : COUNT_OF(kept)); i++)
        json_object_del(report, kept[i]);
    json_object_foreach(report, name, value)
    {
        const json_t *const old = json_object_get(account, name);
        if (!old || json_typeof(old) == json_typeof(value))
            json_object_set(account, name, value);
    }
    json_decref(report);
    if (!is_own)
        add_note(account, "details",
                 phrase("these are from a like report, of process %d on %s", sample->process->pid,
                        sample->process->host ? sample->process->host : "its host"));
}

static void put_line(json_t *account, const struct frame *frame)
{
    if (frame)
        json_object_update_new(account, json_pack("{ss si ss}", "file", frame->file, "line",
                                                  frame->line, "function", frame->function));
}

/* The line where the subject failed or stood; for a finding, the line that began the operation. */
static void put_place(const struct analysis *analysis, json_t *account)
{
    const struct member *const subject = analysis->subject;
    const struct thread_set *const thread = subject ? main_thread_of(subject) : NULL;
    const struct stack *stack = thread && has_trouble(analysis) ? thread->stack : NULL;
    if (analysis->verdict == A_FAILURE && subject->report) {
        const struct report_kind *const kind = subject->report->kind;
        if (kind->file)
            json_object_update_new(account,
                                   json_pack("{ss si}", "file", kind->file, "line", kind->line));
        return;
    }
    if (analysis->verdict == A_FAILURE)
        stack = last_failed_call(subject) ? last_failed_call(subject)->stack : NULL;
    else if (analysis->verdict == A_FINDING || analysis->verdict == A_CYCLE)
        stack = ((const struct finding *)analysis->findings.items[0])->stack;
    put_line(account, own_frame(stack));
    put(account, "backtrace", stack_as_json(stack));
}

static void put_subject(const struct member *subject, json_t *account)
{
    const struct process *const process = subject->report ? subject->reporter : subject->main;
    const struct process *const on_gpu = process->device == UNKNOWN ? subject->main : process;
    put(account, "host", process->host ? json_string(process->host) : NULL);
    put(account, "rank", subject->rank == UNKNOWN ? NULL : json_integer(subject->rank));
    put(account, "pid", process->pid == UNKNOWN ? NULL : json_integer(process->pid));
    put(account, "time", subject->time ? json_time(subject->time) : NULL);
    if (on_gpu->device == UNKNOWN ||
        (int_field(account, "device") != UNKNOWN && int_field(account, "device") != on_gpu->device))
        return;
    put(account, "device", json_integer(on_gpu->device));
    put(account, "device_name", on_gpu->device_name ? json_string(on_gpu->device_name) : NULL);
    put(account, "device_bus", on_gpu->device_bus ? json_string(on_gpu->device_bus) : NULL);
}

static void note_subject(const struct analysis *analysis, json_t *account)
{
    const struct member *const subject = analysis->subject;
    const struct state *const state = &subject->main->state;
    const struct sighting *const last = subject->report ? &subject->reporter->last_error : NULL;
    if (last && subject->report == &subject->reporter->error && last->kind != subject->report->kind)
        add_note(
            account, "next",
            phrase("%s%s", last->kind->title, at_line(last->kind->file, last->kind->line).text));
    if (state->failed_call && !subject->report &&
        state->time - state->idle < state->failed_time + STANDSTILL)
        add_note(account, "failed",
                 phrase("%s; it launched no kernel after that",
                        tell_failed_call(state->failed_call, state->failed_bytes).text));
    if (analysis->verdict == A_FAILURE && !has_only_died(subject) && subject->ending != NO_END &&
        !has_hung(subject))
        add_note(account, "ended", phrase("it %s", tell_ending(subject, "was ").text));
    if (subject->is_still && subject->idle > 0 && !has_hung(subject))
        add_note(account, "idle",
                 phrase("%s had queued no GPU work for %s", name_member(subject).text,
                        name_duration(subject->idle).text));
}

static struct phrase tell_first_failure(const struct analysis *analysis, const json_t *account)
{
    const struct member *const subject = analysis->subject;
    const bool has_failed = subject->role != BYSTANDER && subject->role != STOPPED;
    struct phrase told;
    struct text text = text_in(told.text, sizeof told.text);
    text_printf(&text, "%s %s%s", name_member(subject).text, has_failed ? "failed" : "ended",
                analysis->members.count > 1 ? " first" : "");
    if (subject->rank != UNKNOWN && subject->main->host)
        text_printf(&text, ", on %s", subject->main->host);
    if (int_field(account, "device") != UNKNOWN)
        text_printf(&text, ", GPU %d", int_field(account, "device"));
    if (subject->report)
        text_printf(&text, ": %s", subject->report->kind->title);
    else
        text_printf(&text, ": it %s", tell_failure(subject, "was ").text);
    return told;
}

static struct phrase tell_standstill(struct analysis *analysis)
{
    const struct member *const subject = analysis->subject;
    const struct list places = sort_by_place(&analysis->arena, &analysis->members);
    const struct list alone = {(void **)&analysis->subject, 1, 1};
    const struct list *const rarest = places.count ? places.items[0] : &alone;
    const struct list *const commonest = places.count ? places.items[places.count - 1] : &alone;
    const struct phrase first =
        subject->is_still
            ? phrase("%s %s", name_members(rarest).text, tell_place(rarest).text)
            : phrase("%s %s", name_member(subject).text, tell_ending(subject, "was ").text);
    if (analysis->members.count == 1)
        return first;
    const char *const start =
        analysis->is_partial ? "no rank here queues GPU work" : "no rank queues GPU work";
    if (places.count == 0 || (subject->is_still && rarest == commonest))
        return phrase("%s: %s", start, first.text);
    return phrase("%s: %s; %s %s", start, first.text, name_members(commonest).text,
                  tell_place(commonest).text);
}

static struct phrase tell_suspects(const struct analysis *analysis)
{
    const struct phrase silent = tell_silent(analysis);
    const struct phrase unended = tell_unended(&analysis->suspects);
    const bool has_both = analysis->silent_count && analysis->suspects.count;
    return phrase("%s%s%s, and no other rank shows what went wrong",
                  analysis->suspects.count ? unended.text : "", has_both ? "; " : "",
                  analysis->silent_count ? silent.text : "");
}

static struct phrase tell_no_trouble(const struct analysis *analysis)
{
    const struct phrase who = name_members(&analysis->members);
    if (analysis->verdict == CANCELLED)
        return phrase("no failure, and no sign that the job was stuck: %s %s%s",
                      name_member(analysis->subject).text,
                      tell_ending(analysis->subject, "was ").text,
                      analysis->members.count > 1 ? ", before the others" : "");
    if (analysis->verdict == RUNNING)
        return phrase("no failure so far in %s", who.text);
    return phrase("no failure in %s", who.text);
}

static struct phrase tell_headline(struct analysis *analysis, const json_t *account)
{
    switch (analysis->verdict) {
    case A_FAILURE:
        return tell_first_failure(analysis, account);
    case A_FINDING:
        return tell_finding(analysis, analysis->findings.items[0]);
    case A_CYCLE:
        return phrase("ranks wait for each other: %s",
                      tell_finding(analysis, analysis->findings.items[0]).text);
    case SUSPECTS:
        return tell_suspects(analysis);
    case ALL_STILL:
        return tell_standstill(analysis);
    default:
        return tell_no_trouble(analysis);
    }
}

void describe_lead(struct analysis *analysis, const struct account_style *style, json_t *account)
{
    const struct member *const subject = has_trouble(analysis) ? analysis->subject : NULL;
    const bool has_report = analysis->verdict == A_FAILURE && subject->report;
    const bool is_shown = has_report && has_hung(subject) && !style->is_from_logs;
    put_default_fields(analysis, account);
    if (has_report && !is_shown)
        copy_report(subject, account);
    put_place(analysis, account);
    if (subject) {
        put_subject(subject, account);
        note_subject(analysis, account);
    }
    const bool is_alone = analysis->members.count == 1;
    const struct list *const all = &analysis->members;
    const struct phrase headline =
        !is_shown ? tell_headline(analysis, account)
        : is_alone
            ? phrase("%s hung, and %s", name_member(subject).text, tell_place(all).text)
            : phrase("%s hung first, as its report says",
                     name_with_hosts(&(struct list){(void **)&analysis->subject, 1, 1}).text);
    if (!*text_field(account, "description"))
        put(account, "description", sentence(headline));
    put(account, "headline", sentence(headline));
    put(account, "verdict", json_string(verdict_names[analysis->verdict]));
    if (is_alone && !style->is_from_logs && member_at(all, 0)->main->hang.kind)
        put(account, "follows_report", json_true());
    put(account, "trouble", json_boolean(has_trouble(analysis)));
}
