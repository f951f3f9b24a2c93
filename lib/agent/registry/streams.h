/* The program's streams: how far each one's work has been queued, and how far it is known to have
 * got. A stream with work has a queue in the record, and goes by that queue's number. */
#ifndef AGENT_REGISTRY_STREAMS_H
#define AGENT_REGISTRY_STREAMS_H

#include "cuda/types.h"
#include "protocol/record.h"

/* A default stream is another one in each context. The key is odd then, as no handle is. */
uint64_t key_of_stream(CUstream stream);

/* The stream must exist. 0 if there is no room for it. */
uint16_t queue_of(struct record *record, CUstream stream);

uint64_t note_work(struct record *record, uint16_t queue, bool is_graph); /* returns its tick */
void forget_queue(struct record *record, CUstream stream);
bool has_work_without_queue(const struct record *record);
size_t count_busy_queues(const struct record *record, uint8_t context);

/* Has a wait that began after that tick covered the queue? */
bool is_waited_for(const struct record *record, uint16_t queue, uint64_t tick);

/* The other queues have finished their work of earlier ticks. UINT64_MAX if they have none left. */
uint64_t first_unwaited_tick(const struct record *record, uint16_t except);

static inline uint64_t next_tick(struct record *record)
{
    return atomic_fetch_add_explicit(&record->clock, 1, memory_order_relaxed) + 1;
}

static inline bool has_captures(const struct record *record)
{
    return atomic_load_explicit(&record->captures_on, memory_order_relaxed) != 0;
}

bool is_in_capture(const struct record *record, CUstream stream); /* asks the driver */

static inline bool is_capturing(const struct record *record, CUstream stream)
{
    return has_captures(record) && stream != CU_STREAM_LEGACY && is_in_capture(record, stream);
}

#endif
