/* cudaIpcGetMemHandle for guarded buffers. The driver shares a mapping only as a descriptor, so the
 * handle names a socket on which the owner gives that out. */
#ifndef AGENT_GUARD_SHARING_H
#define AGENT_GUARD_SHARING_H

#include "agent/guard/handler.h"

guard_handler before_export, before_import, before_close;

/* Writes a CUipcMemHandle for the guarded buffer at that address. False if there is none. */
bool export_buffer(CUdeviceptr address, void *result);

#endif
