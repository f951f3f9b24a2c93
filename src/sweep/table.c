#include "sweep/table.h"

#include "json_values.h"
#include "summary/fields.h"
#include "sweep/replay.h"

#include <cucheck.h>

#include <stdlib.h>
#include <sys/wait.h>

enum { WIDEST_COLUMN = 48, CALL_SIZE = 512 };

static const struct {
    const char *text;
    const char *json;
} outcomes[OUTCOME_COUNT] = {
    [OUTCOME_REPORTED] = {"reported and ended", "reported"},
    [OUTCOME_RECOVERED] = {"recovered", "recovered"},
    [OUTCOME_IGNORED] = {"ignored", "ignored"},
    [OUTCOME_CRASHED] = {"crashed", "crashed"},
    [OUTCOME_HUNG] = {"hung", "hung"},
    [OUTCOME_LEAKED] = {"leaked", "leaked"},
    [OUTCOME_NOT_REACHED] = {"not reached", "not_reached"},
};

static const char *describe_call(const struct target *target, char room[CALL_SIZE])
{
    struct text text = text_in(room, CALL_SIZE);
    text_add_plain(&text, target->is_fault ? "a fault" : target->place->function);
    if (target->number > 1)
        text_printf(&text, ", call %d", target->number);
    if (*target->place->library) {
        text_add(&text, " in ");
        text_add_plain(&text, target->place->library);
    }
    return room;
}

static void widen(int *width, const char *text)
{
    const size_t length = strlen(text);
    if (length <= WIDEST_COLUMN && (int)length > *width)
        *width = (int)length;
}

static void print_columns(const struct sweep_table *table, const char *place, const char *call,
                          const char *outcome, const char *replay)
{
    printf("%-*s  %-*s  %-*s  %s\n", table->place_width, place, table->call_width, call,
           (int)strlen(outcomes[OUTCOME_REPORTED].text), outcome, replay);
}

void print_heading(struct sweep_table *table, const struct plan *plan)
{
    char call[CALL_SIZE];
    widen(&table->place_width, "PLACE");
    widen(&table->call_width, "FAILURE");
    for (size_t i = 0; i < plan->count; i++) {
        widen(&table->place_width, plan->targets[i].where);
        widen(&table->call_width, describe_call(&plan->targets[i], call));
    }
    if (!table->as_json)
        print_columns(table, "PLACE", "FAILURE", "OUTCOME", "REPLAY");
}

static void print_object(json_t *object)
{
    json_dumpf(object, stdout, JSON_COMPACT | JSON_REAL_PRECISION(4));
    putchar('\n');
    json_decref(object);
}

static void print_row_as_json(const struct target *target, const struct verdict *verdict,
                              const char *replay)
{
    const struct place *const place = target->place;
    const json_t *const frame = leading_frame(place);
    const int status = verdict->wait_status;
    const bool has_line = *text_field(frame, "file");
    print_object(json_pack(
        "{si ss ss sb so* so* so so* sb si ss si so so so so* so* sf sO}", "version", 1, "origin",
        "sweep", "outcome", outcomes[verdict->outcome].json, "bad", is_bad(verdict->outcome),
        "file", has_line ? json_text(text_field(frame, "file")) : NULL, "line",
        has_line ? json_integer(int_field(frame, "line")) : NULL, "call",
        json_text(place->function), "library", *place->library ? json_text(place->library) : NULL,
        "fault", target->is_fault, "number", target->number, "name",
        cucheck_name(CUCHECK_LIB_CUDA, target->status), "code", target->status, "evidence",
        json_text(verdict->evidence), "fail", json_text(target->request), "replay",
        json_text(replay), "exit_status",
        status >= 0 && WIFEXITED(status) ? json_integer(WEXITSTATUS(status)) : NULL, "signal",
        status >= 0 && WIFSIGNALED(status) ? json_integer(WTERMSIG(status)) : NULL, "seconds",
        verdict->seconds, "backtrace", place->frames));
}

static void print_row_as_text(const struct sweep_table *table, const struct target *target,
                              const struct verdict *verdict, const char *replay)
{
    char call[CALL_SIZE];
    char evidence[4 * sizeof verdict->evidence];
    struct text text = text_in(evidence, sizeof evidence);
    text_add_plain(&text, verdict->evidence);
    print_columns(table, *target->where ? target->where : "unknown", describe_call(target, call),
                  outcomes[verdict->outcome].text, replay);
    if (verdict->outcome != OUTCOME_REPORTED)
        printf("    %s\n", evidence);
}

void print_row(struct sweep_table *table, const struct target *target,
               const struct verdict *verdict)
{
    char *const replay =
        replay_command(table->program, target->request, verdict->outcome == OUTCOME_LEAKED);
    table->counts[verdict->outcome]++;
    if (table->as_json)
        print_row_as_json(target, verdict, replay ? replay : "");
    else
        print_row_as_text(table, target, verdict, replay ? replay : "");
    fflush(stdout);
    free(replay);
}

size_t count_bad_rows(const struct sweep_table *table)
{
    size_t count = 0;
    for (enum sweep_outcome each = 0; each < OUTCOME_COUNT; each++)
        count += is_bad(each) ? table->counts[each] : 0;
    return count;
}

static void print_totals_as_text(const struct sweep_table *table, size_t rows, long long leaked)
{
    const char *separator = ": ";
    printf("\n%zu failure%s tried", rows, rows == 1 ? "" : "s");
    for (enum sweep_outcome each = 0; each < OUTCOME_COUNT; each++) {
        if (table->counts[each]) {
            printf("%s%zu %s", separator, table->counts[each], outcomes[each].text);
            separator = ", ";
        }
    }
    puts(".");
    char *const command = leaked ? replay_command(table->program, NULL, true) : NULL;
    if (command)
        printf(
            "With no failure, the program leaves %lld object%s unfreed, which no row counts: %s\n",
            leaked, leaked == 1 ? "" : "s", command);
    free(command);
}

void print_totals(const struct sweep_table *table, const struct trial *healthy)
{
    size_t rows = 0;
    long long leaked = 0;
    for (size_t i = 0; i < healthy->leaks.count; i++)
        leaked += healthy->leaks.each[i].count;
    for (enum sweep_outcome each = 0; each < OUTCOME_COUNT; each++)
        rows += table->counts[each];
    if (!table->as_json) {
        print_totals_as_text(table, rows, leaked);
        return;
    }
    json_t *const counts = json_object();
    for (enum sweep_outcome each = 0; each < OUTCOME_COUNT; each++)
        json_object_set_new(counts, outcomes[each].json,
                            json_integer((json_int_t)table->counts[each]));
    print_object(json_pack("{si ss sI sI so sI}", "version", 1, "origin", "sweep_totals", "tried",
                           (json_int_t)rows, "bad", (json_int_t)count_bad_rows(table), "outcomes",
                           counts, "healthy_leaks", (json_int_t)leaked));
}
