#include "agent/link/beside_exception.h"

#include "frameworks/python_display.h"
#include "intercept/imports.h"
#include "os/modules.h"
#include "os/thread.h"
#include "util/text.h"

/* The whole report is a few lines up, so the note has only what was observed. */
static void abridge(const char *report, struct text *note)
{
    text_add(note, "libcucheck has reported a fault on the GPU in this process:");
    for (const char *line = report; *line;) {
        const int length = (int)strcspn(line, "\n");
        if (line == report || starts_with(line, "  cause:") || starts_with(line, "  source:"))
            text_printf(note, "\n%.*s", length, line);
        line += length + (line[length] == '\n');
    }
}

static int hook_raising(struct dl_phdr_info *module, size_t size, void *data)
{
    (void)size;
    (void)data;
    redirect_imports(module, choose_python_raiser);
    return 0;
}

void show_to_python(const struct fault_notice *notice, const char *report)
{
    const bool is_fault = notice->kind == NOTICE_OVER || notice->kind == NOTICE_PREVIEW;
    const bool has_sequel = notice->kind == NOTICE_PREVIEW && !notice->obstacle;
    if (!*report || has_sequel || notice->kind == NOTICE_CRASH || notice->hang.is_hang)
        return;
    char note[SUMMARY_SIZE];
    struct text text = text_in(note, sizeof note);
    abridge(report, &text);
    /* A dlopen may be relocating a module, or have a constructor that waits for this report. */
    if (python_display(report, notice->is_reported, is_fault ? note : NULL) &&
        loader_comes_free(100))
        visit_modules(hook_raising, NULL);
}
