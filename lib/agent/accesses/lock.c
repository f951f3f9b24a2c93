#include "agent/accesses/lock.h"

#include "os/lock.h"

DEFINE_LOCK(shared)

void lock_accesses(void)
{
    lock_shared();
}

void unlock_accesses(void)
{
    unlock_shared();
}
