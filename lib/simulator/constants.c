#include "simulator/constants.h"

#include "simulator/soft_float.h"

#include <string.h>

/* Offsets in constant bank 0. Apart from `block`, 0 stands for one that is not known. */
static const struct header_layout {
    unsigned first_sm;
    uint16_t block;
    uint16_t grid;
    uint16_t stack_top;
    uint16_t local_window;
    uint16_t shared_window;
    uint16_t bank_address;
    uint16_t parameter_address;
    uint16_t shared_bytes;
    uint16_t cluster; /* its size, the reciprocals of that, and the grid in clusters */
    uint16_t cluster_blocks;
} layouts[] = {
    {100, 0x360, 0x370, 0x37c, 0x2f8, 0, 0, 0x348, 0, 0, 0},
    {90, 0, 0xc, 0x28, 0x20, 0, 0xc0, 0x198, 0x2c, 0x144, 0x188},
    {0, 0, 0xc, 0x28, 0x20, 0x18, 0, 0, 0x2c, 0, 0},
};

static void set_word(struct simulation *simulation, unsigned offset, unsigned index, uint32_t value,
                     unsigned flags)
{
    if (offset)
        simulation->header[offset / 4 + index] = make_cell(value, flags);
}

static void set_window(struct simulation *simulation, unsigned offset, uint32_t window,
                       uint32_t low)
{
    set_word(simulation, offset, 0, low, INVENTED);
    set_word(simulation, offset, 1, window, INVENTED);
}

static void describe_cluster(struct simulation *simulation, const struct header_layout *layout)
{
    const struct simulated_launch *const launch = simulation->launch;
    const uint32_t *const size = launch->cluster[0] ? launch->cluster : simulation->code->cluster;
    if (!size[0] || !size[1] || !size[2])
        return;
    memcpy(simulation->cluster, size, sizeof simulation->cluster);
    for (unsigned axis = 0; axis < 3; axis++) {
        /* The code divides a block's number by multiplying with this, and rounding down. */
        const struct real reciprocal = reciprocal_of(real_from_integer(size[axis], false));
        const uint64_t rounded = pack_real(reciprocal, FORMAT_FLOAT, ROUND_UP);
        set_word(simulation, layout->cluster, axis, size[axis], 0);
        set_word(simulation, layout->cluster, 3 + axis, (uint32_t)rounded, 0);
        set_word(simulation, layout->cluster, 6 + axis, launch->shape.grid[axis] / size[axis], 0);
    }
    set_word(simulation, layout->cluster_blocks, 0, size[0] * size[1] * size[2], 0);
}

void describe_launch(struct simulation *simulation)
{
    const struct shape *const shape = &simulation->launch->shape;
    const struct header_layout *layout = layouts;
    while (simulation->code->sm < layout->first_sm)
        layout++;
    for (unsigned i = 0; i < HEADER_WORDS; i++)
        simulation->header[i] = unknown_cell(0);
    for (unsigned axis = 0; axis < 3; axis++) {
        simulation->header[layout->block / 4 + axis] = make_cell(shape->block[axis], 0);
        set_word(simulation, layout->grid, axis, shape->grid[axis], 0);
    }
    set_word(simulation, layout->stack_top, 0, STACK_TOP, INVENTED);
    set_word(simulation, layout->shared_bytes, 0, shape->shared_bytes, 0);
    set_window(simulation, layout->local_window, LOCAL_WINDOW, 0);
    set_window(simulation, layout->shared_window, SHARED_WINDOW, 0);
    set_window(simulation, layout->bank_address, PARAMETER_WINDOW, 0);
    set_window(simulation, layout->parameter_address, PARAMETER_WINDOW,
               simulation->code->first_parameter);
    memset(simulation->cluster, 0, sizeof simulation->cluster);
    describe_cluster(simulation, layout);
}

static struct cell read_bytes(const unsigned char *bytes, size_t count, uint32_t offset,
                              uint32_t size)
{
    uint32_t value = 0;
    if (offset >= count || size > count - offset)
        return unknown_cell(0);
    memcpy(&value, bytes + offset, size);
    return make_cell(value, 0);
}

static struct cell read_address(const struct simulation *simulation, uint32_t offset, uint32_t size)
{
    const struct kernel_code *const code = simulation->code;
    const uint64_t *const addresses = simulation->launch->variables;
    for (uint32_t i = 0; addresses && i < code->variable_count; i++)
        if (addresses[i] && offset - code->variables[i].entry < sizeof *addresses)
            return read_bytes((const unsigned char *)&addresses[i], sizeof *addresses,
                              offset - code->variables[i].entry, size);
    return unknown_cell(0);
}

struct cell read_constant(const struct simulation *simulation, uint32_t bank, uint32_t offset,
                          uint32_t size)
{
    const struct kernel_code *const code = simulation->code;
    const struct simulated_launch *const launch = simulation->launch;
    if (offset & (size - 1))
        return unknown_cell(0);
    if (bank == 2)
        return read_bytes(code->literals, code->literal_size, offset, size);
    if (bank)
        return bank == ADDRESS_BANK ? read_address(simulation, offset, size) : unknown_cell(0);
    if (!code->first_parameter || offset < code->first_parameter)
        return size == 4 && offset / 4 < HEADER_WORDS ? simulation->header[offset / 4]
                                                      : unknown_cell(0);
    const size_t count =
        launch->argument_size < code->parameter_size ? launch->argument_size : code->parameter_size;
    offset -= code->first_parameter;
    /* The compiler reads a whole word for a last parameter that is smaller, and drops the rest. */
    if (count == code->parameter_size && offset < count && size > count - offset)
        size = (uint32_t)(count - offset);
    return read_bytes(launch->arguments, count, offset, size);
}

static struct cell rank_in_cluster(const struct thread *thread)
{
    const uint32_t *const size = thread->simulation->cluster;
    const uint32_t *const block = thread->position.block;
    if (!size[0])
        return unknown_cell(0);
    return make_cell(
        block[0] % size[0] + size[0] * (block[1] % size[1] + size[1] * (block[2] % size[2])), 0);
}

struct cell read_special_register(const struct thread *thread, unsigned number)
{
    enum {
        LANE = 0,
        THREAD = 0x21,
        BLOCK = 0x25,
        SHARED_HIGH = 0x2f,
        LANE_MASKS = 0x38,
        CLUSTER_RANK = 0x88,
        ZERO = 0xff
    };
    const uint32_t own = 1U << thread->lane;
    const uint32_t masks[5] = {own, own - 1, own | (own - 1), ~(own | (own - 1)), ~(own - 1)};
    if (number - THREAD < 3)
        return make_cell(thread->position.thread[number - THREAD], BY_LANE);
    if (number - BLOCK < 3)
        return make_cell(thread->position.block[number - BLOCK], 0);
    if (number - LANE_MASKS < 5)
        return make_cell(masks[number - LANE_MASKS], BY_LANE);
    if (number == LANE)
        return (struct cell){thread->lane, BY_LANE, ROLE_LANE, 0};
    if (number == SHARED_HIGH)
        return make_cell(SHARED_WINDOW, INVENTED);
    if (number == CLUSTER_RANK)
        return rank_in_cluster(thread);
    return number == ZERO ? make_cell(0, 0) : unknown_cell(0);
}
