/* What the program made and never freed. */
#include "diagnose/rules/rules.h"

#include "diagnose/phrases/places.h"

#include <inttypes.h>

static const struct wording {
    const char *name;
    const char *release;
} wordings[LEAK_KIND_COUNT] = {
    [LEAKED_DEVICE_BUFFER] = {"device buffer", "cudaFree"},
    [LEAKED_MANAGED_BUFFER] = {"managed buffer", "cudaFree"},
    [LEAKED_PINNED_BUFFER] = {"pinned buffer", "cudaFreeHost"},
    [LEAKED_REGISTERED_BUFFER] = {"registered buffer", "cudaHostUnregister"},
    [LEAKED_POOL_BUFFER] = {"stream-ordered buffer", "cudaFreeAsync"},
    [LEAKED_PHYSICAL_MEMORY] = {"physical allocation", "cuMemRelease"},
    [LEAKED_ARRAY] = {"CUDA array", "cudaFreeArray or cudaFreeMipmappedArray"},
    [LEAKED_STREAM] = {"stream", "cudaStreamDestroy"},
    [LEAKED_EVENT] = {"event", "cudaEventDestroy"},
    [LEAKED_GRAPH] = {"graph", "cudaGraphDestroy"},
    [LEAKED_RUNNABLE_GRAPH] = {"executable graph", "cudaGraphExecDestroy"},
};

bool rule_leak(const struct facts *facts, cucheck_report *report)
{
    const struct leak *const leak = facts->leak;
    if (!leak)
        return false;
    const struct wording *const wording = &wordings[leak->kind % LEAK_KIND_COUNT];
    const bool is_one = leak->count == 1;
    char size[64] = "";
    if (leak->bytes)
        FORMAT(size, " of %.40s%s", exact_size(leak->bytes).text, is_one ? "" : " in all");
    report_add_cause(report, "%" PRIu64 " %s%s%s %s never freed", leak->count, wording->name,
                     is_one ? "" : "s", size, is_one ? "was" : "were");
    report_add_hint(report,
                    "free %s on every way out, as with %s; a global's destructor may run too late, "
                    "after CUDA has shut down",
                    is_one ? "it" : "them", wording->release);
    if (facts->view.record->injection.status)
        report_add_saved_note(
            report, "injected", "",
            site_in(facts->view.record, facts->view.record->injection.latest.site));
    return true;
}
