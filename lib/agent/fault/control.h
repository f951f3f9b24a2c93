/* What the driver asks of its kernel module's debugger. The numbers and layouts are those of
 * nv_escape.h, nvos.h and ctrl83dedebug.h, in NVIDIA's open kernel modules. */
#ifndef AGENT_FAULT_CONTROL_H
#define AGENT_FAULT_CONTROL_H

#include <stdint.h>
#include <sys/ioctl.h>

struct control {
    uint32_t client, object, command, flags;
    void *parameters;
    uint32_t size, status;
};

#define CONTROL_REQUEST _IOWR('F', 0x2a, struct control)
#define CONTROL_SET_EXCEPTION_MASK 0x83de0309U
#define CONTROL_READ_MEMORY 0x83de0315U
#define CONTROL_RESUME_CONTEXT 0x83de0318U

#endif
