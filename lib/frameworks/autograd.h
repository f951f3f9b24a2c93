/* PyTorch's autograd engine. None of this is promised, but it is the same from 2.4 to 2.16. A C++
 * symbol holds its parameters' types, so a function that changes is no longer found. */
#ifndef FRAMEWORKS_AUTOGRAD_H
#define FRAMEWORKS_AUTOGRAD_H

#include "util/text.h"

#include <stdint.h>

#define AUTOGRAD_LIBRARY "libtorch_cpu.so"
#define AUTOGRAD_PYTHON_LIBRARY "libtorch_python.so"

/* A node's constructor calls both. It is known by that number together with that thread's. */
#define AUTOGRAD_NUMBER_NODE "_ZN2at15sequence_number17get_and_incrementEv"
#define AUTOGRAD_NUMBER_THREAD "_ZN2at14RecordFunction15currentThreadIdEv"
typedef uint64_t autograd_numbering(void);

/* Runs on the thread that calls backward, before any node of that task. */
#define AUTOGRAD_PLAN_TASK \
    "_ZN5torch8autograd6Engine20compute_dependenciesEPNS0_4NodeERNS0_9GraphTaskEm"
typedef void autograd_planning(void *engine, void *root, void *task, uint64_t first_depth);

/* Runs on any thread, and may throw. */
#define AUTOGRAD_RUN_NODE                                                                \
    "_ZN5torch8autograd6Engine17evaluate_functionERSt10shared_ptrINS0_9GraphTaskEEPNS0_" \
    "4NodeERNS0_"                                                                        \
    "11InputBufferERKS2_INS0_10ReadyQueueEE"
typedef void autograd_running(void *engine, void *const *task, void *node, void *inputs,
                              void *queue);

/* Only releases that keep nodes in a std::shared_ptr have this one. */
#define AUTOGRAD_MARK_OF_SHARED_NODES                                                              \
    "_ZN5torch8autograd6Engine23execute_with_graph_taskERKSt10shared_ptrINS0_9GraphTaskEES2_INS0_" \
    "4"                                                                                            \
    "NodeEEONS0_11InputBufferE"

/* One of its scripts or libraries. */
bool is_pytorch_file(const char *path);

struct node_identity {
    const void *type;
    uint64_t number;
    uint64_t thread;
};

struct node_identity identify_node(const void *node, bool is_shared);

/* "GatherBackward0" */
void add_node_name(struct text *text, const void *type);

#endif
