#include "diagnose/phrases/parties.h"

#include "diagnose/phrases/buffers.h"
#include "diagnose/phrases/launches.h"
#include "report/stack_lines.h"
#include "symbols/demangle.h"

#include <inttypes.h>

const char *noun_of(const struct party *party)
{
    static const char *const nouns[WORK_KIND_COUNT] = {
        [NO_WORK] = "piece of work",          [WORK_KERNEL] = "kernel", [WORK_UPLOAD] = "upload",
        [WORK_DOWNLOAD] = "download",         [WORK_COPY] = "copy",     [WORK_FILL] = "memset",
        [WORK_ALLOCATION] = "allocation",     [WORK_FREE] = "free",     [WORK_HOST] = "host",
        [WORK_COLLECTIVE] = "NCCL operation",
    };
    return nouns[party->work.kind % WORK_KIND_COUNT];
}

static const struct kernel *kernel_of(const struct record *record, const struct party *party)
{
    return in_store(&record->store, party->work.kernel);
}

static struct run run_of(const struct record *record, const struct party *party)
{
    const struct kernel *const kernel = kernel_of(record, party);
    const struct parameters *const all = &kernel->parameters;
    bool has_arguments = party->has_arguments && all->count <= MAX_PARAMETERS;
    for (size_t i = 0; has_arguments && i < all->count; i++)
        has_arguments = all->each[i].offset + all->each[i].size <= SHOWN_ARGUMENT_BYTES;
    return (struct run){.moment = NOW,
                        .shape = party->work.shape,
                        .symbol =
                            party->work.kernel ? in_store(&record->store, kernel->symbol) : "",
                        .parameters = has_arguments ? all : NULL,
                        .arguments = has_arguments ? party->arguments : NULL};
}

static void write_stream(struct text *text, const struct work_name *work)
{
    if (work->is_node)
        text_add(text, ", in a graph");
    else if (work->stream.kind == STREAM_LEGACY)
        text_add(text, ", on the default stream");
    else if (work->stream.kind == STREAM_PER_THREAD)
        text_add(text, ", on its thread's default stream");
    else
        text_printf(text, ", on stream %#" PRIx64, work->stream.key);
}

static void write_thread(struct text *text, const struct party *party)
{
    text_printf(text, ", in thread (%u,%u,%u) of block (%u,%u,%u)", party->thread[0],
                party->thread[1], party->thread[2], party->block[0], party->block[1],
                party->block[2]);
}

static struct phrase line_of(cucheck_report *report, const struct trail *trail,
                             const struct party *party)
{
    struct phrase phrase;
    report_name_frames(report);
    const cucheck_frame *const frame = trail ? first_own_frame(trail) : NULL;
    if (frame && *frame->file)
        FORMAT(phrase.text, "the %s at %.120s:%d", noun_of(party), file_name_of(frame->file),
               frame->line);
    else
        FORMAT(phrase.text, "that %s", noun_of(party));
    return phrase;
}

struct phrase note_party(cucheck_report *report, const struct record_view *view, const char *label,
                         const struct party *party, bool has_thread)
{
    const struct work_name *const work = &party->work;
    const struct run run = run_of(view->record, party);
    const struct arguments arguments = arguments_of(view, &run);
    char line[700];
    struct text text = text_in(line, sizeof line);
    if (work->kind == WORK_KERNEL)
        write_launch(&text, &run, &arguments);
    else if (work->kind == WORK_HOST)
        text_add(&text, "by the host");
    else
        text_printf(&text, "%s of %s", noun_of(party), exact_size(work->size).text);
    if (work->kind != WORK_HOST)
        write_stream(&text, work);
    if (work->kind == WORK_KERNEL && has_thread)
        write_thread(&text, party);
    /* A node's own line is the one that has to change. */
    struct trail *const trail = report_add_saved_note(
        report, label, line, site_in(view->record, work->node_site ? work->node_site : work->site));
    if (trail && work->kind == WORK_KERNEL)
        trail->kernel = report_keep(report, arguments.signature.name);
    const struct phrase place = line_of(report, trail, party);
    if (work->node_site)
        note_briefly(report, "launched", "", site_in(view->record, work->site));
    return place;
}

void name_kernel_of(cucheck_report *report, const struct record *record, const struct party *party)
{
    char name[MAX_STRING];
    if (party->work.kind == WORK_KERNEL)
        report_set_text(report, CUCHECK_TEXT_KERNEL,
                        demangle(run_of(record, party).symbol, name, sizeof name));
}

struct object object_named(const struct buffer_name *name)
{
    return (struct object){.start = name->start,
                           .size = name->size,
                           .born_site = name->born_site,
                           .ended_site = name->freed_site,
                           .kind = name->kind,
                           .ending = name->is_freed ? ENDED_BY_CALL : NOT_ENDED};
}

bool is_from_script(const struct record *record, const struct party *party)
{
    const struct saved_stack stack = site_in(record, party->work.site);
    return frames_of(&stack)->has_script;
}
