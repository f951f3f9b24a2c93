/* The clocks of the program's streams and events, and the order that CUDA's calls give them. */
#ifndef AGENT_ACCESSES_TIMELINE_H
#define AGENT_ACCESSES_TIMELINE_H

#include "agent/accesses/signals.h"
#include "agent/accesses/table.h"
#include "protocol/finding.h"

struct stream_state {
    struct table_key key;
    struct stream_name name;
    uint8_t context;
    struct stamp last;     /* of its work */
    bool ends_with_kernel; /* and nothing has been queued since */
    struct clock clock;
};

/* Takes the lock, and gives the stream as its next work will find it. */
struct stream_state *lock_stream(CUstream stream);
void unlock_stream(struct stream_state *stream);

/* These three need the lock. */
struct stamp stamp_work(struct stream_state *stream);
void record_clock(CUevent event, const struct clock *clock);
void join_event(struct clock *clock, CUevent event);

/* The rest take it. Call the first before the work, and the second after it. */
void note_signal(CUstream stream);
void note_gate(CUstream stream, enum gate_kind kind);
bool is_behind_gate(CUstream stream);
bool is_any_gate_closed(void);

void note_stream_wait(CUstream stream);
void note_device_wait(uint8_t context);
void note_wait_for_everything(void);

/* `records` is what count_records gave as the wait began. */
uint64_t count_records(CUevent event);
void note_event_wait(CUevent event, uint64_t records);

void forget_stream(CUstream stream);
void forget_event(CUevent event);

#endif
