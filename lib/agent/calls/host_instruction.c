/* The agent needs only libc, so it has no disassembler. This knows what compilers commonly emit. */
#include "agent/calls/host_instruction.h"

#include "util/text.h"

/* What an instruction does with the general register that an operand names. */
enum role { NONE, OTHER, READ, READ_BYTE, WRITE };

/* A WORD has 2 or 4 bytes, as the operands have, and a WIDE one may also have 8. */
enum immediate { NO_VALUE, BYTE, WORD, WIDE };

enum { ESCAPED = 0x0f00, REX_B = 1, REX_X = 2, REX_R = 4, REX_W = 8, MOST_PREFIXES = 8 };

/* With NONE for `rm`, there is no ModRM byte, and `reg` is in the low bits of the opcode. */
static const struct opcode_row {
    uint16_t first;
    uint16_t last;
    uint8_t reg;
    uint8_t rm;
    uint8_t immediate;
    uint8_t flow;
} rows[] = {
    {0x50, 0x57, READ, NONE, NO_VALUE, FLOW_NEXT},  /* push */
    {0x58, 0x5f, WRITE, NONE, NO_VALUE, FLOW_NEXT}, /* pop */
    {0x63, 0x63, WRITE, READ, NO_VALUE, FLOW_NEXT}, /* movsxd */
    {0x68, 0x68, NONE, NONE, WORD, FLOW_NEXT},      /* push */
    {0x69, 0x69, WRITE, READ, WORD, FLOW_NEXT},     /* imul */
    {0x6a, 0x6a, NONE, NONE, BYTE, FLOW_NEXT},      /* push */
    {0x6b, 0x6b, WRITE, READ, BYTE, FLOW_NEXT},     /* imul */
    {0x70, 0x7f, NONE, NONE, BYTE, FLOW_BRANCH},
    {0x80, 0x80, OTHER, READ_BYTE, BYTE, FLOW_NEXT}, /* these three are arithmetic */
    {0x81, 0x81, OTHER, READ, WORD, FLOW_NEXT},
    {0x83, 0x83, OTHER, READ, BYTE, FLOW_NEXT},
    {0x84, 0x84, READ_BYTE, READ_BYTE, NO_VALUE, FLOW_NEXT}, /* test */
    {0x85, 0x85, READ, READ, NO_VALUE, FLOW_NEXT},           /* test */
    {0x87, 0x87, READ, READ, NO_VALUE, FLOW_NEXT},           /* xchg */
    {0x88, 0x88, READ_BYTE, OTHER, NO_VALUE, FLOW_NEXT},     /* these four are mov */
    {0x89, 0x89, READ, WRITE, NO_VALUE, FLOW_NEXT},
    {0x8a, 0x8a, OTHER, READ_BYTE, NO_VALUE, FLOW_NEXT},
    {0x8b, 0x8b, WRITE, READ, NO_VALUE, FLOW_NEXT},
    {0x8d, 0x8d, WRITE, OTHER, NO_VALUE, FLOW_NEXT}, /* lea */
    {0x90, 0x90, NONE, NONE, NO_VALUE, FLOW_NEXT},   /* nop */
    {0x98, 0x98, NONE, NONE, NO_VALUE, FLOW_NEXT},   /* these three imply register 0 */
    {0xa8, 0xa8, NONE, NONE, BYTE, FLOW_NEXT},
    {0xa9, 0xa9, NONE, NONE, WORD, FLOW_NEXT},
    {0xb0, 0xb7, NONE, NONE, BYTE, FLOW_NEXT}, /* these two are mov */
    {0xb8, 0xbf, WRITE, NONE, WIDE, FLOW_NEXT},
    {0xc1, 0xc1, OTHER, READ, BYTE, FLOW_NEXT}, /* a shift */
    {0xc3, 0xc3, NONE, NONE, NO_VALUE, FLOW_RETURN},
    {0xc6, 0xc6, OTHER, OTHER, BYTE, FLOW_NEXT}, /* these two are mov */
    {0xc7, 0xc7, OTHER, WRITE, WORD, FLOW_NEXT},
    {0xc9, 0xc9, NONE, NONE, NO_VALUE, FLOW_NEXT}, /* leave */
    {0xcc, 0xcc, NONE, NONE, NO_VALUE, FLOW_TRAP},
    {0xd1, 0xd1, OTHER, READ, NO_VALUE, FLOW_NEXT}, /* these two are shifts */
    {0xd3, 0xd3, OTHER, READ, NO_VALUE, FLOW_NEXT},
    {0xe8, 0xe8, NONE, NONE, WORD, FLOW_CALL},
    {0xe9, 0xe9, NONE, NONE, WORD, FLOW_JUMP},
    {0xeb, 0xeb, NONE, NONE, BYTE, FLOW_JUMP},
    {0xf6, 0xf6, OTHER, READ_BYTE, BYTE, FLOW_NEXT}, /* see refine_group for these three */
    {0xf7, 0xf7, OTHER, READ, WORD, FLOW_NEXT},
    {0xff, 0xff, OTHER, READ, NO_VALUE, FLOW_NEXT},
    {0x0f0b, 0x0f0b, NONE, NONE, NO_VALUE, FLOW_TRAP},
    {0x0f10, 0x0f17, OTHER, OTHER, NO_VALUE, FLOW_NEXT}, /* vectors only */
    {0x0f1e, 0x0f1f, OTHER, OTHER, NO_VALUE, FLOW_NEXT}, /* endbr64, nop */
    {0x0f28, 0x0f29, OTHER, OTHER, NO_VALUE, FLOW_NEXT}, /* vectors only */
    {0x0f2a, 0x0f2a, OTHER, READ, NO_VALUE, FLOW_NEXT},  /* cvtsi2ss */
    {0x0f2c, 0x0f2d, WRITE, OTHER, NO_VALUE, FLOW_NEXT}, /* cvtss2si */
    {0x0f2e, 0x0f2f, OTHER, OTHER, NO_VALUE, FLOW_NEXT}, /* vectors only */
    {0x0f40, 0x0f4f, READ, READ, NO_VALUE, FLOW_NEXT},   /* cmov */
    {0x0f51, 0x0f6d, OTHER, OTHER, NO_VALUE, FLOW_NEXT}, /* vectors only */
    {0x0f6e, 0x0f6e, OTHER, READ, NO_VALUE, FLOW_NEXT},  /* movd */
    {0x0f6f, 0x0f6f, OTHER, OTHER, NO_VALUE, FLOW_NEXT}, /* these three have vectors only */
    {0x0f70, 0x0f73, OTHER, OTHER, BYTE, FLOW_NEXT},
    {0x0f74, 0x0f76, OTHER, OTHER, NO_VALUE, FLOW_NEXT},
    {0x0f7e, 0x0f7f, OTHER, OTHER, NO_VALUE, FLOW_NEXT}, /* they read no general register */
    {0x0f80, 0x0f8f, NONE, NONE, WORD, FLOW_BRANCH},
    {0x0f90, 0x0f9f, OTHER, OTHER, NO_VALUE, FLOW_NEXT},     /* set */
    {0x0faf, 0x0faf, READ, READ, NO_VALUE, FLOW_NEXT},       /* imul */
    {0x0fb6, 0x0fb6, WRITE, READ_BYTE, NO_VALUE, FLOW_NEXT}, /* these four are movzx and movsx */
    {0x0fb7, 0x0fb7, WRITE, READ, NO_VALUE, FLOW_NEXT},
    {0x0fbe, 0x0fbe, WRITE, READ_BYTE, NO_VALUE, FLOW_NEXT},
    {0x0fbf, 0x0fbf, WRITE, READ, NO_VALUE, FLOW_NEXT},
    {0x0fc6, 0x0fc6, OTHER, OTHER, BYTE, FLOW_NEXT}, /* these four have vectors only */
    {0x0fd4, 0x0fd6, OTHER, OTHER, NO_VALUE, FLOW_NEXT},
    {0x0fd8, 0x0fef, OTHER, OTHER, NO_VALUE, FLOW_NEXT},
    {0x0ff8, 0x0ffe, OTHER, OTHER, NO_VALUE, FLOW_NEXT},
};

struct decoding {
    const uint8_t *at;
    unsigned rex;
    unsigned opcode;
    bool is_narrow; /* its operands have 16 bits */
    struct opcode_row row;
    bool reads;
    bool overwrites;
};

static void read_opcode(struct decoding *it)
{
    static const char prefixes[] = "\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3";
    for (int i = 0; i < MOST_PREFIXES && *it->at && strchr(prefixes, (char)*it->at); i++)
        it->is_narrow |= *it->at++ == 0x66;
    if ((*it->at & 0xf0U) == 0x40)
        it->rex = *it->at++;
    it->is_narrow &= !(it->rex & REX_W);
    it->opcode = *it->at++;
    if (it->opcode == 0x0f) {
        it->opcode = ESCAPED | *it->at++;
    } else if (it->opcode == 0xc5) { /* AVX's short form of that */
        it->rex = *it->at++ & 0x80U ? 0 : REX_R;
        it->opcode = ESCAPED | *it->at++;
    } else if (it->opcode == 0xc4 && (*it->at & 0x1fU) == 1) { /* and its long form */
        it->rex = ~(unsigned)*it->at >> 5U & (REX_R | REX_X | REX_B);
        it->opcode = ESCAPED | it->at[2];
        it->at += 3;
    }
}

/* The first 64 opcodes are eight operations of arithmetic, each in six forms. */
static bool find_arithmetic(struct decoding *it)
{
    const unsigned form = it->opcode & 7U;
    const uint8_t role = form % 2 ? READ : READ_BYTE;
    if (form < 4)
        it->row = (struct opcode_row){.reg = role, .rm = role};
    else
        it->row = (struct opcode_row){.immediate = form == 4 ? BYTE : WORD};
    it->reads = form >= 4;
    return form < 6;
}

static bool find_row(struct decoding *it)
{
    const bool is_vzeroupper = it->opcode == 0x0f77;
    if (it->opcode < 0x40)
        return find_arithmetic(it);
    it->reads = it->opcode == 0x98 || it->opcode == 0xa8 || it->opcode == 0xa9;
    if (it->opcode == 0x90 && (it->rex & REX_B)) /* no nop, but xchg */
        return false;
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        if (it->opcode >= rows[i].first && it->opcode <= rows[i].last) {
            it->row = rows[i];
            return true;
        }
    }
    return is_vzeroupper;
}

/* Without a REX prefix, byte register 4 is the second byte of register 0. */
static void note_register(struct decoding *it, enum role role, unsigned number, unsigned extension)
{
    const bool is_status = number == 0 && !(it->rex & extension);
    const bool is_second_byte = role == READ_BYTE && number == 4 && !it->rex;
    it->reads |= ((role == READ || role == READ_BYTE) && is_status) || is_second_byte;
    it->overwrites |= role == WRITE && is_status && !it->is_narrow;
}

static void read_address(struct decoding *it, unsigned mode, unsigned rm)
{
    const bool is_nop = it->opcode == 0x0f1f;
    const enum role role = is_nop ? OTHER : READ;
    unsigned base = rm;
    if (rm == 4) {
        note_register(it, role, *it->at >> 3U & 7U, REX_X);
        base = *it->at++ & 7U;
    }
    note_register(it, role, base, REX_B);
    if (mode == 2 || (mode == 0 && base == 5))
        it->at += 4;
    else if (mode == 1)
        it->at++;
}

/* For these opcodes, `reg` chooses the operation. */
static bool refine_group(struct decoding *it, unsigned reg, bool is_at_fixed_address)
{
    if (it->opcode == 0xf6 || it->opcode == 0xf7) {
        it->reads |= reg >= 4; /* these multiply or divide register 0 */
        it->row.immediate = reg < 2 ? it->row.immediate : NO_VALUE;
    } else if (it->opcode == 0xff && reg == 2) {
        it->row.flow = FLOW_CALL_POINTER;
    } else if (it->opcode == 0xff && reg == 4) {
        it->row.flow = is_at_fixed_address ? FLOW_JUMP_IMPORT : FLOW_JUMP_POINTER;
    } else if (it->opcode == 0xff) {
        return reg < 2 || reg == 6;
    }
    return reg == 0 || (it->opcode != 0xc6 && it->opcode != 0xc7);
}

static bool read_operands(struct decoding *it)
{
    if (it->row.rm == NONE) {
        note_register(it, it->row.reg, it->opcode & 7U, REX_B);
        return true;
    }
    const unsigned modrm = *it->at++;
    const unsigned mode = modrm >> 6U;
    const unsigned reg = modrm >> 3U & 7U;
    const unsigned rm = modrm & 7U;
    const bool is_xor = it->opcode == 0x31 || it->opcode == 0x33;
    if (is_xor && modrm == 0xc0 && !(it->rex & (REX_R | REX_B)))
        it->row.reg = it->row.rm = WRITE; /* with itself, which gives 0 */
    note_register(it, it->row.reg, reg, REX_R);
    if (mode == 3)
        note_register(it, it->row.rm, rm, REX_B);
    else
        read_address(it, mode, rm);
    return refine_group(it, reg, mode == 0 && rm == 5);
}

static size_t immediate_size(const struct decoding *it)
{
    if (it->row.immediate == NO_VALUE || it->row.immediate == BYTE)
        return it->row.immediate == BYTE;
    if (it->row.immediate == WIDE && (it->rex & REX_W))
        return 8;
    return it->is_narrow ? 2 : 4;
}

static ptrdiff_t read_distance(const uint8_t *at, size_t size)
{
    int32_t distance = *at < 0x80 ? *at : *at - 0x100;
    if (size == sizeof distance)
        memcpy(&distance, at, sizeof distance);
    return distance;
}

bool decode_host_instruction(const uint8_t *code, struct host_instruction *instruction)
{
#ifdef __x86_64__
    const bool is_this_processor = true;
#else
    const bool is_this_processor = false;
#endif
    struct decoding it = {.at = code};
    if (!is_this_processor)
        return false;
    read_opcode(&it);
    if (!find_row(&it) || !read_operands(&it))
        return false;
    const size_t size = immediate_size(&it);
    const enum host_flow flow = it.row.flow;
    const bool has_target = flow == FLOW_BRANCH || flow == FLOW_JUMP || flow == FLOW_CALL;
    *instruction = (struct host_instruction){
        .length = (size_t)(it.at - code) + size,
        .flow = flow,
        .target = has_target ? it.at + size + read_distance(it.at, size) : NULL,
        .status = it.overwrites ? REGISTER_OVERWRITTEN : REGISTER_LEFT};
    if (it.reads)
        instruction->status = REGISTER_READ;
    return !has_target || size != 2;
}
