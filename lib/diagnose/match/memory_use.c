#include "diagnose/match/memory_use.h"

#include "diagnose/match/allocation_site.h"

#include <stdlib.h>

enum { FEWEST_PASSES = 5 };

/* Sites that differ only in their native frames are one, since Python changes those as it warms up.
 */
struct site_use {
    uint32_t site;
    struct allocation_site place;
    struct site_use *first_alike; /* which has the rest for all of them */
    struct line_use use;
    size_t earlier_passes; /* whose arrays are freed, before the oldest that is alive */
    size_t last_pass;
};

struct survey {
    const struct record *record;
    int device;
    struct memory_use *use;
    size_t site_count;
    struct site_use *sites;
};

#define ORDER(left, right) (((left) > (right)) - ((left) < (right)))

static int by_site(const void *left, const void *right)
{
    return ORDER(((const struct block *)left)->site, ((const struct block *)right)->site);
}

static int by_age(const void *left, const void *right)
{
    return ORDER(((const struct block *)left)->serial, ((const struct block *)right)->serial);
}

/* A buffer comes before the array at its start, since it is older. */
static int by_address(const void *left, const void *right)
{
    const int order =
        ORDER(((const struct block *)left)->start, ((const struct block *)right)->start);
    return order ? order : by_age(left, right);
}

static int compare_with_site(const void *site, const void *entry)
{
    return ORDER(*(const uint32_t *)site, ((const struct site_use *)entry)->site);
}

static int by_path(const void *left, const void *right)
{
    return ORDER((*(struct site_use *const *)left)->place.path,
                 (*(struct site_use *const *)right)->place.path);
}

/* The largest of a line comes first. */
static int by_line(const void *left, const void *right)
{
    const struct site_use *const a = left;
    const struct site_use *const b = right;
    return a->place.line != b->place.line ? ORDER(a->place.line, b->place.line)
                                          : ORDER(b->use.bytes, a->use.bytes);
}

static bool link_alike_sites(const struct survey *survey)
{
    struct site_use **const sorted = calloc(survey->site_count + 1, sizeof(struct site_use *));
    if (!sorted)
        return false;
    for (size_t i = 0; i < survey->site_count; i++)
        sorted[i] = &survey->sites[i];
    qsort(sorted, survey->site_count, sizeof(struct site_use *), by_path);
    for (size_t i = 0; i < survey->site_count; i++)
        sorted[i]->first_alike = i && sorted[i]->place.path == sorted[i - 1]->place.path
                                     ? sorted[i - 1]->first_alike
                                     : sorted[i];
    free(sorted);
    return true;
}

static bool list_sites(struct survey *survey, struct block *blocks, size_t count)
{
    size_t distinct = 0;
    qsort(blocks, count, sizeof *blocks, by_site);
    for (size_t i = 0; i < count; i++)
        distinct += !i || blocks[i].site != blocks[i - 1].site;
    survey->sites = calloc(distinct + 1, sizeof *survey->sites);
    for (size_t i = 0; survey->sites && i < count; i++) {
        if (i && blocks[i].site == blocks[i - 1].site)
            continue;
        /* A line's arrays are counted apart from the buffers that a library allocates there. */
        const uint64_t kind = is_array(blocks[i].kind) ? blocks[i].kind : NO_OBJECT;
        struct allocation_site place = read_allocation_site(survey->record, blocks[i].site);
        place.path += kind;
        place.line += kind;
        survey->sites[survey->site_count++] =
            (struct site_use){.site = blocks[i].site, .place = place};
    }
    return survey->sites && link_alike_sites(survey);
}

static struct site_use *site_of(const struct survey *survey, const struct block *block)
{
    const struct site_use *const own = bsearch(&block->site, survey->sites, survey->site_count,
                                               sizeof *survey->sites, compare_with_site);
    return own->first_alike;
}

static enum framework cache_of(const struct block *block)
{
    return block->cache < FRAMEWORK_COUNT ? block->cache : NO_FRAMEWORK;
}

/* Two arrays of one site are from different passes of a loop of the user's if other code of theirs
 * has allocated in between. The loops of a library or a model, over weights or layers, are not. */
static void count_passes(const struct survey *survey, struct block *blocks, size_t count)
{
    size_t pass = 1;
    uint64_t outer_path = 0;
    qsort(blocks, count, sizeof *blocks, by_age);
    for (const struct block *each = blocks; each < blocks + count; each++) {
        struct site_use *const site = site_of(survey, each);
        if (is_buffer(each->kind) && cache_of(each))
            continue;
        pass += site->place.is_direct || site->place.outer_path != outer_path;
        outer_path = site->place.outer_path;
        if (!each->has_ended)
            site->use.passes += site->last_pass != pass || !site->use.passes;
        else if (!site->use.passes)
            site->earlier_passes += site->last_pass != pass;
        else
            continue;
        site->last_pass = pass;
    }
}

static void add_to_site(const struct survey *survey, const struct block *block)
{
    struct line_use *const site = &site_of(survey, block)->use;
    struct cache_use *const cache = &survey->use->caches[cache_of(block)];
    site->bytes += block->size;
    site->count++;
    site->site = block->site;
    site->kind = block->kind;
    cache->used += block->size;
    cache->array_count++;
}

/* A buffer of a cache's, with the blocks that start in it. Expandable segments are mapped in
 * pieces, and an array may span several. */
struct segment {
    const struct block *first;
    const struct block *past_last;
    uint64_t end;
};

static struct segment find_segment(const struct block *buffer, const struct block *limit)
{
    struct segment segment = {buffer, buffer + 1, buffer->start + buffer->size};
    for (; segment.past_last < limit; segment.past_last++) {
        const struct block *const each = segment.past_last;
        if (each->start == segment.end && each->kind == MAPPED_BUFFER &&
            buffer->kind == MAPPED_BUFFER && each->cache == buffer->cache)
            segment.end += each->size;
        else if (each->start >= segment.end)
            break;
    }
    return segment;
}

static bool is_array_of(const struct block *block, const struct segment *segment)
{
    return is_array(block->kind) && block->cache == segment->first->cache;
}

static void add_segment(const struct survey *survey, const struct segment *segment)
{
    struct cache_use *const cache = &survey->use->caches[cache_of(segment->first)];
    const bool is_of_graphs =
        segment->first->is_captured || site_of(survey, segment->first)->place.is_for_graphs;
    uint64_t reached = segment->first->start;
    uint64_t unused = 0;
    uint64_t largest_gap = 0;
    size_t arrays = 0;
    for (const struct block *each = segment->first; each <= segment->past_last; each++) {
        const bool is_end = each == segment->past_last;
        if (!is_end && !is_array_of(each, segment))
            continue;
        const uint64_t next = is_end ? segment->end : each->start;
        const uint64_t gap = next > reached ? next - reached : 0;
        unused += gap;
        largest_gap = gap > largest_gap ? gap : largest_gap;
        if (is_end)
            break;
        add_to_site(survey, each);
        reached = each->start + each->size;
        arrays++;
    }
    cache->reserved += segment->end - segment->first->start;
    cache->of_graphs += is_of_graphs ? unused : 0;
    if (is_of_graphs || !arrays)
        return;
    cache->scattered += unused;
    cache->largest_gap = largest_gap > cache->largest_gap ? largest_gap : cache->largest_gap;
    for (const struct block *each = segment->first; each < segment->past_last; each++)
        if (is_array_of(each, segment))
            site_of(survey, each)->use.pinned += unused / arrays;
}

static void add_up(const struct survey *survey, struct block *blocks, size_t count)
{
    size_t live = 0;
    for (size_t i = 0; i < count; i++)
        if (!blocks[i].has_ended)
            blocks[live++] = blocks[i];
    qsort(blocks, live, sizeof *blocks, by_address);
    for (const struct block *each = blocks; each < blocks + live; each++) {
        /* A cache may be one of managed memory. */
        const bool is_segment = is_buffer(each->kind) && cache_of(each);
        if (!takes_memory_of(survey->record, each->kind, each->context, survey->device, is_segment))
            continue;
        if (is_segment) {
            const struct segment segment = find_segment(each, blocks + live);
            add_segment(survey, &segment);
            each = segment.past_last - 1;
        } else {
            add_to_site(survey, each);
            survey->use->caches[NO_FRAMEWORK].reserved += each->size;
        }
    }
}

static void rank(struct line_use ranked[MAX_HOLDERS], struct line_use line, bool is_by_pinned)
{
    for (size_t i = 0; i < MAX_HOLDERS; i++) {
        const struct line_use placed = ranked[i];
        if (is_by_pinned ? line.pinned > placed.pinned : line.bytes > placed.bytes) {
            ranked[i] = line;
            line = placed;
        }
    }
}

/* A site that has freed its older arrays keeps a window of them, or those of one step. */
static bool accumulates(const struct site_use *site)
{
    return site->use.passes >= FEWEST_PASSES && site->earlier_passes < site->use.passes / 2;
}

static void rank_lines(const struct survey *survey)
{
    const struct site_use *const end = survey->sites + survey->site_count;
    qsort(survey->sites, survey->site_count, sizeof *survey->sites, by_line);
    for (const struct site_use *first = survey->sites, *each = first; first < end; first = each) {
        struct line_use line = {.site = first->use.site, .kind = first->use.kind};
        for (; each < end && each->place.line == first->place.line; each++) {
            line.bytes += each->use.bytes;
            line.count += each->use.count;
            line.pinned += each->use.pinned;
            line.accumulated += accumulates(each) ? each->use.bytes : 0;
            if (accumulates(each) && !line.passes)
                line.passes = each->use.passes;
        }
        survey->use->accumulated += line.accumulated;
        rank(survey->use->holders, line, false);
        rank(survey->use->pinners, line, true);
    }
}

bool find_memory_use(const struct record *record, int device, struct block *blocks, size_t count,
                     struct memory_use *use)
{
    struct survey survey = {.record = record, .device = device, .use = use};
    *use = (struct memory_use){0};
    const bool has_sites = list_sites(&survey, blocks, count);
    if (has_sites) {
        count_passes(&survey, blocks, count);
        add_up(&survey, blocks, count);
        rank_lines(&survey);
    }
    free(survey.sites);
    return has_sites;
}
