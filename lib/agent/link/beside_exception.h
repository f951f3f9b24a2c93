/* A Python user reads the end of a traceback, or a notebook's cell, and may never see stderr. */
#ifndef AGENT_LINK_BESIDE_EXCEPTION_H
#define AGENT_LINK_BESIDE_EXCEPTION_H

#include "protocol/notice.h"

/* `report` is the text of the notice's. Does nothing in a process with no Python. */
void show_to_python(const struct fault_notice *notice, const char *report);

#endif
