#include "agent/order/old_contents.h"

#include "agent/accesses/budget.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* To read managed memory is to move it to the host, so it gets only the short ends. */
enum { LONG_END = 4 << 20, SHORT_END = 4 << 10, ROOM_FOR_LONG_ENDS = 64 << 20 };

struct old_contents {
    uint64_t start;
    uint64_t size;
    size_t head;
    size_t tail; /* 0 if the head is all of it */
    unsigned char bytes[];
};

static atomic_size_t bytes_kept;

struct old_contents *copy_old_contents(uint64_t start, uint64_t size, bool is_managed)
{
    SCOPED_CHARGE;
    const size_t end = is_managed || bytes_kept > ROOM_FOR_LONG_ENDS ? SHORT_END : LONG_END;
    const size_t tail = size > 2 * end ? end : 0;
    const size_t head = tail ? end : size;
    struct old_contents *const contents = malloc(sizeof *contents + head + tail);
    if (!contents)
        return NULL;
    *contents = (struct old_contents){start, size, head, tail};
    copy_past_watches(contents->bytes, start, head);
    copy_past_watches(contents->bytes + head, start + size - tail, tail);
    bytes_kept += head + tail;
    return contents;
}

void free_old_contents(struct old_contents *contents)
{
    if (contents)
        bytes_kept -= contents->head + contents->tail;
    free(contents);
}

struct old_bytes old_bytes_from(const struct old_contents *contents, uint64_t address)
{
    struct old_bytes old = {.start = address};
    if (!contents || address - contents->start >= contents->size)
        return old;
    const uint64_t offset = address - contents->start;
    const uint64_t rest = contents->size - offset;
    const bool is_in_head = offset < contents->head;
    if (!is_in_head && rest > contents->tail)
        return old;
    const uint64_t known = is_in_head ? contents->head - offset : rest;
    old.size = known < sizeof old.each ? known : sizeof old.each;
    memcpy(old.each,
           contents->bytes + (is_in_head ? offset : contents->head + contents->tail - rest),
           old.size);
    return old;
}
