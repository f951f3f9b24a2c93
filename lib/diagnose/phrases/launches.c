#include "diagnose/phrases/launches.h"

#include "diagnose/match/owner.h"
#include "diagnose/phrases/buffers.h"

#include <inttypes.h>

enum { MOST_POINTERS_SHOWN = 8 };

struct phrase name_pointer(const struct arguments *arguments, const struct pointer *pointer)
{
    struct phrase phrase;
    if (pointer->is_member)
        FORMAT(phrase.text, "the word at byte %zu of argument %zu",
               pointer->offset - arguments->parameters->each[pointer->number - 1].offset,
               pointer->number);
    else
        FORMAT(phrase.text, "argument %zu", pointer->number);
    return phrase;
}

static void write_value(struct text *text, enum parameter_type type, const unsigned char *bytes,
                        size_t size)
{
    if (size == 0 || size > WORD) {
        text_printf(text, "{%zu bytes}", size);
        return;
    }
    const uint64_t bits = read_bits(bytes, size);
    const uint64_t sign = UINT64_C(1) << (8 * size - 1);
    float single;
    double wide;
    memcpy(&single, &bits, sizeof single);
    memcpy(&wide, &bits, sizeof wide);
    if (type == TYPE_FLOATING)
        text_printf(text, "%g", size == sizeof single ? single : wide);
    else if (type == TYPE_SIGNED)
        text_printf(text, "%" PRId64, (int64_t)((bits ^ sign) - sign));
    else if (type == TYPE_UNSIGNED || (type == TYPE_UNKNOWN && bits < 1 << 28))
        text_printf(text, "%" PRIu64, bits);
    else if (bits)
        text_printf(text, "%#" PRIx64, bits);
    else
        text_add(text, "NULL");
}

void write_values(struct text *text, const struct arguments *arguments)
{
    text_add(text, arguments->bytes ? "(" : "(...");
    for (size_t i = 0; arguments->bytes && i < arguments->parameters->count; i++) {
        const struct parameter parameter = arguments->parameters->each[i];
        text_add(text, i ? ", " : "");
        write_value(text, arguments->signature.types[i], arguments->bytes + parameter.offset,
                    parameter.size);
    }
    text_add(text, ")");
}

static void write_extent(struct text *text, const uint32_t extent[3])
{
    if (extent[1] == 1 && extent[2] == 1)
        text_printf(text, "%u", extent[0]);
    else
        text_printf(text, "(%u,%u,%u)", extent[0], extent[1], extent[2]);
}

static void write_shape(struct text *text, const struct shape *shape)
{
    text_add(text, "<<<");
    write_extent(text, shape->grid);
    text_add(text, ", ");
    write_extent(text, shape->block);
    if (shape->shared_bytes)
        text_printf(text, ", %u", shape->shared_bytes);
    text_add(text, ">>>");
}

void write_launch(struct text *text, const struct run *run, const struct arguments *arguments)
{
    text_add(text, *arguments->signature.name ? arguments->signature.name : "a kernel");
    if (!run->is_copy)
        write_shape(text, &run->shape);
    write_values(text, arguments);
    text_add(text, run->is_node ? ", in a graph" : "");
}

void note_run(cucheck_report *report, const char *label, const struct run *run,
              const struct arguments *arguments, bool is_brief)
{
    const struct record *const record = arguments->view->record;
    char line[600];
    struct text text = text_in(line, sizeof line);
    if (run->has_lost_nodes)
        text_add(&text, "a graph, whose kernels the record does not have");
    else
        write_launch(&text, run, arguments);
    struct trail *trail = report_add_saved_note(report, label, line, site_in(record, run->site));
    if (trail && run->node_site)
        trail->is_brief = is_brief;
    if (run->node_site)
        trail = report_add_saved_note(report, "captured", "", site_in(record, run->node_site));
    if (trail) {
        trail->kernel = report_keep(report, arguments->signature.name);
        trail->is_brief = is_brief;
    }
}

static void note_pointer(cucheck_report *report, const struct arguments *arguments,
                         const struct pointer *pointer)
{
    const struct record *const record = arguments->view->record;
    const struct owner owner = find_owner(arguments, pointer, (struct extent){0});
    const struct object *const buffer = &owner.place.buffer;
    const bool has_ended = owner.place.is == IN_ENDED_BUFFER;
    const uint32_t site = has_ended ? buffer->ended_site : buffer->born_site;
    char text[480];
    FORMAT(text, "%s %s %s%s", name_pointer(arguments, pointer).text,
           owner.doubt == OWNER_VARIES || (has_ended && owner.doubt == OWNER_MAY_BE_NEIGHBOUR)
               ? "may be"
               : "is",
           describe_place(&owner.place).text,
           !site       ? ""
           : has_ended ? " at"
                       : ", allocated at");
    note_briefly(report, "pointer", text, site_in(record, site));
    warn_if_segment(report, record, buffer);
}

void note_pointers(cucheck_report *report, const struct arguments *arguments,
                   const struct pointer *except)
{
    size_t shown = 0;
    uint64_t last_address = except->place.address;
    for (struct pointer each = {0}; arguments->view->record && shown < MOST_POINTERS_SHOWN &&
                                    next_pointer(arguments, &each);) {
        /* A library's struct often holds one pointer several times. */
        if ((except->number && each.offset == except->offset) ||
            (each.is_member && each.place.address == last_address))
            continue;
        note_pointer(report, arguments, &each);
        last_address = each.place.address;
        shown++;
    }
}

void state_toucher(cucheck_report *report, const struct fault *fault, const struct toucher *toucher,
                   const char *action, const char *rest)
{
    const uint32_t *const block = fault->block.index;
    report_add_cause(report, "thread (%u,%u,%u) of block (%u,%u,%u) %s at %#" PRIx64 "%s",
                     toucher->thread[0], toucher->thread[1], toucher->thread[2], block[0], block[1],
                     block[2], action, toucher->address, rest);
    for (size_t i = 0; i < 3; i++)
        report->numbers[CUCHECK_NUMBER_THREAD_IDX_X + i] = toucher->thread[i];
}

void state_unfinished(cucheck_report *report, const struct record *record, size_t count,
                      const char *rest)
{
    if (count)
        report_add_cause(report, "%s%zu launch%s not known to have finished%s",
                         has_forgotten_runs(record) ? "at least " : "", count,
                         count == 1 ? " was" : "es were", rest);
    else if (has_forgotten_runs(record))
        report_add_cause(report, "every launch that the record still has had finished");
    else
        report_add_cause(report, "every launch in the record had finished");
}
