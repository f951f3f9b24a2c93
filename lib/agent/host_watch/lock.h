/* The lock of this folder. Signal handlers take it too, so its holder has every signal blocked, and
 * must not touch the program's memory. */
#ifndef AGENT_HOST_WATCH_LOCK_H
#define AGENT_HOST_WATCH_LOCK_H

#include <stdint.h>

#define SCOPED_WATCH_LOCK \
    __attribute__((cleanup(unlock_watches), unused)) const uint64_t outer_mask = lock_watches()
uint64_t lock_watches(void);
void unlock_watches(const uint64_t *outer_mask);

/* The kernel's mask has a bit for each signal. This goes past every hook, and gives the old one. */
uint64_t change_signal_mask(int how, uint64_t mask);
#define SIGNAL_BIT(number) (UINT64_C(1) << ((unsigned)(number)-1))

#endif
