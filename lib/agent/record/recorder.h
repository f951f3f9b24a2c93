/* The flight recorder: what the program allocated, freed, launched and waited for. It needs only
 * libc. record/reading.h reads what it writes. */
#ifndef AGENT_RECORD_RECORDER_H
#define AGENT_RECORD_RECORDER_H

#include "agent/listener.h"
#include "frameworks/cache_events.h"
#include "protocol/notice.h"
#include "record/source.h"

extern const struct listener record_listener;
extern const struct recorder recorder;

/* Call these before anything is hooked. The second has every call noted as a wait, with its stack,
 * since any may be held up by work on the GPU. `on_wait` runs once each has been noted. */
void recorder_prepare(void);
void recorder_note_all_waits(void (*on_wait)(void));

/* Has the record follow the arrays of PyTorch and CuPy, whenever those are loaded: call these as
 * the agent starts, once the record is made, and as Python is about to start an extension module.
 */
void follow_loaded_caches(void);
void follow_caches_at_first_call(void);
void follow_caches_at_import(const char *path);

/* For the guard, once a cache has allocated or freed an array's block on this thread. */
uint32_t site_of_latest_array(void);
void note_moved_array(struct record *record, enum framework framework, uint64_t start,
                      uint64_t size, uint8_t context);
void note_end_of_moved_array(struct record *record, uint64_t start);
bool is_segment_of_cache(struct record *record, uint64_t start);

/* It hears of each array on the thread that allocates, moves or frees it. */
struct array_hearer {
    void (*allocated)(const struct cached_array *array, uint32_t site);
    void (*moved)(uint64_t start); /* the array that was just allocated */
    void (*freed)(uint64_t block, uint32_t site);
};
void tell_arrays_to(const struct array_hearer *given);

/* It is called when one of them has run out of memory, and the program has not recovered. */
void report_shortages_with(void (*given)(struct shortage_origin origin));

/* It is called for each hooked call that fails, and so costs the others nothing. */
typedef void failure_hearer(struct record *record, const struct driver_call *call,
                            const struct failed_call *described);
void tell_failures_to(failure_hearer *given);

/* For a call that has just failed. */
struct past_failure describe_past_failure(const struct record *record,
                                          const struct failed_call *call);

/* Is CUDA_LAUNCH_BLOCKING in force? */
extern atomic_bool launches_block;
static inline bool do_launches_block(void)
{
    return atomic_load_explicit(&launches_block, memory_order_relaxed);
}

uint32_t site_of_call(struct record *record, const struct driver_call *call);
uint32_t site_of_node(const struct record *record, CUgraphNode node);

/* Its start, size and kind, for a call that has allocated or mapped one. */
struct object buffer_made_by(const struct record *record, const struct driver_call *call);

uint32_t learn_kernel(struct record *record, CUfunction handle);
struct kernel_limits limits_of(struct record *record, CUfunction handle);
struct launch_request request_of_node(const CUDA_KERNEL_NODE_PARAMS *node);

/* False if they cannot be read. `to` has room for the kernel's parameters. */
bool copy_arguments(const struct kernel *kernel, const struct launch_request *request,
                    unsigned char *to);

/* For a call of NCCL. It is noted only for the watchdog, and else gives NULL. */
struct wait *begin_wait_for_ranks(struct record *record, const struct driver_call *call);
void end_wait(struct wait *wait);

/* Has the record keep the status that the process gives to exit. */
void note_exit_later(void);

/* Is it an event that other processes may wait for? */
bool is_shared_event(struct record *record, CUevent event);

/* All zeros if its making was not seen. */
struct object stream_as_made(struct record *record, CUstream stream);

#endif
