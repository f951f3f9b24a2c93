#include "sweep/observer.h"

#include <cucheck.h>

#include <fcntl.h>
#include <jansson.h>
#include <stdlib.h>
#include <unistd.h>

void observer_prepare(const struct injection_run *run)
{
    if (run->sweep_file >= 0)
        setenv(RUN_LOG_VARIABLE, "1", 1);
}

void observer_silence_run(const struct injection_run *run)
{
    const int nowhere = run->sweep_file >= 0 ? open("/dev/null", O_WRONLY | O_CLOEXEC) : -1;
    if (nowhere < 0)
        return;
    dup2(nowhere, STDERR_FILENO);
    close(nowhere);
    setenv("CUCHECK_LOG", "none", 1);
}

/* It takes over `fields`. */
static void write_event(const struct injection_run *run, const char *name, json_t *fields)
{
    json_object_set_new(fields, "event", json_string(name));
    char *const line = json_dumps(fields, JSON_COMPACT);
    if (line)
        dprintf(run->sweep_file, "%s\n", line);
    free(line);
    json_decref(fields);
}

void observe_event(const struct injection_run *run, const char *name)
{
    if (run->sweep_file >= 0)
        write_event(run, name, json_object());
}

/* The object that lib/check/error_paths.c writes, with these fields added. */
static json_t *describe(const struct record *record, const struct call_place *call, json_t *fields)
{
    static char answer[1 << 18];
    const struct fault_notice notice = {
        .version = PROTOCOL_VERSION, .kind = NOTICE_PLACE, .call = *call};
    cucheck_report_fault_(&notice, record, sizeof *record, answer, sizeof answer);
    json_t *const place = json_loads(answer, 0, NULL);
    json_object_update(place, fields);
    json_decref(fields);
    return place;
}

void observe_leak(const struct injection_run *run, const struct record *record,
                  const struct leak *leak)
{
    if (run->sweep_file >= 0)
        write_event(run, "leak",
                    describe(record, &(struct call_place){.site = leak->site},
                             json_pack("{si sI}", "kind", leak->kind % LEAK_KIND_COUNT, "count",
                                       (json_int_t)leak->count)));
}

static void observe_places(const struct injection_run *run, const struct record *record)
{
    const struct injection *const injection = &record->injection;
    for (size_t i = 0; i < injection->place_count && i < MAX_CALL_PLACES; i++) {
        const struct counted_place *const place = &injection->places[i];
        if (place->calls && place->kind < CALL_WAIT)
            write_event(run, "place",
                        describe(record, &place->at,
                                 json_pack("{si sI sb ss#}", "kind", place->kind, "calls",
                                           (json_int_t)place->calls, "has_run", place->has_run,
                                           "driver_function", place->at.function,
                                           (int)strnlen(place->at.function, FUNCTION_NAME_SIZE))));
    }
}

void observe_end(const struct injection_run *run, int wait_status)
{
    json_int_t later_calls = 0;
    json_int_t refused_calls = 0;
    json_int_t failed_work = 0;
    bool has_called_exit = true;
    if (run->sweep_file < 0)
        return;
    for (const struct kept_record *each = run->records; each; each = each->next) {
        const struct injection *const injection = &each->record->injection;
        observe_places(run, each->record);
        later_calls += (json_int_t)injection->later_calls;
        refused_calls += (json_int_t)injection->refused_calls;
        failed_work += (json_int_t)injection->failed_work;
        has_called_exit &= !injection->status || each->record->last.exit_us;
    }
    write_event(run, "end",
                json_pack("{si sI sI sI sb}", "status", wait_status, "later_calls", later_calls,
                          "refused_calls", refused_calls, "failed_work", failed_work,
                          "has_called_exit", has_called_exit));
}
