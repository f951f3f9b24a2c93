#include "agent/unwritten/downloads.h"

#include "agent/accesses/budget.h"
#include "agent/accesses/lock.h"
#include "agent/accesses/waits.h"
#include "agent/unwritten/contents.h"
#include "agent/unwritten/host_reads.h"
#include "agent/unwritten/pattern.h"
#include "agent/unwritten/verdict.h"

#include <string.h>
#include <unistd.h>

enum { WORD_SIZE = sizeof(uint32_t), FIRST_SCANS = 4, LONGEST_PADDING = 12, LARGEST_STRUCT = 128 };

/* An index counts the bytes of the copy, without the gaps between its rows. */
static uint64_t address_at(const struct rows *rows, uint64_t index)
{
    return rows->address +
           (rows->height == 1 ? index : index / rows->width * rows->pitch + index % rows->width);
}

static uint64_t index_of(const struct rows *rows, uint64_t address)
{
    const uint64_t offset = address - rows->address;
    return offset / rows->pitch * rows->width + offset % rows->pitch;
}

static bool has_whole_words(const struct work *work)
{
    const struct rows *const from = &work->rows[SOURCE];
    const struct rows *const to = &work->rows[DESTINATION];
    return work->name.size >= WORD_SIZE && from->width * from->height == work->name.size &&
           to->width && from->address % WORD_SIZE == 0 &&
           (from->height == 1 || (from->width | from->pitch) % WORD_SIZE == 0) &&
           (to->height == 1 || to->width % WORD_SIZE == 0);
}

static uint32_t downloaded_word(const struct work *work, uint64_t index)
{
    uint32_t word;
    memcpy(&word, as_pointer(address_at(&work->rows[DESTINATION], index)), sizeof word);
    return word;
}

/* A download that is wrong from its start counts, unless it can be seen to go unread. */
static void judge_download(struct unwritten_use *use, const struct work *work, uint64_t index,
                           bool is_presumed_read)
{
    const struct rows *const rows = &work->rows[DESTINATION];
    if (!await_read_of_download(use, rows, address_at(rows, index), is_presumed_read))
        use->is_proved |= is_presumed_read;
    judge_unwritten_use(use);
}

/* Spare room gives results of the same kind, but not from the download's first word on. */
static bool check_results(const struct work *work, const struct derived_bytes *derived)
{
    bool has_any = false;
    uint64_t chosen = 0;
    bool has_first = looks_unwritten(downloaded_word(work, 0));
    for (size_t i = 0; i < derived->count; i++) {
        const struct derived_word word = derived->words[i];
        const uint64_t index = index_of(&work->rows[SOURCE], word.address);
        const bool is_there = is_in_rows(&work->rows[SOURCE], word.address, 1) &&
                              index + WORD_SIZE <= work->name.size &&
                              downloaded_word(work, index) == word.value;
        /* The host may read only the first few, but their page can seldom be watched. */
        chosen = is_there && (!has_any || chosen < (uint64_t)getpagesize()) ? index : chosen;
        has_any |= is_there;
        has_first |= is_there && index == 0;
    }
    if (!has_any)
        return false;
    struct unwritten_use use = derived->origin;
    use.download = party_of(work, NULL, false);
    use.is_proved = use.is_grid_rounded_down;
    judge_download(&use, work, chosen, derived->is_whole && has_first);
    return true;
}

struct gaps {
    uint64_t first;
    uint64_t bytes; /* from there on */
};

/* A short gap between written bytes is taken for a struct's padding, unless such gaps are too few
 * for that. */
static struct gaps find_gaps(const struct work *work)
{
    const uint64_t size = work->name.size / WORD_SIZE * WORD_SIZE;
    struct gaps all = {0};
    struct gaps unpadded = {0};
    uint64_t count = 0;
    for (uint64_t index = 0, run = 0; index < size; index += WORD_SIZE) {
        run = downloaded_word(work, index) == FRESH_WORD ? run + WORD_SIZE : 0;
        if (!run)
            continue;
        count += run == WORD_SIZE;
        all = (struct gaps){all.bytes ? all.first : index, all.bytes + WORD_SIZE};
        if (unpadded.bytes)
            unpadded.bytes += WORD_SIZE;
        else if (run > LONGEST_PADDING || index + WORD_SIZE == size)
            unpadded = (struct gaps){index + WORD_SIZE - run, run};
    }
    return count * LARGEST_STRUCT < size ? all : unpadded;
}

static void check_for_pattern(const struct work *work)
{
    const struct gaps gaps = find_gaps(work);
    if (!gaps.bytes)
        return;
    const uint64_t address = address_at(&work->rows[SOURCE], gaps.first);
    lock_accesses();
    const struct tracked_buffer *const buffer = tracked_buffer_at(address);
    struct unwritten_use use =
        buffer ? describe_unwritten(buffer, address) : (struct unwritten_use){0};
    unlock_accesses();
    use.reader = party_of(work, NULL, false);
    use.count = gaps.bytes;
    use.is_proved = use.is_grid_rounded_down;
    if (buffer)
        judge_download(&use, work, gaps.first, false);
}

void check_download(const struct work *work, CUstream stream, bool is_done)
{
    struct derived_bytes derived = {0};
    if (work->is_raced || !has_whole_words(work))
        return;
    lock_accesses();
    const struct tracked_buffer *const buffer = tracked_buffer_at(work->rows[SOURCE].address);
    const bool has_pattern = buffer && buffer->has_pattern;
    const bool has_derived = buffer && buffer->derived && has_time_to_check();
    if (has_derived)
        derived = *buffer->derived;
    unlock_accesses();
    const bool is_scanned =
        has_pattern && is_due(count_chance(CHECK_DOWNLOAD, work->name.site), FIRST_SCANS);
    if (!has_derived && !is_scanned)
        return;
    SCOPED_CHARGE;
    if (!is_done && !await_stream_briefly(stream))
        return;
    if (!(has_derived && check_results(work, &derived)) && is_scanned)
        check_for_pattern(work);
}
