/* NVIDIA does not publish these encodings. test/shell/instructions.sh holds them to its
 * disassembler, and an opcode that is not listed is taken to write everything. */
#include "dump/instruction.h"

#include <string.h>

/* How many registers it writes. */
enum width {
    UNLISTED,
    NONE,
    ONE,
    TWO,
    ONE_OR_TWO, /* which is not decoded */
    UP_TO_FOUR,
    SIZED,     /* by its size field */
    TWO_IF_73, /* by that bit */
    TWO_IF_80,
    MASKED /* in two groups, with a register for each word of its mask */
};

enum trait {
    /* The operands that may carry a pointer into its result. */
    A = 1 << 0,
    B = 1 << 1,
    C = 1 << 2,
    UNIFORM = 1 << 3,    /* its operands and its result */
    TO_UNIFORM = 1 << 4, /* only its result */
    PREDICATE = 1 << 5,  /* it may set one, or two, or all */
    PREDICATES = 1 << 6,
    ALL_PREDICATES = 1 << 7,
    LOADS = 1 << 8,
    OPAQUE = 1 << 9 /* its result may be a pointer, from a place that is not decoded */
};

/* clang-format off */
enum opcode {
    MOV = 0x002, UMOV = 0x082, SEL = 0x007, LEA = 0x011, IMAD = 0x024, IMAD_WIDE = 0x025, IADD = 0x035, ULEA = 0x091,
    UIMAD = 0x0a4, UIMAD_WIDE = 0x0a5, ULDC = 0x0b9, USEL = 0x087,
    BAR = 0x11d, BSYNC = 0x141, YIELD = 0x146, WARPSYNC = 0x148,
    CALL_ABSOLUTE = 0x143, CALL = 0x144, BRA = 0x147, EXIT = 0x14d, RET = 0x150,
    LDG_256 = 0x17e, STG_256 = 0x17f,
    LD = 0x180, LDG = 0x181, LDC = 0x182, LDL = 0x183, LDS = 0x184, ST = 0x185, STG = 0x186,
    STL = 0x187, STS = 0x188, ATOM = 0x18a, ATOM_CAS = 0x18b, ATOMS = 0x18c, ATOMS_CAS = 0x18d,
    RED = 0x18e, ATOMG_FLOAT = 0x1a3, RED_FLOAT = 0x1a6, ATOMG = 0x1a8, ATOMG_CAS = 0x1a9,
    LDCU = 0x1ac, LDGSTS = 0x1ae, LDSM = 0x03b,
    FIRST_OF_FLOW = 0x140, LAST_OF_FLOW = 0x15f, OPCODE_COUNT = 0x200
};

static const struct row {
    enum width width;
    unsigned traits;
} rows[OPCODE_COUNT] = {
    [MOV] = {TWO_IF_80, B},
    [0x003] = {ONE, 0},                         /* P2R */
    [0x004] = {NONE, ALL_PREDICATES},           /* R2P */
    [0x005] = {TWO_IF_80, 0},                   /* CS2R */
    [0x006] = {ONE, PREDICATE},                 /* VOTE */
    [SEL] = {ONE, A | B},
    [0x008] = {ONE, A | B},                     /* FSEL */
    [0x009] = {ONE, 0},                         /* FMNMX */
    [0x00a] = {ONE, 0},                         /* FSET */
    [0x00b] = {NONE, PREDICATES},               /* FSETP */
    [0x00c] = {NONE, PREDICATES},               /* ISETP */
    [0x00f] = {ONE, OPAQUE},                    /* VIMNMX3 */
    [0x010] = {ONE, A | B | C | PREDICATES},    /* IADD3 */
    [LEA] = {ONE, B | PREDICATE},
    [0x012] = {ONE, A | B | C | PREDICATE},     /* LOP3 */
    [0x013] = {ONE, 0},                         /* IABS */
    [0x016] = {ONE, OPAQUE},                    /* PRMT */
    [0x017] = {TWO_IF_73, A | B | PREDICATES},  /* IMNMX */
    [0x019] = {ONE, 0},                         /* SHF */
    [0x01a] = {ONE, 0},                         /* SGXT */
    [0x01c] = {NONE, PREDICATES},               /* PLOP3 */
    [0x020] = {ONE, 0},                         /* FMUL */
    [0x021] = {ONE, 0},                         /* FADD */
    [0x023] = {ONE, 0},                         /* FFMA */
    [IMAD] = {ONE, C | PREDICATE},
    [IMAD_WIDE] = {TWO, C | PREDICATE},
    [0x026] = {ONE, 0},                         /* IDP */
    [0x027] = {ONE, PREDICATE},                 /* IMAD.HI */
    [0x028] = {TWO, 0},                         /* DMUL */
    [0x029] = {TWO, 0},                         /* DADD */
    [0x02a] = {NONE, PREDICATES},               /* DSETP */
    [0x02b] = {TWO, 0},                         /* DFMA */
    [0x030] = {ONE, 0},                         /* HADD2 */
    [0x031] = {ONE, 0},                         /* HFMA2 */
    [0x032] = {ONE, 0},                         /* HMUL2 */
    [0x033] = {ONE, 0},                         /* HSET2 */
    [0x034] = {NONE, PREDICATES},               /* HSETP2 */
    [IADD] = {TWO_IF_73, A | B | PREDICATE},
    [0x036] = {ONE, A | B},                     /* VIADD */
    [0x037] = {UP_TO_FOUR, 0},                  /* IMMA */
    [LDSM] = {UP_TO_FOUR, 0},
    [0x03c] = {UP_TO_FOUR, 0},                  /* HMMA */
    [0x03e] = {ONE, 0},                         /* F2FP */
    [0x040] = {ONE, 0},                         /* HMNMX2 */
    [0x045] = {ONE, 0},                         /* I2FP */
    [0x046] = {ONE, 0},                         /* VIADDMNMX */
    [0x048] = {ONE, A | B | PREDICATES},        /* VIMNMX */
    [0x04a] = {ONE, UNIFORM | A | B},           /* UVIMNMX */
    [0x051] = {ONE, UNIFORM | A | B},           /* UFSEL */
    [0x053] = {NONE, UNIFORM},                  /* UFSETP */
    [0x05e] = {ONE, UNIFORM},                   /* UI2FP */
    [UMOV] = {TWO_IF_80, UNIFORM | B},
    [0x085] = {ONE_OR_TWO, UNIFORM | OPAQUE},   /* UIMNMX */
    [0x086] = {ONE, UNIFORM},                   /* VOTEU */
    [USEL] = {ONE, UNIFORM | A | B},
    [0x08c] = {NONE, UNIFORM},                  /* UISETP */
    [0x090] = {ONE, UNIFORM | A | B | C},       /* UIADD3 */
    [ULEA] = {ONE, UNIFORM | B},
    [0x092] = {ONE, UNIFORM | A | B | C},       /* ULOP3 */
    [0x096] = {ONE, UNIFORM | OPAQUE},          /* UPRMT */
    [0x097] = {TWO, UNIFORM | A | B | C},       /* UIADD3.64 */
    [0x099] = {ONE, UNIFORM},                   /* USHF */
    [0x09c] = {NONE, UNIFORM},                  /* UPLOP3 */
    [UIMAD] = {ONE, UNIFORM | C},
    [UIMAD_WIDE] = {TWO, UNIFORM | C},
    [ULDC] = {SIZED, UNIFORM},
    [0x0ca] = {ONE, TO_UNIFORM | A | PREDICATE}, /* R2UR */
    [0x0cb] = {TWO_IF_80, UNIFORM},             /* CS2UR */
    [0x100] = {ONE, PREDICATE},                 /* FLO */
    [0x101] = {ONE, 0},                         /* BREV */
    [0x102] = {NONE, PREDICATE},                /* FCHK */
    [0x104] = {ONE, 0},                         /* F2F */
    [0x105] = {ONE, 0},                         /* F2I */
    [0x106] = {ONE, 0},                         /* I2F */
    [0x107] = {ONE, 0},                         /* FRND */
    [0x108] = {ONE, 0},                         /* MUFU */
    [0x109] = {ONE, 0},                         /* POPC */
    [0x110] = {ONE_OR_TWO, 0},                  /* those four, with 64 bits on either side */
    [0x111] = {ONE_OR_TWO, 0},
    [0x112] = {ONE_OR_TWO, 0},
    [0x113] = {TWO, 0},
    [0x118] = {NONE, 0},                        /* NOP */
    [0x119] = {ONE, 0},                         /* S2R */
    [0x11a] = {NONE, 0},                        /* DEPBAR */
    [0x11b] = {NONE, 0},                        /* ENDCOLLECTIVE */
    [0x11c] = {ONE, PREDICATE},                 /* B2R */
    [BAR] = {NONE, 0},
    [BSYNC] = {NONE, 0},
    [0x142] = {NONE, 0},                        /* BREAK */
    [CALL_ABSOLUTE] = {NONE, 0},
    [CALL] = {NONE, 0},
    [0x145] = {NONE, 0},                        /* BSSY */
    [YIELD] = {NONE, 0},
    [BRA] = {NONE, 0},
    [WARPSYNC] = {NONE, 0},
    [EXIT] = {NONE, 0},
    [0x14e] = {TWO, 0},                         /* LEPC */
    [RET] = {NONE, 0},
    [0x155] = {ONE, 0},                         /* BMOV, from a barrier and to one */
    [0x156] = {NONE, 0},
    [0x15c] = {NONE, 0},                        /* BPT */
    [0x15d] = {NONE, 0},                        /* NANOSLEEP */
    [LDG_256] = {MASKED, LOADS},
    [STG_256] = {NONE, 0},
    [LD] = {SIZED, LOADS},
    [LDG] = {SIZED, LOADS | PREDICATE},
    [LDC] = {SIZED, 0},
    [LDL] = {SIZED, OPAQUE},                    /* perhaps of a register that was spilled */
    [LDS] = {SIZED, OPAQUE},
    [ST] = {NONE, 0},
    [STG] = {NONE, 0},
    [STL] = {NONE, 0},
    [STS] = {NONE, 0},
    [0x189] = {ONE, OPAQUE | PREDICATE},        /* SHFL */
    [ATOM] = {UP_TO_FOUR, LOADS | PREDICATE},
    [ATOM_CAS] = {UP_TO_FOUR, LOADS | PREDICATE},
    [ATOMS] = {UP_TO_FOUR, OPAQUE},
    [ATOMS_CAS] = {UP_TO_FOUR, OPAQUE | PREDICATE},
    [RED] = {NONE, 0},
    [0x18f] = {NONE, 0},                        /* CCTL */
    [0x192] = {NONE, 0},                        /* MEMBAR */
    [0x1a1] = {ONE, PREDICATE},                 /* MATCH */
    [ATOMG_FLOAT] = {UP_TO_FOUR, LOADS | PREDICATE},
    [RED_FLOAT] = {NONE, 0},
    [ATOMG] = {UP_TO_FOUR, LOADS | PREDICATE},
    [ATOMG_CAS] = {UP_TO_FOUR, LOADS | PREDICATE},
    [0x1ab] = {NONE, 0},                        /* ERRBAR */
    [LDCU] = {SIZED, UNIFORM},
    [LDGSTS] = {NONE, 0},
    [0x1af] = {NONE, 0},                        /* LDGDEPBAR */
    [0x1c2] = {ONE, TO_UNIFORM | A | PREDICATE}, /* R2UR */
    [0x1c3] = {ONE, UNIFORM},                   /* S2UR */
    [0x1c4] = {ONE, UNIFORM},                   /* REDUX */
};

static const struct {
    enum access_kind kind;
    enum space space;
} accesses[OPCODE_COUNT] = {
    [LD] = {ACCESS_READ, SPACE_ANY},       [ST] = {ACCESS_WRITE, SPACE_ANY},
    [LDG] = {ACCESS_READ, SPACE_GLOBAL},   [STG] = {ACCESS_WRITE, SPACE_GLOBAL},
    [LDG_256] = {ACCESS_READ, SPACE_GLOBAL}, [STG_256] = {ACCESS_WRITE, SPACE_GLOBAL},
    [LDL] = {ACCESS_READ, SPACE_LOCAL},    [STL] = {ACCESS_WRITE, SPACE_LOCAL},
    [LDS] = {ACCESS_READ, SPACE_SHARED},   [STS] = {ACCESS_WRITE, SPACE_SHARED},
    [LDSM] = {ACCESS_READ, SPACE_SHARED},  [LDGSTS] = {ACCESS_READ, SPACE_GLOBAL},
    [ATOM] = {ACCESS_ATOMIC, SPACE_ANY},         [ATOM_CAS] = {ACCESS_ATOMIC, SPACE_ANY},
    [ATOMS] = {ACCESS_ATOMIC, SPACE_SHARED},     [ATOMS_CAS] = {ACCESS_ATOMIC, SPACE_SHARED},
    [ATOMG] = {ACCESS_ATOMIC, SPACE_GLOBAL},     [ATOMG_CAS] = {ACCESS_ATOMIC, SPACE_GLOBAL},
    [RED] = {ACCESS_ATOMIC, SPACE_GLOBAL},       [RED_FLOAT] = {ACCESS_ATOMIC, SPACE_GLOBAL},
    [ATOMG_FLOAT] = {ACCESS_ATOMIC, SPACE_GLOBAL},
};
/* clang-format on */

struct word {
    uint128 bits;
    unsigned sm;
    enum opcode opcode;
    enum form form;
    struct row row;
};

static unsigned field(const struct word *word, unsigned first, unsigned count)
{
    return bits_at(word->bits, first, count);
}

static int64_t signed_field(const struct word *word, unsigned first, unsigned count)
{
    return signed_bits_at(word->bits, first, count);
}

static unsigned register_at(const struct word *word, unsigned first, bool is_uniform)
{
    const unsigned bits = register_number_width(is_uniform, word->sm);
    const unsigned number = field(word, first, bits);
    return number == (1U << bits) - 1 ? NOWHERE : number + (is_uniform ? FIRST_UNIFORM : 0);
}

static unsigned constant(const struct word *word)
{
    const unsigned offset = word->opcode == LDCU ? field(word, 37, 17) : field(word, 38, 16);
    const bool is_indexed = (word->opcode == LDC || word->opcode == LDCU) &&
                            register_at(word, 24, word->opcode == LDCU) != NOWHERE;
    const bool has_bank_in_register = word->opcode != LDCU && field(word, 91, 1);
    return field(word, 54, 5) || is_indexed || has_bank_in_register ? ELSEWHERE
                                                                    : FIRST_CONSTANT + offset;
}

static void read_operands(const struct word *word, unsigned operands[3])
{
    const bool is_uniform = word->row.traits & UNIFORM;
    const enum form form = word->form;
    const bool is_swapped = swaps_operands(form);
    unsigned varied = NOWHERE;
    if (form == FORM_B_IS_CONSTANT || form == FORM_C_IS_CONSTANT)
        varied = constant(word);
    else if (form != FORM_B_IS_NUMBER && form != FORM_C_IS_NUMBER)
        varied = register_at(word, 32, is_uniform || form != FORM_REGISTERS);
    operands[0] = register_at(word, 24, is_uniform);
    operands[is_swapped ? 2 : 1] = varied;
    operands[is_swapped ? 1 : 2] = register_at(word, 64, is_uniform);
}

/* A product by 1 and a shift by 0 are sums too. */
static bool passes_on_first_operand(const struct word *word)
{
    const enum opcode opcode = word->opcode;
    if (opcode == LEA || opcode == ULEA)
        return field(word, 75, 5) == 0;
    return (opcode == IMAD || opcode == IMAD_WIDE || opcode == UIMAD || opcode == UIMAD_WIDE) &&
           word->form == FORM_B_IS_NUMBER && field(word, 32, 32) == 1;
}

static void read_result(const struct word *word, struct instruction *instruction)
{
    const unsigned traits = word->row.traits | (passes_on_first_operand(word) ? A : 0);
    unsigned *const sources = instruction->sources;
    read_operands(word, sources);
    for (unsigned i = 0; i < 3; i++)
        sources[i] = traits >> i & 1U ? sources[i] : NOWHERE;
    if (word->opcode == LDC || word->opcode == ULDC || word->opcode == LDCU) {
        sources[0] = constant(word);
        instruction->result = RESULT_SUM;
    } else if (traits & OPAQUE || word->row.width == UNLISTED) {
        instruction->result = RESULT_UNKNOWN;
    } else if (traits & LOADS) {
        instruction->result = RESULT_LOADED;
    } else {
        instruction->result = traits & (A | B | C) ? RESULT_SUM : RESULT_NUMBER;
    }
}

static bool has_256_bits(const struct word *word)
{
    return word->opcode == LDG_256 || word->opcode == STG_256;
}

static unsigned size_in_bytes(const struct word *word)
{
    static const unsigned sizes[8] = {1, 1, 2, 2, 4, 8, 16, 16};
    return has_256_bits(word) ? 32 : sizes[field(word, 73, 3)];
}

static unsigned count_written(const struct word *word, unsigned first)
{
    /* A group of registers starts at a multiple of its size. */
    const unsigned aligned = first % 4 == 0 ? 4 : 2 - first % 2;
    switch (word->row.width) {
    case ONE:
        return 1;
    case TWO:
        return 2;
    case ONE_OR_TWO:
        return 2 - first % 2;
    case UP_TO_FOUR:
        return aligned;
    case SIZED:
        return (size_in_bytes(word) + 3) / 4;
    case TWO_IF_73:
        return word->sm >= 120 && first % 2 == 0 ? 1 + field(word, 73, 1) : 1;
    case MASKED:
        return (unsigned)__builtin_popcount(field(word, 57, 4));
    case TWO_IF_80:
        return 1 + field(word, 80, 1);
    default:
        return 0;
    }
}

static void read_writes(const struct word *word, struct instruction *instruction)
{
    const unsigned traits = word->row.traits;
    const unsigned first = register_at(word, 16, traits & (UNIFORM | TO_UNIFORM));
    const bool is_unlisted = word->row.width == UNLISTED;
    instruction->first_written = is_unlisted ? 0 : first;
    if (is_unlisted || first != NOWHERE)
        instruction->written_count = is_unlisted ? PLACE_COUNT : count_written(word, first);
    instruction->also_first_written = register_at(word, 64, false);
    if (word->row.width == MASKED && instruction->also_first_written != NOWHERE)
        instruction->also_written_count =
            (unsigned)__builtin_popcount(field(word, 61, 3)) + field(word, 72, 1);
    unsigned mask = is_unlisted || traits & ALL_PREDICATES ? ~0U : 0;
    mask |= traits & (PREDICATE | PREDICATES) ? 1U << field(word, 81, 3) : 0;
    mask |= traits & PREDICATES ? 1U << field(word, 84, 3) : 0;
    instruction->written_predicates = mask & ((1U << ALWAYS) - 1);
}

static void read_flow(const struct word *word, struct instruction *instruction)
{
    const enum opcode opcode = word->opcode;
    const bool is_conditional = field(word, 12, 4) != ALWAYS || field(word, 87, 5) != ALWAYS;
    instruction->may_go_on = true;
    if (opcode == BRA || opcode == CALL) {
        instruction->flow = opcode == BRA ? FLOW_JUMP : FLOW_CALL;
        instruction->distance = branch_distance(word->bits, word->sm);
        instruction->may_go_on = opcode == CALL || is_conditional || field(word, 32, 2);
        if (opcode == CALL && word->form != FORM_B_IS_NUMBER)
            instruction->flow = FLOW_UNKNOWN;
    } else if (opcode == EXIT || opcode == RET) {
        instruction->flow = opcode == EXIT ? FLOW_EXIT : FLOW_RETURN;
        instruction->may_go_on = is_conditional;
    } else if (opcode == CALL_ABSOLUTE) {
        instruction->flow = FLOW_CALL_OUT;
    } else if (word->row.width == UNLISTED && opcode >= FIRST_OF_FLOW && opcode <= LAST_OF_FLOW) {
        instruction->flow = FLOW_UNKNOWN;
    }
}

static int64_t read_offset(const struct word *word, bool has_uniform)
{
    if (has_256_bits(word))
        return 32 * signed_field(word, 40, word->opcode == LDG_256 ? 17 : 19);
    if (word->opcode == LDGSTS)
        return signed_field(word, 32, 12);
    if ((word->opcode == LD || word->opcode == ST) && !has_uniform)
        return signed_field(word, 32, 32);
    const bool returns_value =
        accesses[word->opcode].kind == ACCESS_ATOMIC && word->row.width != NONE;
    return signed_field(word, 40, returns_value && has_uniform && word->sm >= 100 ? 23 : 24);
}

static struct access read_access(const struct word *word)
{
    const enum opcode opcode = word->opcode;
    struct access access = {accesses[opcode].kind,
                            accesses[opcode].space,
                            0,
                            {register_at(word, 24, false), NOWHERE},
                            0,
                            false};
    const bool is_atomic = access.kind == ACCESS_ATOMIC;
    const bool is_far = access.space == SPACE_GLOBAL || access.space == SPACE_ANY;
    /* Such a register is a part of the address, or else describes the access to the caches. */
    const bool has_uniform = field(word, 91, 1);
    const bool is_descriptor = is_far && (is_atomic ? word->sm >= 80 : field(word, 76, 1));
    if (has_uniform && !is_descriptor)
        access.bases[1] =
            register_at(word, access.kind == ACCESS_READ && opcode != LDGSTS ? 32 : 64, true);
    if (!is_atomic && opcode != LDGSTS && opcode != LDSM)
        access.size = size_in_bytes(word);
    access.offset = (int32_t)read_offset(word, has_uniform);
    /* With it, a lane may skip the access. */
    const bool has_second_guard = (opcode == LDGSTS && field(word, 87, 4) != ALWAYS) ||
                                  (opcode == LDG_256 && field(word, 87, 4)) ||
                                  ((opcode == LDG || opcode == LD) && field(word, 64, 4));
    access.is_plain = is_far && access.bases[0] != NOWHERE && (!has_uniform || is_descriptor) &&
                      !has_second_guard;
    return access;
}

/* A few opcodes mean something else on some GPUs, or in some forms. */
static struct row row_of(const struct word *word)
{
    const bool is_wide_choice =
        (word->opcode == SEL || word->opcode == USEL) &&
        (word->form == FORM_C_IS_NUMBER || word->form == FORM_C_IS_CONSTANT);
    if (is_wide_choice)
        return (struct row){TWO, (rows[word->opcode].traits & UNIFORM) | OPAQUE};
    if ((word->opcode == MOV || word->opcode == UMOV) && word->form == FORM_C_IS_NUMBER)
        return (struct row){TWO, rows[word->opcode].traits & UNIFORM};
    if (word->opcode == IADD && word->sm < 100)
        return (struct row){ONE, 0}; /* HFMA2.MMA */
    if (has_256_bits(word) && word->sm < 100)
        return (struct row){UNLISTED, 0};
    return word->sm >= 70 && word->sm < 130 ? rows[word->opcode] : (struct row){UNLISTED, 0};
}

static enum meeting read_meeting(const struct word *word)
{
    if (word->opcode == BAR)
        return field(word, 77, 2) == 1 ? MEETS_NONE : MEETS_BLOCK; /* BAR.ARV does not wait */
    return word->opcode == BSYNC || word->opcode == WARPSYNC ? MEETS_WARP : MEETS_NONE;
}

struct instruction decode_instruction(const unsigned char bytes[INSTRUCTION_SIZE], unsigned sm)
{
    struct word word = {.sm = sm};
    memcpy(&word.bits, bytes, INSTRUCTION_SIZE);
    word.opcode = field(&word, 0, 9);
    word.form = field(&word, 9, 3);
    word.row = row_of(&word);

    struct instruction instruction = {.guard = field(&word, 12, 3),
                                      .is_negated = field(&word, 15, 1),
                                      .meeting = read_meeting(&word),
                                      .only_yields = word.opcode == YIELD};
    read_flow(&word, &instruction);
    read_writes(&word, &instruction);
    read_result(&word, &instruction);
    if (accesses[word.opcode].kind != NO_ACCESS && word.row.width != UNLISTED)
        instruction.access = read_access(&word);
    return instruction;
}
