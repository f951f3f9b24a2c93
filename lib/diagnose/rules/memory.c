/* One status stands for a full GPU, a capped pool, the host's memory and the address space. */
#include "diagnose/rules/rules.h"

#include "diagnose/phrases/buffers.h"
#include "diagnose/rules/shortage.h"

enum resource { UNKNOWN_RESOURCE, DEVICE_MEMORY, POOL, MANAGED_MEMORY, PINNED_MEMORY, ADDRESSES };

/* `function` is as likely_function gives it. */
static enum resource resource_of(const char *function)
{
    static const struct {
        const char *function;
        enum resource resource;
    } rows[] = {
        {"Malloc", DEVICE_MEMORY},
        {"MemAlloc", DEVICE_MEMORY},
        {"MallocPitch", DEVICE_MEMORY},
        {"MemAllocPitch", DEVICE_MEMORY},
        {"Malloc3D", DEVICE_MEMORY},
        {"DevicePrimaryCtxRetain", DEVICE_MEMORY},
        {"MallocAsync", POOL},
        {"MemAllocAsync", POOL},
        {"MallocFromPoolAsync", POOL},
        {"MemAllocFromPoolAsync", POOL},
        {"MallocManaged", MANAGED_MEMORY},
        {"MemAllocManaged", MANAGED_MEMORY},
        {"MallocHost", PINNED_MEMORY},
        {"MemAllocHost", PINNED_MEMORY},
        {"HostAlloc", PINNED_MEMORY},
        {"MemHostAlloc", PINNED_MEMORY},
        {"HostRegister", PINNED_MEMORY},
        {"MemHostRegister", PINNED_MEMORY},
        {"MemAddressReserve", ADDRESSES},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (strcmp(function, rows[i].function) == 0)
            return rows[i].resource;
    return UNKNOWN_RESOURCE;
}

struct amounts {
    char text[80];
};

static const char *name_device(const struct facts *facts)
{
    return facts->memory_kind == MIG_SLICE ? "this MIG slice" : "the GPU";
}

static struct amounts record_amounts(const struct facts *facts, cucheck_report *report)
{
    struct amounts amounts;
    report->numbers[CUCHECK_NUMBER_FREE_BYTES] = (long long)facts->free_bytes;
    report->numbers[CUCHECK_NUMBER_TOTAL_BYTES] = (long long)facts->total_bytes;
    FORMAT(amounts.text, "%s free of %s", format_size(facts->free_bytes).text,
           format_size(facts->total_bytes).text);
    return amounts;
}

/* Could `ulimit -v` refuse what the GPU has room for? */
static bool addresses_are_short(const struct facts *facts, enum resource resource)
{
    const struct address_space *const space = &facts->addresses;
    const bool is_on_gpu = resource == DEVICE_MEMORY || resource == POOL;
    return space->limit && (!is_on_gpu || space->limit < space->used + facts->free_bytes);
}

/* Returns false for memory of the GPU's. */
static bool explain_other_resource(const struct facts *facts, enum resource resource,
                                   cucheck_report *report)
{
    static const struct {
        const char *what;
        const char *advice;
    } words[] = {
        [MANAGED_MEMORY] = {"managed memory, which may exceed the GPU's",
                            "check the size for overflow, and the host's free memory"},
        [PINNED_MEMORY] =
            {"page-locked memory of the host, not the GPU",
             "check the size, the host's free memory and `ulimit -l`; pin less at a time"},
        [ADDRESSES] = {"a range of addresses, which takes no GPU memory",
                       "reserve less, and free ranges that are no longer needed"},
    };
    if (!words[resource].what)
        return false;
    const char *const what = facts->memory_kind == SHARED_WITH_HOST && resource != ADDRESSES
                                 ? "memory that the host and the GPU share"
                                 : words[resource].what;
    if (facts->call)
        report_add_cause(report, "the call was refused %s", what);
    else
        report_add_lead(report, "what ran out was probably %s", what);
    report_add_hint(report, "%s", words[resource].advice);
    return true;
}

static bool takes_all_that_is_free(const struct facts *facts, uint64_t size)
{
    return size <= facts->free_bytes && facts->free_bytes - size < facts->free_bytes / 100;
}

static void explain_gpu_memory(const struct facts *facts, enum resource resource,
                               cucheck_report *report)
{
    const struct amounts amounts = record_amounts(facts, report);
    const struct argument *const size =
        facts->call ? find_argument(facts->call, ARGUMENT_SIZE) : NULL;
    /* A stored status may be of any resource, and any age. */
    const bool says_memory =
        facts->is_vague
            ? cucheck_classify(facts->library, facts->code) == CUCHECK_CLASS_OUT_OF_MEMORY
            : resource != UNKNOWN_RESOURCE && (facts->call || facts->text.is_cuda) &&
                  !is_left_over(facts);
    if (size && size->value > facts->free_bytes)
        report_add_cause(report, "the call asked for %s, and %s has %s",
                         exact_size(size->value).text, name_device(facts), amounts.text);
    else if (is_nearly_full(facts) && says_memory)
        report_add_cause(report, "%s's memory is nearly full: %s", name_device(facts),
                         amounts.text);
    else if (is_nearly_full(facts))
        report_add_lead(report, "%s may be out of memory: it has %s", name_device(facts),
                        amounts.text);
    else if (facts->call && resource == DEVICE_MEMORY && !addresses_are_short(facts, resource))
        report_add_cause(report, "the call was refused %s%sdevice memory, with %s",
                         size ? exact_size(size->value).text : "", size ? " of " : "",
                         amounts.text);
    else
        report_add_lead(report, "%s now has %s, which may be less than was asked for",
                        name_device(facts), amounts.text);
    if (facts->memory_kind == SHARED_WITH_HOST)
        report_add_cause(report, "this GPU shares the host's memory, so those numbers count the "
                                 "host's use too");
    if (size && takes_all_that_is_free(facts, size->value))
        report_add_lead(report, "the driver keeps back some of what it counts as free, so ask for "
                                "less than cudaMemGetInfo gives");
}

static void note_holder(const struct record *record, const struct holder *holder,
                        cucheck_report *report)
{
    char text[320];
    report_add_saved_note(report, "holder",
                          FORMAT(text, "%s in %zu buffer%s", exact_size(holder->bytes).text,
                                 holder->count, holder->count == 1 ? "" : "s"),
                          site_in(record, holder->site));
}

/* Returns true if it has advised. */
static bool name_holders(const struct facts *facts, cucheck_report *report)
{
    enum { MANY_BUFFERS = 8 };
    const struct record *const record = facts->view.record;
    if (record->has_arrays && name_holders_of_arrays(facts, report))
        return true;
    const struct holdings own =
        count_holdings(record, facts->device, facts->memory_kind == SHARED_WITH_HOST);
    const struct holder *const largest = &own.largest[0];
    const uint64_t used = facts->total_bytes - facts->free_bytes;
    const uint64_t others = used > own.bytes ? used - own.bytes : 0;
    if (facts->has_memory)
        report_add_cause(report, "this process holds %s in %zu buffer%s; another %s is in use",
                         format_size(own.bytes).text, own.count, own.count == 1 ? "" : "s",
                         format_size(others).text);
    for (size_t i = 0; i < MAX_HOLDERS && own.largest[i].bytes; i++)
        note_holder(record, &own.largest[i], report);
    const bool is_leak = largest->count >= MANY_BUFFERS &&
                         largest->freed_count < largest->count / 2 &&
                         largest->bytes > own.bytes / 4 && own.bytes > facts->free_bytes;
    const bool is_cached = warn_of_cache(report, record, largest->site);
    if (is_leak && is_cached)
        report_add_lead(
            report, "the cache grew most at the first holder: look for arrays from there that are "
                    "kept too long, such as results that still hold their gradients' history");
    else if (is_leak)
        report_add_lead(report,
                        "the first holder has %zu buffers and has freed %zu, which looks like a "
                        "leak: free them, or allocate once and reuse",
                        largest->count, largest->freed_count);
    else if (facts->has_memory && others > facts->total_bytes / 2)
        report_add_lead(report, "most of %s's memory is not in those buffers: %s",
                        name_device(facts),
                        facts->memory_kind == SHARED_WITH_HOST
                            ? "the host's programs and its file cache use it too; see `free -h`"
                            : "see with nvidia-smi whether other processes have it; if this one "
                              "does, look at its pools, arrays and managed memory");
    else
        return false;
    return true;
}

bool rule_out_of_memory(const struct facts *facts, cucheck_report *report)
{
    const bool is_suspected =
        facts->is_vague && (is_nearly_full(facts) ||
                            (facts->suspect && facts->suspect->code == CUDA_ERROR_OUT_OF_MEMORY));
    if (!is_status(facts, CUDA_ERROR_OUT_OF_MEMORY) && !is_suspected)
        return false;
    const enum resource resource = resource_of(likely_function(facts));
    if (addresses_are_short(facts, resource))
        report_add_lead(report,
                        "`ulimit -v` may be the reason: it allows this process %s of addresses, %s "
                        "are taken, and every kind of CUDA memory needs them",
                        format_size(facts->addresses.limit).text,
                        format_size(facts->addresses.used).text);
    if (explain_other_resource(facts, resource, report))
        return true;

    if (resource == POOL && facts->call)
        report_add_cause(report, "the memory pool could not supply the allocation");
    if (resource == POOL && !is_nearly_full(facts))
        report_add_lead(report, "the pool may have reached its own limit, maxSize");
    if (facts->has_memory)
        explain_gpu_memory(facts, resource, report);
    else if (facts->memory_kind == MIG_SLICE)
        report_add_hint(report, "this device is a MIG slice, which has only a part of its GPU's "
                                "memory: nvidia-smi shows how much");
    if (facts->view.record && name_holders(facts, report))
        return true;
    if (facts->memory_kind == SHARED_WITH_HOST)
        report_add_hint(report, "ask for less, or free some of the host's memory: see `free -h`");
    else
        report_add_hint(report, "%s", cucheck_hint(CUCHECK_LIB_CUDA, CUDA_ERROR_OUT_OF_MEMORY));
    return true;
}
