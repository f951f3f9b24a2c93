#include "platform/output.h"

#include "platform/lock.h"
#include "platform/process.h"
#include "platform/settings.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <syslog.h>
#include <unistd.h>

/* A pipe splits writes above 4 KiB, and NFS splits appends, so processes take turns. The wait is
 * bounded: a stopped process must not hold up everyone else's report. */
static bool take_turn(int descriptor)
{
    const double deadline = monotonic_ms() + 2000;
    struct flock whole = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    while (fcntl(descriptor, F_SETLK, &whole) != 0) {
        if ((errno != EAGAIN && errno != EACCES) || monotonic_ms() > deadline)
            return false;
        sleep_ms(0.2);
    }
    return true;
}

static int write_all(int descriptor, const char *bytes, size_t count)
{
    while (count) {
        const ssize_t written = write(descriptor, bytes, count);
        if (written >= 0) {
            bytes += written;
            count -= (size_t)written;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){.fd = descriptor, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            return errno;
        }
    }
    return 0;
}

int write_record(int descriptor, const char *bytes, size_t count)
{
    sigset_t fatal;
    sigset_t before;
    sigemptyset(&fatal);
    sigaddset(&fatal, SIGPIPE);
    sigaddset(&fatal, SIGXFSZ);
    library_lock();
    pthread_sigmask(SIG_BLOCK, &fatal, &before);

    const bool has_turn = take_turn(descriptor);
    const int error = write_all(descriptor, bytes, count);
    if (has_turn)
        fcntl(descriptor, F_SETLK, &(struct flock){.l_type = F_UNLCK, .l_whence = SEEK_SET});

    if (error == EPIPE || error == EFBIG)
        sigtimedwait(&fatal, NULL, &(struct timespec){0, 0});
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    library_unlock();
    return error;
}

int append_record(const char *path, const char *bytes, size_t count)
{
    /* Without O_NONBLOCK, a FIFO that nobody reads would hang the program. */
    const int file =
        open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NOCTTY | O_NONBLOCK, 0666);
    if (file < 0)
        return errno;
    const int error = write_record(file, bytes, count);
    return close(file) != 0 && error == 0 ? errno : error;
}

void syslog_record(const char *line)
{
    /* No openlog: the name and the facility are the program's to choose. */
    syslog(LOG_ERR, "%s", line);
}

bool wants_colour(int descriptor)
{
    const char *const no_colour = environment("NO_COLOR");
    const char *const terminal = environment("TERM");
    return isatty(descriptor) && !(no_colour && *no_colour) &&
           !(terminal && strcmp(terminal, "dumb") == 0);
}

void print_warning(const char *format, ...)
{
    char raw[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(raw, sizeof raw, format, arguments);
    va_end(arguments);

    char line[sizeof raw * 4 + 32];
    struct text text = text_in(line, sizeof line);
    text_add(&text, "cucheck: warning: ");
    text_add_plain(&text, raw);
    text_add(&text, "\n");
    write_record(STDERR_FILENO, line, text.length);
}
