/* A kernel's fault, for the rest of the modern fake driver. fake_faults.c has its settings. */
#ifndef FAKE_FAULT_H
#define FAKE_FAULT_H

#include "support/fake_driver.h"

#include <stdint.h>

const char *fake_setting(const char *name, const char *fallback);
bool fake_fault_is(const char *kind);

/* For each context that is made. */
void fake_offer_dumps(void);

void fake_fault(void);
void fake_copy_faults(void); /* which ends the context at once */

/* Every context on the GPU has it, as on a real one. */
CUresult fake_context_status(void);

bool fake_is_halted(void);        /* other streams' work stands still too */
bool fake_fault_holds_work(void); /* the faulting kernel has not ended */

/* One of these: a host function, a callback, a wait until `word` is 0, or a copy that sets it. */
struct fake_work {
    CUhostFn function;
    CUstreamCallback callback;
    void *data;
    volatile int *word;
    bool is_copy;
};

/* False if no kernel is about to fault, and the work is the caller's to do. */
bool fake_queue_behind_fault(struct fake_work work);

/* What the driver, and its library that writes dumps, ask of the kernel's driver. Each read takes 1
 * ms. */
struct fake_control {
    uint32_t client, object, command, flags;
    void *parameters;
    uint32_t size, status;
};
struct fake_memory_read {
    uint32_t memory, length;
    uint64_t offset;
    void *buffer;
};
#define FAKE_CONTROL 0xc020462aUL
#define FAKE_SET_EXCEPTION_MASK 0x83de0309U
#define FAKE_READ_MEMORY 0x83de0315U
#define FAKE_RESUME 0x83de0318U
int fake_ioctl(int descriptor, unsigned long request, void *data);
void fake_resume(void);
void fake_set_exception_mask(uint32_t mask);

#endif
