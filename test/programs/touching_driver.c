/* A driver that reads the host's memory on a thread of its own, with every signal blocked. */
#include <pthread.h>
#include <signal.h>
#include <string.h>

int read_on_thread(const char *source, size_t size);

struct reading {
    const char *source;
    size_t size; /* 0 to read a byte without libc */
    char bytes[256];
};

static void *run(void *data)
{
    struct reading *const reading = data;
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, NULL);
    if (reading->size)
        memcpy(reading->bytes, reading->source, reading->size);
    else
        reading->bytes[0] = *reading->source;
    return NULL;
}

int read_on_thread(const char *source, size_t size)
{
    struct reading reading = {.source = source, .size = size};
    pthread_t thread;
    pthread_create(&thread, NULL, run, &reading);
    pthread_join(thread, NULL);
    return reading.bytes[0];
}
