#include "diagnose/gather/log_source.h"

#include "os/clock.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

/* Reading takes a lock in the driver. So from the first report on, a listener tells a thread
 * whether it has anything to read, and a loop of repeats need not look. */
static atomic_bool is_listening;

static _Thread_local struct {
    bool has_position;
    CUlogIterator position; /* what lies before it is spoken for */
    bool is_caught_up;
} reader;

// NOLINTNEXTLINE(readability-non-const-parameter): the driver's signature
static void note_line(void *data, CUlogLevel level, char *message, size_t length)
{
    (void)data, (void)level, (void)message, (void)length;
    reader.is_caught_up = false;
}

bool own_log_is_quiet(void)
{
    return reader.is_caught_up;
}

void skip_own_log(const struct driver *driver)
{
    static atomic_flag has_tried = ATOMIC_FLAG_INIT;
    if (reader.is_caught_up || !driver->has_log)
        return;
    if (!atomic_flag_test_and_set(&has_tried))
        is_listening = driver->log_listen(note_line, NULL, NULL) == CUDA_SUCCESS;
    reader.has_position = driver->log_position(&reader.position, 0) == CUDA_SUCCESS;
    reader.is_caught_up = is_listening;
}

/* Room for the whole log, and some to spare: given less, the driver writes past the end. */
enum { WHOLE_LOG = 25600 };
struct log_text {
    char text[WHOLE_LOG + 512];
};

static char *fetch(const struct driver *driver, CUlogIterator *position, struct log_text *log)
{
    size_t size = WHOLE_LOG;
    if (driver->log_read(position, log->text, &size, 0) != CUDA_SUCCESS)
        size = 0;
    log->text[size < sizeof log->text ? size : sizeof log->text - 1] = '\0';
    return log->text;
}

/* Apart, so that only this path pays for the buffer on the stack. */
__attribute__((noinline)) static void read_news(const struct driver *driver, struct driver_log *log,
                                                bool is_recording)
{
    struct log_text text;
    char *const news = fetch(driver, reader.has_position ? &reader.position : NULL, &text);
    driver_log_parse(log, news, (unsigned long)pthread_self(), wall_clock_us() / 1000,
                     is_recording);
    skip_own_log(driver);
}

void read_own_log(const struct driver *driver, struct driver_log *log, bool is_recording)
{
    log->count = 0;
    if (driver->has_log && !reader.is_caught_up)
        read_news(driver, log, is_recording);
}

void peek_at_own_log(const struct driver *driver, struct driver_log *log)
{
    /* A thread of the program's may have little stack. */
    struct log_text *const text = driver->has_log ? malloc(sizeof *text) : NULL;
    log->count = 0;
    if (!text)
        return;
    char *const lines = fetch(driver, NULL, text);
    driver_log_parse(log, lines, (unsigned long)pthread_self(), wall_clock_us() / 1000, true);
    free(text);
}

bool find_init_failure(const struct driver *driver, struct failed_call *failure)
{
    struct log_text text;
    return driver->has_log && driver_log_find_init(fetch(driver, NULL, &text), failure);
}
