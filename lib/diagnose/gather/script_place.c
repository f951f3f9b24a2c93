#include "diagnose/gather/script_place.h"

#include "diagnose/diagnose.h"
#include "frameworks/inductor.h"
#include "protocol/frame_owner.h"
#include "report/plumbing.h"
#include "report/stack_lines.h"

static const char *text_at(const struct saved_stack *stack, uint32_t offset)
{
    return in_store(stack->store, offset);
}

static void find_lines(const struct saved_stack *stack, struct compiled_lines *lines)
{
    const struct saved_frames *const frames = frames_of(stack);
    for (const struct saved_frame *each = frames->each; each < frames->each + frames->count;
         each++) {
        if (each->function && is_inductor_file(text_at(stack, each->file))) {
            find_compiled_lines(text_at(stack, each->file), (int)each->place, lines);
            return;
        }
    }
}

/* Any function with the same operations gets the same graph from the cache. A frame's name may have
 * a class or an autograd node before it. */
static bool is_running(const struct saved_stack *stack, const struct compiled_line *line)
{
    const struct saved_frames *const frames = frames_of(stack);
    for (const struct saved_frame *each = frames->each; each < frames->each + frames->count;
         each++) {
        const char *const name = text_at(stack, each->function);
        const char *last = name + strlen(name);
        while (last > name && !strchr(". ", last[-1]))
            last--;
        if (strcmp(last, line->function) == 0 &&
            strcmp(text_at(stack, each->file), line->file) == 0)
            return true;
    }
    return false;
}

/* The only one; or for an index that is out of bounds, the only one that indexes. */
static const struct compiled_line *choose_line(const struct facts *facts,
                                               const struct compiled_lines *lines)
{
    const bool is_bad_index = starts_with(facts->dump.assertion.condition, "index out of bounds");
    const struct compiled_line *chosen = NULL;
    size_t count = 0;
    for (const struct compiled_line *each = lines->each; each < lines->each + lines->count;
         each++) {
        if (!is_bad_index || each->is_indexing) {
            chosen = each;
            count++;
        }
    }
    return count == 1 && !lines->is_cut ? chosen : NULL;
}

/* True if the fault is known to be in one of them, which then comes first. */
static bool note_compiled_lines(const struct facts *facts, const struct saved_stack *stack,
                                cucheck_report *report)
{
    struct compiled_lines lines = {0};
    cucheck_frame frames[MAX_COMPILED_LINES];
    find_lines(stack, &lines);
    if (!lines.count)
        return false;
    const struct compiled_line *const chosen = choose_line(facts, &lines);
    size_t count = chosen != NULL;
    for (const struct compiled_line *each = lines.each; each < lines.each + lines.count; each++)
        frames[each == chosen ? 0 : count++] =
            (cucheck_frame){each->function, each->file, SCRIPT_MODULE, 0, each->line, 0};
    char text[128];
    FORMAT(text, "by torch.compile's cache, %s was made from%s",
           find_note(report, "launched") ? "that kernel" : "the first suspect",
           lines.is_cut ? ", among others," : "");
    report_add_framed_note(report, "compiled", text, frames, count);
    return chosen && !is_library_file(chosen->file) && is_running(stack, chosen) &&
           launching_frame(report, "compiled");
}

void place_in_script(const struct facts *facts, cucheck_report *report)
{
    /* A kernel that was compiled at run time may have its line in a file that is gone. */
    const bool has_own_line =
        *report->texts[CUCHECK_TEXT_SOURCE] && !is_library_file(report->texts[CUCHECK_TEXT_FILE]);
    const struct note *const known = find_note(report, "launched");
    const struct note *const launch = known ? known : find_note(report, "suspect");
    if (has_own_line || !launch)
        return;
    const bool has_compiled_line =
        note_compiled_lines(facts, &capture_of(report, launch)->trail.saved, report);
    if (!known) {
        if (has_compiled_line && report->guess == GUESS_SUSPECT)
            report->guess = GUESS_COMPILED_LINE;
        return;
    }
    report_name_frames(report);
    const cucheck_frame *const site =
        launching_frame(report, has_compiled_line ? "compiled" : "launched");
    if (site && is_script_frame(site))
        place_at(report, site);
}
