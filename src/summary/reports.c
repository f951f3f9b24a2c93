/* Sorts reports into kinds, and notes in each process the few that may explain its end. */
#include "summary/process.h"

#include "util/hash.h"
#include "util/short_name.h"

#include <stdlib.h>

enum { MOST_SAMPLES = 16 };

/* Calls that fail within this time count as one failure, with the first as its cause. */
#define ONE_FAILURE SECOND

bool is_peer_error(const char *name)
{
    return strcmp(name, "ncclRemoteError") == 0 || strcmp(name, "ncclSystemError") == 0 ||
           strcmp(name, "ncclTimeout") == 0;
}

static enum report_role role_of(const json_t *report)
{
    if (field_is(report, "name", "CUCHECK_ERROR_HANG"))
        return REPORT_HANG;
    if (field_is(report, "name", "CUCHECK_ERROR_SEGFAULT") ||
        field_is(report, "name", "CUCHECK_ERROR_OVERRUN") || field_is(report, "origin", "access"))
        return REPORT_HOST_FAULT;
    if (field_is(report, "origin", "injection"))
        return REPORT_TRACE; /* the program may yet handle it */
    if (field_is(report, "origin", "kernel"))
        return REPORT_KERNEL;
    if (field_is(report, "origin", "fault"))
        return REPORT_FAULT;
    if (field_is(report, "class", "context_fatal") || int_field(report, "context_fault") > 0)
        return REPORT_SURFACED;
    if (field_is(report, "origin", "trace"))
        return REPORT_TRACE;
    return is_peer_error(text_field(report, "name")) ? REPORT_PEER_ERROR : REPORT_ERROR;
}

static const json_t *first_note(const json_t *report, const char *label)
{
    const json_t *const notes = json_object_get(report, "notes");
    for (size_t i = 0; i < json_array_size(notes); i++)
        if (field_is(json_array_get(notes, i), "label", label))
            return json_array_get(notes, i);
    return NULL;
}

static struct frame place_of(const json_t *report)
{
    static const char *const labels[] = {"captured", "launched", "pending", "waiting", "surfaced"};
    struct frame place = read_frame(report);
    if ((*place.file && !place.is_library) ||
        find_own_line(json_object_get(report, "backtrace"), &place))
        return place;
    for (size_t i = 0; i < COUNT_OF(labels); i++)
        if (find_own_line(json_object_get(first_note(report, labels[i]), "backtrace"), &place))
            break;
    return place;
}

static bool is_about_nccl(const json_t *report)
{
    if (*text_field(report, "kernel"))
        return strstr(text_field(report, "kernel"), "nccl");
    const json_t *const notes = json_object_get(report, "notes");
    for (size_t i = 0; i < json_array_size(notes); i++)
        if (strstr(text_field(json_array_get(notes, i), "text"), "nccl"))
            return true;
    return field_is(report, "library", "NCCL");
}

static bool is_interruption(const json_t *report)
{
    const char *const cause =
        json_string_value(json_array_get(json_object_get(report, "causes"), 0));
    return cause && (starts_with(cause, "SIGINT") || starts_with(cause, "SIGTERM"));
}

static void write_title(struct text *text, const json_t *report)
{
    const char *const kernel = text_field(report, "kernel");
    const char *const call = text_field(report, "call");
    if (*text_field(report, "library"))
        text_printf(text, "%s: ", text_field(report, "library"));
    text_printf(text, "%s (%.0f)", text_field(report, "name"),
                json_number_value(json_object_get(report, "code")));
    if (*kernel) {
        text_add(text, " in kernel ");
        add_short_name(text, kernel);
    } else if (*call) {
        const bool is_earlier = field_is(report, "origin", "earlier_call");
        text_printf(text, " from %s%s", is_earlier ? "an earlier call, found before " : "", call);
    }
}

static uint64_t site_of(const json_t *report)
{
    uint64_t hash = hash_string((uint64_t)int_field(report, "line"), text_field(report, "name"));
    hash = hash_string(hash, file_name_of(text_field(report, "file")));
    return hash_string(hash, text_field(report, "call"));
}

static struct report_kind *kind_of(struct account *account, const json_t *report)
{
    const struct frame place = place_of(report);
    const enum report_role role = role_of(report);
    const bool is_nccls = is_about_nccl(report);
    uint64_t key = hash_string(site_of(report), text_field(report, "kernel"));
    key = hash_number(hash_string(key, file_name_of(place.file)), (uint64_t)place.line);
    key = hash_number(hash_number(key, role), 2U * is_nccls + is_interruption(report));
    struct report_kind *kind = table_get(&account->report_kinds_by_key, key);
    if (kind)
        return kind;
    char title[512];
    struct text text = text_in(title, sizeof title);
    write_title(&text, report);
    kind = arena_allocate(&account->pool.arena, sizeof *kind);
    *kind = (struct report_kind){.role = role,
                                 .title = pool_keep_text(&account->pool, title),
                                 .file = pool_keep_text(&account->pool, place.file),
                                 .line = place.line,
                                 .site = site_of(report),
                                 .is_about_nccl = is_nccls,
                                 .names_kernel = *text_field(report, "kernel"),
                                 .is_interruption = is_interruption(report)};
    table_put(&account->pool.arena, &account->report_kinds_by_key, key, kind);
    list_add(&account->pool.arena, &account->report_kinds, kind);
    return kind;
}

static int by_time(const void *one, const void *other)
{
    return ORDER_OF((*(struct sample *const *)one)->time, (*(struct sample *const *)other)->time);
}

/* The first failure starts a burst of its kind, so the sample that is closest behind another goes.
 */
static struct sample *least_needed(const struct list *samples)
{
    struct sample *found = NULL;
    int64_t least_gap = INT64_MAX;
    for (size_t i = 1; i < samples->count; i++) {
        struct sample *const sample = samples->items[i];
        const int64_t gap = sample->time - ((struct sample *)samples->items[i - 1])->time;
        if (gap <= least_gap) {
            least_gap = gap;
            found = sample;
        }
    }
    return found;
}

/* A full list has one spare sample, with no JSON. */
static void offer_sample(struct account *account, struct report_kind *kind,
                         const struct process *process, const json_t *report)
{
    struct sample *sample = NULL;
    for (size_t i = 0; i < kind->samples.count && !sample; i++)
        if (!((struct sample *)kind->samples.items[i])->json)
            sample = kind->samples.items[i];
    if (!sample) {
        sample = arena_allocate(&account->pool.arena, sizeof *sample);
        list_add(&account->pool.arena, &kind->samples, sample);
    }
    *sample = (struct sample){process, time_field(report, "time"), NULL};
    list_sort(&kind->samples, by_time);
    struct sample *const spare =
        kind->samples.count > MOST_SAMPLES ? least_needed(&kind->samples) : NULL;
    if (spare) {
        free(spare->json);
        spare->json = NULL;
    }
    if (spare != sample)
        sample->json = must_have(json_dumps(report, JSON_COMPACT));
}

const struct sample *sample_of(const struct process *process, const struct sighting *sighting)
{
    const struct sample *best = NULL;
    for (size_t i = 0; i < sighting->kind->samples.count; i++) {
        const struct sample *const sample = sighting->kind->samples.items[i];
        if (!sample->json)
            continue;
        const int nearer = !best ? 1
                                 : ORDER_OF(llabs(best->time - sighting->time),
                                            llabs(sample->time - sighting->time));
        const int more_own = !best ? 0 : (sample->process == process) - (best->process == process);
        if (more_own > 0 || (more_own == 0 && nearer > 0))
            best = sample;
    }
    return best;
}

/* Each of these returns whether the process needs the report. */
static bool note_first(struct sighting *noted, struct sighting sighting)
{
    if (noted->kind)
        return false;
    *noted = sighting;
    return true;
}

/* The reports of one fault are one failure, with the first's time and the fullest content. */
static bool note_fault(struct process *process, struct sighting sighting)
{
    if (note_first(&process->fault, sighting))
        return true;
    const enum report_role old = process->fault.kind->role;
    const enum report_role new = sighting.kind->role;
    if ((old != REPORT_SURFACED && old != REPORT_FAULT) ||
        (new != REPORT_FAULT &&new != REPORT_KERNEL))
        return false;
    process->fault.kind = sighting.kind;
    return true;
}

static bool note_error(struct process *process, struct sighting sighting)
{
    const struct sighting old = process->error;
    const bool is_trace = sighting.kind->role == REPORT_TRACE;
    const bool was_trace = old.kind && old.kind->role == REPORT_TRACE;
    if (old.kind && is_trace && !was_trace)
        return false;
    process->last_error = sighting;
    if (old.kind && !was_trace && sighting.time - old.time < ONE_FAILURE)
        return false;
    process->error = sighting;
    process->is_error_repeated = false;
    return true;
}

static bool note(struct process *process, struct sighting sighting)
{
    switch (sighting.kind->role) {
    case REPORT_ERROR:
    case REPORT_TRACE:
        return note_error(process, sighting);
    case REPORT_PEER_ERROR:
        return note_first(&process->peer_error, sighting);
    case REPORT_HANG:
        return note_first(&process->hang, sighting);
    default:
        return note_fault(process, sighting);
    }
}

void add_report(struct account *account, struct process *process, const json_t *report)
{
    const bool is_repeat = field_is(report, "origin", "repeat");
    const bool has_reported =
        process->error.kind || process->fault.kind || process->peer_error.kind;
    process->uses_cuda = true;
    if (has_reported && (is_repeat || field_is(report, "class", "shutdown"))) {
        process->is_error_repeated |=
            process->error.kind && process->error.kind->site == site_of(report) && is_repeat;
        return;
    }
    struct report_kind *const kind = kind_of(account, report);
    if (note(process, (struct sighting){kind, time_field(report, "time")}))
        offer_sample(account, kind, process, report);
    process->is_error_repeated |= is_repeat;
}
