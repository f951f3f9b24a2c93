/* Hearing the program's calls of NCCL. The driver calls that NCCL makes are heard as any other. */
#ifndef AGENT_COLLECTIVES_CALLS_H
#define AGENT_COLLECTIVES_CALLS_H

#include "intercept/call.h"

CUresult make_nccl_call(struct driver_call *call);

#endif
