/* Getting what the watcher has seen to whoever reports it: the library, or `cucheck run`. */
#ifndef AGENT_LINK_NOTICES_H
#define AGENT_LINK_NOTICES_H

#include "agent/watcher.h"

struct fault_notice new_notice(enum notice_kind kind);

void report_with(fault_reporter *reporter);
void announce_rank(void);
void share_record(int descriptor);

/* These return once the report is out. */
void deliver_fault(struct fault_notice *notice);
void deliver_crash(const struct crash *crash);
void deliver_damage(const struct damage *damage);
void deliver_finding(struct fault_notice *notice);
void deliver_shortage(struct shortage_origin origin);

/* For a notice that has a yes or a no for its answer. `cucheck run` is asked if it is there, since
 * it judges the run by these. */
bool ask_reporter(const struct fault_notice *notice);

/* Of this process's first fault; "" until that is reported. */
const char *fault_summary(void);

/* Has it delivered damage, or another finding? */
bool has_delivered_finding(void);

#endif
