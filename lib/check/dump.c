/* A GPU core dump as a source of failures. */
#include "check/failure.h"

#include <cucheck/dump.h>

cucheck_status cucheck_report_dump(const char *path, int pid, int rank, const cucheck_sink *sink)
{
    struct dump dump = {.pid = pid, .rank = rank};
    struct failure failure = {.sink = sink};
    char message[MAX_STRING];
    const bool readable =
        core_open(&dump.core, path ? path : "") && find_fault(&dump.core, &dump.fault);
    if (readable) {
        failure.library = CUCHECK_LIB_CUDA;
        failure.code = exception_of(dump.fault.exception)->status;
        failure.seen = (struct observation){.source = SOURCE_DUMP, .dump = &dump};
    } else {
        failure.library = CUCHECK_LIB_SELF;
        failure.code = CUCHECK_ERROR_BAD_DUMP;
        failure.seen.source = SOURCE_FILE;
        failure.message = FORMAT(message, "cannot read \"%.1500s\" as a GPU core dump: %s",
                                 path ? path : "", dump.core.problem);
    }
    report_failure(&failure);
    core_close(&dump.core);
    return readable ? CUCHECK_OK : already_reported(CUCHECK_ERROR_BAD_DUMP);
}
