/* What each opcode reads and writes. */
#ifndef SIMULATOR_OPCODES_H
#define SIMULATOR_OPCODES_H

#include "simulator/op.h"

/* How many registers it writes. */
enum result_width {
    WRITES_NONE,
    WRITES_ONE,
    WRITES_TWO,
    WRITES_UP_TO_TWO, /* as far as the first one's alignment allows */
    WRITES_UP_TO_FOUR,
    WRITES_TWO_GROUPS, /* of up to four */
    WRITES_MATRIX      /* an accumulator of up to 128 */
};

enum layout {
    USES_A = 1 << 0,
    USES_B = 1 << 1,
    USES_C = 1 << 2,
    B_STAYS = 1 << 3,        /* at bit 32, in every form */
    IS_UNIFORM = 1 << 4,     /* its guard, operands and results */
    UNIFORM_RESULT = 1 << 5, /* only its results */
    SETS_ONE = 1 << 6,       /* the predicate at bit 81 */
    SETS_TWO = 1 << 7,       /* and the one at bit 84 */
    SETS_ANY = 1 << 8,
    TESTS_ONE = 1 << 9, /* the predicate at bit 87 */
    TESTS_TWO = 1 << 10 /* and the one at bit 77 */
};

struct opcode {
    uint8_t kind;
    uint8_t width;
    uint16_t layout;
    uint32_t modifiers; /* those of bits 72 to 103 that are modelled */
    uint16_t effects;
    uint8_t format;
};

/* The opcodes that the decoder treats apart. A uniform one is often its plain twin plus 0x80. */
/* clang-format off */
enum {
    MOV = 0x002, CS2R = 0x005, SEL = 0x007, FSEL = 0x008, IADD3 = 0x010, IMNMX = 0x017, HSETP2 = 0x034,
    IADD = 0x035, VIADD = 0x036, VIMNMX = 0x048, UVIADD = 0x049, UVIMNMX = 0x04a, UFSEL = 0x051,
    UMOV = 0x082, UIMNMX = 0x085, USEL = 0x087, ULDC = 0x0b9, ULDC_INDEXED = 0x0bb, R2UR = 0x0ca,
    CS2UR = 0x0cb, CALL_ABSOLUTE = 0x143, BRXU = 0x158, LD = 0x180, LDC = 0x182, ST = 0x185,
    ATOM = 0x18a, ATOM_CAS = 0x18b, RED = 0x18e, MEMBAR = 0x192, ATOM_FLOAT = 0x1a2,
    ATOMG_FLOAT = 0x1a3, RED_FLOAT = 0x1a6, ATOMG = 0x1a8, ATOMG_CAS = 0x1a9, LDCU = 0x1ac,
    LDGSTS = 0x1ae, R2UR_OLD = 0x1c2, LDG = 0x181, STG = 0x186, LDL = 0x183, STL = 0x187,
    LDG_256 = 0x17e, STG_256 = 0x17f, UTMAREDG = 0x1b6, OPCODES = 0x200
};
/* clang-format on */

struct opcode look_up_opcode(unsigned number, unsigned sm);

#endif
