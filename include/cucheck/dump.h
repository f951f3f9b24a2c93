/* Naming a faulting kernel and its line from the driver's GPU core dump. */
#ifndef CUCHECK_DUMP_H
#define CUCHECK_DUMP_H

#include "sink.h"

CUCHECK_BEGIN_C_

/* Does what CUCHECK_BLAME=1 does: a kernel fault is reported to the process's sink, on a thread
 * of the driver, and the driver then ends the process with SIGABRT.
 *
 * Call it on the main thread, before the first CUDA call and before starting threads: it changes
 * the environment. It starts one sleeping thread. If it cannot work, it reports why. */
CUCHECK_API cucheck_status cucheck_enable_blame(void);

/* Reports the fault in the dump at `path`; needs no GPU. `sink` may be NULL for the usual one.
 * A dump names no process: pass the `pid` and `rank` of the one that wrote it on this host, or -1.
 * If the file cannot be read, reports that instead and returns CUCHECK_ERROR_BAD_DUMP. */
CUCHECK_API cucheck_status cucheck_report_dump(const char *path, int pid, int rank,
                                               const cucheck_sink *sink);

CUCHECK_END_C_

#endif
