#include "agent/host_watch/threads.h"

#include "os/other_stack.h"
#include "os/process.h"

#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>

enum { SPARE_STACK_SIZE = 1 << 20 };

static pthread_key_t key;
static struct watched_thread *_Atomic threads; /* never freed, so it is read with no lock */

static void release_thread(void *data)
{
    struct watched_thread *const thread = data;
    thread->buffer_count = 0; /* it may have been cancelled in a call */
    thread->life++;
    thread->is_taken = false;
}

bool prepare_watched_threads(void)
{
    return pthread_key_create(&key, release_thread) == 0;
}

static void *map_zeros(size_t size)
{
    void *const memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

static struct watched_thread *take_thread(void)
{
    for (struct watched_thread *each = threads; each; each = each->next)
        if (!each->is_taken && !atomic_exchange(&each->is_taken, true))
            return each;
    struct watched_thread *const made = map_zeros(sizeof *made);
    if (!made)
        return NULL;
    made->is_taken = true;
    made->next = threads;
    while (!atomic_compare_exchange_weak(&threads, &made->next, made))
        continue;
    return made;
}

struct watched_thread *own_watched_thread(void)
{
    struct watched_thread *self = pthread_getspecific(key);
    if (self)
        return self;
    self = take_thread();
    if (self)
        pthread_setspecific(key, self);
    return self;
}

void announce_call_buffer(struct watched_thread *self, struct span bytes)
{
    const size_t count = atomic_load_explicit(&self->buffer_count, memory_order_relaxed);
    const size_t place = count < MAX_CALL_BUFFERS ? count : MAX_CALL_BUFFERS - 1;
    if (place < count)
        bytes =
            span_around(bytes, (struct span){self->buffers[place].start, self->buffers[place].end});
    /* The place is claimed first, since a signal handler may make a call of its own. */
    atomic_store_explicit(&self->buffer_count, place + 1, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst);
    atomic_store_explicit(&self->buffers[place].start, bytes.start, memory_order_relaxed);
    /* With a full barrier: either a new watch sees this, or the caller sees that watch. */
    self->buffers[place].end = bytes.end;
}

void visit_call_buffers(void (*visit)(struct span bytes, void *data), void *data)
{
    for (const struct watched_thread *each = threads; each; each = each->next) {
        for (size_t i = 0; i < each->buffer_count; i++) {
            const uint64_t end = each->buffers[i].end;
            visit((struct span){each->buffers[i].start, end}, data);
        }
    }
}

struct spare_call {
    void (*function)(void *data);
    void *data;
};

/* The kernel takes the alternate stack for free by now, and would put the next signal's frame on
 * top of this one's. */
static void call_without_alternate_stack(void *data)
{
    const struct spare_call *const call = data;
    stack_t alternate = {.ss_flags = SS_DISABLE};
    syscall(SYS_sigaltstack, &(stack_t){.ss_flags = SS_DISABLE}, &alternate);
    call->function(call->data);
    if (!((unsigned)alternate.ss_flags & SS_DISABLE))
        syscall(SYS_sigaltstack, &alternate, NULL);
}

void call_on_spare_stack(struct watched_thread *self, void (*function)(void *data), void *data)
{
    if (!self->spare_stack)
        self->spare_stack = map_zeros(SPARE_STACK_SIZE);
    if (!self->spare_stack || self->is_on_spare_stack) {
        function(data);
        return;
    }
    self->is_on_spare_stack = true;
    other_stack_bottom = self->spare_stack;
    call_on_stack(&(struct spare_call){function, data}, call_without_alternate_stack,
                  self->spare_stack + SPARE_STACK_SIZE);
    other_stack_bottom = NULL;
    self->is_on_spare_stack = false;
}

void forget_other_threads(void)
{
    const struct watched_thread *const self = pthread_getspecific(key);
    for (struct watched_thread *each = threads; each; each = each->next) {
        if (each != self) {
            each->step = (struct step){0};
            each->is_on_spare_stack = false;
            release_thread(each);
        }
    }
}
