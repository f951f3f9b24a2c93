/* libcucheck: CUDA error reports that name the cause and the line, and scoped GPU timers.
 *
 * Includes no CUDA header, and may come before or after any of them. After them, the reports of a
 * few calls also have their numbers; see cucheck/refusals.h.
 * Names that end in an underscore serve the macros; do not use them. */
#ifndef CUCHECK_H
#define CUCHECK_H

#include "cucheck/check.h"
#include "cucheck/doctor.h"
#include "cucheck/dump.h"
#include "cucheck/error.h"
#include "cucheck/event.h"
#include "cucheck/jit.h"
#include "cucheck/measure.h"
#include "cucheck/report.h"
#include "cucheck/sink.h"
#include "cucheck/status.h"
#include "cucheck/timer.h"

#endif
