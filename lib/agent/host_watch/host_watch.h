/* Noticing when the host touches pinned or managed memory that queued work still has to use. The
 * pages are protected, and the program goes on as if they were not. */
#ifndef AGENT_HOST_WATCH_HOST_WATCH_H
#define AGENT_HOST_WATCH_HOST_WATCH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct host_watch {
    uint64_t work; /* the caller's number, higher for later work; watches may share it */
    uint64_t start;
    uint64_t size;
    bool is_written; /* by the work, so that the host's reads matter too */
    bool owns_pages; /* the rest of its first and last pages is CUDA's memory as well */
    bool is_flag;    /* it counts as polled if its reads cannot be followed */
};

struct host_touch {
    uint64_t work;
    uint64_t address; /* inside the watch */
    bool is_write;
    uint32_t site; /* not for `judge` */
};

enum touch_verdict {
    TOUCH_HARMLESS, /* the work is not known to use those very bytes */
    TOUCH_ORDERED,  /* the host may have waited for it, so its watches end */
    TOUCH_CONFLICT  /* its watches end with a report, unless the host turns out to be polling */
};

/* What some bytes held before the work was queued. A loop that polls comes round again if it is
 * shown these, which tells it from a read that came too early. */
struct old_bytes {
    uint64_t start;
    size_t size;            /* 0 if they are not known */
    bool is_gpu_idle;       /* so they may be put back for a moment */
    unsigned char each[64]; /* as many as one instruction reads */
};

/* These run on a thread of the program, maybe in a signal handler, but never inside a hooked call
 * or with a lock of this module held, unless touches are settled there. They may lock, allocate and
 * call the functions below, and their calls of the driver are not heard.
 * `note_early_read` is for a conflict whose report is kept back, and gives the bytes from its
 * address on. `note_polling` also comes when polling can no longer be ruled out. */
struct host_watch_client {
    enum touch_verdict (*judge)(const struct host_touch *touch);
    struct old_bytes (*note_early_read)(const struct host_touch *touch);
    void (*report)(const struct host_touch *touch);
    void (*note_polling)(uint64_t work);
};

/* Call it once, before anything is hooked. */
void prepare_host_watch(const struct host_watch_client *client);

/* False if none of it could be watched. */
bool watch_host_memory(const struct host_watch *watch);

/* A copy that is no touch, and ends no watch. */
void copy_past_watches(void *copy, uint64_t start, size_t size);

/* Roughly what the host's touches of watched pages have cost since the last call. */
double take_time_of_touches_ms(void);

/* Costs next to nothing while there is no watch. `is_over` runs with no lock held. */
void end_host_watches(bool (*is_over)(uint64_t work));

/* Reports the conflicts that were kept back in case the host was polling. Call it before their
 * watches end, since a second read could not be seen after that. It leaves out the first few reads
 * of other live threads. */
void settle_host_touches(void);

/* The same, for the reads of those bytes alone. */
void settle_host_touches_in(uint64_t start, uint64_t size);

#endif
