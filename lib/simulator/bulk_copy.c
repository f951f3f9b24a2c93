/* Copies between global and shared memory that one instruction starts: of a range of bytes, or of a
 * box in a tensor that a map among the kernel's parameters describes. */
#include "simulator/accesses.h"
#include "simulator/execute.h"

enum { MAX_RANK = 5, MAP_WORDS = 15, MAX_PARTS = 256 };

/* Its first axis is the contiguous one. */
struct tensor {
    uint64_t start;
    uint32_t rank;
    uint64_t strides[MAX_RANK]; /* in bytes */
    uint64_t sizes[MAX_RANK];
    uint32_t box[MAX_RANK];
};

/* NVIDIA does not publish the layout of a CUtensorMap. test/gpu/simulator.sh holds it to the
 * driver's. False for a map that is not of plain tiles, with every element taken. */
static bool unpack_map(const uint32_t words[MAP_WORDS], struct tensor *tensor)
{
    enum { TYPE = 2, STRIDES = 3, STRIDE_TOPS = 7, SIZES = 8, BOX = 13 };
    static const uint8_t element_sizes[16] = {1, 2, 4, 4, 8, 8, 2, 4, 4, 8, 2};
    const bool is_tiled = !bits_at(words[TYPE], 0, 1) && !bits_at(words[TYPE], 11, 2);
    const uint64_t box = (uint64_t)words[BOX + 1] << 8U | words[BOX] >> 24U;
    tensor->start = (uint64_t)words[1] << 32U | words[0];
    tensor->rank = bits_at(words[TYPE], 4, 3) + 1;
    tensor->strides[0] = element_sizes[bits_at(words[TYPE], 7, 4)];
    for (unsigned axis = 0; axis < MAX_RANK; axis++) {
        tensor->sizes[axis] = words[SIZES + axis] + 1ULL;
        tensor->box[axis] = bits_at(box, 8 * axis, 8) + 1;
    }
    for (unsigned i = 0; i < MAX_RANK - 1; i++)
        tensor->strides[i + 1] =
            16 * ((uint64_t)bits_at(words[STRIDE_TOPS], 4 * i, 4) << 32U | words[STRIDES + i]);
    return is_tiled && tensor->strides[0] && tensor->rank <= MAX_RANK &&
           !bits_at(words[BOX], 0, 15);
}

static bool read_map(const struct thread *thread, const struct operand *pointer,
                     struct tensor *tensor)
{
    const struct cell low = read_operand(thread, pointer, 0);
    const struct cell high = read_operand(thread, pointer, 1);
    uint32_t words[MAP_WORDS];
    unsigned flags = low.flags | high.flags;
    if (!(high.flags & INVENTED) || high.bits != PARAMETER_WINDOW)
        return false;
    for (uint32_t i = 0; i < MAP_WORDS; i++) {
        const struct cell cell = read_constant(thread->simulation, 0, low.bits + 4 * i, 4);
        words[i] = cell.bits;
        flags |= cell.flags;
    }
    return !(flags & UNKNOWN) && unpack_map(words, tensor);
}

/* Moves the tensor's start to the box at those coordinates, and cuts the box down to what lies
 * inside the tensor. False if a coordinate is unknown. */
static bool place_box(const struct thread *thread, uint32_t first_place, struct tensor *tensor)
{
    for (uint32_t axis = 0; axis < tensor->rank; axis++) {
        const struct cell cell = thread->cells[first_place + axis];
        const int64_t corner = (int32_t)cell.bits;
        const int64_t size = (int64_t)tensor->sizes[axis];
        const int64_t first = corner > 0 ? corner : 0;
        const int64_t end = corner + tensor->box[axis] < size ? corner + tensor->box[axis] : size;
        if (cell.flags & (UNKNOWN | INVENTED))
            return false;
        tensor->start += (uint64_t)first * tensor->strides[axis];
        tensor->box[axis] = end > first ? (uint32_t)(end - first) : 0;
    }
    return true;
}

/* Only the first part is looked up in memory, since each may lie in another page. */
static void report_part(struct thread *thread, const struct op *op, uint64_t address, uint32_t size,
                        bool is_first)
{
    enum access_kind kind = op->effects & WRITES_GLOBAL ? ACCESS_WRITE : ACCESS_READ;
    if (op->memory.is_strong)
        kind = ACCESS_ATOMIC;
    struct access access = describe_access(thread, op, kind, address, size);
    access.is_strong = op->memory.is_strong;
    access.is_unwritten =
        is_first && kind != ACCESS_WRITE &&
        view_memory(thread, address, thread->simulation->scratch, size) == MEMORY_UNWRITTEN;
    report_access(thread, &access);
    if (kind != ACCESS_READ)
        note_write(thread, address, size);
    thread->steps++;
}

void execute_tensor_copy(struct thread *thread, const struct op *op)
{
    /* The coordinates follow the address in shared memory, and for a load that of its barrier. */
    const uint32_t coordinates = op->operands[1].value + (op->effects & WRITES_GLOBAL ? 1 : 2);
    struct tensor tensor;
    if (op->operands[1].source != FROM_PLACE || !read_map(thread, &op->operands[0], &tensor) ||
        tensor.rank != op_field(op, 79, 3) + 1 || !place_box(thread, coordinates, &tensor)) {
        note_unknown_accesses(thread, op->effects);
        return;
    }
    uint64_t rows = tensor.box[0] != 0;
    for (uint32_t axis = 1; axis < tensor.rank; axis++)
        rows *= tensor.box[axis];
    for (uint32_t row = 0; row < rows && row < MAX_PARTS; row++) {
        uint64_t address = tensor.start;
        for (uint32_t axis = 1, rest = row; axis < tensor.rank; rest /= tensor.box[axis++])
            address += rest % tensor.box[axis] * tensor.strides[axis];
        report_part(thread, op, address, tensor.box[0] * (uint32_t)tensor.strides[0], !row);
    }
    if (rows > MAX_PARTS)
        note_unknown_accesses(thread, op->effects);
}

void execute_bulk_copy(struct thread *thread, const struct op *op)
{
    const struct operand *const pointer = &op->operands[op->effects & WRITES_GLOBAL ? 1 : 0];
    const struct cell low = read_operand(thread, pointer, 0);
    const struct cell high = read_operand(thread, pointer, 1);
    const struct cell units = read_operand(thread, &op->operands[2], 0);
    if ((low.flags | high.flags | units.flags) & (UNKNOWN | INVENTED) || units.bits > UINT16_MAX) {
        note_unknown_accesses(thread, op->effects);
        return;
    }
    const uint32_t size = 16 * units.bits;
    for (uint32_t done = 0; done < size; done += MAX_ACCESS_SIZE)
        report_part(thread, op, join_words(low, high) + done,
                    size - done < MAX_ACCESS_SIZE ? size - done : MAX_ACCESS_SIZE, !done);
}
