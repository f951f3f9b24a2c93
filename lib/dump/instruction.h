/* One instruction of a GPU from sm_70 on, as far as tracing an address needs it. */
#ifndef DUMP_INSTRUCTION_H
#define DUMP_INSTRUCTION_H

#include "dump/encoding.h"

enum { ALWAYS = 7 /* the predicate that is true */ };

/* Places that hold a word: a thread's registers from 0, and then these. */
enum {
    STACK_POINTER = 1,
    NOWHERE = 255,
    FIRST_UNIFORM = 256,
    PLACE_COUNT = 512,            /* of the registers */
    FIRST_CONSTANT = PLACE_COUNT, /* plus the offset in bank 0, which has the arguments */
    ELSEWHERE = FIRST_CONSTANT + 0x20000
};

enum flow {
    FLOW_ON,
    FLOW_JUMP,
    FLOW_CALL,
    FLOW_CALL_OUT, /* of this code */
    FLOW_RETURN,
    FLOW_EXIT,
    FLOW_UNKNOWN
};

/* The threads that it waits for. */
enum meeting { MEETS_NONE, MEETS_WARP, MEETS_BLOCK };

enum result {
    RESULT_NUMBER, /* which cannot be a pointer */
    RESULT_SUM,    /* of `sources` and numbers; or a choice between them */
    RESULT_LOADED,
    RESULT_UNKNOWN
};

enum access_kind { NO_ACCESS, ACCESS_READ, ACCESS_WRITE, ACCESS_ATOMIC };
enum space { SPACE_GLOBAL, SPACE_ANY, SPACE_SHARED, SPACE_LOCAL };

struct access {
    enum access_kind kind;
    enum space space;
    unsigned size;     /* in bytes; 0 if unknown */
    unsigned bases[2]; /* the address is their sum, plus `offset` */
    int32_t offset;
    bool is_plain; /* the first base is a 64-bit pair, and nothing else counts */
};

struct instruction {
    enum flow flow;
    bool may_go_on;   /* to the next one, in spite of its flow */
    int64_t distance; /* to its target, in instructions */
    unsigned guard;   /* the predicate that it runs under */
    bool is_negated;
    enum meeting meeting;
    bool only_yields; /* such a one is put into spinning loops, and has some other line */

    /* It writes no more than these. */
    unsigned first_written;
    unsigned written_count;
    unsigned also_first_written; /* the upper half of a 256-bit load */
    unsigned also_written_count;
    unsigned written_predicates; /* a mask */

    enum result result;
    unsigned sources[3]; /* for the first word that it writes */
    struct access access;
};

/* `sm` is 90 for sm_90. */
struct instruction decode_instruction(const unsigned char bytes[INSTRUCTION_SIZE], unsigned sm);

static inline bool may_write(const struct instruction *instruction, unsigned place)
{
    return place - instruction->first_written < instruction->written_count ||
           place - instruction->also_first_written < instruction->also_written_count;
}

#endif
