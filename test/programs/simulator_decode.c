/* Reads lines of "SM LOW HIGH", and prints what the simulator takes each instruction to do. */
#include "simulator/op.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static void print_place(unsigned place)
{
    if (place >= PREDICATES)
        printf(place >= UNIFORM_PREDICATES ? " UP%u" : " P%u", place % 8);
    else
        printf(place >= UNIFORM_REGISTERS ? " UR%u" : " R%u", place % UNIFORM_REGISTERS);
}

static const char *name_of(enum op_kind kind)
{
    if (kind == OP_UNKNOWN || kind == OP_NOTHING)
        return "skipped";
    return kind == OP_OPAQUE ? "opaque" : "modelled";
}

static void print_op(const struct op *op)
{
    printf("%s;%s", name_of(op->kind), op->guard & NEGATED ? "!" : "");
    if (!is_always(op->guard))
        print_place(PREDICATES + (op->guard & PREDICATE_NUMBER));
    printf(";");
    for (unsigned i = 0; i < 2; i++)
        for (unsigned j = 0; j < op->results[i].count; j++)
            print_place(op->results[i].first + j);
    for (unsigned i = 0; i <= PREDICATE_NUMBER; i++)
        if (op->written_predicates >> i & 1U)
            print_place(PREDICATES + i);
    printf(";");
    for (unsigned i = 0; i < 3; i++) {
        if (op->operands[i].source == FROM_PLACE)
            print_place(op->operands[i].value);
        if ((op->tests[i] & TRUE_PREDICATE) != TRUE_PREDICATE)
            print_place(PREDICATES + (op->tests[i] & PREDICATE_NUMBER));
    }
    const bool is_access = op->kind == OP_LOAD || op->kind == OP_STORE || op->kind == OP_ATOMIC;
    if (is_access && op->operands[BASE].source != FROM_UNKNOWN)
        printf(";%u %" PRId32 " %d", op->memory.size, op->memory.offset, op->memory.is_strong);
    printf("\n");
}

int main(void)
{
    for (char line[100]; fgets(line, sizeof line, stdin);) {
        char *rest = line;
        const unsigned sm = (unsigned)strtoul(rest, &rest, 10);
        uint64_t words[2];
        for (unsigned i = 0; i < 2; i++)
            words[i] = strtoull(rest, &rest, 16);
        const struct op op = decode_op((const unsigned char *)words, 0, sm);
        print_op(&op);
    }
    return 0;
}
