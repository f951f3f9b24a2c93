/* The modern fake driver's log. */
#include "support/fake_driver.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters,readability-inconsistent-declaration-parameter-name)

enum { KEPT_LINES = 100, MAX_LISTENERS = 4 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char lines[KEPT_LINES][256];
static unsigned line_count;
static CUlogsCallback listeners[MAX_LISTENERS];
static size_t listener_count;

void fake_log_line(const char *text)
{
    char message[200];
    struct timespec now;
    struct tm time;
    CUlogsCallback called[MAX_LISTENERS];
    snprintf(message, sizeof message, "%s", text);
    clock_gettime(CLOCK_REALTIME, &now);
    localtime_r(&now.tv_sec, &time);
    pthread_mutex_lock(&lock);
    snprintf(lines[line_count++ % KEPT_LINES], sizeof lines[0],
             "[%02hhd:%02hhd:%02hhd.%03hd][%lu][CUDA][E] %s\n", (char)time.tm_hour,
             (char)time.tm_min, (char)time.tm_sec, (short)(now.tv_nsec / 1000000),
             (unsigned long)pthread_self(), message);
    memcpy(called, listeners, sizeof called);
    pthread_mutex_unlock(&lock);
    for (size_t i = 0; i < MAX_LISTENERS && called[i]; i++)
        called[i](NULL, CU_LOG_LEVEL_ERROR, message, strlen(message));
}

CUresult fake_failure(CUresult status, const char *function, const char *reason)
{
    char text[200];
    snprintf(text, sizeof text, "Returning %d (CUDA_ERROR) from %s", (int)status, function);
    if (reason)
        fake_log_line(reason);
    fake_log_line(text);
    return status;
}

CUresult cuLogsRegisterCallback(CUlogsCallback listener, void *data, CUlogsCallbackHandle *handle)
{
    pthread_mutex_lock(&lock);
    listeners[listener_count++] = listener;
    pthread_mutex_unlock(&lock);
    return CUDA_SUCCESS;
}

CUresult cuLogsCurrent(CUlogIterator *position, unsigned flags)
{
    pthread_mutex_lock(&lock);
    *position = line_count;
    fake.log_reads++;
    pthread_mutex_unlock(&lock);
    return CUDA_SUCCESS;
}

CUresult cuLogsDumpToMemory(CUlogIterator *position, char *buffer, size_t *size, unsigned flags)
{
    char *end = buffer;
    pthread_mutex_lock(&lock);
    unsigned next = line_count > KEPT_LINES ? line_count - KEPT_LINES : 0;
    if (position && *position > next)
        next = *position;
    for (; next < line_count; next++)
        end = stpcpy(end, lines[next % KEPT_LINES]);
    if (position)
        *position = next;
    fake.log_reads++;
    pthread_mutex_unlock(&lock);
    *size = (size_t)(end - buffer);
    return CUDA_SUCCESS;
}

// NOLINTEND(misc-unused-parameters,readability-inconsistent-declaration-parameter-name)
