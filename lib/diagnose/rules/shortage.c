/* Running out of memory where a framework's cache has most of it: which lines hold it, and whether
 * it has leaked, lies in pieces, or is simply needed. */
#include "diagnose/rules/shortage.h"

#include "diagnose/match/memory_use.h"
#include "diagnose/phrases/buffers.h"

#include <stdlib.h>

static const struct wording {
    const char *name;
    const char *array;
    const char *limit;
    const char *release;
    const char *against_fragments;
    const char *leak;
} wordings[FRAMEWORK_COUNT] = {
    [NO_FRAMEWORK] = {"the program", "buffer", "", "", "", ""},
    [PYTORCH] = {"PyTorch", "tensor", "torch.cuda.set_per_process_memory_fraction",
                 "torch.cuda.empty_cache()",
                 ", or set PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True",
                 "; a result that has a grad_fn keeps its whole step's tensors, so keep its "
                 ".item() or .detach() instead"},
    [CUPY] = {"CuPy", "array", "its pool's set_limit, or CUPY_GPU_MEMORY_LIMIT",
              "its pool's free_all_blocks()", "", ""},
};

struct situation {
    const struct record *record;
    cucheck_report *report;
    enum framework framework; /* that failed; none for a call of the driver */
    uint64_t size;            /* 0 if unknown */
    uint64_t free_bytes;
    uint64_t total_bytes; /* 0 if those two are unknown */
    bool is_capped;
    struct memory_use use;
    uint64_t held; /* by this process */
};

static struct size_text rough_size(uint64_t bytes)
{
    struct size_text size = format_size(bytes);
    if (bytes < 1 << 20)
        FORMAT(size.text, "%.30s", exact_size(bytes).text);
    return size;
}

static struct phrase count_arrays(uint64_t bytes, size_t count, enum framework framework)
{
    struct phrase phrase;
    FORMAT(phrase.text, "%s in %zu %s%s", rough_size(bytes).text, count, wordings[framework].array,
           count == 1 ? "" : "s");
    return phrase;
}

static struct phrase describe_line(const struct line_use *line)
{
    const enum framework framework = line->kind == PYTORCH_TENSOR ? PYTORCH
                                     : line->kind == CUPY_ARRAY   ? CUPY
                                                                  : NO_FRAMEWORK;
    return count_arrays(line->bytes, line->count, framework);
}

static bool is_fragmented(const struct cache_use *cache)
{
    return cache->scattered > cache->reserved / 5;
}

static void state_holdings(const struct situation *it)
{
    const struct cache_use *const outside = &it->use.caches[NO_FRAMEWORK];
    const uint64_t in_use = it->total_bytes - it->free_bytes;
    for (enum framework each = PYTORCH; each < FRAMEWORK_COUNT; each++) {
        const struct cache_use *const cache = &it->use.caches[each];
        char line[320];
        struct text text = text_in(line, sizeof line);
        text_printf(&text, "%s's cache has %s, and uses %s", wordings[each].name,
                    rough_size(cache->reserved).text,
                    count_arrays(cache->used, cache->array_count, each).text);
        if (is_fragmented(cache))
            text_printf(&text, "; %s is free between them, in pieces of at most %s",
                        rough_size(cache->scattered).text, rough_size(cache->largest_gap).text);
        if (cache->of_graphs)
            text_printf(&text, "; %s more was allocated for CUDA graphs",
                        rough_size(cache->of_graphs).text);
        if (cache->reserved)
            report_add_cause(it->report, "%s", line);
    }
    if (outside->reserved > it->held / 20)
        report_add_cause(it->report, "this process holds %s%s",
                         count_arrays(outside->used, outside->array_count, NO_FRAMEWORK).text,
                         outside->reserved < it->held ? " besides" : "");
    if (it->total_bytes && !it->is_capped && in_use > it->held)
        report_add_cause(it->report, "another %s of the GPU's memory is in use",
                         format_size(in_use - it->held).text);
}

static void note_holders(const struct situation *it, bool is_leak)
{
    for (size_t i = 0; i < MAX_HOLDERS && it->use.holders[i].bytes > it->held / 100; i++) {
        const struct line_use *const line = &it->use.holders[i];
        char words[320];
        struct text text = text_in(words, sizeof words);
        text_add(&text, describe_line(line).text);
        if (is_leak && line->accumulated > line->bytes / 2)
            text_printf(&text, ", kept from %zu passes of a loop", line->passes);
        text_add(&text, ", allocated at");
        struct trail *const trail =
            report_add_saved_note(it->report, "holder", words, site_in(it->record, line->site));
        if (trail)
            trail->is_brief = i > 0 || !is_leak;
    }
}

static void note_survivors(const struct situation *it)
{
    const struct line_use *const lines = it->use.pinners;
    char text[320];
    for (size_t i = 0; i < MAX_HOLDERS && lines[i].pinned > lines[0].pinned / 10; i++)
        note_briefly(it->report, "survivor",
                     FORMAT(text, "%s, beside %s that cannot be released, allocated at",
                            describe_line(&lines[i]).text, rough_size(lines[i].pinned).text),
                     site_in(it->record, lines[i].site));
}

static void advise_on_fragments(const struct situation *it)
{
    const struct cache_use *const cache = &it->use.caches[it->framework];
    const uint64_t within_reach = cache->scattered + (it->is_capped ? 0 : it->free_bytes);
    if (it->size && cache->largest_gap >= it->size)
        report_add_lead(it->report,
                        "a free piece is large enough, so the cache may be keeping it for another "
                        "stream or pool, or until work that record_stream named has finished: "
                        "allocate on fewer streams");
    else
        report_add_lead(it->report,
                        "%s: a segment goes back to the driver only when all of it is free; "
                        "allocate the survivors before the large temporaries, or move them to the "
                        "host%s",
                        it->size <= within_reach ? "this looks like fragmentation"
                                                 : "fragmentation may have a part in it",
                        wordings[it->framework].against_fragments);
}

/* Returns true if memory that no live array has may be the reason. */
static bool advise_on_unused_memory(const struct situation *it)
{
    const uint64_t in_use = it->total_bytes - it->free_bytes;
    const size_t earlier_hints = it->report->hints.count;
    for (enum framework each = PYTORCH; each < FRAMEWORK_COUNT; each++) {
        const struct cache_use *const cache = &it->use.caches[each];
        const uint64_t taken = cache->used + cache->scattered + cache->of_graphs;
        const uint64_t idle = cache->reserved > taken ? cache->reserved - taken : 0;
        if (cache->of_graphs > it->held / 5)
            report_add_lead(it->report, "a graph keeps its memory until it is deleted: keep fewer "
                                        "graphs, or let them share a pool");
        if (idle > it->held / 5 && each == it->framework)
            report_add_lead(it->report,
                            "%s of the cache holds no %s, and yet was not released: it may be of "
                            "another pool, or a capture may be under way",
                            format_size(idle).text, wordings[each].array);
        else if (idle > it->held / 5 && !it->is_capped)
            report_add_lead(it->report, "%s of %s's cache is of no use to others: call %s first",
                            format_size(idle).text, wordings[each].name, wordings[each].release);
    }
    if (!it->is_capped && in_use > it->held && in_use - it->held > it->total_bytes / 2)
        report_add_lead(it->report, "most of the GPU's memory is not in those buffers: see with "
                                    "nvidia-smi whether other processes have it");
    return it->report->hints.count > earlier_hints;
}

static void explain_use(const struct situation *it)
{
    const struct cache_use *const cache = &it->use.caches[it->framework];
    const bool is_too_large = it->size > it->held + (it->is_capped ? 0 : it->free_bytes);
    const bool is_leak = !is_too_large && it->use.accumulated > it->held / 4 &&
                         it->use.accumulated > 2 * cache->scattered;
    const bool has_fragments = !is_too_large && !is_leak && is_fragmented(cache);
    state_holdings(it);
    if (has_fragments)
        note_survivors(it);
    note_holders(it, is_leak);
    if (is_leak)
        report_add_lead(it->report,
                        "%s has piled up as a loop went round, which looks like a leak: look for a "
                        "list, a sum or an attribute that keeps each pass's result%s",
                        format_size(it->use.accumulated).text, wordings[it->framework].leak);
    if (has_fragments)
        advise_on_fragments(it);
    const bool has_advice = advise_on_unused_memory(it) || is_leak || has_fragments;
    if (it->total_bytes && it->size > it->total_bytes)
        report_add_lead(it->report, "that one request is larger than the GPU's whole memory: "
                                    "check its shape, or split the work");
    else if (is_too_large && !has_advice)
        report_add_lead(it->report, "that one request is larger than all that this process holds: "
                                    "check its shape, or split the work");
    else if (!has_advice)
        report_add_hint(it->report, "most of that memory is in use: use a smaller batch or type, "
                                    "or free what the holders allocate sooner");
    warn_of_cache(it->report, it->record, it->use.holders[0].site);
}

/* It frees the blocks, which may be NULL. */
static bool explain_blocks(struct situation *it, int device, struct block *blocks, size_t count)
{
    const bool is_known = blocks && find_memory_use(it->record, device, blocks, count, &it->use);
    free(blocks);
    if (!is_known)
        return false;
    for (size_t i = 0; i < FRAMEWORK_COUNT; i++) {
        it->held += it->use.caches[i].reserved;
        if (it->record->has_lost_objects)
            it->use.caches[i].scattered = 0; /* which may be the arrays that are missing */
    }
    explain_use(it);
    if (it->record->has_lost_objects)
        report_add_hint(it->report,
                        "the record had no room for some arrays, and they are not counted");
    return true;
}

bool name_holders_of_arrays(const struct facts *facts, cucheck_report *report)
{
    const struct argument *const size =
        facts->call ? find_argument(facts->call, ARGUMENT_SIZE) : NULL;
    struct situation it = {.record = facts->view.record,
                           .report = report,
                           .size = size ? size->value : 0,
                           .free_bytes = facts->has_memory ? facts->free_bytes : 0,
                           .total_bytes = facts->has_memory ? facts->total_bytes : 0};
    struct block *const blocks = calloc(MAX_BLOCKS, sizeof *blocks);
    return explain_blocks(&it, facts->device, blocks, blocks ? list_blocks(it.record, blocks) : 0);
}

static void state_request(const struct situation *it, int device)
{
    char line[320];
    struct text text = text_in(line, sizeof line);
    text_printf(&text, "%s could not allocate %s", wordings[it->framework].name,
                it->size ? rough_size(it->size).text : "memory");
    if (it->total_bytes) {
        text_printf(&text, ", %s the GPU had %s free of %s",
                    it->is_capped ? "though the driver refused nothing, and" : "and",
                    format_size(it->free_bytes).text, format_size(it->total_bytes).text);
        it->report->numbers[CUCHECK_NUMBER_FREE_BYTES] = (long long)it->free_bytes;
        it->report->numbers[CUCHECK_NUMBER_TOTAL_BYTES] = (long long)it->total_bytes;
    }
    it->report->numbers[CUCHECK_NUMBER_DEVICE] = device;
    report_add_cause(it->report, "%s", line);
}

bool rule_shortage(const struct facts *facts, cucheck_report *report)
{
    if (facts->source != SOURCE_SHORTAGE)
        return false;
    const struct record *const record = facts->view.record;
    const struct shortage shortage = record->shortage;
    const size_t count = shortage.block_count < MAX_BLOCKS ? shortage.block_count : MAX_BLOCKS;
    struct situation it = {.record = record,
                           .report = report,
                           .framework = shortage.framework % FRAMEWORK_COUNT,
                           .size = shortage.size,
                           .free_bytes = shortage.free_bytes,
                           .total_bytes = shortage.total_bytes};
    it.is_capped =
        record->follows_cache[it.framework] && !shortage.was_refused && it.size < it.free_bytes;
    state_request(&it, shortage.device);
    struct block *const blocks = calloc(count + 1, sizeof *blocks);
    if (blocks)
        memcpy(blocks, record->blocks_at_shortage, count * sizeof *blocks);
    explain_blocks(&it, shortage.device, blocks, count);
    if (it.is_capped)
        report_add_hint(report, "%s has probably reached a limit of its own: see %s",
                        wordings[it.framework].name, wordings[it.framework].limit);
    if (moment_now(record) > shortage.moment)
        report_add_hint(report, "the program launched more work afterwards, so it may have handled "
                                "this, and failed for another reason");
    return true;
}
