/* NVIDIA does not publish these encodings. An opcode that is not listed stops the thread. */
#include "simulator/opcodes.h"

#include <stddef.h>

#define BITS(first, last) (((2U << ((last) - (first))) - 1) << ((first)-72))
#define BIT(number) BITS(number, number)

enum {
    AB = USES_A | USES_B,
    ABC = AB | USES_C,
    SETS = SETS_ONE | SETS_TWO,
    TESTS = TESTS_ONE | TESTS_TWO,
    PREDICATE_BITS = BITS(81, 90),
    COMPARISON_BITS = BITS(72, 90),
    FLOAT_BITS = BITS(72, 75) | BITS(78, 80),
    HALF_BITS = BITS(72, 75) | BIT(78) | BITS(80, 85),
    CONVERSION_BITS = BITS(75, 80) | BITS(84, 86),
    MEMORY_BITS = BITS(72, 90),
    LOADS = TOUCHES_GLOBAL,
    STORES = TOUCHES_GLOBAL | WRITES_GLOBAL
};

/* clang-format off */
#define OPAQUE(width, layout, effects) {OP_OPAQUE, width, layout, 0, effects, 0}
#define ROW(kind, width, layout, modifiers) {kind, width, layout, modifiers, 0, 0}
#define FLOAT(kind, width, layout, modifiers, format) {kind, width, layout, modifiers, 0, format}
#define MEMORY(kind, width, layout, effects) {kind, width, layout, MEMORY_BITS, effects, 0}
#define COPY(kind, modifiers, effects) {kind, WRITES_NONE, IS_UNIFORM, BITS(75, 76) | (modifiers), effects, 0}
#define FLOW(kind, layout, effects) {kind, WRITES_NONE, TESTS_ONE | (layout), BITS(72, 90), effects, 0}

static const struct opcode rows[OPCODES] = {
    [0x001] = OPAQUE(WRITES_NONE, 0, 0),                                                      /* PMTRIG */
    [MOV]   = ROW(OP_MOVE, WRITES_ONE, USES_B | B_STAYS, BITS(72, 75) | BIT(80)),
    [0x003] = ROW(OP_PACK_PREDICATES, WRITES_ONE, AB, BITS(76, 77)),                          /* P2R */
    [0x004] = ROW(OP_UNPACK_PREDICATES, WRITES_NONE, AB | SETS_ANY, BITS(76, 77)),            /* R2P */
    [CS2R]  = ROW(OP_SPECIAL, WRITES_ONE, 0, BITS(72, 80)),
    [0x006] = {OP_VOTE, WRITES_ONE, SETS_ONE | TESTS_ONE, BITS(72, 73) | PREDICATE_BITS, MEETS_THREADS, 0},
    [SEL]   = ROW(OP_SELECT, WRITES_ONE, AB | B_STAYS | TESTS_ONE, BITS(87, 90)),
    [FSEL]  = ROW(OP_SELECT, WRITES_ONE, AB | TESTS_ONE, BITS(87, 90)),
    [0x009] = FLOAT(OP_FLOAT_EXTREME, WRITES_ONE, AB | TESTS_ONE, BITS(72, 73) | BITS(80, 81) | BITS(87, 90), FORMAT_FLOAT),
    [0x00a] = OPAQUE(WRITES_ONE, AB | TESTS_ONE, 0),                                          /* FSET */
    [0x00b] = FLOAT(OP_FLOAT_COMPARE, WRITES_NONE, AB | SETS | TESTS_ONE, COMPARISON_BITS, FORMAT_FLOAT),
    [0x00c] = ROW(OP_COMPARE, WRITES_NONE, AB | SETS | TESTS_ONE, COMPARISON_BITS & ~BIT(79)), /* ISETP */
    [0x00f] = ROW(OP_EXTREME_OF_3, WRITES_ONE, ABC | TESTS_ONE, BIT(72) | BITS(87, 90)),      /* VIMNMX3 */
    [IADD3] = ROW(OP_ADD, WRITES_ONE, ABC | SETS | TESTS, BIT(72) | BITS(74, 75) | BITS(77, 90)),
    [0x011] = ROW(OP_SHIFT_ADD, WRITES_ONE, ABC | SETS_ONE | TESTS_ONE, BITS(72, 83) | BITS(87, 90)), /* LEA */
    [0x012] = ROW(OP_LOGIC, WRITES_ONE, ABC | SETS_ONE | TESTS_ONE, BITS(72, 83) | BITS(87, 90)), /* LOP3 */
    [0x013] = ROW(OP_ABSOLUTE, WRITES_ONE, USES_B, 0),                                        /* IABS */
    [0x014] = OPAQUE(WRITES_ONE, ABC | SETS_ONE, 0),                                          /* VABSDIFF */
    [0x015] = OPAQUE(WRITES_ONE, ABC | SETS_ONE, 0),                                          /* VABSDIFF4 */
    [0x016] = ROW(OP_PERMUTE, WRITES_ONE, ABC, 0),                                            /* PRMT */
    [IMNMX] = ROW(OP_EXTREME, WRITES_ONE, AB | TESTS_ONE, BIT(73) | BITS(87, 90)),
    [0x019] = ROW(OP_SHIFT, WRITES_ONE, ABC, BITS(73, 76) | BIT(80)),                         /* SHF */
    [0x01a] = ROW(OP_EXTEND, WRITES_ONE, AB, BIT(73)),                                        /* SGXT */
    [0x01b] = ROW(OP_MASK, WRITES_ONE, AB, 0),                                                /* BMSK */
    [0x01c] = ROW(OP_PREDICATE_LOGIC, WRITES_NONE, SETS | TESTS, BITS(72, 90)),               /* PLOP3 */
    [0x01d] = OPAQUE(WRITES_NONE, USES_B | SETS | TESTS_ONE, 0),                              /* PLOP3, of signs */
    [0x01e] = OPAQUE(WRITES_NONE, USES_B | USES_C | SETS | TESTS_ONE, 0),
    [0x01f] = OPAQUE(WRITES_NONE, ABC | SETS, 0),
    [0x020] = FLOAT(OP_FLOAT_MULTIPLY, WRITES_ONE, AB, FLOAT_BITS | BITS(84, 86), FORMAT_FLOAT),
    [0x021] = FLOAT(OP_FLOAT_ADD, WRITES_ONE, AB | B_STAYS, FLOAT_BITS, FORMAT_FLOAT),
    [0x023] = FLOAT(OP_FLOAT_FMA, WRITES_ONE, ABC, FLOAT_BITS, FORMAT_FLOAT),
    [0x024] = ROW(OP_MULTIPLY, WRITES_ONE, ABC | SETS_ONE | TESTS_ONE, BITS(73, 75) | BITS(81, 83) | BITS(87, 90)),
    [0x025] = ROW(OP_MULTIPLY_WIDE, WRITES_TWO, ABC | SETS_ONE | TESTS_ONE, BITS(73, 75) | BITS(81, 83) | BITS(87, 90)),
    [0x026] = OPAQUE(WRITES_ONE, ABC, 0),                                                     /* IDP */
    [0x027] = ROW(OP_MULTIPLY_HIGH, WRITES_ONE, ABC | SETS_ONE | TESTS_ONE, BIT(73) | BIT(75) | BITS(81, 83) | BITS(87, 90)),
    [0x028] = FLOAT(OP_FLOAT_MULTIPLY, WRITES_TWO, AB, BITS(72, 73) | BITS(78, 79), FORMAT_DOUBLE),
    [0x029] = FLOAT(OP_FLOAT_ADD, WRITES_TWO, USES_A | USES_C, BITS(72, 75) | BITS(78, 79), FORMAT_DOUBLE),
    [0x02a] = FLOAT(OP_FLOAT_COMPARE, WRITES_NONE, AB | B_STAYS | SETS | TESTS_ONE, COMPARISON_BITS & ~BIT(80), FORMAT_DOUBLE),
    [0x02b] = FLOAT(OP_FLOAT_FMA, WRITES_TWO, ABC, BITS(72, 75) | BITS(78, 79), FORMAT_DOUBLE),
    [0x02d] = OPAQUE(WRITES_NONE, 0, STARTS_KERNEL),                                          /* PREEXIT */
    [0x02e] = OPAQUE(WRITES_NONE, 0, WAITS_FOR_KERNEL),                                       /* ACQBULK */
    [0x02f] = {OP_ELECT, WRITES_ONE, UNIFORM_RESULT | SETS_ONE | TESTS_ONE, PREDICATE_BITS, MEETS_THREADS, 0},
    [0x030] = FLOAT(OP_FLOAT_ADD, WRITES_ONE, AB | B_STAYS, HALF_BITS, FORMAT_HALF),
    [0x031] = FLOAT(OP_FLOAT_FMA, WRITES_ONE, ABC, HALF_BITS & ~BIT(78), FORMAT_HALF),
    [0x032] = FLOAT(OP_FLOAT_MULTIPLY, WRITES_ONE, AB, HALF_BITS & ~BIT(78), FORMAT_HALF),
    [0x033] = OPAQUE(WRITES_ONE, AB | B_STAYS | TESTS_ONE, 0),                                /* HSET2 */
    [HSETP2] = FLOAT(OP_FLOAT_COMPARE, WRITES_NONE, AB | B_STAYS | SETS | TESTS_ONE, COMPARISON_BITS, FORMAT_HALF),
    [IADD]  = ROW(OP_ADD, WRITES_ONE, AB | SETS_ONE | TESTS_ONE, BITS(72, 74) | BITS(81, 83) | BITS(87, 90)),
    [VIADD] = ROW(OP_ADD, WRITES_ONE, AB, BIT(72)),
    [0x037] = OPAQUE(WRITES_UP_TO_FOUR, 0, MEETS_THREADS),                                    /* IMMA */
    [0x038] = OPAQUE(WRITES_ONE, USES_B, 0),                                                  /* I2I */
    [0x039] = OPAQUE(WRITES_ONE, ABC, 0),                                                     /* I2IP */
    [0x03a] = OPAQUE(WRITES_UP_TO_TWO, USES_A, MEETS_THREADS),                                /* MOVM */
    [0x03b] = OPAQUE(WRITES_UP_TO_FOUR, 0, READS_NEARBY | MEETS_THREADS),                     /* LDSM */
    [0x03c] = OPAQUE(WRITES_UP_TO_FOUR, 0, MEETS_THREADS),                                    /* HMMA */
    [0x03d] = OPAQUE(WRITES_UP_TO_FOUR, 0, MEETS_THREADS),                                    /* BMMA */
    [0x03e] = FLOAT(OP_FLOAT_PACK, WRITES_ONE, AB, BIT(76), FORMAT_FLOAT),                    /* F2FP */
    [0x03f] = OPAQUE(WRITES_TWO_GROUPS, 0, MEETS_THREADS),                                    /* DMMA */
    [0x040] = OPAQUE(WRITES_ONE, AB | SETS_ANY, 0),                                           /* HMNMX2 */
    [0x043] = OPAQUE(WRITES_ONE, ABC, 0),                                                     /* F2IP */
    [0x044] = OPAQUE(WRITES_NONE, 0, MEETS_THREADS),                                          /* STSM */
    [0x045] = ROW(OP_INTEGER_TO_FLOAT, WRITES_ONE, USES_B, BITS(74, 79) | BITS(84, 85)),      /* I2FP */
    [0x046] = ROW(OP_ADD_EXTREME, WRITES_ONE, ABC | TESTS_ONE, BIT(72) | BIT(75) | BITS(87, 90)), /* VIADDMNMX */
    [0x047] = OPAQUE(WRITES_ONE, ABC, 0),                                                     /* VHMNMX */
    [VIMNMX] = ROW(OP_EXTREME, WRITES_ONE, AB | SETS | TESTS_ONE, BIT(72) | PREDICATE_BITS),
    [0x04b] = OPAQUE(WRITES_TWO, AB, 0),                                                      /* FADD2 */
    [0x076] = OPAQUE(WRITES_ONE, ABC, 0),                                                     /* FMNMX3 */
    [0x077] = OPAQUE(WRITES_NONE, 0, 0),                                                      /* ACQSHMINIT */
    [0x07a] = OPAQUE(WRITES_UP_TO_FOUR, 0, MEETS_THREADS),                                    /* QMMA */
    [0x07f] = OPAQUE(WRITES_UP_TO_FOUR, 0, MEETS_THREADS),                                    /* OMMA */
    [0x086] = {OP_VOTE, WRITES_ONE, UNIFORM_RESULT | SETS_ONE | TESTS_ONE, BITS(72, 73) | PREDICATE_BITS, MEETS_THREADS, 0},
    [0x097] = ROW(OP_ADD_64, WRITES_TWO, IS_UNIFORM | ABC | SETS | TESTS, BIT(72) | BITS(74, 75) | BITS(77, 90)), /* UIADD3.64 */
    [ULDC]  = ROW(OP_LOAD_CONSTANT, WRITES_ONE, IS_UNIFORM, BITS(73, 75)),
    [0x0ba] = OPAQUE(WRITES_ONE, IS_UNIFORM | AB, 0),                                         /* UF2FP */
    [ULDC_INDEXED] = ROW(OP_LOAD_CONSTANT, WRITES_ONE, IS_UNIFORM, BITS(73, 75)),
    [0x0bc] = OPAQUE(WRITES_TWO, IS_UNIFORM | AB | SETS_ONE, 0),                              /* UCLEA */
    [R2UR]  = ROW(OP_MOVE, WRITES_ONE, UNIFORM_RESULT | USES_A | SETS_ONE, BITS(81, 83)),
    [0x0cc] = OPAQUE(WRITES_ONE, UNIFORM_RESULT | USES_A, MEETS_THREADS),                     /* CREDUX */
    [0x100] = ROW(OP_FIND_BIT, WRITES_ONE, USES_B | SETS_ONE, BITS(73, 74) | BITS(81, 83)),   /* FLO */
    [0x101] = ROW(OP_REVERSE_BITS, WRITES_ONE, USES_B, 0),                                    /* BREV */
    [0x102] = OPAQUE(WRITES_NONE, AB | SETS_ONE, 0),                                          /* FCHK */
    [0x104] = ROW(OP_FLOAT_TO_FLOAT, WRITES_ONE, USES_B, CONVERSION_BITS),
    [0x105] = ROW(OP_FLOAT_TO_INTEGER, WRITES_ONE, USES_B, CONVERSION_BITS | BIT(72)),
    [0x106] = ROW(OP_INTEGER_TO_FLOAT, WRITES_ONE, USES_B, BITS(74, 79) | BITS(84, 85)),
    [0x107] = ROW(OP_FLOAT_ROUND, WRITES_ONE, USES_B, CONVERSION_BITS),
    [0x108] = FLOAT(OP_FLOAT_FUNCTION, WRITES_ONE, USES_B, BITS(74, 77), FORMAT_FLOAT),       /* MUFU */
    [0x109] = ROW(OP_COUNT_BITS, WRITES_ONE, USES_B, 0),                                      /* POPC */
    [0x110] = ROW(OP_FLOAT_TO_FLOAT, WRITES_ONE, USES_B, CONVERSION_BITS),                    /* with 64 bits on a side */
    [0x111] = ROW(OP_FLOAT_TO_INTEGER, WRITES_ONE, USES_B, CONVERSION_BITS | BIT(72)),
    [0x112] = ROW(OP_INTEGER_TO_FLOAT, WRITES_ONE, USES_B, BITS(74, 79) | BITS(84, 85)),
    [0x113] = ROW(OP_FLOAT_ROUND, WRITES_ONE, USES_B, CONVERSION_BITS),
    [0x118] = OPAQUE(WRITES_NONE, 0, MEETS_THREADS),                  /* NOP, which is all that __syncwarp may leave */
    [0x119] = ROW(OP_SPECIAL, WRITES_ONE, 0, BITS(72, 79)),                                   /* S2R */
    [0x11a] = OPAQUE(WRITES_NONE, 0, 0),                                                      /* DEPBAR */
    [0x11b] = OPAQUE(WRITES_NONE, 0, 0),                                                      /* ENDCOLLECTIVE */
    [0x11c] = OPAQUE(WRITES_ONE, SETS_ONE, READS_NEARBY),                                     /* B2R */
    [0x11d] = OPAQUE(WRITES_NONE, 0, MEETS_THREADS),                                          /* BAR */
    [0x141] = OPAQUE(WRITES_NONE, 0, 0),                                                      /* BSYNC */
    [0x142] = OPAQUE(WRITES_NONE, 0, 0),                                                      /* BREAK */
    [CALL_ABSOLUTE] = FLOW(OP_CALL_OUT, 0, 0),
    [0x144] = FLOW(OP_CALL, 0, 0),
    [0x145] = OPAQUE(WRITES_NONE, 0, 0),                                                      /* BSSY */
    [0x146] = OPAQUE(WRITES_NONE, 0, 0),                                                      /* YIELD */
    [0x147] = FLOW(OP_BRANCH, 0, 0),
    [0x148] = OPAQUE(WRITES_NONE, 0, MEETS_THREADS),                                          /* WARPSYNC */
    [0x149] = FLOW(OP_BRANCH_INDIRECT, USES_A, 0),
    [0x14d] = FLOW(OP_EXIT, 0, STOPS),
    [0x14e] = OPAQUE(WRITES_TWO, 0, 0),                                                       /* LEPC */
    [0x150] = FLOW(OP_RETURN, USES_A, RETURNS),
    [0x155] = OPAQUE(WRITES_ONE, 0, 0),                                                       /* BMOV */
    [0x156] = OPAQUE(WRITES_NONE, 0, 0),
    [BRXU]  = FLOW(OP_BRANCH_INDIRECT, 0, 0),
    [0x15c] = {OP_TRAP, WRITES_NONE, 0, BITS(72, 90), 0, 0},                                  /* BPT */
    [0x15d] = OPAQUE(WRITES_NONE, 0, 0),                                                      /* NANOSLEEP */
    [0x15e] = OPAQUE(WRITES_NONE, 0, 0),                                                      /* WARPGROUPSET */
    [0x160] = OPAQUE(WRITES_TWO_GROUPS, SETS_ONE, LOADS),                                     /* TEX */
    [0x161] = OPAQUE(WRITES_TWO_GROUPS, SETS_ONE, LOADS),
    [0x166] = OPAQUE(WRITES_TWO_GROUPS, SETS_ONE, LOADS),                                     /* TLD */
    [0x167] = OPAQUE(WRITES_TWO_GROUPS, SETS_ONE, LOADS),
    [LDG_256] = OPAQUE(WRITES_TWO_GROUPS, 0, LOADS),
    [STG_256] = OPAQUE(WRITES_NONE, 0, STORES),
    [LD]    = MEMORY(OP_LOAD, WRITES_ONE, 0, LOADS | READS_NEARBY),
    [LDG]   = MEMORY(OP_LOAD, WRITES_ONE, SETS_ONE, LOADS),
    [LDC]   = ROW(OP_LOAD_CONSTANT, WRITES_ONE, 0, BITS(73, 75)),
    [LDL]   = MEMORY(OP_LOAD, WRITES_ONE, 0, READS_NEARBY),
    [0x184] = OPAQUE(WRITES_UP_TO_FOUR, 0, READS_NEARBY),                                     /* LDS */
    [ST]    = MEMORY(OP_STORE, WRITES_NONE, 0, STORES | WRITES_LOCAL),
    [STG]   = MEMORY(OP_STORE, WRITES_NONE, 0, STORES),
    [STL]   = MEMORY(OP_STORE, WRITES_NONE, 0, WRITES_LOCAL),
    [0x188] = OPAQUE(WRITES_NONE, 0, 0),                                                      /* STS */
    [0x189] = {OP_SHUFFLE, WRITES_ONE, USES_A | SETS_ONE, BITS(81, 83), MEETS_THREADS, 0},
    [ATOM]  = MEMORY(OP_ATOMIC, WRITES_ONE, SETS_ONE, STORES),
    [ATOM_CAS] = MEMORY(OP_ATOMIC, WRITES_ONE, SETS_ONE, STORES),
    [0x18c] = OPAQUE(WRITES_UP_TO_FOUR, 0, READS_NEARBY),                                     /* ATOMS */
    [0x18d] = OPAQUE(WRITES_UP_TO_FOUR, SETS_ONE, READS_NEARBY),
    [RED]   = MEMORY(OP_ATOMIC, WRITES_NONE, 0, STORES),
    [0x18f] = OPAQUE(WRITES_NONE, 0, 0),                                                      /* CCTL */
    [MEMBAR] = OPAQUE(WRITES_NONE, 0, FENCES),
    [0x1a1] = OPAQUE(WRITES_ONE, USES_A | SETS_ONE, MEETS_THREADS),                           /* MATCH */
    [ATOM_FLOAT] = MEMORY(OP_ATOMIC, WRITES_ONE, SETS_ONE, STORES),
    [ATOMG_FLOAT] = MEMORY(OP_ATOMIC, WRITES_ONE, SETS_ONE, STORES),
    [RED_FLOAT] = MEMORY(OP_ATOMIC, WRITES_NONE, 0, STORES),
    [0x1a7] = OPAQUE(WRITES_UP_TO_TWO, SETS_ONE, MEETS_THREADS),                              /* SYNCS */
    [ATOMG] = MEMORY(OP_ATOMIC, WRITES_ONE, SETS_ONE, STORES),
    [ATOMG_CAS] = MEMORY(OP_ATOMIC, WRITES_ONE, SETS_ONE, STORES),
    [0x1aa] = ROW(OP_TEST_SPACE, WRITES_ONE, USES_A | SETS_ONE, BITS(72, 74) | BITS(81, 83)), /* QSPC */
    [0x1ab] = OPAQUE(WRITES_NONE, 0, 0),                                                      /* ERRBAR */
    [LDCU]  = ROW(OP_LOAD_CONSTANT, WRITES_ONE, IS_UNIFORM, BITS(73, 75)),
    [LDGSTS] = MEMORY(OP_LOAD, WRITES_NONE, TESTS_ONE, LOADS),
    [0x1af] = OPAQUE(WRITES_NONE, 0, 0),                                                      /* LDGDEPBAR */
    [0x1b0] = OPAQUE(WRITES_NONE, 0, 0),                                                      /* ARRIVES */
    [0x1b1] = OPAQUE(WRITES_NONE, 0, MEETS_THREADS),                                          /* SYNCS.CCTL */
    [0x1b2] = OPAQUE(WRITES_TWO, IS_UNIFORM, MEETS_THREADS),                                  /* SYNCS.EXCH */
    [0x1b4] = COPY(OP_TENSOR_COPY, BITS(79, 81), LOADS),                                      /* UTMALDG */
    [0x1b5] = COPY(OP_TENSOR_COPY, BITS(79, 81), STORES),                                     /* UTMASTG */
    [UTMAREDG] = COPY(OP_TENSOR_COPY, BITS(79, 81) | BITS(87, 89), STORES),
    [0x1b7] = OPAQUE(WRITES_NONE, IS_UNIFORM, 0),                                             /* UTMACMDFLUSH */
    [0x1b8] = OPAQUE(WRITES_NONE, IS_UNIFORM, 0),                                             /* UTMAPF */
    [0x1b9] = OPAQUE(WRITES_NONE, IS_UNIFORM, 0),                                             /* UTMACCTL */
    [0x1ba] = COPY(OP_BULK_COPY, BITS(73, 74) | BITS(81, 82), STORES),                        /* UBLKCP */
    [0x1bb] = OPAQUE(WRITES_NONE, IS_UNIFORM, STORES),                                        /* UBLKRED */
    [0x1bc] = OPAQUE(WRITES_NONE, IS_UNIFORM, 0),                                             /* UBLKPF */
    [0x1bd] = OPAQUE(WRITES_NONE, 0, 0),                                                      /* STAS */
    [0x1be] = OPAQUE(WRITES_NONE, 0, 0),                                                      /* REDAS */
    [R2UR_OLD] = ROW(OP_MOVE, WRITES_ONE, UNIFORM_RESULT | USES_A | SETS_ONE, BITS(81, 83)),
    [0x1c4] = {OP_REDUCE, WRITES_ONE, UNIFORM_RESULT | USES_A, BIT(73) | BITS(78, 80), MEETS_THREADS, 0}, /* REDUX */
    [0x1c5] = OPAQUE(WRITES_NONE, 0, MEETS_THREADS),                                          /* WARPGROUP */
    [0x1c6] = OPAQUE(WRITES_NONE, 0, FENCES),                                                 /* FENCE */
    [0x1c7] = OPAQUE(WRITES_NONE, IS_UNIFORM, MEETS_THREADS),                                 /* UCGABAR */
    [0x1c8] = OPAQUE(WRITES_NONE, IS_UNIFORM | SETS_ONE, 0),                                  /* USETMAXREG */
    [0x1c9] = OPAQUE(WRITES_NONE, IS_UNIFORM, 0),                                             /* USETSHMSZ */
    [0x1ce] = OPAQUE(WRITES_TWO, IS_UNIFORM, 0),                                              /* ULEPC */
    [0x1f0] = OPAQUE(WRITES_MATRIX, 0, MEETS_THREADS),                                        /* HGMMA */
    [0x1f1] = OPAQUE(WRITES_MATRIX, 0, MEETS_THREADS),                                        /* IGMMA */
    [0x1f3] = OPAQUE(WRITES_MATRIX, 0, MEETS_THREADS),                                        /* QGMMA */
};

/* For each opcode of the uniform datapath, the plain one that it works like. */
static const uint16_t twins[OPCODES] = {
    [UVIADD] = VIADD, [UVIMNMX] = VIMNMX, [0x04d] = 0x013, [0x050] = 0x009, [UFSEL] = FSEL, [0x052] = 0x00a,
    [0x053] = 0x00b, [0x054] = 0x021, [0x055] = 0x023, [0x056] = 0x020, [0x05a] = 0x106, [0x05b] = 0x104,
    [0x05c] = 0x105, [0x05d] = 0x107, [0x05e] = 0x045, [UMOV] = MOV, [0x083] = 0x003, [0x084] = 0x004,
    [UIMNMX] = IMNMX, [USEL] = SEL, [0x08c] = 0x00c, [0x090] = IADD3, [0x091] = 0x011, [0x092] = 0x012,
    [0x096] = 0x016, [0x099] = 0x019, [0x09a] = 0x01a, [0x09b] = 0x01b, [0x09c] = 0x01c, [0x09d] = 0x01d,
    [0x09e] = 0x01e, [0x09f] = 0x01f, [0x0a4] = 0x024, [0x0a5] = 0x025, [0x0bd] = 0x100, [0x0be] = 0x101,
    [0x0bf] = 0x109, [CS2UR] = CS2R, [0x1c3] = 0x119,
};

/* Opcodes that mean something else on some GPUs. */
static const struct {
    uint16_t number;
    uint8_t first_sm;
    uint8_t last_sm;
    struct opcode row;
} exceptions[] = {
    {IADD, 75, 99, FLOAT(OP_FLOAT_FMA, WRITES_ONE, ABC, BITS(72, 73) | BIT(80) | BITS(83, 85), FORMAT_HALF)}, /* HFMA2.MMA */
    {VIADD, 75, 89, OPAQUE(WRITES_UP_TO_FOUR, 0, MEETS_THREADS)},                             /* HMMA.884 */
    {UVIADD, 75, 119, OPAQUE(WRITES_TWO, ABC, 0)},                                            /* FFMA2 */
    {UVIMNMX, 75, 119, OPAQUE(WRITES_TWO, AB, 0)},                                            /* FMUL2 */
    {VIMNMX, 120, 129, ROW(OP_EXTREME, WRITES_ONE, AB | TESTS_ONE, BIT(72) | PREDICATE_BITS)},
    {IMNMX, 110, 129, ROW(OP_EXTREME, WRITES_ONE, AB | SETS | TESTS, BITS(73, 74) | BITS(77, 90))},
    {LDG_256, 75, 99, {0}},
    {STG_256, 75, 99, {0}},
};
/* clang-format on */

struct opcode look_up_opcode(unsigned number, unsigned sm)
{
    for (size_t i = 0; i < sizeof exceptions / sizeof *exceptions; i++)
        if (exceptions[i].number == number && sm >= exceptions[i].first_sm &&
            sm <= exceptions[i].last_sm)
            return exceptions[i].row;
    if (!twins[number])
        return rows[number];
    struct opcode row = look_up_opcode(twins[number], sm);
    row.layout |= IS_UNIFORM;
    return row;
}
