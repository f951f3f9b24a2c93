#include "diagnose/match/suspects.h"

#include "diagnose/match/callers.h"
#include "diagnose/match/fault_address.h"
#include "symbols/demangle.h"
#include "util/hash.h"
#include "util/text.h"

#include <ctype.h>

enum { MOST_EXAMINED = 2048, MOST_WORDS_PLACED = 1 << 18, LEAST_REACH = 1 << 21 };

struct search {
    const struct facts *facts;
    struct suspects found;
    size_t examined;
    size_t words_placed;
    uint64_t seen[2 * MOST_EXAMINED];
};

/* A loop makes the same launch again and again, and placing its pointers takes time. */
static bool is_new(struct search *search, const struct run *run)
{
    uint64_t hash = hash_number(hash_number(run->kernel_hash, run->site), run->node_site);
    for (size_t i = 0; run->arguments && i < run->parameters->count; i++) {
        const struct parameter parameter = run->parameters->each[i];
        for (size_t at = 0; at < parameter.size; at += WORD)
            hash = hash_number(hash,
                               read_bits(run->arguments + parameter.offset + at,
                                         at + WORD < parameter.size ? WORD : parameter.size - at));
    }
    hash |= 1U;
    size_t place = (hash >> 32U) % COUNT_OF(search->seen);
    while (search->seen[place] && search->seen[place] != hash)
        place = (place + 1) % COUNT_OF(search->seen);
    const bool was_seen = search->seen[place];
    search->seen[place] = hash;
    return !was_seen;
}

/* PyTorch's kernels that assert on the indices, labels or probabilities that they are given. */
static bool checks_its_input(const char *symbol)
{
    static const char *const marks[] = {"nll_loss", "NLLLoss",   "cross_entropy", "index",
                                        "gather",   "embedding", "Embedding",     "multinomial",
                                        "assert",   "scatter"};
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (strstr(symbol, marks[i]) && !strstr(symbol, "_with_index")) /* as for arange */
            return true;
    return false;
}

/* The driver prints the function that an assert is in, which is often the kernel itself. */
static bool is_function_of(const struct assertion *assertion, const char *kernel)
{
    const char *const found = strstr(assertion->function, kernel);
    return *kernel && found && (found == assertion->function || strchr(" :", found[-1])) &&
           strchr("<(", found[strlen(kernel)]);
}

/* An assert in a lambda names no kernel, but PyTorch's ScatterGatherKernel.cu has
 * _scatter_gather_elementwise_kernel. */
static bool is_named_like_file(const struct assertion *assertion, const char *kernel)
{
    const char *file = file_name_of(assertion->file);
    const char *const end = strstr(file, "Kernel.cu");
    for (; end && file < end; file++, kernel++) {
        kernel += strspn(kernel, "_");
        if (tolower((unsigned char)*file) != *kernel)
            return false;
    }
    return end && *kernel == '_';
}

static enum kernel_kind kind_of(const struct facts *facts, const struct run *run)
{
    const struct assertion *const assertion = &facts->dump.assertion;
    if (*assertion->condition) {
        char kernel[8192];
        const struct signature signature =
            read_signature(demangle(run->symbol, kernel, sizeof kernel), 0);
        if (is_function_of(assertion, signature.name))
            return NAMED_BY_ASSERTION;
        if (is_named_like_file(assertion, signature.name))
            return NAMED_LIKE_ASSERTS_FILE;
    }
    if (!is_launched_by_library(facts->view.record, run))
        return OWN_KERNEL;
    return facts->code == CUDA_ERROR_ASSERT && checks_its_input(run->symbol) ? CHECKS_ITS_INPUT
                                                                             : LIBRARY_KERNEL;
}

/* How far from the page the word leads; UINT64_MAX if that is too far to mean anything. */
static uint64_t distance_to_page(const struct facts *facts, const struct suspect *suspect,
                                 const struct pointer *word)
{
    const struct location *const place = &word->place;
    const bool has_buffer = place->buffer.kind != NO_OBJECT;
    const struct extent target =
        has_buffer ? extent_of(&place->buffer) : (struct extent){place->address, 1};
    const uint64_t distance = distance_between(target, faulting_page(facts));
    if (distance > LEAST_REACH && distance > target.size)
        return UINT64_MAX;
    /* Most kernels have a pointer into each of a cache's buffers, and a zero somewhere. */
    const bool is_common =
        has_buffer ? distance && suspect->kind == LIBRARY_KERNEL &&
                         cache_at(facts->view.record, place->buffer.born_site)
                   : !word->is_declared && (place->is == AT_ZERO || (word->is_member && distance));
    return is_common ? UINT64_MAX : distance;
}

static void compare_with_page(const struct facts *facts, const struct arguments *arguments,
                              struct suspect *suspect)
{
    for (struct pointer each = {0}; next_word(arguments, &each);) {
        const uint64_t distance = distance_to_page(facts, suspect, &each);
        const enum evidence evidence =
            distance == 0 && each.place.is != AT_ZERO ? POINTS_AT_PAGE : POINTS_NEAR_PAGE;
        if (distance < suspect->distance && (!arguments->is_copy || evidence == POINTS_AT_PAGE)) {
            suspect->evidence = evidence;
            suspect->pointer = each;
            suspect->distance = distance;
        }
    }
}

/* A library's kernels take null, host and unset pointers that they never use. */
static void find_bad_pointer(const struct arguments *arguments, struct suspect *suspect)
{
    static const enum evidence evidence_of[] = {[IS_NULL] = HAS_NULL,
                                                [IS_STRANGE] = HAS_STRANGE_POINTER,
                                                [LOOKS_BAD] = LOOKS_LIKE_BAD_POINTER,
                                                [IS_BAD] = HAS_BAD_POINTER};
    for (struct pointer each = {0}; next_pointer(arguments, &each);) {
        const enum doubt doubt = doubt_about(arguments, &each);
        const bool counts = suspect->kind == OWN_KERNEL || each.place.is == IN_ENDED_BUFFER ||
                            (each.place.is == AT_ZERO && doubt == LOOKS_BAD);
        if (counts && evidence_of[doubt] > suspect->evidence) {
            suspect->evidence = evidence_of[doubt];
            suspect->pointer = each;
        }
    }
}

static void find_misaligned_pointer(const struct arguments *arguments, struct suspect *suspect)
{
    for (struct pointer each = {0}; !suspect->evidence && next_pointer(arguments, &each);) {
        const unsigned size = arguments->signature.pointees[each.number - 1].size;
        if (size && each.place.address % size) {
            suspect->evidence = HAS_MISALIGNED_POINTER;
            suspect->pointer = each;
        }
    }
}

/* Only some statuses come from a bad pointer. A copy that faults gives the vaguest. */
static bool may_come_from_pointer(int status, const struct run *run)
{
    return status == CUDA_ERROR_ILLEGAL_ADDRESS || !is_fault(status) ||
           status == CUDA_ERROR_UNKNOWN || (run->is_copy && status == CUDA_ERROR_LAUNCH_FAILED);
}

/* Under the guard a graph's copy does, so a page that it faults in is in no buffer. */
static bool may_use_second_mapping(const struct facts *facts, const struct run *run)
{
    const struct guarded_range *const guard = &facts->view.record->guard;
    return run->is_copy && guard->size &&
           facts->dump.page_fault.start - guard->start >= guard->size;
}

static void find_evidence(const struct facts *facts, struct suspect *suspect)
{
    const struct arguments arguments = arguments_of(&facts->view, &suspect->run);
    if (facts->dump.fault && facts->dump.fault->exception == EXCEPTION_OUT_OF_RANGE)
        return; /* of shared or local memory */
    if (facts->code == CUDA_ERROR_MISALIGNED_ADDRESS)
        find_misaligned_pointer(&arguments, suspect);
    else if (facts->dump.page_fault.size && !may_use_second_mapping(facts, &suspect->run))
        compare_with_page(facts, &arguments, suspect);
    else if (may_come_from_pointer(facts->code, &suspect->run))
        find_bad_pointer(&arguments, suspect);
}

/* `older` was launched before `newer`. A fault is soon noticed, so of equals the newer is taken;
 * but bad input fails the first check that it meets. */
static bool outranks(const struct suspect *older, const struct suspect *newer)
{
    if (older->evidence != newer->evidence &&
        (older->evidence > HAS_NULL || newer->evidence > HAS_NULL || older->kind == newer->kind))
        return older->evidence > newer->evidence;
    if (older->kind != newer->kind)
        return older->kind > newer->kind;
    return older->distance < newer->distance || older->kind >= CHECKS_ITS_INPUT;
}

/* Each line is shown once, by its likeliest launch. */
static void insert(struct suspects *found, const struct suspect *suspect)
{
    size_t place = 0;
    while (place < found->count && !is_same_line(&found->each[place].run, &suspect->run))
        place++;
    found->has_others |= place == MOST_SUSPECTS;
    place -= place == MOST_SUSPECTS;
    if (place == found->count)
        found->count++;
    else if (!outranks(suspect, &found->each[place]))
        return;
    for (; place > 0 && outranks(suspect, &found->each[place - 1]); place--)
        found->each[place] = found->each[place - 1];
    found->each[place] = *suspect;
}

/* A dump that has nothing else still names its kernel. A report cuts a very long name. */
static bool may_be_named_kernel(const struct facts *facts, const struct run *run)
{
    enum { COMPARED = 1024 };
    char name[8192];
    return !has_only_kernel(facts) || run->is_copy || !run->kernel_hash ||
           strncmp(demangle(run->symbol, name, sizeof name), facts->dump.kernel, COMPARED) == 0;
}

static bool examine(const struct run *run, void *data)
{
    struct search *const search = data;
    if (run->is_finished || !is_new(search, run))
        return true;
    struct suspect suspect = {
        .run = *run, .distance = UINT64_MAX, .kind = kind_of(search->facts, run)};
    const bool is_possible = may_be_named_kernel(search->facts, run);
    if (is_possible)
        find_evidence(search->facts, &suspect);
    if (is_possible && (!run->is_copy || suspect.evidence != NO_EVIDENCE))
        insert(&search->found, &suspect);
    search->words_placed += run->arguments ? run->parameters->size / WORD : 0;
    const bool has_time =
        ++search->examined < MOST_EXAMINED && search->words_placed < MOST_WORDS_PLACED;
    search->found.has_others |= !has_time;
    return has_time;
}

struct suspects find_suspects(const struct facts *facts)
{
    struct search search = {.facts = facts};
    search.found.launches = visit_runs_and_copies(facts->view.record, examine, &search);
    return search.found;
}
