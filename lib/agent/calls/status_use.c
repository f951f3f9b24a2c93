#include "agent/calls/status_use.h"

#include "agent/calls/host_instruction.h"

enum { MOST_INSTRUCTIONS = 256 };

/* The ways in which a path can end. */
enum { ENDS_READ = 1, ENDS_OVERWRITTEN = 2, ENDS_RETURNING = 4, ENDS_UNKNOWN = 8 };

/* The instructions that are reached while the register still holds the status. */
struct search {
    const uint8_t *reached[MOST_INSTRUCTIONS];
    size_t count;
    size_t followed;
    unsigned endings;
};

static void reach(struct search *search, const uint8_t *code)
{
    for (size_t i = 0; i < search->count; i++)
        if (search->reached[i] == code)
            return;
    if (search->count < MOST_INSTRUCTIONS)
        search->reached[search->count++] = code;
    else
        search->endings |= ENDS_UNKNOWN;
}

static void follow(struct search *search, const struct host_instruction *instruction,
                   const uint8_t *next)
{
    const enum host_flow flow = instruction->flow;
    if (instruction->status != REGISTER_LEFT) {
        search->endings |= instruction->status == REGISTER_READ ? ENDS_READ : ENDS_OVERWRITTEN;
        return;
    }
    if (flow == FLOW_NEXT || flow == FLOW_BRANCH)
        reach(search, next);
    if (flow == FLOW_BRANCH || flow == FLOW_JUMP)
        reach(search, instruction->target);
    if (flow == FLOW_CALL || flow == FLOW_CALL_POINTER || flow == FLOW_JUMP_IMPORT)
        search->endings |= ENDS_OVERWRITTEN;
    if (flow == FLOW_RETURN)
        search->endings |= ENDS_RETURNING;
    if (flow == FLOW_JUMP_POINTER)
        search->endings |= ENDS_UNKNOWN;
}

/* Returns the address after the instruction that it has decoded; or NULL once all are followed. */
static const uint8_t *take_next(struct search *search, struct host_instruction *instruction)
{
    while (search->followed < search->count) {
        const uint8_t *const code = search->reached[search->followed++];
        if (decode_host_instruction(code, instruction))
            return code + instruction->length;
        search->endings |= ENDS_UNKNOWN;
    }
    return NULL;
}

/* gcc keeps a value in the register across the call of a function that it knows to leave it. */
static bool may_keep_status(const uint8_t *function)
{
    struct search search = {.reached = {function}, .count = 1};
    struct host_instruction instruction;
    for (const uint8_t *next; (next = take_next(&search, &instruction));)
        follow(&search, &instruction, next);
    return !(search.endings & (ENDS_READ | ENDS_OVERWRITTEN));
}

enum status_use find_status_use(const void *return_address)
{
    struct search search = {.reached = {return_address}, .count = 1};
    struct host_instruction instruction;
    for (const uint8_t *next; (next = take_next(&search, &instruction));) {
        if (instruction.flow == FLOW_CALL && may_keep_status(instruction.target))
            instruction.flow = FLOW_NEXT;
        follow(&search, &instruction, next);
    }
    if (search.endings & ENDS_READ)
        return STATUS_USED;
    if (search.endings & ENDS_UNKNOWN)
        return STATUS_UNKNOWN;
    return search.endings & ENDS_RETURNING ? STATUS_RETURNED : STATUS_DROPPED;
}
