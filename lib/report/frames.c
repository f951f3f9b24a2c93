/* A report's stacks. */
#include "report/record.h"

#include "report/plumbing.h"
#include "symbols/names.h"

#include <errno.h>

struct filling {
    cucheck_report *report;
    struct trail *trail;
    size_t most_frames;
    size_t spare_space; /* these two are for the stacks that follow */
    size_t spare_frames;
    struct trimming trimming;
    bool is_too_deep;
    cucheck_frame held; /* the latest of a run of packages' frames; its `file` is NULL if none is */
};

/* Neighbours often share a file and a module. */
static const char *keep_once(cucheck_report *report, const char *string, const char *neighbours)
{
    return strcmp(string, neighbours) == 0 ? neighbours : report_keep(report, string);
}

static bool add_frame(const struct filling *filling, const cucheck_frame *frame)
{
    struct report_room *const room = filling->report->room;
    struct trail *const trail = filling->trail;
    trail->is_cut = trail->count == filling->most_frames ||
                    room->frame_count + filling->spare_frames >= COUNT_OF(room->frames) ||
                    REPORT_SPACE - room->used < MAX_STRING + filling->spare_space;
    if (trail->is_cut)
        return false;
    if (trail->count == 0) {
        trail->frames = &room->frames[room->frame_count];
        trail->left_out = &room->left_out[room->frame_count];
    }
    const cucheck_frame *const last = trail->count ? &trail->frames[trail->count - 1] : NULL;
    cucheck_frame *const copy = &trail->frames[trail->count++];
    room->left_out[room->frame_count++] = 0;
    *copy = *frame;
    copy->function = report_keep(filling->report, frame->function);
    copy->file = keep_once(filling->report, frame->file, last ? last->file : "");
    copy->module = keep_once(filling->report, frame->module, last ? last->module : "");
    return true;
}

bool report_add_frame(cucheck_report *report, const cucheck_frame *frame)
{
    return add_frame(
        &(struct filling){.report = report, .trail = &report->trail, .most_frames = MAX_FRAMES},
        frame);
}

void report_add_framed_note(cucheck_report *report, const char *label, const char *text,
                            const cucheck_frame *frames, size_t count)
{
    struct trail *const trail = report_add_saved_note(report, label, text, (struct saved_stack){0});
    const struct filling filling = {.report = report,
                                    .trail = trail,
                                    .most_frames = MAX_NOTE_FRAMES,
                                    .spare_space = REPORT_SPACE / 2};
    for (size_t i = 0; trail && i < count && add_frame(&filling, &frames[i]); i++) {
    }
}

static bool add_host_frame(const cucheck_frame *frame, void *data)
{
    struct filling *const filling = data;
    const bool in_our_header = strstr(frame->file, "cucheck/check.h") ||
                               strstr(frame->file, "cucheck/measure.h") ||
                               strstr(frame->file, "cucheck/compat/");
    if (filling->trail->count == 0 && in_our_header)
        return true;
    return add_frame(filling, frame) && strcmp(frame->function, "main") != 0;
}

static bool add_held_frame(struct filling *filling)
{
    const cucheck_frame held = filling->held;
    filling->held.file = NULL;
    return !held.file || add_frame(filling, &held);
}

/* A framework's frames would use up the room before the script's own. So past the first few, a
 * stack that is too deep keeps only the two ends of each run of them. */
static bool add_saved_frame(const cucheck_frame *frame, void *data)
{
    struct filling *const filling = data;
    struct trail *const trail = filling->trail;
    if (is_trimmed(&filling->trimming, frame) ||
        (trail->is_brief && trail->count && is_packages_frame(frame)))
        return true;
    if (!filling->is_too_deep || trail->count <= filling->most_frames / 4 ||
        !is_packages_frame(frame) || !is_packages_frame(&trail->frames[trail->count - 1]))
        return add_held_frame(filling) && add_host_frame(frame, data);
    if (filling->held.file)
        trail->left_out[trail->count - 1]++;
    filling->held = *frame;
    return true;
}

static bool is_unnamed(const struct trail *trail)
{
    return trail->unnamed.depth || trail->saved.frames;
}

static void name_trail(cucheck_report *report, struct trail *trail, size_t most_frames)
{
    struct filling filling = {.report = report, .trail = trail, .most_frames = most_frames};
    size_t to_follow = 0;
    for (size_t i = 0; i < report->note_count; i++)
        to_follow += &report->notes[i].trail != trail && is_unnamed(&report->notes[i].trail);
    filling.spare_space = to_follow * MAX_STRING / 2;
    filling.spare_frames = to_follow * BRIEF_NOTE_FRAMES;
    if (trail->saved.frames) {
        filling.trimming = plan_trimming(&trail->saved, trail->kernel, trail->is_brief);
        filling.is_too_deep = !trail->is_brief && frames_of(&trail->saved)->count > most_frames;
        if (saved_stack_visit(&trail->saved, add_saved_frame, &filling) && add_held_frame(&filling))
            trail->is_cut = frames_of(&trail->saved)->is_cut;
    } else if (trail->unnamed.depth && stack_visit(&trail->unnamed, add_host_frame, &filling)) {
        trail->is_cut = trail->unnamed.is_cut;
    }
    trail->unnamed.depth = trail->saved.frames = 0;
}

void report_name_frames(const cucheck_report *report)
{
    /* Const to its readers, but no report is a const object, and each has one thread. */
    cucheck_report *const owned = (cucheck_report *)report;
    const int saved_errno = errno;
    name_trail(owned, &owned->trail, MAX_FRAMES);
    owned->numbers[CUCHECK_NUMBER_STACK_CUT] = owned->trail.is_cut ? 1 : -1;
    for (size_t i = 0; i < owned->note_count; i++) {
        struct note *const note = &owned->notes[i];
        name_trail(owned, &note->trail, note->trail.is_brief ? BRIEF_NOTE_FRAMES : MAX_NOTE_FRAMES);
        note->shown.stack_cut = note->trail.is_cut;
    }
    errno = saved_errno;
}
