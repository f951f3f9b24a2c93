#include "agent/registry/driver_use.h"

#include "cuda/driver.h"

#include <pthread.h>
#include <stdatomic.h>

static bool is_child;
static atomic_bool has_begun;
static bool (*is_faulted)(void);

static void after_fork(void)
{
    is_child = has_begun;
}

void prepare_driver_use(bool (*has_faulted)(void))
{
    is_faulted = has_faulted;
    pthread_atfork(NULL, NULL, after_fork);
}

void note_driver_use(void)
{
    has_begun = true;
}

bool is_forked_off(void)
{
    return is_child;
}

bool may_call_driver(void)
{
    return !is_child && !is_faulted() && driver_if_loaded();
}
