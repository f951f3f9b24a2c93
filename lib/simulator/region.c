#include "simulator/region.h"

#include "simulator/flow.h"

#include <stdatomic.h>
#include <stdlib.h>

/* How an op was reached. */
enum level { IN_FUNCTION, IN_CALLEE, IN_ABI_CALLEE, LEVELS };

struct walk {
    const struct kernel_code *code;
    struct region *region;
    uint8_t *levels; /* for each op, a mask */
    uint32_t *pending;
    size_t pending_count;
};

static void add_place(uint64_t set[PLACE_WORDS], unsigned place)
{
    set[place / 64] |= 1ULL << place % 64;
}

/* A callee restores these before it returns, or else its caller does not read them again. */
static bool is_kept(unsigned place, enum level level)
{
    if (level == IN_ABI_CALLEE)
        return place == STACK_REGISTER || place == 2 || (place >= 16 && place < UNIFORM_REGISTERS);
    return level == IN_CALLEE && place == STACK_REGISTER;
}

static void add_places(struct region *region, const struct op *op, enum level level)
{
    for (unsigned i = 0; i < 2; i++)
        for (unsigned j = 0; j < op->results[i].count; j++)
            if (!is_kept(op->results[i].first + j, level))
                add_place(region->writes, op->results[i].first + j);
    region->writes[PREDICATES / 64] |= op->written_predicates;
    add_place(region->reads, PREDICATES + (op->guard & PREDICATE_NUMBER));
    for (unsigned i = 0; op->kind != OP_NOTHING && i < 3; i++) {
        add_place(region->reads, PREDICATES + (op->tests[i] & PREDICATE_NUMBER));
        if (op->operands[i].source == FROM_PLACE)
            add_place(region->reads, op->operands[i].value);
    }
}

static void add_local_write(struct region *region, const struct op *op, enum level level)
{
    const struct operand *const base = &op->operands[BASE];
    if (level != IN_FUNCTION || op->kind != OP_STORE || op->memory.space != IN_LOCAL ||
        base->source != FROM_PLACE || base->value != STACK_REGISTER ||
        op->operands[UNIFORM_BASE].source != FROM_NUMBER) {
        region->writes_anywhere_locally = true;
        return;
    }
    const int32_t end = op->memory.offset + op->memory.size;
    const bool is_first = region->stack_start == region->stack_end;
    if (is_first || op->memory.offset < region->stack_start)
        region->stack_start = op->memory.offset;
    if (is_first || end > region->stack_end)
        region->stack_end = end;
}

static void reach(struct walk *walk, uint32_t at, enum level level)
{
    if (walk->code->is_doomed[at] || walk->levels[at] & 1U << level ||
        (level == IN_FUNCTION && at == walk->region->rejoin))
        return;
    walk->levels[at] |= (uint8_t)(1U << level);
    walk->pending[walk->pending_count++] = at * LEVELS + level;
}

static void visit(struct walk *walk, uint32_t at, enum level level)
{
    const struct op *const op = &walk->code->ops[at];
    const struct successors successors = successors_of(walk->code, at);
    walk->region->effects |= op->effects;
    add_places(walk->region, op, level);
    if (op->effects & WRITES_LOCAL)
        add_local_write(walk->region, op, level);
    if (op->kind == OP_CALL)
        reach(walk, op->flow.target,
              op->flow.follows_abi || level == IN_ABI_CALLEE ? IN_ABI_CALLEE : IN_CALLEE);
    for (uint32_t i = 0; i < successor_count(&successors); i++)
        reach(walk, successor_at(&successors, i), level);
}

static bool describe_region(const struct kernel_code *code, uint32_t branch, struct region *region)
{
    struct walk walk = {code, region, calloc(code->count, 1),
                        malloc((size_t)code->count * LEVELS * sizeof(uint32_t)), 0};
    const bool has_memory = walk.levels && walk.pending;
    if (has_memory) {
        region->rejoin = code->rejoins[branch];
        visit(&walk, branch, IN_FUNCTION);
        while (walk.pending_count) {
            const uint32_t entry = walk.pending[--walk.pending_count];
            visit(&walk, entry / LEVELS, entry % LEVELS);
        }
        region->is_loop = walk.levels[branch] & 1U << IN_FUNCTION;
        if (region->effects & WRITES_LOCAL && region->writes[0] & 1U << STACK_REGISTER)
            region->writes_anywhere_locally = true;
    }
    free(walk.levels);
    free(walk.pending);
    return has_memory;
}

const struct region *region_after(const struct kernel_code *code, uint32_t branch)
{
    struct region *known = atomic_load_explicit(&code->regions[branch], memory_order_acquire);
    if (known)
        return known;
    struct region *const made = calloc(1, sizeof *made);
    if (made && describe_region(code, branch, made) &&
        atomic_compare_exchange_strong(&code->regions[branch], &known, made))
        return made;
    free(made);
    return known;
}
