/* Ranges of addresses. */
#ifndef AGENT_HOST_WATCH_SPAN_H
#define AGENT_HOST_WATCH_SPAN_H

#include <stdbool.h>
#include <stdint.h>
#include <unistd.h>

struct span {
    uint64_t start;
    uint64_t end;
};

/* A size that would wrap around is cut short. */
static inline struct span span_of(uint64_t start, uint64_t size)
{
    const uint64_t limit = UINT64_C(1) << 63U;
    return start < limit ? (struct span){start, size < limit - start ? start + size : limit}
                         : (struct span){0, 0};
}

static inline struct span common_span(struct span a, struct span b)
{
    return (struct span){a.start > b.start ? a.start : b.start, a.end < b.end ? a.end : b.end};
}

static inline struct span span_around(struct span a, struct span b)
{
    return (struct span){a.start < b.start ? a.start : b.start, a.end > b.end ? a.end : b.end};
}

static inline bool is_empty_span(struct span span)
{
    return span.start >= span.end;
}

static inline bool spans_overlap(struct span a, struct span b)
{
    return !is_empty_span(common_span(a, b));
}

static inline bool span_holds(struct span span, uint64_t address)
{
    return span.start <= address && address < span.end;
}

static inline uint64_t page_start(uint64_t address)
{
    return address & ~((uint64_t)getpagesize() - 1);
}

static inline uint64_t next_page_start(uint64_t address)
{
    return page_start(address + (uint64_t)getpagesize() - 1);
}

static inline struct span pages_around(struct span bytes)
{
    return is_empty_span(bytes)
               ? bytes
               : (struct span){page_start(bytes.start), next_page_start(bytes.end)};
}

static inline struct span page_at(uint64_t address)
{
    return pages_around(span_of(address, 1));
}

#endif
