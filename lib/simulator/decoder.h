/* What the parts of the decoder share. */
#ifndef SIMULATOR_DECODER_H
#define SIMULATOR_DECODER_H

#include "simulator/opcodes.h"

struct decoder {
    struct op *op;
    struct opcode row;
    unsigned number; /* of the opcode */
    enum form form;
    unsigned sm;
};

static inline struct operand register_operand(const struct decoder *decoder, unsigned first,
                                              bool is_uniform)
{
    const unsigned width = register_number_width(is_uniform, decoder->sm);
    const uint32_t number = op_field(decoder->op, first, width);
    if (number == (1U << width) - 1)
        return (struct operand){.source = FROM_NUMBER};
    return (struct operand){.source = FROM_PLACE,
                            .value = number + (is_uniform ? UNIFORM_REGISTERS : 0)};
}

/* Does nothing to one that writes the zero register. */
static inline void set_result_count(struct op *op, unsigned count)
{
    if (op->results[0].count)
        op->results[0].count = (uint16_t)count;
}

void decode_constant_load(const struct decoder *decoder);
void decode_memory_access(const struct decoder *decoder);
void decode_bulk_copy(const struct decoder *decoder);
void decode_wide_access(const struct decoder *decoder);

#endif
