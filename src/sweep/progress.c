#include "sweep/progress.h"

#include "util/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { BAR_WIDTH = 24 };

static char shown[128];

void show_progress(size_t done, size_t total, double seconds)
{
    const char *const terminal = getenv("TERM");
    if (!isatty(STDERR_FILENO) || (terminal && strcmp(terminal, "dumb") == 0))
        return;
    char line[sizeof shown];
    char bar[BAR_WIDTH + 1] = "";
    if (total) {
        memset(bar, '.', BAR_WIDTH);
        memset(bar, '#', BAR_WIDTH * done / total);
        FORMAT(line, "[%s] %zu of %zu, %.0f s", bar, done, total, seconds);
    } else {
        FORMAT(line, "Listing the program's calls, %.0f s", seconds);
    }
    /* A line that wraps could not be written over. */
    struct winsize size = {0};
    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col && size.ws_col <= strlen(line))
        line[size.ws_col - 1] = '\0';
    if (strcmp(line, shown) != 0)
        fprintf(stderr, "\r%s\033[K", FORMAT(shown, "%s", line));
}

void hide_progress(void)
{
    if (*shown)
        fputs("\r\033[K", stderr);
    *shown = '\0';
}
