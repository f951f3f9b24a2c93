#include "summary/describe.h"

struct analysis analyse(const struct attempt *attempt, bool is_partial)
{
    struct analysis analysis = {.attempt = attempt, .is_partial = is_partial};
    find_members(&analysis);
    examine_groups(&analysis);
    mark_consequences(&analysis);
    reach_verdict(&analysis);
    return analysis;
}

bool account_has_trouble(struct account *account)
{
    struct arena arena = {0};
    const struct list attempts = find_attempts(&arena, &account->processes);
    bool is_found = false;
    for (size_t i = 0; i < attempts.count && !is_found; i++) {
        struct analysis analysis = analyse(attempts.items[i], true);
        is_found = has_trouble(&analysis);
        arena_free(&analysis.arena);
    }
    arena_free(&arena);
    return is_found;
}

void put_list(json_t *object, const char *name, json_t *list, size_t total)
{
    if (total > json_array_size(list))
        put(object, phrase("%s_left_out", name).text,
            json_integer((json_int_t)(total - json_array_size(list))));
    put(object, name, list);
}

static json_t *describe(const struct attempt *attempt, size_t number,
                        const struct account_style *style)
{
    struct analysis analysis = analyse(attempt, style->is_partial);
    json_t *const account = must_have(json_object());
    json_t *const own = must_have(json_pack("{sI so sI}", "attempt", (json_int_t)number, "started",
                                            json_time(attempt->started), "rank_count",
                                            (json_int_t)analysis.members.count));
    describe_lead(&analysis, style, account);
    json_object_update_new(account, own);
    put(account, "job", analysis.job ? json_string(analysis.job) : NULL);
    put(account, "ranks", analysis.job_size ? json_integer(analysis.job_size) : NULL);
    describe_failures(&analysis, style, account);
    describe_findings(&analysis, account);
    describe_places(&analysis, account);
    if (style->with_threads)
        describe_stacks(&analysis, account);
    advise(&analysis, style, account);
    arena_free(&analysis.arena);
    return account;
}

void account_print(struct account *account, const struct account_style *style, FILE *out)
{
    struct arena arena = {0};
    const struct list attempts = find_attempts(&arena, &account->processes);
    if (attempts.count == 0)
        return;
    json_t *const latest = describe(attempts.items[attempts.count - 1], attempts.count, style);
    json_t *const earlier = must_have(json_array());
    for (size_t i = attempts.count - 1; i > 0 && json_array_size(earlier) < MOST_LISTED; i--)
        json_array_append_new(earlier, describe(attempts.items[i - 1], i, style));
    put_list(latest, "earlier_attempts", earlier, attempts.count - 1);
    if (style->as_json) {
        json_dumpf(latest, out, JSON_COMPACT | JSON_ENSURE_ASCII);
        fputc('\n', out);
    } else {
        print_account(latest, out);
    }
    json_decref(latest);
    arena_free(&arena);
}
