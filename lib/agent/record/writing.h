/* What the files that write the record offer each other. */
#ifndef AGENT_RECORD_WRITING_H
#define AGENT_RECORD_WRITING_H

#include "agent/record/recorder.h"
#include "agent/registry/contexts.h"
#include "agent/registry/shared_record.h"
#include "agent/registry/streams.h"
#include "cuda/driver.h"

/* The listener's state for one call. */
struct recorded_call {
    uint64_t tick;               /* at which a wait began, or an event was recorded */
    struct progress_marks *done; /* that a wait advances to it */
    uint64_t serial;             /* the latest, before a call that ends an object */
    uint16_t queue;              /* whose `done` that is, or 0 */
    bool is_new_kernel;
};

static inline void advance(_Atomic uint64_t *mark, uint64_t tick)
{
    if (atomic_load_explicit(mark, memory_order_relaxed) < tick)
        atomic_store_explicit(mark, tick, memory_order_relaxed);
}

/* store.c. The cache maps a fingerprint to an offset or another small number, and may forget. */
enum { CACHED_VALUE_BITS = 24 };
bool cache_find(const struct record *record, uint64_t fingerprint, uint32_t *value);
void cache_put(struct record *record, uint64_t fingerprint, uint32_t value);

/* These return an offset, or 0 once the store is full. Its last part is kept for what is vital. */
uint32_t store_add(struct record *record, const void *bytes, size_t size, bool is_vital);
uint32_t store_text(struct record *record, const char *text, bool is_vital);

/* sites.c */
uint32_t site_of_launch(struct record *record, const struct driver_call *call, uint32_t kernel);
uint32_t site_from(struct record *record, const void *caller);
uint32_t site_of_script(void); /* with no native frames; 0 if there is no script */

/* objects.c */
void add_object(struct record *record, const struct object *made);
void add_refusal(struct record *record, uint64_t size, uint32_t site);
bool copy_object(struct record *record, uint64_t start, bool of_handle, struct object *copy);
void mark_handle(struct record *record, uint64_t handle, uint64_t size, uint64_t mark);
/* Only if it is no newer than `serial`: another thread may have been given the address by now. A
 * graph's buffer stays, since each launch of the graph allocates it again. */
void end_object(struct record *record, uint64_t start, bool of_handle, uint64_t serial,
                uint32_t site);
void end_objects_of(struct record *record, uint8_t context, uint32_t site);
void end_array(struct record *record, enum framework framework, uint64_t start, uint32_t site);
void keep_shortage(struct record *record, struct shortage *shortage); /* with the blocks */

/* It takes no lock. Objects that are added later get higher ones. */
static inline uint64_t latest_serial(const struct record *record)
{
    return __atomic_load_n(&record->serials, __ATOMIC_RELAXED);
}

/* arrays.c. The cache, of those that are followed, for which this thread is calling the driver. */
enum framework cache_behind(const struct record *record, uint32_t site);

/* shortage.c */
void note_refusal_of_cache(void);
void note_cache_success(struct record *record, uint32_t site);
void note_shortage(struct record *record, enum framework framework, uint64_t size, uint32_t site);
void report_unrecovered_shortage(struct record *record, bool is_failing);

/* contexts.c */
void note_context(struct record *record, const struct driver_call *call);
void note_context_end(struct record *record, const struct driver_call *call);
void note_limits(struct record *record);

/* waits.c. A call that is not surely for the GPU may be long for reasons of its own. */
extern void (*wait_handler)(void);
static inline bool notes_all_waits(void)
{
    return wait_handler != NULL;
}
void note_wait_begin(struct record *record, const struct driver_call *call, bool is_for_gpu);
void note_waiting_launch(struct record *record, uint32_t site, bool is_first);
void note_wait_end(struct record *record, const struct driver_call *call);

/* stream_order.c. Call the second once a queue's `finished` has advanced. */
void note_awaited_event(struct record *record, const struct driver_call *call);
void finish_awaited_work(struct record *record, uint16_t queue);

/* captures.c */
void note_capture_begin(struct record *record, const struct driver_call *call);
/* `was_on` says that the stream is known to have had a capture. */
void note_capture_end(struct record *record, CUstream stream, bool was_on);
void note_capture_refusal(struct record *record, const struct failed_call *call);

/* kernels.c */
bool is_known_kernel(const struct record *record, CUfunction handle, uint32_t *kernel);
uint32_t learn_copy(struct record *record, const char *signature); /* of three words */

/* launches.c */
uint64_t units_for(const struct record *record, uint32_t kernel);
void note_launch_begin(struct record *record, struct driver_call *call,
                       struct recorded_call *state);
void note_launch_end(struct record *record, const struct driver_call *call,
                     const struct recorded_call *state, bool may_have_run);

/* graphs.c */
void note_node_origin(struct record *record, uint64_t node, uint32_t site, uint64_t launch);
void note_captured_work(struct record *record, const struct driver_call *call, uint32_t site);
void note_graph(struct record *record, CUgraphExec runnable, CUgraph graph);
void note_node_update(struct record *record, const struct driver_call *call);

/* memory.c */
void note_allocation(struct record *record, const struct driver_call *call);
void note_allocation_node(struct record *record, const struct driver_call *call);
void note_refused_allocation(struct record *record, struct driver_call *call, uint32_t site);
void note_unmapping(struct record *record, const struct driver_call *call);

/* handles.c */
void note_handle(struct record *record, const struct driver_call *call);

/* failures.c */
void note_failure(struct record *record, struct driver_call *call);

/* Is it a status that a kernel's limits can cause? */
static inline bool concerns_limits(CUresult status)
{
    return status == CUDA_ERROR_INVALID_VALUE || status == CUDA_ERROR_OUT_OF_MEMORY ||
           status == CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES;
}

#endif
