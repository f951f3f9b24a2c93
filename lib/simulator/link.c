/* Puts a kernel and the functions that it calls into one list of ops, as the loader would. */
#include "simulator/cubin.h"
#include "simulator/opcodes.h"
#include "simulator/variables.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_OPS = 1 << 19,
    CALL_SETUP = 96, /* how far before a call its registers are looked for */
    SECTION_INFO = SHT_LOPROC,
    ATTRIBUTE_BANK = 0x0a,
    ATTRIBUTE_BRANCH_TARGETS = 0x34,
    ATTRIBUTE_CLUSTER = 0x3d
};

struct linker {
    struct kernel_code *code;
    struct cubin cubin;
    uint32_t *starts; /* for each section, its first op plus 1, or 0 */
    uint32_t *queue;  /* the sections that were added */
    size_t queued;
    size_t capacity;      /* for ops */
    size_t address_table; /* the section that is bank 4 */
};

/* Its first op, or NO_OP. */
static uint32_t add_section(struct linker *linker, size_t index)
{
    struct kernel_code *const code = linker->code;
    const struct cubin_section section = cubin_section(&linker->cubin, index);
    const size_t count = section.bytes.size / INSTRUCTION_SIZE;
    if (section.type != SHT_PROGBITS || strncmp(section.name, ".text.", 6) != 0)
        return NO_OP;
    if (linker->starts[index])
        return linker->starts[index] - 1;
    const uint32_t start = code->count;
    const size_t needed = start + count + 1;
    if (needed > MAX_OPS)
        return NO_OP;
    if (needed > linker->capacity) {
        struct op *const ops = realloc(code->ops, (needed + start) * sizeof *ops);
        if (!ops)
            return NO_OP;
        code->ops = ops;
        linker->capacity = needed + start;
    }
    for (uint32_t i = 0; i < count; i++)
        code->ops[start + i] =
            decode_op(section.bytes.start + (size_t)i * INSTRUCTION_SIZE, start + i, code->sm);
    code->ops[needed - 1] = (struct op){0};
    make_unknown(&code->ops[needed - 1]);
    code->count = (uint32_t)needed;
    linker->starts[index] = start + 1;
    linker->queue[linker->queued++] = (uint32_t)index;
    return start;
}

static bool is_one_of(const char *name, const char *const names[])
{
    while (*names && strcmp(name, *names) != 0)
        names++;
    return *names;
}

static void link_call(struct linker *linker, uint32_t at, const struct relocation *relocation)
{
    static const char *const traps[] = {"__assertfail", "__assert_fail", NULL};
    static const char *const services[] = {"vprintf", "malloc", "free", NULL};
    const struct cubin_symbol *const symbol = &relocation->symbol;
    struct op op = linker->code->ops[at];
    if (is_one_of(symbol->name, traps)) {
        op.kind = OP_TRAP;
    } else if (!symbol->section && is_one_of(symbol->name, services) && !is_conditional(&op)) {
        /* Any other register is either kept, or not read again. */
        op.kind = OP_OPAQUE;
        op.results[0] = (struct span){3, 13};
    } else if (symbol->is_function && !symbol->value && !relocation->addend) {
        op.kind = OP_CALL;
        op.flow.target = add_section(linker, symbol->section);
        op.flow.follows_abi = true;
        if (op.flow.target == NO_OP)
            make_unknown(&op);
    }
    linker->code->ops[at] = op;
}

/* The op that last wrote a register on the straight way to `at`, or NULL. */
static const struct op *find_writer(const struct op *first, const struct op *at, uint32_t place)
{
    for (unsigned i = 0; i < CALL_SETUP && at > first && at[-1].kind < OP_BRANCH; i++) {
        at--;
        if (place - at->results[0].first < at->results[0].count)
            return is_always(at->guard) ? at : NULL;
    }
    return NULL;
}

/* The entry of bank 4 that a call takes its target from, or -1. */
static int64_t find_address_entry(const struct op *first, const struct op *call)
{
    if (call->operands[0].source != FROM_PLACE)
        return -1;
    const struct op *const load = find_writer(first, call, call->operands[0].value);
    if (!load || load->kind != OP_LOAD_CONSTANT || load->operands[DATA].high != ADDRESS_BANK)
        return -1;
    if (load->operands[BASE].source == FROM_NUMBER)
        return load->memory.offset;
    const struct op *const move = find_writer(first, load, load->operands[BASE].value);
    if (!move || move->kind != OP_MOVE || move->operands[1].source != FROM_NUMBER)
        return -1;
    return (int64_t)load->memory.offset + move->operands[1].value;
}

static void link_call_by_table(struct linker *linker, uint32_t start, uint32_t at)
{
    const int64_t entry = find_address_entry(&linker->code->ops[start], &linker->code->ops[at]);
    for (size_t i = 0; entry >= 0 && linker->address_table && i < linker->cubin.section_count;
         i++) {
        const struct cubin_section section = cubin_section(&linker->cubin, i);
        struct relocation relocation;
        for (size_t j = 0; section.owner == linker->address_table &&
                           read_relocation(&linker->cubin, &section, j, &relocation);
             j++)
            if (relocation.offset == (uint64_t)entry) {
                link_call(linker, at, &relocation);
                return;
            }
    }
}

static void apply_relocations(struct linker *linker, const struct cubin_section *section,
                              uint32_t start, uint32_t count)
{
    struct relocation relocation;
    for (size_t i = 0; read_relocation(&linker->cubin, section, i, &relocation); i++) {
        if (relocation.offset / INSTRUCTION_SIZE >= count)
            continue;
        const uint32_t at = start + (uint32_t)(relocation.offset / INSTRUCTION_SIZE);
        if (linker->code->ops[at].kind == OP_CALL_OUT)
            link_call(linker, at, &relocation);
        else
            forget_operands(&linker->code->ops[at]);
    }
}

/* Each entry has a branch's offset, a word that is not needed, a count, and the targets. */
static void add_branch_targets(struct kernel_code *code, struct bytes list, uint32_t start,
                               uint32_t count)
{
    const size_t words = list.size / 4;
    uint32_t *const targets =
        words ? realloc(code->targets, (code->target_count + words) * sizeof *targets) : NULL;
    if (!targets)
        return;
    code->targets = targets;
    for (size_t at = 0; at + 3 <= words && word_in(list, at + 2) <= words - at - 3;) {
        const uint32_t branch = word_in(list, at) / INSTRUCTION_SIZE;
        const uint32_t target_count = word_in(list, at + 2);
        if (branch < count && code->ops[start + branch].kind == OP_BRANCH_INDIRECT) {
            code->ops[start + branch].flow.target = code->target_count;
            code->ops[start + branch].flow.target_count = target_count;
        }
        at += 3;
        for (uint32_t i = 0; i < target_count; i++) {
            const uint32_t target = word_in(list, at++) / INSTRUCTION_SIZE;
            targets[code->target_count++] = start + (target < count ? target : count);
        }
    }
}

/* The compiler also uses CALL.REL as a plain jump, and then sets up no address to return to. */
static bool has_return_address(const struct op *first, const struct op *call)
{
    const uint32_t address = (uint32_t)(call - first + 1) * INSTRUCTION_SIZE;
    for (const struct op *op = call; op > first && call - op < CALL_SETUP;) {
        op--;
        const bool is_relocated = op->kind == OP_OPAQUE && op_field(op, 0, 9) == MOV;
        if (is_relocated || (op->kind == OP_MOVE && op->operands[1].source == FROM_NUMBER &&
                             op->operands[1].value == address))
            return true;
    }
    return false;
}

static void check_flow(struct linker *linker, uint32_t start, uint32_t count)
{
    for (uint32_t at = start; at < start + count; at++) {
        if (linker->code->ops[at].kind == OP_CALL_OUT)
            link_call_by_table(linker, start, at);
        struct op *const op = &linker->code->ops[at];
        const bool is_relative =
            op->kind == OP_BRANCH || (op->kind == OP_CALL && !op->flow.follows_abi);
        if (op->kind == OP_CALL_OUT || (is_relative && op->flow.target - start >= count) ||
            (op->kind == OP_BRANCH_INDIRECT && (!op->flow.target_count || start)))
            make_unknown(op);
        else if (is_relative && op->kind == OP_CALL &&
                 !has_return_address(&linker->code->ops[start], op))
            op->kind = OP_BRANCH;
    }
}

static void read_kernel_attributes(struct kernel_code *code, struct bytes info)
{
    const uint32_t bank = word_in(find_attribute(info, ATTRIBUTE_BANK), 1);
    code->first_parameter = bank & 0xffffU;
    code->parameter_size = bank >> 16U;
    for (size_t i = 0; i < 3; i++)
        code->cluster[i] = word_in(find_attribute(info, ATTRIBUTE_CLUSTER), i);
}

static void link_section(struct linker *linker, size_t index)
{
    const uint32_t start = linker->starts[index] - 1;
    const uint32_t count =
        (uint32_t)(cubin_section(&linker->cubin, index).bytes.size / INSTRUCTION_SIZE);
    for (size_t i = 0; i < linker->cubin.section_count; i++) {
        const struct cubin_section section = cubin_section(&linker->cubin, i);
        if (section.owner != index)
            continue;
        apply_relocations(linker, &section, start, count);
        if (section.type != SECTION_INFO)
            continue;
        add_branch_targets(linker->code, find_attribute(section.bytes, ATTRIBUTE_BRANCH_TARGETS),
                           start, count);
        if (!start)
            read_kernel_attributes(linker->code, section.bytes);
    }
    check_flow(linker, start, count);
}

/* An owner of 0 stands for any. */
static size_t find_section(const struct cubin *cubin, const char *prefix, size_t owner)
{
    for (size_t i = 1; i < cubin->section_count; i++) {
        const struct cubin_section section = cubin_section(cubin, i);
        if ((!owner || section.owner == owner) &&
            strncmp(section.name, prefix, strlen(prefix)) == 0)
            return i;
    }
    return 0;
}

static void copy_literals(const struct linker *linker, size_t kernel)
{
    const size_t index = find_section(&linker->cubin, ".nv.constant2.", kernel);
    const struct bytes bytes = cubin_section(&linker->cubin, index).bytes;
    if (!index || !bytes.size || bytes.size > UINT16_MAX + 1 || linker->queued > 1)
        return;
    for (size_t i = 0; i < linker->cubin.section_count; i++) {
        const struct cubin_section section = cubin_section(&linker->cubin, i);
        struct relocation relocation;
        if (section.owner == index && read_relocation(&linker->cubin, &section, 0, &relocation))
            return;
    }
    linker->code->literals = malloc(bytes.size);
    if (!linker->code->literals)
        return;
    memcpy(linker->code->literals, bytes.start, bytes.size);
    linker->code->literal_size = (uint32_t)bytes.size;
}

static bool is_known_gpu(unsigned sm)
{
    static const uint8_t known[] = {75, 80, 86, 87, 88, 89, 90, 100, 101, 103, 110, 120, 121};
    return memchr(known, (int)sm, sizeof known);
}

bool link_kernel(struct kernel_code *code, const void *cubin, size_t size, const char *symbol)
{
    struct linker linker = {.code = code};
    if (!open_cubin(&linker.cubin, cubin, size) || !is_known_gpu(linker.cubin.sm))
        return false;
    const size_t kernel = find_cubin_function(&linker.cubin, symbol);
    code->sm = linker.cubin.sm;
    linker.address_table = find_section(&linker.cubin, ".nv.constant4", 0);
    linker.starts = calloc(linker.cubin.section_count, 2 * sizeof *linker.starts);
    if (!linker.starts)
        return false;
    linker.queue = linker.starts + linker.cubin.section_count;
    const bool is_found = kernel && add_section(&linker, kernel) != NO_OP;
    for (size_t i = 0; i < linker.queued; i++)
        link_section(&linker, linker.queue[i]);
    if (is_found) {
        copy_literals(&linker, kernel);
        list_variables(code, &linker.cubin, linker.address_table);
    }
    free(linker.starts);
    return is_found;
}
