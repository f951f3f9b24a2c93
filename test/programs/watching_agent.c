/* The watch on host memory as a library that Python loads, with a client that prints. */
#include "agent/fault/crash.h"
#include "agent/host_watch/host_watch.h"
#include "agent/registry/shared_record.h"
#include "frameworks/python.h"
#include "intercept/intercept.h"

#include <inttypes.h>
#include <stdio.h>

void start(void);
void settle(void);
bool watch(uint64_t address, uint64_t size);

static enum touch_verdict judge(const struct host_touch *touch)
{
    (void)touch;
    return TOUCH_CONFLICT;
}

static struct old_bytes know_nothing(const struct host_touch *touch)
{
    return (struct old_bytes){.start = touch->address};
}

static void report(const struct host_touch *touch)
{
    const struct store *const store = &record_in_use()->store;
    const struct saved_frames *const frames = frames_of(&(struct saved_stack){store, touch->site});
    fputs("conflict\n", stderr);
    for (const struct saved_frame *each = frames->each; each < frames->each + frames->count; each++)
        if (each->function)
            fprintf(stderr, "  in %s:%" PRIu64 "\n", (const char *)in_store(store, each->function),
                    each->place);
}

static void ignore_polling(uint64_t work)
{
    (void)work;
}

static void ignore_record(int descriptor)
{
    (void)descriptor;
}

static void ignore_import(const char *path)
{
    (void)path;
}

static void *choose_nothing(const char *symbol, void *bound)
{
    (void)symbol;
    (void)bound;
    return NULL;
}

void start(void)
{
    static const struct host_watch_client client = {judge, know_nothing, report, ignore_polling};
    static const struct intercept_client interceptor = {
        .takes_signal = crash_yield, .imports = ignore_import, .choose_for_driver = choose_nothing};
    python_find();
    prepare_record(ignore_record);
    open_record();
    prepare_host_watch(&client);
    intercept_start(&interceptor);
    crash_watch();
}

bool watch(uint64_t address, uint64_t size)
{
    return watch_host_memory(&(struct host_watch){address, address, size, true, true, false});
}

void settle(void)
{
    settle_host_touches();
}
