#include "sink/delivery.h"

#include "os/clock.h"
#include "os/lock.h"
#include "sink/log.h"

#include <stdatomic.h>

static _Thread_local cucheck_sink thread_sink;
static _Thread_local unsigned sinks_entered;

DEFINE_LOCK(deliveries)
static cucheck_sink process_sink;
static unsigned long generation = 1;
static struct delivery *under_way;

/* Lets folded repeats to the default log do without the lock. */
static atomic_bool has_process_sink;

static void forget_other_threads(void)
{
    for (struct delivery **link = &under_way; *link;) {
        if (pthread_equal((*link)->thread, pthread_self()))
            link = &(*link)->next;
        else
            *link = (*link)->next;
    }
}

__attribute__((constructor(101))) static void watch_fork(void)
{
    pthread_atfork(NULL, NULL, forget_other_threads);
}

static void add_to_list(struct delivery *delivery)
{
    delivery->listed = true;
    delivery->thread = pthread_self();
    delivery->next = under_way;
    under_way = delivery;
}

void delivery_announce(struct delivery *delivery)
{
    if (delivery->listed)
        return;
    lock_deliveries();
    add_to_list(delivery);
    unlock_deliveries();
}

void delivery_begin(struct delivery *delivery, const cucheck_sink *requested, bool nested)
{
    *delivery = (struct delivery){0};
    if (!nested)
        delivery->sink = requested && requested->write ? *requested : thread_sink;
    if (!nested && !delivery->sink.write && atomic_load(&has_process_sink)) {
        lock_deliveries();
        delivery->sink = process_sink;
        delivery->generation = generation;
        add_to_list(delivery);
        unlock_deliveries();
    }
    if (!delivery->sink.write)
        delivery->sink = default_log_sink();
}

static void pass_to_default_log(const cucheck_report *report)
{
    const cucheck_sink fallback = default_log_sink();
    fallback.write(report, fallback.data);
}

void delivery_write(struct delivery *delivery, const cucheck_report *report)
{
    delivery->in_sink = report;
    sinks_entered++;
    if (delivery->sink.write(report, delivery->sink.data) != 0)
        pass_to_default_log(report);
}

void delivery_end(struct delivery *delivery)
{
    if (!delivery->listed)
        return;
    sinks_entered -= delivery->in_sink != NULL;
    lock_deliveries();
    struct delivery **link = &under_way;
    while (*link != delivery)
        link = &(*link)->next;
    *link = delivery->next;
    unlock_deliveries();
}

/* Is another thread delivering? With `before`, only to a process sink older than that. */
static bool others_are_busy(unsigned long before)
{
    bool busy = false;
    lock_deliveries();
    for (const struct delivery *other = under_way; other && !busy; other = other->next)
        busy = !pthread_equal(other->thread, pthread_self()) &&
               (!before || (other->generation && other->generation < before));
    unlock_deliveries();
    return busy;
}

void delivery_settle(void)
{
    const cucheck_report *interrupted = NULL;
    lock_deliveries();
    for (struct delivery *own = under_way; own; own = own->next)
        if (pthread_equal(own->thread, pthread_self()) && own->in_sink)
            interrupted = own->in_sink;
    unlock_deliveries();
    if (interrupted)
        pass_to_default_log(interrupted);

    const double deadline = monotonic_ms() + 3000;
    while (others_are_busy(0) && monotonic_ms() < deadline)
        sleep_ms(1);
}

cucheck_sink cucheck_set_sink(cucheck_sink sink)
{
    lock_deliveries();
    const cucheck_sink previous = process_sink;
    const unsigned long current = ++generation;
    process_sink = sink;
    atomic_store(&has_process_sink, sink.write != NULL);
    unlock_deliveries();
    while (sinks_entered == 0 && others_are_busy(current))
        sleep_ms(0.05);
    return previous;
}

cucheck_sink cucheck_set_thread_sink(cucheck_sink sink)
{
    const cucheck_sink previous = thread_sink;
    thread_sink = sink;
    return previous;
}
