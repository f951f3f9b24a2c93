#include "agent/accesses/work.h"

#include "agent/accesses/budget.h"

#include <stdlib.h>
#include <string.h>

enum { KEPT_FOOTPRINTS = 128 };

struct work *new_work(enum work_kind kind, size_t argument_size)
{
    struct work *const work = calloc(1, sizeof *work + argument_size);
    if (!work)
        return NULL;
    work->references = 1;
    work->name.kind = (uint8_t)kind;
    work->launch.arguments = work->arguments;
    work->launch.argument_size = argument_size;
    return work;
}

struct work *new_copy_work(const struct event *event, size_t index)
{
    struct work *const work = new_work(event->operation == OP_FILL ? WORK_FILL : WORK_COPY, 0);
    if (!work)
        return NULL;
    const struct rows *const to = &work->rows[DESTINATION];
    const struct rows *const from = &work->rows[SOURCE];
    work->rows[DESTINATION] = rows_of_copy(event, index, DESTINATION);
    if (event->operation != OP_FILL)
        work->rows[SOURCE] = rows_of_copy(event, index, SOURCE);
    work->name.size = to->width ? to->width * to->height : from->width * from->height;
    return work;
}

struct work *new_buffer_work(enum work_kind kind, uint64_t start, uint64_t size)
{
    struct work *const work = new_work(kind, 0);
    if (!work)
        return NULL;
    work->name.size = size;
    work->rows[DESTINATION] = (struct rows){start, size, size, 1};
    return work;
}

struct work *duplicate_work(const struct work *work)
{
    const size_t size = sizeof *work + work->launch.argument_size;
    struct work *const copy = malloc(size);
    if (!copy)
        return NULL;
    memcpy(copy, work, size);
    copy->references = 1;
    copy->launch.arguments = copy->arguments;
    copy->footprint = NULL;
    return copy;
}

struct work *hold_work(struct work *work)
{
    work->references++;
    return work;
}

void release_work(struct work *work)
{
    if (work && --work->references == 0)
        free(work);
}

void keep_footprint(struct work *work, struct footprint *footprint)
{
    static struct work *kept[KEPT_FOOTPRINTS];
    static size_t count;
    struct work **const place = &kept[count++ % KEPT_FOOTPRINTS];
    if (*place) {
        free_footprint((*place)->footprint);
        (*place)->footprint = NULL;
        release_work(*place);
    }
    *place = hold_work(work);
    work->footprint = footprint;
}

const struct footprint *footprint_of(struct work *work)
{
    if (work->footprint || !work->launch.code)
        return work->footprint;
    SCOPED_CHARGE;
    struct footprint *const footprint = sample_footprint(&work->launch, SIMULATED_STEPS);
    if (footprint)
        keep_footprint(work, footprint);
    return footprint;
}

struct party party_of(const struct work *work, const struct access *access, bool writes)
{
    const size_t size = work->launch.argument_size;
    struct party party = {.work = work->name,
                          .writes = writes,
                          .has_arguments = work->launch.code && size <= SHOWN_ARGUMENT_BYTES};
    if (party.has_arguments)
        memcpy(party.arguments, work->arguments, size);
    if (access) {
        memcpy(party.block, access->block, sizeof party.block);
        memcpy(party.thread, access->thread, sizeof party.thread);
    }
    return party;
}

uint64_t first_byte_in_rows(const struct rows *rows, uint64_t address)
{
    if (!rows->width)
        return UINT64_MAX;
    if (address <= rows->address)
        return rows->address;
    const uint64_t offset = address - rows->address;
    const bool is_inside = offset % rows->pitch < rows->width;
    const uint64_t row = offset / rows->pitch + !is_inside;
    if (row >= rows->height)
        return UINT64_MAX;
    return is_inside ? address : rows->address + row * rows->pitch;
}
