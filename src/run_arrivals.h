/* Deciding whether a signal that reached `cucheck run` reached the program too. Nothing in a signal
 * says so, but a signal for a group or a whole job also reaches a witness. No system calls here. */
#ifndef RUN_ARRIVALS_H
#define RUN_ARRIVALS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum receiver { WITNESS_IN_GROUP, WITNESS_OUTSIDE_GROUP, RELAY };

struct arrival {
    enum receiver receiver;
    int signal;
    int code;        /* si_code */
    uint64_t value;  /* from sigqueue */
    double heard_ms; /* on a clock that stands still while the relay is not listening */
    double due_ms;   /* on the real clock: when the relay stops waiting for a witness */
    bool is_settled;
};

/* In the order that they were heard. */
struct arrivals {
    struct arrival *all;
    size_t count;
};

enum reach {
    REACHED_RELAY,
    REACHED_GROUP,
    REACHED_JOB,
    OVERTAKEN, /* the kernel would have merged it with another signal, or discarded it for one */
};

/* False if there is no memory. */
bool arrivals_add(struct arrivals *arrivals, const struct arrival *arrival);

/* The relay's oldest unsettled arrival of `signal`, or of any signal if that is 0; or NULL. */
struct arrival *arrivals_held(const struct arrivals *arrivals, int signal);

/* Has a witness got that signal, with no arrival at the relay paired with it yet? */
bool arrivals_has_copy(const struct arrivals *arrivals, int signal);

/* Would the kernel have merged this new arrival at the relay with one before it? */
bool arrivals_is_repeat(const struct arrivals *arrivals, const struct arrival *arrival);

/* Pairs the oldest held arrival with what the witnesses got, each of which counts once. */
enum reach arrivals_settle(struct arrivals *arrivals, struct arrival *held);

#endif
