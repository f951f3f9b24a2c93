/* Noticing when the host touches pinned or managed memory that queued work still has to use. The
 * pages are protected, and the program goes on as if they were not. */
#ifndef AGENT_HOST_WATCH_HOST_WATCH_H
#define AGENT_HOST_WATCH_HOST_WATCH_H

#include <stdbool.h>
#include <stdint.h>

struct host_watch {
    uint64_t work; /* the caller's number for it, which several watches may share */
    uint64_t start;
    uint64_t size;
    bool is_written;    /* by the work, so that the host's reads matter too */
    bool owns_pages;    /* the rest of its first and last pages is CUDA's memory as well */
    bool has_old_bytes; /* for up to 8 written bytes, which the host may poll */
    uint64_t old_bytes; /* what they held before the work was queued */
};

struct host_touch {
    uint64_t work;
    uint64_t address; /* inside the watch */
    bool is_write;
    uint32_t site; /* only for `report` */
};

enum touch_verdict {
    TOUCH_HARMLESS, /* the work is not known to use those very bytes */
    TOUCH_ORDERED,  /* the host may have waited for it, so its watches end */
    TOUCH_CONFLICT  /* its watches end with a report, unless the host turns out to be polling */
};

/* These run on a thread of the program, maybe in a signal handler, but never inside a hooked call
 * or with a lock of this module held, unless settle_host_touches is called there. They may lock,
 * allocate and call the functions below, and their calls of the driver are not heard.
 * `note_polling` also comes when polling can no longer be ruled out. */
struct host_watch_client {
    enum touch_verdict (*judge)(const struct host_touch *touch);
    void (*report)(const struct host_touch *touch);
    void (*note_polling)(uint64_t work);
};

/* Call it once, before anything is hooked. */
void prepare_host_watch(const struct host_watch_client *client);

/* False if none of it could be watched. */
bool watch_host_memory(const struct host_watch *watch);

/* Costs next to nothing while there is no watch. `is_over` runs with no lock held. */
void end_host_watches(bool (*is_over)(uint64_t work));

/* Call it before that memory is freed or unregistered. */
void end_host_watches_in(uint64_t start, uint64_t size);

/* Reports the conflicts that were kept back in case the host was polling. Call it as the host
 * waits for the GPU, before the wait ends any watch, and at exit. It leaves out those of other
 * threads that still run, and those whose watch is over, since a second read could not be seen. */
void settle_host_touches(void);

#endif
