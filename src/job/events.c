#include "job/events.h"

#include "backtrace.h"
#include "job/fields.h"
#include "job/groups.h"
#include "job/stalls.h"
#include "util/clock.h"
#include "util/text.h"
#include "util/twins.h"

#include <cucheck.h>

#include <sys/timex.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LOG_VERSION = 1 };

const char *host_name(void)
{
    static char name[HOST_NAME_MAX + 1];
    if (!*name)
        gethostname(name, sizeof name - 1);
    return name;
}

static void set_seconds(json_t *object, const char *key, double ms)
{
    json_object_set_new(object, key, json_real(ms / 1000));
}

static json_t *new_event(const struct process *process, const char *kind, long long time_us)
{
    json_t *const event =
        json_pack("{si ss so*}", "version", LOG_VERSION, "event", kind, "time", json_time(time_us));
    struct timex clock = {0};
    set_text(event, "host", host_name());
    set_number(event, "pid", process->pid);
    json_object_set_new(event, "started", json_time(process->started_us));
    set_number(event, "rank", process->place.rank);
    set_number(event, "ranks",
               process->place.rank >= 0 && process->place.ranks ? process->place.ranks : -1);
    set_text(event, "job", process->place.job);
    set_text(event, "command", process->command);
    const int clock_state = adjtimex(&clock);
    if (clock_state >= 0 && clock_state != TIME_ERROR)
        set_seconds(event, "clock_error_s", (double)clock.maxerror / 1000);
    return event;
}

json_t *start_event(const struct process *process)
{
    return new_event(process, "start", process->started_us);
}

json_t *dismissal_event(const struct process *process)
{
    return new_event(process, "dismissed", wall_clock_us());
}

/* That of its latest work, or else its first. */
static const struct recorded_context *latest_context(const struct record *record)
{
    uint64_t tick = 0;
    size_t number = record->context_count > 1;
    for (const struct queue *queue = record->queues; queue < record->queues + MAX_QUEUES; queue++) {
        if (queue->queued > tick && queue->context) {
            tick = queue->queued;
            number = queue->context % MAX_RECORDED_CONTEXTS;
        }
    }
    return number ? &record->contexts[number] : NULL;
}

/* The process may have overwritten its record. */
#define BOUNDED(room, array) FORMAT(room, "%.*s", (int)sizeof(array) - 1, array)

static void set_function(json_t *object, const char name[FUNCTION_NAME_SIZE])
{
    char function[FUNCTION_NAME_SIZE];
    FORMAT(function, "%.*s", FUNCTION_NAME_SIZE - 1, name);
    set_text(object, "function", runtime_twin(function) ? runtime_twin(function) : function);
}

static json_t *describe_failure(const struct record *record)
{
    const struct last_failure *const failure = &record->last.failure;
    json_t *const object = json_object();
    set_function(object, failure->function);
    set_number(object, "code", failure->code);
    set_text(object, "name", cucheck_name(CUCHECK_LIB_CUDA, failure->code));
    json_object_set_new(object, "time", json_time(failure->time_us));
    set_number(object, "bytes", failure->size ? (long long)failure->size : -1);
    json_object_set_new(object, "backtrace",
                        backtrace_of(&(struct saved_stack){&record->store, failure->site}));
    return object;
}

static void describe_record(json_t *state, const struct process *process)
{
    const struct record *const record = process->record;
    const struct recorded_context *const context = latest_context(record);
    char text[sizeof context->device_name];
    long long waited_ms = 0;
    const struct wait *const wait = longest_wait(record, &waited_ms);
    if (context) {
        set_number(state, "device", context->device);
        set_text(state, "device_name", BOUNDED(text, context->device_name));
        set_text(state, "device_bus", BOUNDED(text, context->device_bus));
    }
    if (wait) {
        json_t *const waiting = json_object();
        set_function(waiting, wait->function);
        set_seconds(waiting, "seconds", (double)waited_ms);
        json_object_set_new(state, "waiting", waiting);
    }
    if (record->last.failure.code && record->last.failure.moment == moment_now(record))
        json_object_set_new(state, "failed_call", describe_failure(record));
    describe_groups(state, record, process->has_hung);
}

static json_t *new_state(const struct process *process, const char *reason, int signal,
                         struct sampled_process *sample)
{
    json_t *const state =
        new_event(process, "state", process->gone_us ? process->gone_us : wall_clock_us());
    set_text(state, "reason", reason);
    set_number(state, "signal", signal ? signal : -1);
    if (sample) {
        set_text(state, "command", sample->command);
        if (!sample->described)
            sample->described = describe_threads(sample->threads);
        json_object_set(state, "threads", sample->described);
    }
    return state;
}

json_t *state_events(const struct process *process, const char *reason, int signal)
{
    json_t *const events = json_array();
    for (struct sampled_process *worker = process->samples ? process->samples->next : NULL; worker;
         worker = worker->next) {
        json_t *const state = new_state(process, reason, signal, worker);
        set_number(state, "pid", worker->pid);
        set_number(state, "worker_of", process->pid);
        json_object_set_new(state, "uses_cuda", json_false());
        json_array_append_new(events, state);
    }
    json_t *const state = new_state(process, reason, signal, process->samples);
    json_object_set_new(state, "uses_cuda", json_boolean(process->record));
    set_seconds(state, "idle_s", (double)(long long)process->idle_ms);
    if (process->record)
        describe_record(state, process);
    json_array_append_new(events, state);
    return events;
}

json_t *end_event(const struct process *process)
{
    const long long exit_us = process->record ? process->record->last.exit_us : 0;
    const int status = process->wait_status;
    json_t *const event = new_event(process, "end", exit_us ? exit_us : process->gone_us);
    if (status != UNKNOWN_STATUS)
        set_number(event, WIFSIGNALED(status) ? "signal" : "exit_status",
                   WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status));
    set_number(event, "asked_to_end", process->asked_to_end ? process->asked_to_end : -1);
    return event;
}
