/* What was observed about a failure, and the pure rules that explain it. */
#ifndef DIAGNOSE_FACTS_H
#define DIAGNOSE_FACTS_H

#include "diagnose/driver_log.h"
#include "platform/machine.h"
#include "report/record.h"

#include <cucheck/doctor.h>

/* The status, the call and the device are in the report itself. */
struct facts {
    unsigned flags;
    const char *architectures; /* of the checking file, as "750,900"; may be "" */
    int last_error;            /* of the caller's runtime; -1 if unknown */
    int start_status;          /* why CUDA did not start; 0 if it did, or was not tried */
    int context_status;        /* what a harmless call gets now; -1 if not asked */
    bool launches_block;
    bool has_memory;
    size_t free_bytes;
    size_t total_bytes;
    int device_count;       /* -1 if unknown */
    struct driver_log log;  /* this thread's failures since its previous report */
    struct machine machine; /* set for statuses that the set-up can explain */
    struct cuda_libraries libraries;
};

void explain_failure(const struct facts *facts, cucheck_report *report);

/* Is this a status behind which a library hides whatever CUDA call failed inside it? */
bool hides_cuda_failure(cucheck_library library, int code);

static inline bool is_cuda_status(cucheck_library library)
{
    return library == CUCHECK_LIB_CUDA || library == CUCHECK_LIB_DRIVER;
}

static inline bool is_fault(int code)
{
    return cucheck_classify(CUCHECK_LIB_DRIVER, code) == CUCHECK_CLASS_CONTEXT_FATAL;
}

/* Whose is a failure in the log? The log has no mark for where a checked call began. */
enum attribution { NOT_THIS_CALL, PERHAPS_THIS_CALL, THIS_CALL };

/* Judges the latest one. */
enum attribution attribute_latest(const struct facts *facts, const cucheck_report *report);

/* The first function called in `call`, or "". */
void called_function(const char *call, char *name, size_t size);
bool is_launch(const struct logged_failure *failure);

/* The runtime function that is known to make this driver call, or NULL. */
const char *runtime_twin(const char *driver_function);

struct finding {
    cucheck_severity severity;
    const char *topic;
    char text[768];
    char fix[320];
};

/* Why CUDA answers `status` on this machine; false if the facts do not show it. */
bool explain_start(const struct machine *machine, int status, int runtime_version,
                   struct finding *finding);
bool explain_mixed_libraries(const struct cuda_libraries *libraries, struct finding *finding);

/* For "%d.%d", from 13000. */
#define MAJOR_MINOR(version) (int)((version) / 1000), (int)((version) % 1000 / 10)

#endif
