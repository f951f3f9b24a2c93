#include "report/stack_lines.h"

#include "report/plumbing.h"

enum { LONGEST_CYCLE = 4, FEWEST_HIDDEN = 2 };

static bool is_same(const cucheck_frame *one, const cucheck_frame *other)
{
    return one->line == other->line && (one->line || one->offset == other->offset) &&
           strcmp(one->function, other->function) == 0 && strcmp(one->file, other->file) == 0 &&
           strcmp(one->module, other->module) == 0;
}

static struct stretch find_recursion(const cucheck_frame *frames, size_t count)
{
    for (size_t cycle = 1; cycle <= LONGEST_CYCLE; cycle++) {
        size_t same = 0;
        while (cycle + same < count && is_same(&frames[same], &frames[cycle + same]))
            same++;
        same -= same % cycle;
        if (same >= FEWEST_HIDDEN)
            return (struct stretch){cycle, same, true, 0};
    }
    return (struct stretch){1, 0, false, 0};
}

struct stretch next_stretch(const struct trail *trail, size_t first)
{
    const cucheck_frame *const frames = trail->frames + first;
    const size_t count = trail->count - first;
    size_t run = 0;
    size_t missing = 0;
    while (run < count && is_library_frame(trail->frames, first + run))
        missing += trail->left_out[first + run++];
    /* The outermost is what the user called. With no frame of theirs, the innermost is all there is
     * to go by. */
    const size_t outermost = run < count;
    const size_t innermost = run == trail->count;
    if (run > innermost + outermost && run + missing >= innermost + FEWEST_HIDDEN + outermost)
        return (struct stretch){innermost, run - innermost - outermost, false, missing};
    return find_recursion(frames, count);
}

const struct note *find_note(const cucheck_report *report, const char *label)
{
    for (size_t i = 0; i < report->note_count; i++)
        if (strcmp(report->notes[i].shown.label, label) == 0)
            return &report->notes[i];
    return NULL;
}

const struct note *capture_of(const cucheck_report *report, const struct note *launch)
{
    const struct note *const next = launch + 1;
    return next < report->notes + report->note_count && strcmp(next->shown.label, "captured") == 0
               ? next
               : launch;
}

const cucheck_frame *launching_frame(const cucheck_report *report, const char *label)
{
    const struct note *const note = find_note(report, label);
    if (!note)
        return NULL;
    const cucheck_frame *const captured = first_own_frame(&capture_of(report, note)->trail);
    return captured ? captured : first_own_frame(&note->trail);
}

const cucheck_frame *first_own_frame(const struct trail *trail)
{
    for (size_t i = 0; i < trail->count; i++)
        if (*trail->frames[i].file && !is_library_frame(trail->frames, i))
            return &trail->frames[i];
    return NULL;
}
