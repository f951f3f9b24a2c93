/* Searching the buffers, live and ended, by address and by moment. */
#include "record/reading.h"

#include "record/counts.h"

#include <stdlib.h>

/* What any of a set of buffers could pass. */
struct bounds {
    uint64_t highest_end;
    uint64_t lowest_serial;
    uint64_t highest_serial;
    uint64_t first_born;
    uint64_t last_ended; /* NOW if one has not */
};

/* The nodes are sorted by address. The middle one of a range is its root, and has its bounds. */
struct buffer_index {
    size_t count;
    struct node {
        struct object buffer;
        struct bounds bounds;
    } nodes[];
};

static bool is_wanted(const struct object *object, bool of_arrays)
{
    return of_arrays ? is_array(object->kind) : is_buffer(object->kind);
}

struct objects {
    const struct object *each;
    size_t count;
};

static struct objects ended_objects(const struct record *record, bool of_arrays)
{
    if (of_arrays)
        return (struct objects){record->ended_arrays.each, ended_array_count(record)};
    return (struct objects){record->ended_buffers.each, ended_count(&record->ended_buffers)};
}

static struct bounds bounds_of(const struct object *buffer)
{
    return (struct bounds){buffer->start + buffer->size, buffer->serial, buffer->serial,
                           buffer->born, buffer->ending == NOT_ENDED ? NOW : buffer->ended};
}

static void widen(struct bounds *bounds, struct bounds other)
{
    if (other.highest_end > bounds->highest_end)
        bounds->highest_end = other.highest_end;
    if (other.lowest_serial < bounds->lowest_serial)
        bounds->lowest_serial = other.lowest_serial;
    if (other.highest_serial > bounds->highest_serial)
        bounds->highest_serial = other.highest_serial;
    if (other.first_born < bounds->first_born)
        bounds->first_born = other.first_born;
    if (other.last_ended > bounds->last_ended)
        bounds->last_ended = other.last_ended;
}

static struct bounds set_bounds(struct node *nodes, size_t count)
{
    if (!count)
        return (struct bounds){.lowest_serial = UINT64_MAX, .first_born = NOW};
    struct node *const root = &nodes[count / 2];
    root->bounds = bounds_of(&root->buffer);
    widen(&root->bounds, set_bounds(nodes, count / 2));
    widen(&root->bounds, set_bounds(root + 1, count - count / 2 - 1));
    return root->bounds;
}

static int compare_nodes(const void *left, const void *right)
{
    const struct object *const a = &((const struct node *)left)->buffer;
    const struct object *const b = &((const struct node *)right)->buffer;
    if (a->start != b->start)
        return a->start > b->start ? 1 : -1;
    return (a->serial > b->serial) - (a->serial < b->serial);
}

static void add_buffers(struct buffer_index *index, struct objects objects, bool of_arrays)
{
    for (const struct object *each = objects.each; each < objects.each + objects.count; each++)
        if (is_wanted(each, of_arrays))
            index->nodes[index->count++].buffer = *each;
}

static struct buffer_index *make_index(const struct record *record, bool of_arrays)
{
    const struct objects live = {record->live, live_count(record)};
    const struct objects ended = ended_objects(record, of_arrays);
    struct buffer_index *const index =
        malloc(sizeof *index + (live.count + ended.count) * sizeof(struct node));
    if (!index)
        return NULL;
    index->count = 0;
    add_buffers(index, live, of_arrays);
    add_buffers(index, ended, of_arrays);
    qsort(index->nodes, index->count, sizeof(struct node), compare_nodes);
    set_bounds(index->nodes, index->count);
    return index;
}

void index_buffers(struct record_view *view)
{
    view->index = make_index(view->record, false);
    view->array_index = view->record->has_arrays ? make_index(view->record, true) : NULL;
}

void close_view(struct record_view *view)
{
    free(view->host);
    free(view->index);
    free(view->array_index);
    *view = (struct record_view){.record = view->record};
}

struct search {
    struct buffer_filter filter;
    const struct object *newest;
};

static bool may_pass(const struct search *search, struct bounds bounds)
{
    const struct buffer_filter *const filter = &search->filter;
    return bounds.highest_end > filter->overlaps.start && bounds.first_born <= filter->born_by &&
           bounds.last_ended >= filter->ended_from &&
           (!filter->serial_below || bounds.lowest_serial < filter->serial_below) &&
           (!search->newest || bounds.highest_serial > search->newest->serial);
}

static bool starts_too_high(const struct search *search, const struct object *buffer)
{
    return buffer->start > search->filter.overlaps.start + (search->filter.overlaps.size - 1);
}

static void consider(struct search *search, const struct object *buffer)
{
    if (!starts_too_high(search, buffer) && is_wanted(buffer, search->filter.of_arrays) &&
        may_pass(search, bounds_of(buffer)))
        search->newest = buffer;
}

/* Of buffers at one address, the newest lie highest, and finding one rules out the older. */
static void search_nodes(struct search *search, const struct node *nodes, size_t count)
{
    for (; count && may_pass(search, nodes[count / 2].bounds); count /= 2) {
        const struct node *const root = &nodes[count / 2];
        if (starts_too_high(search, &root->buffer))
            continue;
        search_nodes(search, root + 1, count - count / 2 - 1);
        consider(search, &root->buffer);
    }
}

const struct object *find_buffer(const struct record_view *view, struct buffer_filter filter)
{
    const struct record *const record = view->record;
    struct search search = {filter, NULL};
    const struct buffer_index *const index = filter.of_arrays ? view->array_index : view->index;
    if (index) {
        search_nodes(&search, index->nodes, index->count);
    } else if (record) {
        const struct objects ended = ended_objects(record, filter.of_arrays);
        for (size_t i = live_count(record); i-- > 0;)
            consider(&search, &record->live[i]);
        for (size_t i = ended.count; i-- > 0;)
            consider(&search, &ended.each[i]);
    }
    return search.newest;
}
