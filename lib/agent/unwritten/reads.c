#include "agent/unwritten/reads.h"

#include "agent/accesses/budget.h"
#include "agent/accesses/lock.h"
#include "agent/unwritten/contents.h"
#include "agent/unwritten/host_reads.h"
#include "agent/unwritten/pattern.h"
#include "agent/unwritten/verdict.h"

#include <stdlib.h>
#include <string.h>

enum { WORD_SIZE = sizeof(uint32_t), MOST_OUTPUTS = 8 };

/* A buffer that the kernel may write, with a sample of its writes there. */
struct output {
    struct table_key addresses;
    size_t count;
    struct access writes[MOST_DERIVED_WORDS];
    bool has_first_word; /* these two serve where no write is known */
    uint32_t first_word;
};

struct suspicion {
    struct access read;
    struct unwritten_use origin;
    size_t output_count;
    struct output outputs[MOST_OUTPUTS];
};

static uint64_t word_holding(uint64_t address)
{
    return address / WORD_SIZE * WORD_SIZE;
}

static bool read_word(struct device_bytes *memory, uint64_t address, uint32_t *word)
{
    return read_device_bytes(memory, word_holding(address), word, sizeof *word);
}

bool are_bytes_unwritten(struct device_bytes *memory, uint64_t address, size_t size)
{
    uint32_t first = 0;
    uint32_t last = 0;
    if (!read_word(memory, address, &first) || !read_word(memory, address + size - 1, &last))
        return false;
    lock_accesses();
    const struct tracked_buffer *const buffer = tracked_buffer_at(address);
    const bool is_unwritten =
        buffer && ((buffer->has_pattern && first == FRESH_WORD && last == FRESH_WORD) ||
                   is_derived_word(buffer, word_holding(address), first));
    unlock_accesses();
    return is_unwritten;
}

/* Best is one that is known to reach a result, and then one that the launch cannot have written. */
static const struct access *choose_read(const struct work *work, const struct footprint *footprint)
{
    uint64_t source = 0;
    for (size_t i = 0; !source && i < footprint->count; i++)
        source = footprint->each[i].computed_from;
    const struct access *best = NULL;
    for (size_t i = 0; i < footprint->count; i++) {
        const struct access *const each = &footprint->each[i];
        if (!each->is_unwritten || may_follow_flag(work, each))
            continue;
        if (source - each->address < each->size)
            return each;
        if (!best || (best->may_follow_write && !each->may_follow_write))
            best = each;
    }
    return best;
}

static bool find_origin(const struct work *work, const struct access *read,
                        struct device_bytes *memory, struct unwritten_use *origin)
{
    uint32_t word = 0;
    read_word(memory, read->address, &word);
    lock_accesses();
    const struct tracked_buffer *const buffer = tracked_buffer_at(read->address);
    if (buffer && is_derived_word(buffer, word_holding(read->address), word)) {
        *origin = buffer->derived->origin;
    } else if (buffer) {
        *origin = describe_unwritten(buffer, read->address);
        origin->reader = party_of(work, read, false);
    }
    unlock_accesses();
    return buffer != NULL;
}

static bool is_write_into(const struct access *access, struct table_key addresses)
{
    return access->kind != ACCESS_READ && access->address - addresses.start < addresses.size;
}

static bool is_computed(const struct access *write)
{
    return write->computed_from || write->is_unwritten;
}

/* Of the accesses to one address, as of a sum's terms, the next that is of most interest. */
static const struct access *next_write(const struct footprint *footprint,
                                       struct table_key addresses, size_t *index)
{
    const struct access *best = NULL;
    for (; *index < footprint->count; ++*index) {
        const struct access *const each = &footprint->each[*index];
        if (best && each->address != best->address)
            break;
        if (is_write_into(each, addresses) &&
            (!best || (each->kind == ACCESS_ATOMIC && is_computed(each))))
            best = each;
    }
    return best;
}

/* Evenly, from the first to the last; and the first that is known to be a result. */
static void sample_writes(const struct footprint *footprint, struct output *output)
{
    size_t total = 0;
    const struct access *write = NULL;
    const struct access *result = NULL;
    for (size_t i = 0; (write = next_write(footprint, output->addresses, &i)); total++)
        result = !result && is_computed(write) ? write : result;
    for (size_t i = 0, seen = 0; (write = next_write(footprint, output->addresses, &i)); seen++)
        if (output->count < MOST_DERIVED_WORDS &&
            (write == result || seen * (MOST_DERIVED_WORDS - 1) >= output->count * (total - 1)))
            output->writes[output->count++] = *write;
}

static void list_outputs(const struct work *work, const struct footprint *footprint,
                         struct device_bytes *memory, struct suspicion *suspicion)
{
    struct buffer_list buffers;
    lock_accesses();
    list_buffers_of(work, &buffers);
    for (size_t i = 0; i < buffers.count && suspicion->output_count < MOST_OUTPUTS; i++)
        suspicion->outputs[suspicion->output_count++].addresses = buffers.each[i]->addresses;
    unlock_accesses();
    for (size_t i = 0; i < suspicion->output_count; i++) {
        struct output *const output = &suspicion->outputs[i];
        sample_writes(footprint, output);
        output->has_first_word =
            !output->count && read_word(memory, output->addresses.start, &output->first_word);
    }
}

static bool leaves_buffers(const struct footprint *footprint)
{
    bool leaves = false;
    lock_accesses();
    for (size_t i = 0; footprint && !leaves && i < footprint->count; i++)
        leaves = !tracked_buffer_at(footprint->each[i].address);
    unlock_accesses();
    return leaves;
}

static enum memory_content read_as_it_is(void *memory, uint64_t address, void *bytes, size_t size)
{
    return read_device_bytes(memory, address, bytes, size) ? MEMORY_KNOWN : MEMORY_UNKNOWN;
}

/* Does the kernel go astray once it is given the pattern's own value? A masked index does not. */
static bool is_led_astray(const struct work *work, const struct footprint *footprint,
                          struct device_bytes *memory)
{
    const struct memory_view view = {memory, read_as_it_is};
    struct simulated_launch launch = work->launch;
    launch.memory = &view;
    struct footprint *const real =
        leaves_buffers(footprint) ? NULL : sample_footprint(&launch, SIMULATED_STEPS);
    const bool is_astray = leaves_buffers(real);
    if (real)
        free_footprint(real);
    return is_astray;
}

/* Many a kernel has one thread clear a total, and trusts that it comes before the others. */
static bool is_seen_to_be_reset(const struct footprint *footprint, const struct access *read)
{
    for (size_t i = 0; i < footprint->count; i++) {
        const struct access *const each = &footprint->each[i];
        if (read->address - each->address < each->size && each->kind != ACCESS_READ &&
            !each->is_unwritten)
            return true;
    }
    return false;
}

/* A framework's own kernels often read padding. */
static bool is_telling(const struct work *work, const struct unwritten_use *origin)
{
    return work->is_own || !is_array(origin->buffer.kind);
}

struct suspicion *suspect_launch(const struct work *work, const struct footprint *footprint,
                                 struct device_bytes *memory)
{
    const struct access *const index = &footprint->wild_index;
    const bool has_index = index->size && !work->name.is_node && !may_follow_flag(work, index);
    const struct access *const read = has_index ? index : choose_read(work, footprint);
    struct unwritten_use origin;
    if (!read || !find_origin(work, read, memory, &origin))
        return NULL;
    origin.is_proved = !work->name.is_node && is_led_astray(work, footprint, memory);
    origin.is_index = has_index || origin.is_proved;
    if (origin.is_index)
        judge_unwritten_use(&origin);
    struct suspicion *const suspicion = origin.is_proved ? NULL : calloc(1, sizeof *suspicion);
    if (!suspicion)
        return NULL;
    suspicion->read = *read;
    const bool is_atomic = read->kind == ACCESS_ATOMIC;
    const bool is_reset = is_atomic && is_seen_to_be_reset(footprint, read);
    suspicion->read.may_follow_write |=
        work->name.is_node || is_reset || (is_atomic && footprint->is_cut);
    suspicion->origin = origin;
    origin.is_unfinished = true;
    /* The first atomic to arrive finds the bytes unwritten, whichever thread's it is. */
    const bool is_certain =
        !work->name.is_node && (is_atomic ? !is_reset : !read->may_follow_write);
    if (is_certain && is_telling(work, &origin))
        judge_unwritten_use(&origin); /* in case it faults */
    list_outputs(work, footprint, memory, suspicion);
    return suspicion;
}

/* Right data would hardly have that very value later, as it might 0 or 1.5. But a sum of many terms
 * may well end in zeros. */
static bool is_distinctive(uint32_t word, const struct access *write)
{
    const uint32_t small = 1 << 16;
    const bool is_large = word > small && word < -small;
    return is_large && (write->kind == ACCESS_ATOMIC ? write->is_sum : (word & 0xfffU) != 0);
}

static struct derived_bytes find_derived(const struct output *output, struct device_bytes *memory)
{
    struct derived_bytes derived = {.is_whole = true};
    uint32_t word = 0;
    for (size_t i = 0; i < output->count; i++) {
        const struct access *const write = &output->writes[i];
        if (!read_word(memory, write->address, &word))
            continue;
        if ((looks_unwritten(word) && (is_computed(write) || !write->has_value)) ||
            (is_computed(write) && is_distinctive(word, write)))
            derived.words[derived.count++] =
                (struct derived_word){word_holding(write->address), word};
        else
            derived.is_whole = false;
    }
    if (output->has_first_word && read_word(memory, output->addresses.start, &word) &&
        word != output->first_word && looks_unwritten(word))
        derived.words[derived.count++] =
            (struct derived_word){word_holding(output->addresses.start), word};
    return derived;
}

static void keep_in_buffer(const struct derived_bytes *derived)
{
    lock_accesses();
    struct tracked_buffer *const buffer = tracked_buffer_at(derived->words[0].address);
    if (buffer && (derived->origin.has_result || !buffer->derived))
        keep_derived_bytes(buffer, derived);
    const bool is_managed = buffer && buffer->memory == MANAGED_BUFFER;
    unlock_accesses();
    if (is_managed && derived->origin.has_result)
        await_read_of_managed(&derived->origin, derived->words[0].address, derived->words[0].value);
}

static void note_results(const struct suspicion *suspicion, const struct work *work,
                         struct device_bytes *memory)
{
    struct unwritten_use origin = suspicion->origin;
    origin.has_result = true;
    bool has_result = false;
    for (size_t i = 0; i < suspicion->output_count; i++) {
        struct derived_bytes derived = find_derived(&suspicion->outputs[i], memory);
        if (!derived.count)
            continue;
        derived.origin = origin;
        has_result = true;
        keep_in_buffer(&derived);
    }
    if (has_result)
        judge_unwritten_use(&origin);
    if (has_result || suspicion->origin.has_result)
        return;
    /* It may have decided a branch. */
    if (is_telling(work, &origin))
        judge_unwritten_use(&suspicion->origin);
    keep_in_buffer(&(struct derived_bytes){
        suspicion->origin, false, 1, {{word_holding(suspicion->read.address), FRESH_WORD}}});
}

void follow_suspicion(struct suspicion *suspicion, const struct work *work, CUstream stream,
                      bool is_queued)
{
    if (!suspicion)
        return;
    SCOPED_CHARGE;
    struct device_bytes *const memory =
        is_queued && !work->is_raced ? open_device_bytes(stream) : NULL;
    uint32_t word = 0;
    const bool has_ended = memory && read_word(memory, suspicion->read.address, &word);
    if (has_ended || !memory)
        drop_unfinished_doubt(&suspicion->origin);
    /* Other threads of the launch may have written the bytes first, and then they show it. */
    if (has_ended && (!suspicion->read.may_follow_write || looks_unwritten(word)))
        note_results(suspicion, work, memory);
    close_device_bytes(memory);
    free(suspicion);
}
