/* The host memory that the GPU writes marks to: one word for each queue of each context. Events
 * would cost less, but asking for one can block behind the very call that is waiting. */
#ifndef AGENT_HANG_BOARD_H
#define AGENT_HANG_BOARD_H

#include "cuda/types.h"
#include "protocol/record.h"

/* The words behind those of the queues, for the checks of --strict. */
enum { SPARE_MARKS = 512 };

/* Call it early: registering memory blocks while another thread frees some, which may be the very
 * wait that needs a mark. */
void prepare_board(uint8_t context);

/* Has the stream write the mark after its work so far. False if it cannot. */
bool write_mark(const struct record *record, uint8_t context, CUstream stream, uint16_t queue,
                uint32_t mark);

uint32_t read_mark(uint8_t context, uint16_t queue);

/* Brings each queue's `reached` up to date. */
void read_marks(struct record *record);

/* The streams that found no queue share a word, so all that can be known is that this changes. */
uint32_t read_shared_marks(void);

/* Does nothing unless the queue has yet to reach that mark. */
void note_reached(struct queue *queue, uint32_t mark);

void forget_board(uint8_t context);

static inline bool is_ahead(const struct queue *queue, uint32_t mark)
{
    const uint32_t reached = queue->reached;
    return mark != reached && mark - reached <= queue->marked - reached;
}

#endif
