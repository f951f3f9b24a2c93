#include "diagnose/rules/guard.h"

#include "diagnose/match/arrays.h"
#include "diagnose/phrases/buffers.h"
#include "diagnose/phrases/launches.h"

enum { SMALLEST_PAGE = 4096 };

static bool overlaps(const struct page_fault *page, const struct object *buffer)
{
    return page->start < buffer->start + buffer->size && page->start + page->size > buffer->start;
}

bool explain_guarded_page(const struct facts *facts, const struct arguments *arguments,
                          struct object *buffer, cucheck_report *report)
{
    const struct page_fault *const page = &facts->dump.page_fault;
    *buffer = page->size ? find_guarded_owner(&facts->view,
                                              (struct extent){page->start, page->size}, arguments)
                         : (struct object){0};
    if (buffer->kind == NO_OBJECT)
        return false;
    const bool is_inside = overlaps(page, buffer);
    /* A live buffer's own page cannot have been the one, unless another GPU used it. */
    if (is_inside && buffer->ending == NOT_ENDED)
        return false;
    const struct pointer pointer = pointer_into(arguments, buffer);
    char cause[640];
    struct text text = text_in(cause, sizeof cause);
    text_printf(&text, "the driver saw a %s ", page->is_write ? "write" : "read");
    if (is_inside)
        text_printf(&text, "in %s that had been %s", name_buffer(buffer).text, ending_of(buffer));
    else if (page->start + page->size == buffer->start)
        text_printf(&text, "within the %s just before the start of %s", exact_size(page->size).text,
                    name_buffer(buffer).text);
    else
        text_printf(&text, "within the %s that begin %s of %s", exact_size(page->size).text,
                    describe_miss(buffer, page->start).text, name_buffer(buffer).text);
    if (pointer.number)
        text_printf(&text, ", which %s points into", name_pointer(arguments, &pointer).text);
    /* An index that has gone far astray may land beside any buffer. */
    if (pointer.number ||
        distance_between(extent_of(buffer), (struct extent){page->start, page->size}) <=
            NEXT_TO_BUFFER)
        report_add_cause(report, "%s", cause);
    else
        report_add_lead(report, "%s, which may be the buffer that was meant", cause);
    return true;
}

void note_guarded_life(cucheck_report *report, const struct record *record,
                       const struct object *buffer, const struct arguments *arguments)
{
    if (arguments || !note_users_of_place(report, record, buffer, 0))
        note_life(report, record, buffer);
}

void advise_on_guarded_page(const struct facts *facts, const struct arguments *arguments,
                            const struct object *buffer, cucheck_report *report)
{
    if (overlaps(&facts->dump.page_fault, buffer))
        note_life(report, facts->view.record, buffer);
    else
        note_guarded_life(report, facts->view.record, buffer, arguments);
    if (overlaps(&facts->dump.page_fault, buffer))
        advise_on_pointer(
            report, facts->view.record,
            &(struct location){.is = IN_ENDED_BUFFER, .address = buffer->start, .buffer = *buffer},
            NOW);
    else
        report_add_lead(report,
                        "compare that buffer's size with the indices, or with the sizes that "
                        "were given to a library");
}

/* Would the address be aligned, had the buffer begun where cudaMalloc puts one? */
static bool is_shifted(const struct record *record, const struct location *place, unsigned size)
{
    return place->is == IN_LIVE_BUFFER &&
           (is_guarded(record, place->buffer.start) || place->buffer.kind == MANAGED_BUFFER) &&
           place->buffer.start % size != 0 && (place->address - place->buffer.start) % size == 0;
}

bool blame_exact_guard(const struct facts *facts, const struct location *touched,
                       const struct arguments *arguments, const struct pointer *base,
                       cucheck_report *report)
{
    const struct record *const record = facts->view.record;
    const unsigned size =
        facts->dump.snapshot->access.size ? facts->dump.snapshot->access.size : 16;
    if (!record || !record->guard.is_exact)
        return false;
    struct pointer suspect = *base;
    while (!touched && !base->number && next_pointer(arguments, &suspect) &&
           !is_shifted(record, &suspect.place, size)) {
    }
    const struct location *const place = touched ? touched : &suspect.place;
    if (!is_shifted(record, place, size))
        return false;
    if (touched)
        report_add_cause(report,
                         "--guard=exact made it misaligned: it moved %s off cudaMalloc's alignment",
                         name_buffer(&place->buffer).text);
    else
        report_add_lead(report,
                        "--guard=exact probably made it misaligned: it moved %s, which %s points "
                        "into, off cudaMalloc's alignment",
                        name_buffer(&place->buffer).text, name_pointer(arguments, &suspect).text);
    report_add_hint(report, "use --guard, or make that buffer's size a multiple of %u", size);
    return true;
}

/* An index has a thread's own number added to it, and a page is only roughly the address. */
static bool is_about(uint64_t address, struct extent fault)
{
    const uint64_t tolerance = 1 << 14;
    return fault.start + tolerance - address < 2 * tolerance;
}

/* Is the fault where the pattern would lead, as an index of 32 or 64 bits times some stride? */
static bool is_indexed_by_pattern(uint64_t base, struct extent fault)
{
    const uint64_t pattern = UINT64_MAX / 0xff * GUARD_PATTERN;
    /* Times 255, the whole pattern wraps round to a small number. */
    const struct {
        uint64_t index;
        uint64_t longest_stride;
    } readings[] = {
        {(uint32_t)pattern, 1 << 16}, {(uint64_t)(int32_t)pattern, 1 << 16}, {pattern, 16}};
    for (size_t i = 0; i < COUNT_OF(readings); i++)
        for (uint64_t stride = 1; stride <= readings[i].longest_stride; stride++)
            if (is_about(base + stride * readings[i].index, fault))
                return true;
    return false;
}

/* Lists the other arguments whose buffers have slack behind them, or only those that are const. */
static size_t list_slack(const struct arguments *arguments, const struct pointer *base,
                         bool only_const, struct text *text)
{
    enum { MOST_LISTED = 3 };
    size_t count = 0;
    for (struct pointer each = {0}; count < MOST_LISTED && next_pointer(arguments, &each);) {
        const struct object *const buffer = &each.place.buffer;
        if (each.place.is == IN_LIVE_BUFFER && buffer->serial != base->place.buffer.serial &&
            is_guarded(arguments->view->record, buffer->start) &&
            (buffer->start + buffer->size) % SMALLEST_PAGE != 0 &&
            (!only_const || arguments->signature.pointees[each.number - 1].is_const))
            text_printf(text, "%s%s (%s)", count++ ? ", or " : "",
                        name_pointer(arguments, &each).text, name_buffer(buffer).text);
    }
    return count;
}

static bool has_pattern_index(const struct arguments *arguments, const struct pointer *base,
                              struct extent fault)
{
    if (base->number)
        return is_indexed_by_pattern(base->place.address, fault);
    for (struct pointer each = {0}; next_pointer(arguments, &each);)
        if (!each.is_member && is_indexed_by_pattern(each.place.address, fault))
            return true;
    return false;
}

bool suspect_read_of_slack(const struct arguments *arguments, const struct pointer *base,
                           struct extent fault, cucheck_report *report)
{
    const struct record *const record = arguments->view->record;
    char list[640];
    struct text text = text_in(list, sizeof list);
    if (!record || !record->guard.size || record->guard.is_exact || !fault.size)
        return false;
    const bool has_slack =
        list_slack(arguments, base, true, &text) || list_slack(arguments, base, false, &text);
    if (has_pattern_index(arguments, base, fault)) {
        report_add_lead(report,
                        "the index seems to be the guard's own pattern, so it was read from just "
                        "outside another buffer%s%s: --guard=exact stops at a read past the end",
                        has_slack ? ", such as that of " : "", list);
        return true;
    }
    const bool is_far =
        base->number ? distance_between(extent_of(&base->place.buffer), fault) > GUARD_GAP / 2
                     : find_guarded_near(record, fault, NOW).kind == NO_OBJECT;
    if (has_slack && is_far)
        report_add_hint(report,
                        "an index or a pointer may have been read from just past the end of %s, "
                        "which faults only under --guard=exact",
                        list);
    return false;
}
