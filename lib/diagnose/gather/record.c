/* What the record adds to the facts. */
#include "diagnose/gather/record.h"

#include "symbols/names.h"
#include "util/hash.h"

static const struct recorder *_Atomic used;

void use_recorder(const struct recorder *given)
{
    used = given;
}

const struct record *own_record(void)
{
    const struct recorder *const own = used;
    return own ? own->record() : NULL;
}

void note_report_in_record(void)
{
    const struct recorder *const own = used;
    if (own)
        own->note_report();
}

void add_recorded_details(struct failed_call *logged, const struct failed_call *recorded)
{
    if (logged->code != recorded->code || strcmp(logged->function, recorded->function) != 0)
        return;
    struct failed_call both = *recorded;
    both.already_poisoned = logged->already_poisoned;
    both.age_ms = logged->age_ms;
    memcpy(both.reason, logged->reason, sizeof both.reason);
    *logged = both;
}

void add_recorded_failure(struct driver_log *log, bool stands_for_log)
{
    const struct recorder *const own = used;
    struct failed_call recorded;
    if (!own || !own->take_failure(&recorded))
        return;
    if (log->count)
        add_recorded_details(&log->failures[log->count - 1], &recorded);
    else if (stands_for_log)
        log->failures[log->count++] = recorded;
}

/* A loop that fails with ever new pointers is one mistake, as long as they are of one kind. */
uint64_t hash_mistake(const struct record *record, const struct failed_call *call)
{
    const struct record_view view = {.record = record};
    uint64_t hash = 0;
    for (size_t i = 0; record && call->code == CUDA_ERROR_INVALID_VALUE && i < call->argument_count;
         i++) {
        const struct argument argument = call->arguments[i];
        if (argument.kind != ARGUMENT_POINTER && argument.kind != ARGUMENT_DEVICE_TO &&
            argument.kind != ARGUMENT_DEVICE_FROM)
            continue;
        const struct location place = place_pointer(&view, argument.value, NOW);
        hash = hash_number(hash_number(hash, place.is), place.buffer.kind);
    }
    return hash;
}

bool is_at_site(const cucheck_frame *frame, const cucheck_site *site)
{
    return site->file && site->line > 0 && frame->line == site->line &&
           strcmp(file_name_of(frame->file), file_name_of(site->file)) == 0;
}

struct line_search {
    const cucheck_site *site;
    bool is_found;
};

static bool find_line(const cucheck_frame *frame, void *data)
{
    struct line_search *const search = data;
    search->is_found = is_at_site(frame, search->site);
    return !search->is_found;
}

/* The log alone cannot tell this call's failure from an earlier one's, but a stack can. */
static bool was_made_by_check(const struct facts *facts, const cucheck_site *site)
{
    const struct failed_call *const call = facts->suspect;
    const char *const twin = runtime_twin(call->function);
    const struct saved_stack stack = site_in(facts->view.record, call->site);
    struct line_search search = {site, false};
    if (twin && strcmp(twin, facts->text.function) == 0 && !facts->text.runs_more)
        saved_stack_visit(&stack, find_line, &search);
    return search.is_found;
}

void gather_from_record(struct facts *facts, const cucheck_site *site, int pid)
{
    const struct failed_call *const call = facts->call ? facts->call : facts->suspect;
    const bool is_about_kernel = facts->dump.fault || facts->dump.lost;
    if (facts->view.record && (is_about_kernel || facts->damage))
        index_buffers(&facts->view);
    if (!facts->view.record || !(is_about_kernel || (call && call->is_recorded)))
        return;
    read_host_ranges(&facts->view, pid);
    if (!facts->call && call && was_made_by_check(facts, site)) {
        facts->call = call;
        facts->suspect = NULL;
    }
}
