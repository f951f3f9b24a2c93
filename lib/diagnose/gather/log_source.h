/* Getting the log out of the driver. */
#ifndef DIAGNOSE_GATHER_LOG_SOURCE_H
#define DIAGNOSE_GATHER_LOG_SOURCE_H

#include "cuda/driver.h"
#include "diagnose/gather/driver_log.h"

/* This thread's failures since it last read or skipped the log. */
void read_own_log(const struct driver *driver, struct driver_log *log, bool is_recording);

/* All of this thread's failures that the log still has. They stay there to be read. */
void peek_at_own_log(const struct driver *driver, struct driver_log *log);

/* Is it certain that there are none? This does not call the driver. */
bool own_log_is_quiet(void);

/* For the entries that a diagnosis leaves. */
void skip_own_log(const struct driver *driver);

/* The latest failure of cuInit on any thread. It stands for the life of the process. */
bool find_init_failure(const struct driver *driver, struct failed_call *failure);

#endif
