/* No frame here has a cleanup: pthread_cancel unwinds them with another copy of libgcc. */
#include "agent/host_watch/buffer_calls.h"

#include "agent/host_watch/transfers.h"
#include "intercept/event.h"
#include "intercept/lookup.h"

#include <limits.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/uio.h>

enum buffer_shape {
    BYTES,
    ITEMS, /* the argument after the size is their count */
    VECTOR,
    MESSAGE,
    MESSAGES,
    PAGES /* that are unmapped, moved or protected */
};
enum direction { READS, WRITES }; /* what the kernel does with the buffer */

/* The name, the shape, the direction, and which arguments are the buffer and its size. */
#define BUFFER_CALLS(X)                          \
    X(read, BYTES, WRITES, 1, 2)                 \
    X(__read_chk, BYTES, WRITES, 1, 2)           \
    X(pread, BYTES, WRITES, 1, 2)                \
    X(pread64, BYTES, WRITES, 1, 2)              \
    X(__pread_chk, BYTES, WRITES, 1, 2)          \
    X(__pread64_chk, BYTES, WRITES, 1, 2)        \
    X(recv, BYTES, WRITES, 1, 2)                 \
    X(__recv_chk, BYTES, WRITES, 1, 2)           \
    X(recvfrom, BYTES, WRITES, 1, 2)             \
    X(__recvfrom_chk, BYTES, WRITES, 1, 2)       \
    X(getrandom, BYTES, WRITES, 0, 1)            \
    X(write, BYTES, READS, 1, 2)                 \
    X(pwrite, BYTES, READS, 1, 2)                \
    X(pwrite64, BYTES, READS, 1, 2)              \
    X(send, BYTES, READS, 1, 2)                  \
    X(sendto, BYTES, READS, 1, 2)                \
    X(fread, ITEMS, WRITES, 0, 1)                \
    X(fread_unlocked, ITEMS, WRITES, 0, 1)       \
    X(__fread_chk, ITEMS, WRITES, 0, 2)          \
    X(__fread_unlocked_chk, ITEMS, WRITES, 0, 2) \
    X(fwrite, ITEMS, READS, 0, 1)                \
    X(fwrite_unlocked, ITEMS, READS, 0, 1)       \
    X(readv, VECTOR, WRITES, 1, 2)               \
    X(preadv, VECTOR, WRITES, 1, 2)              \
    X(preadv64, VECTOR, WRITES, 1, 2)            \
    X(preadv2, VECTOR, WRITES, 1, 2)             \
    X(preadv64v2, VECTOR, WRITES, 1, 2)          \
    X(process_vm_readv, VECTOR, WRITES, 1, 2)    \
    X(writev, VECTOR, READS, 1, 2)               \
    X(pwritev, VECTOR, READS, 1, 2)              \
    X(pwritev64, VECTOR, READS, 1, 2)            \
    X(pwritev2, VECTOR, READS, 1, 2)             \
    X(pwritev64v2, VECTOR, READS, 1, 2)          \
    X(process_vm_writev, VECTOR, READS, 1, 2)    \
    X(recvmsg, MESSAGE, WRITES, 1, 2)            \
    X(sendmsg, MESSAGE, READS, 1, 2)             \
    X(recvmmsg, MESSAGES, WRITES, 1, 2)          \
    X(sendmmsg, MESSAGES, READS, 1, 2)           \
    X(munmap, PAGES, WRITES, 0, 1)               \
    X(mremap, PAGES, WRITES, 0, 1)               \
    X(mprotect, PAGES, WRITES, 0, 1)

/* On x86-64 and Arm, a function is not harmed by more integer arguments than it takes. */
#define PARAMETERS \
    uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, uintptr_t f, uintptr_t g
typedef intptr_t libc_function(PARAMETERS);

struct buffer_call {
    const char *name;
    enum buffer_shape shape;
    enum direction direction;
    uint8_t buffer;
    uint8_t size;
    libc_function *hook;
    libc_function *next;
};

static void add_vector(struct transfer *transfer, const struct iovec *vector, size_t count,
                       bool is_write)
{
    if (!vector || count > IOV_MAX)
        return;
    add_transfer_detail(transfer, span_of((uintptr_t)vector, count * sizeof *vector), false);
    for (const struct iovec *each = vector; each < vector + count; each++)
        add_transfer_data(transfer, span_of((uintptr_t)each->iov_base, each->iov_len), is_write);
}

static void add_message(struct transfer *transfer, const struct msghdr *message, bool is_write)
{
    if (!message)
        return;
    add_transfer_detail(transfer, span_of((uintptr_t)message, sizeof *message), is_write);
    add_transfer_detail(transfer, span_of((uintptr_t)message->msg_name, message->msg_namelen),
                        is_write);
    add_transfer_detail(transfer, span_of((uintptr_t)message->msg_control, message->msg_controllen),
                        is_write);
    add_vector(transfer, message->msg_iov, message->msg_iovlen, is_write);
}

static void add_messages(struct transfer *transfer, const struct mmsghdr *messages, size_t count,
                         bool is_write)
{
    add_transfer_detail(transfer, span_of((uintptr_t)messages, count * sizeof *messages), true);
    for (size_t i = 0; messages && i < count && i < IOV_MAX; i++)
        add_message(transfer, &messages[i].msg_hdr, is_write);
}

/* Returns the bytes of data that one unit of the call's result stands for; 0 if it does not say. */
static uint64_t add_buffers(struct transfer *transfer, const struct buffer_call *call,
                            const uintptr_t arguments[])
{
    const uintptr_t buffer = arguments[call->buffer];
    const uintptr_t size = arguments[call->size];
    const bool is_write = call->direction == WRITES;
    switch (call->shape) {
    case BYTES:
        add_transfer_data(transfer, span_of(buffer, size), is_write);
        return 1;
    case ITEMS:
        add_transfer_data(transfer, span_of(buffer, size * arguments[call->size + 1]), is_write);
        return size;
    case VECTOR:
        add_vector(transfer, as_pointer(buffer), (uint32_t)size, is_write);
        return 1;
    case MESSAGE:
        add_message(transfer, as_pointer(buffer), is_write);
        return 1;
    case MESSAGES:
        add_messages(transfer, as_pointer(buffer), (uint32_t)size, is_write);
        return 0;
    case PAGES:
        add_transfer_detail(transfer, span_of(buffer, size), is_write);
        return 0;
    }
    return 0;
}

static intptr_t make_call(const struct buffer_call *call, const uintptr_t a[], const void *caller)
{
    struct transfer transfer;
    begin_transfer(&transfer);
    const uint64_t unit = add_buffers(&transfer, call, a);
    const intptr_t result = call->next(a[0], a[1], a[2], a[3], a[4], a[5], a[6]);
    end_transfer(&transfer, result > 0 ? (uint64_t)result * unit : 0, caller);
    return result;
}

#define AS_INDEX(name, ...) CALL_OF_##name,
enum { BUFFER_CALLS(AS_INDEX) CALL_COUNT };
static struct buffer_call calls[CALL_COUNT];

#define AS_HOOK(name, ...)                                                                 \
    static intptr_t hook_of_##name(PARAMETERS)                                             \
    {                                                                                      \
        return make_call(&calls[CALL_OF_##name], (const uintptr_t[]){a, b, c, d, e, f, g}, \
                         __builtin_return_address(0));                                     \
    }
BUFFER_CALLS(AS_HOOK)

#define AS_ROW(name, ...) {#name, __VA_ARGS__, hook_of_##name, NULL},
static struct buffer_call calls[CALL_COUNT] = {BUFFER_CALLS(AS_ROW)};

void prepare_buffer_calls(void)
{
    for (struct buffer_call *each = calls; each < calls + CALL_COUNT; each++)
        each->next = __extension__(libc_function *) find_definition(each->name);
}

void *choose_buffer_import(const char *symbol, void *bound)
{
    for (const struct buffer_call *each = calls; each < calls + CALL_COUNT; each++)
        if (each->name[0] == symbol[0] && strcmp(each->name, symbol) == 0 && each->next &&
            (!bound || bound == __extension__(void *) each->next))
            return __extension__(void *) each->hook;
    return NULL;
}
