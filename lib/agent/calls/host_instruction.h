/* As much of an x86-64 instruction as says where it leads, and what it does to the register in
 * which a function returns its status. */
#ifndef AGENT_CALLS_HOST_INSTRUCTION_H
#define AGENT_CALLS_HOST_INSTRUCTION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum host_flow {
    FLOW_NEXT,
    FLOW_BRANCH, /* to the target, or to the next */
    FLOW_JUMP,
    FLOW_CALL,
    FLOW_CALL_POINTER,
    FLOW_JUMP_IMPORT, /* to another module's function, which returns to this one's caller */
    FLOW_JUMP_POINTER,
    FLOW_RETURN,
    FLOW_TRAP
};

enum register_use { REGISTER_LEFT, REGISTER_READ, REGISTER_OVERWRITTEN };

struct host_instruction {
    size_t length;
    enum host_flow flow;
    const uint8_t *target; /* of a branch, a jump or a call */
    enum register_use status;
};

/* False for an instruction that is not known, and on any other processor. */
bool decode_host_instruction(const uint8_t *code, struct host_instruction *instruction);

#endif
