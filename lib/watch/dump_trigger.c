#include "watch/dump_trigger.h"

#include "os/process.h"
#include "os/settings.h"
#include "util/arming.h"

#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <unistd.h>

static const char pipe_variable[] = "CUDA_COREDUMP_PIPE";

static bool is_wanted;
static char path[PATH_MAX]; /* "" until the driver is told of it */
static char pattern[2 * PATH_MAX];
static atomic_int fifo = -1;
static ino_t fifo_number;

void dump_trigger_prepare(void)
{
    is_wanted = true;
}

/* The driver crashes if it cannot make the FIFO, so that is tried first. */
static void choose_path(void)
{
    struct text text = text_in(pattern, sizeof pattern);
    FORMAT(path, "%s/cucheck-hang-%016llx", temporary_folder(), unguessable_number());
    add_to_pattern(&text, path);
    if (mkfifo(path, S_IRUSR | S_IWUSR) != 0 || unlink(path) != 0)
        *path = '\0';
}

const char *dump_trigger_variable(const char *name, const char *value)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    const bool is_pipe = strcmp(name, pipe_variable) == 0;
    if (!is_wanted || !(is_pipe || strcmp(name, DUMP_REQUEST_VARIABLE) == 0) ||
        !dumps_are_armed() || dumps_can_be_requested())
        return value;
    pthread_once(&once, choose_path);
    if (!*path)
        return value;
    return is_pipe ? pattern : "1";
}

static bool open_fifo(const char *name)
{
    struct stat status;
    const int opened = open(name, O_WRONLY | O_NONBLOCK | O_CLOEXEC);
    if (opened < 0)
        return false;
    fifo_number = fstat(opened, &status) == 0 ? status.st_ino : 0;
    fifo = opened;
    return true;
}

void dump_trigger_connect(void)
{
    if (*path && fifo < 0 && open_fifo(path))
        unlink(path);
}

/* The user has a FIFO for the same purpose. */
static void connect_to_users(void)
{
    const char *const chosen = environment(pipe_variable);
    char name[PATH_MAX];
    struct text text = text_in(name, sizeof name);
    if (expand_process_pattern(chosen ? chosen : "corepipe.cuda.%h.%p", &text))
        open_fifo(name);
}

bool dump_trigger_pull(void)
{
    struct stat status;
    dump_trigger_connect();
    if (fifo < 0 && dumps_are_armed() && dumps_can_be_requested())
        connect_to_users();
    /* The program may have closed the descriptor, and opened a file of its own in that place. */
    return fstat(fifo, &status) == 0 && S_ISFIFO(status.st_mode) && status.st_ino == fifo_number &&
           write(fifo, "1\n", 2) == 2;
}
