#include "agent/hang/board.h"

#include "agent/registry/contexts.h"
#include "agent/registry/streams.h"
#include "cuda/context.h"
#include "os/turn.h"

#include <sys/mman.h>

/* The words stay mapped, to be read even while their context is being destroyed. */
static struct board {
    volatile uint32_t *_Atomic words;
    _Atomic CUdeviceptr on_gpu;
    struct turn turn;
    atomic_bool is_broken;
} boards[MAX_RECORDED_CONTEXTS];

enum { BOARD_SIZE = (MAX_QUEUES + SPARE_MARKS) * sizeof(uint32_t) };

static void register_board(const struct driver *driver, struct board *board)
{
    void *const words = board->words ? (void *)board->words
                                     : mmap(NULL, BOARD_SIZE, PROT_READ | PROT_WRITE,
                                            MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CUdeviceptr on_gpu = 0;
    if (words == MAP_FAILED)
        return;
    SCOPED_RELAXED_CAPTURE(driver);
    driver->host_register(words, BOARD_SIZE, CU_MEMHOSTREGISTER_DEVICEMAP);
    driver->host_address(&on_gpu, words, 0);
    board->words = words;
    board->on_gpu = on_gpu;
}

/* 0 if it has none. A green context may end unseen, and its board's registration with it. */
static CUdeviceptr address_of(const struct driver *driver, struct board *board, bool may_be_green)
{
    CUdeviceptr on_gpu = board->on_gpu;
    if (on_gpu && may_be_green && driver->host_address(&on_gpu, (void *)board->words, 0))
        board->on_gpu = 0;
    if (!board->on_gpu && turn_take(&board->turn)) {
        if (!board->on_gpu)
            register_board(driver, board);
        board->is_broken = !board->on_gpu;
        turn_end(&board->turn);
    }
    return board->on_gpu;
}

void prepare_board(uint8_t context)
{
    const struct context owner = {driver_if_loaded(), context_handle(context), 0};
    if (!owner.handle || !owner.driver)
        return;
    SCOPED_CONTEXT(&owner);
    address_of(owner.driver, &boards[context], false);
}

/* While a blocking stream is captured, the question fails for the legacy stream, and work on that
 * would break the capture. */
static bool is_outside_captures(const struct driver *driver, CUstream stream)
{
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    return driver->stream_capturing(stream, &status) == CUDA_SUCCESS &&
           status == CU_STREAM_CAPTURE_STATUS_NONE;
}

bool write_mark(const struct record *record, uint8_t context, CUstream stream, uint16_t queue,
                uint32_t mark)
{
    struct board *const board = &boards[context];
    const struct context owner = {driver_if_loaded(), context_handle(context), 0};
    if (board->is_broken || !owner.handle || !owner.driver)
        return false;
    SCOPED_CONTEXT(&owner);
    if (has_captures(record) && !is_outside_captures(owner.driver, stream))
        return false;
    const CUdeviceptr words = address_of(owner.driver, board, record->contexts[context].device < 0);
    if (!words)
        return false;
    const CUresult status = owner.driver->stream_write_value(stream, words + queue * sizeof mark,
                                                             mark, CU_STREAM_WRITE_VALUE_DEFAULT);
    if (status == CUDA_ERROR_NOT_SUPPORTED)
        board->is_broken = true;
    return status == CUDA_SUCCESS;
}

void note_reached(struct queue *queue, uint32_t mark)
{
    uint32_t reached = queue->reached;
    while (mark && is_ahead(queue, mark) &&
           !atomic_compare_exchange_weak(&queue->reached, &reached, mark))
        continue;
}

uint32_t read_mark(uint8_t context, uint16_t queue)
{
    const volatile uint32_t *const words = boards[context].words;
    return words ? words[queue] : 0;
}

void read_marks(struct record *record)
{
    for (size_t i = 1; i < MAX_QUEUES; i++) {
        struct queue *const queue = &record->queues[i];
        const volatile uint32_t *const words = boards[queue->context % MAX_RECORDED_CONTEXTS].words;
        if (words)
            note_reached(queue, words[i]);
    }
}

uint32_t read_shared_marks(void)
{
    uint32_t sum = 0;
    for (uint8_t i = 1; i < context_limit(); i++)
        sum += read_mark(i, 0);
    return sum;
}

void forget_board(uint8_t context)
{
    boards[context].on_gpu = 0;
    boards[context].is_broken = false;
}
