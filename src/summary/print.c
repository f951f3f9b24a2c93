/* The text of an account: a first line for grep, then as much of the rest as fits a screen. */
#include "summary/describe.h"

enum {
    MOST_CAUSES = 4,
    MOST_HINTS = 2,
    MOST_NOTES = 5,
    MOST_FINDINGS = 3,
    MOST_GROUPS = 7,
    MOST_PLACES = 3,
    MOST_STACKS = 4,
    MOST_STACKS_ALONE = 10, /* for one process */
    MOST_STACKS_AFTER_FAILURE = 1,
    MOST_STACK_LINES = 7,
    MOST_ATTEMPTS = 4
};

/* An empty label continues the line above. */
static void print_line(FILE *out, const char *label, const char *words)
{
    char escaped[4 * sizeof(struct phrase)];
    struct text text = text_in(escaped, sizeof escaped);
    text_add_plain(&text, phrase("%s", words).text);
    if (!*words)
        return;
    fprintf(out, "  %-10s %s\n", *label ? phrase("%s:", label).text : "", escaped);
}

static size_t total_of(const json_t *account, const char *name)
{
    const int64_t left_out = count_field(account, phrase("%s_left_out", name).text);
    return json_array_size(json_object_get(account, name)) + (size_t)(left_out > 0 ? left_out : 0);
}

static void print_rest(FILE *out, const json_t *account, const char *name, size_t shown,
                       const char *what)
{
    if (total_of(account, name) > shown)
        print_line(out, "", phrase("[%zu more %s]", total_of(account, name) - shown, what).text);
}

static void print_texts(FILE *out, const char *label, const json_t *texts, size_t most)
{
    for (size_t i = 0; i < json_array_size(texts) && i < most; i++)
        if (json_is_string(json_array_get(texts, i)))
            print_line(out, label, json_string_value(json_array_get(texts, i)));
}

static struct phrase name_frame(const struct frame *frame)
{
    struct phrase name;
    struct text text = text_in(name.text, sizeof name.text);
    write_frame(&text, frame);
    return name;
}

static bool is_library_at(const json_t *backtrace, size_t index)
{
    return index < json_array_size(backtrace) &&
           read_frame(json_array_get(backtrace, index)).is_library;
}

static void print_own_frame(FILE *out, const char *label, const json_t *backtrace)
{
    struct frame frame;
    if (find_own_line(backtrace, &frame))
        print_line(out, label, name_frame(&frame).text);
}

/* Of a run of libraries' frames, the outermost is what the user called; and the innermost of all
 * is where the thread is. */
static void print_stack(FILE *out, const json_t *backtrace)
{
    const size_t count = json_array_size(backtrace);
    size_t at = 0;
    for (size_t lines = 0; at < count && lines < MOST_STACK_LINES; lines++) {
        size_t run = 0;
        while (at > 0 && is_library_at(backtrace, at + run))
            run++;
        const size_t hidden = at + run < count && run ? run - 1 : run;
        const struct frame frame = read_frame(json_array_get(backtrace, at));
        print_line(out, "",
                   hidden > 1 ? phrase("  [%zu frames of libraries]", hidden).text
                              : phrase("  %s", name_frame(&frame).text).text);
        at += hidden > 1 ? hidden : 1;
    }
    if (at < count)
        print_line(out, "", phrase("  [%zu more frames]", count - at).text);
}

static void print_headline(FILE *out, const json_t *account)
{
    char escaped[4 * sizeof(struct phrase)];
    struct text text = text_in(escaped, sizeof escaped);
    const char *const file = text_field(account, "file");
    text_add_plain(&text, phrase("%s", *file ? file : "cucheck").text);
    if (*file && int_field(account, "line") > 0)
        text_printf(&text, ":%d", int_field(account, "line"));
    const bool is_error = flag_field(account, "trouble") && !flag_field(account, "follows_report");
    fprintf(out, "%s: %s: %s\n", escaped, is_error ? "error" : "note",
            text_field(account, "headline"));
}

static void print_report(FILE *out, const json_t *account)
{
    const json_t *const notes = json_object_get(account, "notes");
    if (!field_is(account, "library", "job"))
        print_line(out, "meaning", text_field(account, "description"));
    print_line(out, "message", text_field(account, "message"));
    print_texts(out, "cause", json_object_get(account, "causes"), MOST_CAUSES);
    print_line(out, "earlier", text_field(account, "earlier"));
    for (size_t i = 0; i < json_array_size(notes); i++) {
        const json_t *const note = json_array_get(notes, i);
        const char *const label = text_field(note, "label");
        const char *const text = text_field(note, "text");
        if ((i >= MOST_NOTES && i + 2 < json_array_size(notes)) || strlen(label) > 16 ||
            label[strspn(label, "abcdefghijklmnopqrstuvwxyz ")])
            continue;
        print_line(out, label, phrase("%.*s", (int)strcspn(text, "\n"), text).text);
        print_own_frame(out, *text ? "" : label, json_object_get(note, "backtrace"));
    }
    print_texts(out, "hint", json_object_get(account, "hints"), MOST_HINTS);
}

static void print_process(FILE *out, const json_t *account)
{
    struct phrase line;
    struct text text = text_in(line.text, sizeof line.text);
    if (int_field(account, "pid") == UNKNOWN)
        return;
    if (*text_field(account, "host"))
        text_printf(&text, "%s, ", text_field(account, "host"));
    if (int_field(account, "rank") != UNKNOWN)
        text_printf(&text, "rank %d, ", int_field(account, "rank"));
    text_printf(&text, "pid %d, ", int_field(account, "pid"));
    if (int_field(account, "device") != UNKNOWN)
        text_printf(&text, "GPU %d, ", int_field(account, "device"));
    if (*text_field(account, "device_name"))
        text_printf(&text, "%s, ", text_field(account, "device_name"));
    if (*text_field(account, "device_bus"))
        text_printf(&text, "at %s, ", text_field(account, "device_bus"));
    text_add(&text, text_field(account, "time"));
    print_line(out, "process", line.text);
}

static void print_findings(FILE *out, const json_t *account)
{
    const json_t *const findings = json_object_get(account, "collectives");
    const bool is_headline =
        field_is(account, "verdict", "collective") || field_is(account, "verdict", "cycle");
    for (size_t i = 0; i < json_array_size(findings) && i < MOST_FINDINGS; i++) {
        const json_t *const finding = json_array_get(findings, i);
        if (i > 0 || !is_headline)
            print_line(out, json_object_get(finding, "sides") ? "also" : "waiting",
                       text_field(finding, "text"));
        print_own_frame(out, "called", json_object_get(finding, "backtrace"));
    }
    print_rest(out, account, "collectives", MOST_FINDINGS, "waits in NCCL");
}

static void print_failures(FILE *out, const json_t *account)
{
    static const char *const labels[][2] = {{"first", "alike"},      {"cause", "also"},
                                            {"possible", "perhaps"}, {"consequence", "then"},
                                            {"later", "later"},      {"finished", "finished"},
                                            {"handled", "handled"}};
    const json_t *const groups = json_object_get(account, "failures");
    for (size_t i = 0; i < json_array_size(groups) && i < MOST_GROUPS; i++) {
        const json_t *const group = json_array_get(groups, i);
        if (field_is(group, "role", "first") && count_field(group, "count") == 1)
            continue;
        for (size_t j = 0; j < COUNT_OF(labels); j++)
            if (field_is(group, "role", labels[j][0]))
                print_line(out, labels[j][1], text_field(group, "text"));
    }
    print_rest(out, account, "failures", MOST_GROUPS, "groups of ranks");
    print_line(out, "order", text_field(json_object_get(account, "too_close"), "text"));
    print_line(out, "no end", text_field(json_object_get(account, "no_end"), "text"));
    print_line(out, "silent", text_field(json_object_get(account, "left_nothing"), "text"));
}

static void print_places(FILE *out, const json_t *account)
{
    const json_t *const places = json_object_get(account, "places");
    const size_t count = json_array_size(places);
    size_t shown = 0;
    for (size_t i = 0; i < count; i++) {
        const char *const text = text_field(json_array_get(places, i), "text");
        if (i >= MOST_PLACES && i + 1 < count)
            continue;
        shown++;
        if (!strstr(text_field(account, "headline"),
                    text_field(json_array_get(places, i), "where")))
            print_line(out, "where", text);
    }
    print_rest(out, account, "places", shown, "places");
}

static void print_threads(FILE *out, const json_t *account)
{
    const json_t *const stacks = json_object_get(account, "threads");
    const size_t most = count_field(account, "rank_count") == 1   ? MOST_STACKS_ALONE
                        : field_is(account, "verdict", "failure") ? MOST_STACKS_AFTER_FAILURE
                                                                  : MOST_STACKS;
    for (size_t i = 0; i < json_array_size(stacks) && i < most; i++) {
        print_line(out, "threads", text_field(json_array_get(stacks, i), "text"));
        print_stack(out, json_object_get(json_array_get(stacks, i), "backtrace"));
    }
    print_rest(out, account, "threads", most, "stacks, which --json lists");
    if (count_field(account, "idle_threads") > 0)
        print_line(
            out, "",
            phrase("[idle threads of pools: %lld]", (long long)count_field(account, "idle_threads"))
                .text);
    print_line(out, "no stack", text_field(account, "threads_problem"));
}

static struct phrase name_attempt(const json_t *account)
{
    const char *const job = text_field(account, "job");
    return phrase("%d%s%.80s, started at %.19sZ", int_field(account, "attempt"),
                  *job ? ", job " : "", job, text_field(account, "started"));
}

static void print_attempt(FILE *out, const json_t *account)
{
    print_headline(out, account);
    print_report(out, account);
    print_process(out, account);
    print_findings(out, account);
    print_failures(out, account);
    print_places(out, account);
    print_texts(out, "hint", json_object_get(account, "advice"), SIZE_MAX);
    if (flag_field(account, "trouble"))
        print_threads(out, account);
}

void print_account(const json_t *account, FILE *out)
{
    const json_t *const earlier = json_object_get(account, "earlier_attempts");
    print_attempt(out, account);
    if (json_array_size(earlier) == 0)
        return;
    print_line(out, "attempt",
               phrase("%s: the one above. The logs hold %d, which are kept apart",
                      name_attempt(account).text, int_field(account, "attempt"))
                   .text);
    const json_t *failed = NULL;
    for (size_t i = 0; i < json_array_size(earlier); i++) {
        const json_t *const attempt = json_array_get(earlier, i);
        if (i < MOST_ATTEMPTS)
            print_line(
                out, "attempt",
                phrase("%s: %s", name_attempt(attempt).text, text_field(attempt, "headline")).text);
        if (!failed && flag_field(attempt, "trouble"))
            failed = attempt;
    }
    print_rest(out, account, "earlier_attempts", MOST_ATTEMPTS, "attempts");
    if (failed && !flag_field(account, "trouble")) {
        print_attempt(out, failed);
        print_line(
            out, "attempt",
            phrase("%s: the one above, the last with trouble", name_attempt(failed).text).text);
    }
}
