#include "agent/host_watch/table.h"

#include "agent/host_watch/old_bytes.h"
#include "agent/host_watch/threads.h"
#include "intercept/event.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>

/* A step takes two signals, and a long copy would take steps on page after page. The last is enough
 * for two passes over the bytes of one page. */
enum { STEPS_PER_PAGE = 256, STEPS_PER_PIECE = 8 * STEPS_PER_PAGE, STEPS_FOR_PASS = 8192 };
enum { MAX_OPEN_PAGES = 64, STEP_COUNTERS = 64, FULL_ACCESS = PROT_READ | PROT_WRITE };

static struct piece {
    struct host_watch watch;
    struct span pages;
    unsigned steps;
    bool allows_pass;
} pieces[MAX_PIECES];
static size_t piece_count;

static _Atomic uint64_t lowest, highest; /* around all pieces; 0 if there is none */
static uint64_t protection_changes;

static uint64_t open_pages[MAX_OPEN_PAGES]; /* once for each thread that has it open */
static size_t open_count;

static struct step_counter {
    uint64_t page;
    unsigned steps;
    const void *opener; /* the thread that took the last of them */
} step_counters[STEP_COUNTERS];

static uint64_t lost_flags[MAX_PIECES];
static atomic_size_t lost_count;

bool may_be_watched(struct span bytes)
{
    return bytes.start < highest && bytes.end > lowest;
}

static void update_bounds(void)
{
    struct span all = piece_count ? pieces[0].pages : (struct span){0, 0};
    for (size_t i = 1; i < piece_count; i++)
        all = span_around(all, pieces[i].pages);
    lowest = all.start;
    highest = all.end;
}

static struct span bytes_of(const struct piece *piece)
{
    return common_span(piece->pages, span_of(piece->watch.start, piece->watch.size));
}

int wanted_protection(uint64_t address)
{
    int protection = FULL_ACCESS;
    for (size_t i = 0; i < piece_count && protection != PROT_NONE; i++)
        if (span_holds(pieces[i].pages, address))
            protection = pieces[i].watch.is_written ? PROT_NONE : PROT_READ;
    return protection;
}

static int protection_now(uint64_t page)
{
    for (size_t i = 0; i < open_count; i++)
        if (open_pages[i] == page)
            return FULL_ACCESS;
    return wanted_protection(page);
}

/* Ends `run` at the first edge of `other` inside it. */
static void stop_at_edge(struct span *run, struct span other)
{
    const uint64_t edge = other.start > run->start ? other.start : other.end;
    if (edge > run->start && edge < run->end)
        run->end = edge;
}

/* Makes the pages' protection agree with the table. It goes past the hook of mprotect. */
static bool protect(struct span pages)
{
    bool is_done = true;
    protection_changes++;
    while (!is_empty_span(pages)) {
        struct span run = pages;
        for (size_t i = 0; i < piece_count; i++)
            stop_at_edge(&run, pieces[i].pages);
        for (size_t i = 0; i < open_count; i++)
            stop_at_edge(&run, page_at(open_pages[i]));
        is_done &=
            syscall(SYS_mprotect, run.start, run.end - run.start, protection_now(run.start)) == 0;
        pages.start = run.end;
    }
    return is_done;
}

uint64_t count_protection_changes(void)
{
    return protection_changes;
}

static void remove_piece(size_t index)
{
    const struct span pages = pieces[index].pages;
    restore_true_bytes_in(pages);
    pieces[index] = pieces[--piece_count];
    protect(pages);
    update_bounds();
}

static void give_up_piece(size_t index)
{
    if (pieces[index].watch.is_flag && lost_count < MAX_PIECES)
        lost_flags[lost_count++] = pieces[index].watch.work;
    remove_piece(index);
}

bool has_lost_flag(void)
{
    return lost_count > 0;
}

bool take_lost_flag(uint64_t *work)
{
    if (lost_count == 0)
        return false;
    *work = lost_flags[--lost_count];
    return true;
}

/* False, with the piece as it was, if the table or the kernel has no room for the parts. */
static bool cut_piece(size_t index, struct span hole)
{
    const struct piece whole = pieces[index];
    const size_t count = piece_count;
    const struct span before = {whole.pages.start, hole.start};
    const struct span after = {hole.end, whole.pages.end};
    const bool has_both = !is_empty_span(before) && !is_empty_span(after);
    if ((is_empty_span(before) && is_empty_span(after)) || (has_both && count == MAX_PIECES))
        return false;
    restore_true_bytes_in(hole);
    pieces[index].pages = is_empty_span(before) ? after : before;
    if (has_both)
        pieces[piece_count++] = (struct piece){whole.watch, after, whole.steps, whole.allows_pass};
    if (protect(common_span(hole, whole.pages)))
        return true;
    pieces[index] = whole;
    piece_count = count;
    return false;
}

static void give_up_part(size_t index, struct span hole)
{
    if (spans_overlap(pieces[index].pages, hole) &&
        (pieces[index].watch.is_flag || !cut_piece(index, hole)))
        give_up_piece(index);
}

void give_up_pages(struct span bytes, bool is_for_write)
{
    for (size_t i = piece_count; i-- > 0;)
        if (is_for_write || pieces[i].watch.is_written)
            give_up_part(i, pages_around(bytes));
}

void give_up_watches(struct span bytes)
{
    for (size_t i = piece_count; i-- > 0;)
        if (spans_overlap(bytes_of(&pieces[i]), bytes))
            give_up_piece(i);
    give_up_pages(bytes, true);
}

/* Keeps the larger side of the span `data`. */
static void avoid_buffer(struct span bytes, void *data)
{
    struct span *const pages = data;
    const struct span used = common_span(pages_around(bytes), *pages);
    if (is_empty_span(used))
        return;
    if (used.start - pages->start > pages->end - used.end)
        pages->end = used.start;
    else
        pages->start = used.end;
}

bool add_watch(const struct host_watch *watch)
{
    const struct span bytes = span_of(watch->start, watch->size);
    const struct span pages =
        watch->owns_pages ? pages_around(bytes)
                          : (struct span){next_page_start(bytes.start), page_start(bytes.end)};
    if (is_empty_span(pages) || piece_count >= MAX_WATCHES)
        return false;
    struct piece *const piece = &pieces[piece_count++];
    *piece = (struct piece){*watch, pages, 0, false};
    update_bounds(); /* first, so that a call that begins now waits for the lock */
    visit_call_buffers(avoid_buffer, &piece->pages);
    if (is_empty_span(piece->pages) || !protect(piece->pages)) {
        give_up_piece(piece_count - 1);
        return false;
    }
    for (size_t i = 0; i < STEP_COUNTERS; i++)
        if (span_holds(pages, step_counters[i].page))
            step_counters[i] = (struct step_counter){0};
    return true;
}

bool end_work(uint64_t work)
{
    const size_t count = piece_count;
    for (size_t i = count; i-- > 0;)
        if (pieces[i].watch.work == work)
            remove_piece(i);
    return piece_count < count;
}

void make_flag(uint64_t work)
{
    for (size_t i = 0; i < piece_count; i++)
        pieces[i].watch.is_flag |= pieces[i].watch.work == work && !pieces[i].allows_pass;
}

void allow_pass(uint64_t work)
{
    for (size_t i = 0; i < piece_count; i++)
        pieces[i].allows_pass |= pieces[i].watch.work == work;
}

void keep_only_page(uint64_t work, struct span bytes, uint64_t address)
{
    for (size_t i = 0; i < piece_count; i++) {
        if (pieces[i].watch.work == work || spans_overlap(bytes_of(&pieces[i]), bytes)) {
            pieces[i].watch.is_flag = false;
            pieces[i].allows_pass = true;
        }
    }
    const struct span page = page_at(address);
    give_up_pages((struct span){bytes.start, page.start}, false);
    give_up_pages((struct span){page.end, bytes.end}, false);
}

bool is_watched_for(uint64_t work, uint64_t address)
{
    for (size_t i = 0; i < piece_count; i++)
        if (pieces[i].watch.work == work && span_holds(bytes_of(&pieces[i]), address))
            return true;
    return false;
}

void copy_from_open_pages(void *copy, struct span bytes)
{
    const struct span pages = pages_around(bytes);
    for (size_t i = 0; i < piece_count; i++) {
        const struct span closed = common_span(pieces[i].pages, pages);
        if (pieces[i].watch.is_written && !is_empty_span(closed))
            syscall(SYS_mprotect, closed.start, closed.end - closed.start, FULL_ACCESS);
    }
    memcpy(copy, as_pointer(bytes.start), bytes.end - bytes.start);
    for (size_t i = 0; i < piece_count; i++)
        if (pieces[i].watch.is_written)
            protect(common_span(pieces[i].pages, pages));
}

void end_all_watches(void)
{
    while (piece_count > 0)
        remove_piece(piece_count - 1);
    open_count = 0;
    lost_count = 0;
}

size_t find_watches(struct span bytes, bool is_write, struct host_watch found[], size_t most)
{
    size_t count = 0;
    for (const struct piece *each = pieces; each < pieces + piece_count; each++) {
        if (!(is_write || each->watch.is_written) || !spans_overlap(bytes_of(each), bytes))
            continue;
        size_t place = count;
        count += count < most;
        for (; place > 0 && found[place - 1].work < each->watch.work; place--)
            if (place < most)
                found[place] = found[place - 1];
        if (place < most)
            found[place] = each->watch;
    }
    return count;
}

size_t list_works(uint64_t works[MAX_PIECES])
{
    size_t count = 0;
    for (size_t i = 0; i < piece_count; i++) {
        size_t known = 0;
        while (known < count && works[known] != pieces[i].watch.work)
            known++;
        if (known == count)
            works[count++] = pieces[i].watch.work;
    }
    return count;
}

static struct step_counter *counter_of(uint64_t address)
{
    const uint64_t page = page_start(address);
    struct step_counter *const counter =
        &step_counters[page / (uint64_t)getpagesize() % STEP_COUNTERS];
    if (counter->page != page)
        *counter = (struct step_counter){.page = page};
    return counter;
}

bool was_page_opened(uint64_t address)
{
    return counter_of(address)->steps > 0;
}

/* While one thread has a flag's page open, another could poll it unseen. */
static bool count_step(struct piece *piece, bool is_shared)
{
    return ++piece->steps <= (piece->allows_pass ? STEPS_FOR_PASS : STEPS_PER_PIECE) &&
           !(is_shared && piece->watch.is_flag);
}

bool open_page(uint64_t address, const void *opener)
{
    struct step_counter *const counter = counter_of(address);
    const bool is_shared = counter->opener && counter->opener != opener;
    unsigned most_steps = STEPS_PER_PAGE;
    counter->opener = opener;
    for (size_t i = piece_count; i-- > 0;) {
        if (!span_holds(pieces[i].pages, address))
            continue;
        if (!count_step(&pieces[i], is_shared))
            give_up_piece(i);
        else if (pieces[i].allows_pass)
            most_steps = STEPS_FOR_PASS;
    }
    if (open_count == MAX_OPEN_PAGES || ++counter->steps > most_steps)
        return false;
    open_pages[open_count++] = page_start(address);
    if (protect(page_at(address)))
        return true;
    open_count--;
    return false;
}

void close_page(uint64_t address)
{
    size_t i = 0;
    while (i < open_count && open_pages[i] != page_start(address))
        i++;
    if (i < open_count)
        open_pages[i] = open_pages[--open_count];
    /* With no watch left on it, the page is the program's again, and may be gone. */
    if (wanted_protection(address) != FULL_ACCESS)
        protect(page_at(address));
}
