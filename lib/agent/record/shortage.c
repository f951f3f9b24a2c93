/* A framework that runs out of memory. cuDNN's convolutions, tuners of the batch size and users'
 * own code all catch that and try again, so it is reported only once the process ends or idles
 * without having recovered. */
#include "agent/record/writing.h"

#include "os/clock.h"
#include "os/process.h"
#include "os/thread.h"

#include <time.h>

enum { IDLE_MS = 2000, MOST_BUSY_MS = IDLE_MS / 20 };

static void (*deliver)(struct shortage_origin origin);
static atomic_int waiting_process; /* that has a thread waiting for it to idle */

static _Thread_local struct {
    bool was_refused;  /* by the driver, since its last array */
    long long time_us; /* of its latest shortage, or 0 */
} thread;

void report_shortages_with(void (*given)(struct shortage_origin origin))
{
    deliver = given;
}

void note_refusal_of_cache(void)
{
    thread.was_refused = true;
}

__attribute__((hot)) void note_cache_success(struct record *record, uint32_t site)
{
    struct shortage *const shortage = &record->shortage;
    if (thread.was_refused && record->last.failure.code == CUDA_ERROR_OUT_OF_MEMORY)
        record->last.failure.code = 0;
    thread.was_refused = false;
    if (!thread.time_us)
        return;
    if (thread.time_us == shortage->time_us && site == shortage->site)
        shortage->is_pending = false;
    if (thread.time_us != shortage->time_us || !is_unrecovered(shortage, moment_now(record), true))
        thread.time_us = 0;
}

void report_unrecovered_shortage(struct record *record, bool is_failing)
{
    struct shortage *const shortage = &record->shortage;
    if (is_unrecovered(shortage, moment_now(record), is_failing) &&
        atomic_exchange(&shortage->is_pending, false))
        deliver((struct shortage_origin){shortage->site, shortage->time_us});
}

static long long busy_ms(void)
{
    struct timespec used = {0};
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    return used.tv_sec * 1000LL + used.tv_nsec / 1000000;
}

/* A notebook or a server outlives its exception. One that is getting ready to try again is busy. */
static void *report_when_idle(void *given)
{
    struct record *const record = given;
    while (is_unrecovered(&record->shortage, moment_now(record), false)) {
        const long long time_us = record->shortage.time_us;
        const long long before = busy_ms();
        sleep_ms(IDLE_MS);
        if (busy_ms() - before < MOST_BUSY_MS && record->shortage.time_us == time_us)
            report_unrecovered_shortage(record, false);
    }
    waiting_process = 0;
    return NULL;
}

static void read_device(struct shortage *shortage)
{
    SCOPED_LISTENING;
    const struct driver *const driver = driver_if_loaded();
    size_t free_bytes = 0;
    size_t total_bytes = 0;
    if (!driver || driver->context_device(&shortage->device) != CUDA_SUCCESS)
        shortage->device = -1;
    else if (driver->memory_info(&free_bytes, &total_bytes) != CUDA_SUCCESS)
        total_bytes = 0;
    shortage->free_bytes = free_bytes;
    shortage->total_bytes = total_bytes;
}

void note_shortage(struct record *record, enum framework framework, uint64_t size, uint32_t site)
{
    struct shortage shortage = {.is_pending = true,
                                .framework = (uint8_t)framework,
                                .was_refused = thread.was_refused,
                                .site = site,
                                .size = size,
                                .moment = moment_now(record),
                                .time_us = wall_clock_us()};
    read_device(&shortage);
    keep_shortage(record, &shortage);
    thread.was_refused = false;
    thread.time_us = shortage.time_us;
    const int own = process_identity()->pid;
    if (atomic_exchange(&waiting_process, own) != own &&
        start_detached_thread(report_when_idle, record) != 0)
        waiting_process = 0;
}
